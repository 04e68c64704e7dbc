// What the adapter has set, and the messages that tell it of trees.

import { focused } from './dom.js';

/** @typedef {import('./tree.js').Row} Row */
/**
 * The part of the document to read, as in the engine's `Scope`.
 * @typedef {object} Scope
 * @property {'whole' | 'viewport' | 'candidates'} extent
 * @property {import('./prefilter.js').Prefilter[]} prefilters
 * @property {string[]} [subroles]
 * @property {boolean} [paint] With no prefilters, it goes for every node.
 * @property {boolean} [lists]
 * @property {string[]} [properties]
 * @property {boolean} [audit]
 */

export const session = {
  /** @type {(message: string) => void} */
  post: () => {},
  /** Tells this document from every other. */
  token: '',
  testId: 'data-testid',
  /** @type {string[]} The CSS selectors whose matches are marked. */
  selectors: [],
  /** @type {Set<string>} The narrower roles that have been asked for. Their elements keep nodes of their own. */
  subroles: new Set(),
  /** @type {Set<string>} The attributes and styles that have been asked for. Every node comes with them. */
  properties: new Set(),
  /** @type {Scope | null | undefined} What is read again after every change. Undefined until the adapter has said. */
  watch: undefined,
  /** When the adapter last called. */
  lastCall: 0,
  /** Whether the browser has begun to draw the document. Before that, its styles may be missing. */
  drawn: false,
  /** @type {WeakMap<object, string>} The token of the document in each frame's window. */
  frames: new WeakMap(),
  /** @type {WeakSet<EventTarget>} The frames that have finished loading. */
  loadedFrames: new WeakSet(),
  /** @type {Map<number, Row>} Each node as it was last sent. */
  sent: new Map(),
  /** @type {Row[]} The tree that the adapter last asked for. */
  observed: [],
  /** How many trees have been sent. */
  sequence: 0,
};

/** @type {number[]} */
let sentPlaces = [];
let sentHead = '';
/** @type {WeakMap<Node, string>} The value of each masked field, as last reported. */
const passwords = new WeakMap();

/** @type {(type: string, fields?: object) => void} */
export const send = (type, fields) => session.post(JSON.stringify({ type, doc: session.token, ...fields }));

/** Forgets what was sent, so that every node is sent anew. */
export function forget() {
  session.sent.clear();
  session.sequence = 0;
  [sentPlaces, sentHead] = [[], ''];
}

/**
 * Whether two nodes have the same fields.
 * @param {Row['fields']} a
 * @param {Row['fields']} [b]
 */
function areAlike(a, b) {
  if (!b) return false;
  for (const key in a) if (a[key] !== b[key] && (typeof a[key] !== 'object' || JSON.stringify(a[key]) !== JSON.stringify(b[key]))) return false;
  for (const key in b) if (a[key] === undefined && b[key] !== undefined) return false;
  return true;
}

/**
 * Reports a password that the app has filled in itself. One that is being typed waits until the focus leaves,
 * since each of its beginnings would become a secret.
 * @param {HTMLInputElement} field
 */
export function reportPassword(field) {
  if (passwords.has(field) && (passwords.get(field) === field.value || field === focused())) return;
  passwords.set(field, field.value);
  if (field.value.length >= 4) send('secret', { value: field.value.replace(/\p{Cs}/gu, '\ufffd') });
}

/** All about the document but its nodes. */
function head() {
  const loading = document.readyState === 'loading' || !session.drawn;
  return JSON.stringify({ url: location.href, title: document.title, size: [innerWidth, innerHeight], loading });
}

/** Whether the address, the title or the size is another than was last sent. */
export const headHasChanged = () => head() !== sentHead;

/**
 * Sends a tree: the order and places of its nodes, and the fields of those that have changed.
 * @param {Row[]} rows
 * @param {{ removed: number[], patches: (number | null)[][], urgent: boolean } | null} update What the page changed,
 * or null for a tree that the adapter asked for. Unless it is `urgent`, an update that says nothing new is not sent.
 */
export function sendTree(rows, update) {
  const changed = [];
  /** @type {number[]} */
  const places = [];
  for (const row of rows) {
    const { id, depth, fields, box } = row;
    if (fields.masked) reportPassword(/** @type {HTMLInputElement} */ (row.source));
    if (!areAlike(fields, session.sent.get(id)?.fields)) changed.push([id, fields, fields.frame ?? null]);
    session.sent.set(id, row);
    const left = Math.round(box.left);
    const top = Math.round(box.top);
    places.push(id, depth, left, top, Math.round(box.right) - left, Math.round(box.bottom) - top);
  }
  const moved = !sentHead || places.length !== sentPlaces.length || places.some((value, at) => value !== sentPlaces[at]);
  if (update && !update.urgent && !changed.length && !moved && !headHasChanged()) return;
  [sentPlaces, sentHead] = [places, head()];
  const message = `{"type":"tree","doc":"${session.token}","sequence":${++session.sequence},"head":${sentHead},`
    + `"update":${JSON.stringify(update)},"layout":${moved ? `"${places.join(' ')}"` : null},"nodes":${JSON.stringify(changed)}}`;
  // Half of a surrogate pair is not text, and JSON readers refuse it.
  session.post(message.replace(/\\u(d[89a-f]..)|\\\\/g, (escape, half) => (half ? '\ufffd' : escape)));
}
