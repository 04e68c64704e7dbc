// From a prefilter to the nodes that may match it. This only narrows the search: the engine decides what matches, so
// too many candidates cost time, and one too few would be a wrong verdict.

import { aria, generatedText, labelledBy, labelsOf, nameOf, roleOf } from './aria.js';
import { closest, forEachNode, isSmall, link, parentOf } from './dom.js';
import { fold, inventory } from './inventory.js';
import { generatingElements } from './styles.js';

/**
 * Each field is as in the engine's `Prefilter`, except that `node` is this script's number for the element.
 * @typedef {object} Prefilter
 * @property {string[]} roles
 * @property {Words | null} words
 * @property {string | null} test_id
 * @property {string | null} css
 * @property {number | null} node
 * @property {Prefilter[]} has
 * @property {Prefilter | null} inside
 * @property {boolean} is_scope
 */
/** @typedef {{ text: string, whole: boolean, kind: 'name' | 'text' | 'placeholder', innermost: boolean }} Words */
/** @typedef {{ testId: string, sourceOf: (number: number) => Node | undefined }} Lookup */

/** The engine looks for no text across more than 400 nodes. An element with this many of these has more. */
const CROWD = { size: 800, selector: 'tr, td, li, p, a[href], button' };
/** What the browser calls a button that has no words of its own. */
const PRESETS = ['SUBMIT', 'RESET', 'CHOOSEFILE'];

/** The words that are wanted, and how a piece of the page's text could be part of them. */
class Needle {
  /** @param {Words} words */
  constructor({ text, whole }) {
    this.text = fold(text);
    this.whole = whole;
    this.cuts = Array.from({ length: Math.max(0, this.text.length - 1) }, (_, at) => [this.text.slice(0, at + 1), this.text.slice(at + 1)]);
  }

  /** @type {(folded: string) => boolean} */
  fits = folded => (this.whole ? folded === this.text : folded.includes(this.text));

  /**
   * The ranges of the wanted text that a piece could supply.
   * @param {string} piece
   * @returns {[number, number][] | null}
   */
  ranges(piece) {
    const { text, cuts } = this;
    if (this.fits(piece)) return [[0, text.length]];
    /** @type {[number, number][] | null} */
    let ranges = null;
    for (let at = text.indexOf(piece); at >= 0; at = text.indexOf(piece, at + 1)) (ranges ??= []).push([at, at + piece.length]);
    for (let at = 0; !this.whole && at < cuts.length; at++) {
      if (piece.endsWith(cuts[at][0])) (ranges ??= []).push([0, at + 1]);
      if (piece.startsWith(cuts[at][1])) (ranges ??= []).push([at + 1, text.length]);
    }
    return ranges;
  }
}

/**
 * The pieces of text that no mutation reports: what fields hold, what scripts give as names, and what styles generate.
 * @param {Needle} needle
 * @param {string[]} roles
 * @returns {Generator<[Node, string[]]>}
 */
function* unindexedWords(needle, roles) {
  for (const field of /** @type {Set<HTMLInputElement>} */ (inventory.fields)) {
    if (field.type !== 'password') yield [field, [fold(field.value), ...(/submit|reset|image|file/.test(field.type) ? PRESETS : [])]];
  }
  for (const element of link.internals ? inventory.meaningful : []) yield [element, [fold(aria(element, 'aria-label') ?? '')]];
  const hosts = generatingElements(piece => needle.ranges(piece) !== null || needle.text.includes(piece));
  for (const host of hosts ?? (roles.length ? namingElements(roles) : inventory.roles.keys())) {
    yield [host, [fold(generatedText(host, '::before')), fold(generatedText(host, '::after'))]];
  }
}

/**
 * Every element that can add to the name or the text of one with any of these roles.
 * @param {string[]} roles
 */
function namingElements(roles) {
  const elements = new Set(inventory.withRole(role => roles.includes(role)));
  for (const element of elements) {
    for (const top of [...labelsOf(element), ...labelledBy(element)]) elements.add(top);
    if (!elements.has(/** @type {Element} */ (parentOf(element)))) forEachNode(element, node => node instanceof Element && elements.add(node));
  }
  return elements;
}

/**
 * The nodes that hold all of the wanted text, and those that hold a part which others complete. The order of the parts
 * is not looked at, nor what lies between them, since that may be hidden.
 * @param {Needle} needle
 * @param {string[]} roles
 */
function findPieces(needle, roles) {
  const end = needle.text.length;
  /** @type {Node[]} */
  const wholes = [];
  /** @type {{ node: Node, from: number, to: number }[]} */
  const parts = [];
  /** @type {(pieces: string[], node: Node) => void} */
  const consider = (pieces, node) => {
    for (const piece of pieces) {
      const ranges = piece && needle.ranges(piece);
      if (ranges) for (const [from, to] of ranges) void (to - from === end ? wholes.push(node) : parts.push({ node, from, to }));
    }
  };
  inventory.words.forEach(consider);
  for (const [node, pieces] of unindexedWords(needle, roles)) consider(pieces, node);
  const [reached, leadsOn] = [new Set([0]), new Set([end])];
  for (const { from, to } of parts.sort((a, b) => a.from - b.from)) if (reached.has(from)) reached.add(to);
  for (const { from, to } of parts.reverse()) if (leadsOn.has(to)) leadsOn.add(from);
  return { wholes, parts: parts.filter(({ from, to }) => reached.has(from) && leadsOn.has(to)) };
}

/**
 * Adds to `elements` each of `nodes` that is an element, and all that they are drawn inside.
 * @param {Iterable<Node>} nodes
 * @param {Set<Element>} elements
 */
function withAncestors(nodes, elements = new Set()) {
  for (const node of nodes) {
    for (let up = node instanceof Element ? node : parentOf(node); up && !elements.has(up); up = parentOf(up)) elements.add(up);
  }
  return elements;
}

/**
 * The elements where parts from different children come together, with a first and a last part among them.
 * @param {{ node: Node, from: number, to: number }[]} parts
 * @param {number} end
 */
function meetingPoints(parts, end) {
  /** @type {Map<Node, { first: boolean, last: boolean, through: Set<unknown> }>} */
  const holders = new Map();
  for (const part of parts) {
    /** @type {unknown} */
    let child = part;
    for (let up = /** @type {Node | null} */ (part.node); up; child = up, up = parentOf(up)) {
      const holder = holders.get(up) ?? { first: false, last: false, through: new Set() };
      holders.set(up, holder);
      holder.first ||= part.from === 0;
      holder.last ||= part.to === end;
      holder.through.add(child);
    }
  }
  return [...holders].filter(([node, { first, last, through }]) => node instanceof Element && first && last && through.size > 1).map(([node]) => node);
}

/** @param {Node} node */
function isCrowded(node) {
  if (!(node instanceof Element) || isSmall(node, CROWD.size)) return false;
  let drawn = 0;
  for (const inner of node.querySelectorAll(CROWD.selector)) if (inner.checkVisibility() && ++drawn > CROWD.size) return true;
  return false;
}

/**
 * @param {Words} words
 * @param {string[]} roles
 * @returns {Node[] | null}
 */
function byWords(words, roles) {
  const needle = new Needle(words);
  if (!needle.text) return null;
  if (words.kind === 'placeholder') return [...inventory.fields].filter(field => needle.fits(fold(field.getAttribute('placeholder') ?? '')));
  const { wholes, parts } = findPieces(needle, roles);
  // The text of an element takes in that of a frame inside it.
  const around = withAncestors([...wholes, ...parts.map(({ node }) => node), ...(roles.length ? inventory.frames : [])]);
  const isName = words.kind === 'name';
  for (let size = 0; isName && size < around.size; ) {
    size = around.size;
    withAncestors([...around].flatMap(element => (element instanceof HTMLLabelElement && element.control) || []), around);
    withAncestors([...inventory.labelled].filter(element => labelledBy(element).some(label => around.has(label))), around);
  }
  for (const element of inventory.unreadable) around.delete(/** @type {Element} */ (element));
  /** @type {(element: Element, unnamed: boolean) => boolean} */
  const mayMatch = (element, unnamed) => {
    const name = isName ? nameOf(element, roleOf(element)) : '';
    return name ? needle.fits(fold(name)) : unnamed;
  };
  if (roles.length) return [...around].filter(element => roles.includes(roleOf(element)) && mayMatch(element, true));
  const holders = words.innermost ? [...wholes, ...meetingPoints(parts, needle.text.length)] : [...around];
  return [...holders.filter(node => !isCrowded(node)), ...[...around].filter(element => mayMatch(element, false))];
}

/**
 * The nodes that may match, or null if any may.
 * @param {Prefilter} filter
 * @param {Lookup} lookup
 * @returns {Node[] | null}
 */
export function candidatesFor(filter, lookup) {
  const { roles, words, test_id: testId, css, node } = filter;
  /** @type {(node: Node) => boolean} */
  const hasRole = node => !roles.length || (node instanceof Element && roles.includes(roleOf(node)));
  let found = null;
  if (node !== null) found = [lookup.sourceOf(node) ?? []].flat();
  else if (css !== null) found = inventory.query(css).filter(hasRole);
  else if (testId !== null) found = inventory.query(`[${CSS.escape(lookup.testId)}${testId && `="${CSS.escape(testId)}"`}]`).filter(hasRole);
  else found = (words && byWords(words, roles)) ?? (roles.length ? [...inventory.withRole(role => roles.includes(role))] : null);

  for (const inner of filter.has.map(has => found?.length && candidatesFor(has, lookup))) {
    const around = inner && withAncestors([...inner, ...inventory.frames]);
    if (found && around) found = found.filter(node => !(node instanceof Element) || around.has(node));
  }
  // In a frame, the scope may be an element of the page around it.
  const outer = filter.inside && window === top ? candidatesFor(filter.inside, lookup) : null;
  if (!outer) return found;
  const scopes = new Set(outer);
  return found?.filter(node => closest(node instanceof Element ? node : parentOf(node), up => scopes.has(up))) ?? outer;
}
