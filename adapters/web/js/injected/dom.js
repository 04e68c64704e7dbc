// The document as it is drawn: shadow roots and slots flattened, and what the hooks in the page's world report.

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** The connection to the hooks, and what they have reported. */
export const link = {
  channel: '',
  /** @type {Element | null} */
  bus: null,
  answer: '',
  /** How many closed shadow roots are known. */
  closed: 0,
  /** Whether any element has ElementInternals. */
  internals: false,
  /** How often script has edited a style sheet. */
  styleEdits: 0,
};

export const NOT_DRAWN = new Set(['head', 'script', 'style', 'template', 'noscript', 'link', 'meta', 'title', 'defs', 'desc', 'wbr']);
const SOURCE_CODE = new Set(['head', 'script', 'style', 'template', 'noscript']);

/** @type {WeakMap<Node, Record<string, Text>>} The nodes that stand for each element's generated text. No document holds them. */
const generatedNodes = new WeakMap();
/** @type {WeakMap<Node, Element>} */
const generatedHosts = new WeakMap();

/** @type {(node: Node) => Text[]} */
export const generatedIn = node => Object.values(generatedNodes.get(node) ?? {});

/**
 * The node that stands for the text that a style draws before or after an element.
 * @param {Element} element
 * @param {string} side
 * @param {string} text
 */
export function generatedNode(element, side, text) {
  const nodes = generatedNodes.get(element) ?? {};
  nodes[side] ??= Object.defineProperty(new Text(), 'isConnected', { get: () => element.isConnected });
  generatedNodes.set(element, nodes);
  generatedHosts.set(nodes[side], element);
  return Object.assign(nodes[side], { data: text });
}

/** @param {ShadowRoot} root */
export function addRoot(root) {
  if (root.mode !== 'closed' || closedRoots.has(root.host)) return;
  closedRoots.set(root.host, root);
  link.closed++;
}

/**
 * A property of a node. A form's fields hide its properties by their names, so its prototype is asked.
 * @template {Node} T
 * @template {keyof T} K
 * @param {T} node
 * @param {K} key
 * @returns {T[K]}
 */
export const own = (node, key) => (node instanceof HTMLFormElement ? Reflect.get(HTMLFormElement.prototype, key, node) : node[key]);

/**
 * As `own`, for the properties that a walk reads of every node.
 * @type {(owner: object, key: string) => (this: Node) => any}
 */
const getterOf = (owner, key) => Object.getOwnPropertyDescriptor(owner, key)?.get ?? (() => null);
const [firstChild, lastChild, nextSibling, previousSibling, parentNode] = ['firstChild', 'lastChild', 'nextSibling', 'previousSibling', 'parentNode']
  .map(key => getterOf(Node.prototype, key));
const { getBoundingClientRect } = Element.prototype;
const shadowRoot = getterOf(Element.prototype, 'shadowRoot');

/** @type {(element: Element, selector: string) => boolean} */
export const matches = (element, selector) => Element.prototype.matches.call(element, selector);

/** @type {(element: Element) => ShadowRoot | null} */
export const shadowOf = element => shadowRoot.call(element) ?? closedRoots.get(element) ?? null;

/**
 * The nodes that are drawn inside an element.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = firstChild.call(shadowOf(element) ?? element); child; child = nextSibling.call(child)) children.push(child);
  return children;
}

/**
 * The element that a node is drawn inside.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = own(node, 'parentNode');
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return generatedHosts.get(node) ?? null;
  const shadow = shadowOf(parent);
  if (!shadow) return parent;
  if (shadow.mode === 'open') return /** @type {Element} */ (node).assignedSlot ?? parent;
  const name = node instanceof Element ? node.slot : '';
  const takes = (/** @type {HTMLSlotElement} */ slot) => (shadow.slotAssignment === 'manual' ? slot.assignedNodes().includes(node) : slot.name === name);
  return [...shadow.querySelectorAll('slot')].find(takes) ?? parent;
}

/** @type {(node: Node) => boolean} */
export const isSourceCode = node => node instanceof Element && SOURCE_CODE.has(node.localName);

/**
 * Whether any ancestor of a node in the markup, through shadow roots, passes `test`.
 * @param {Node} node
 * @param {(ancestor: Node) => unknown} test
 */
export function isInside(node, test) {
  for (let up = node; (up = up instanceof ShadowRoot ? up.host : parentNode.call(up)); ) if (test(up)) return true;
  return false;
}

/**
 * Visits a node and all inside it, shadow trees included, but no source code.
 * @param {Node} top
 * @param {(node: Node) => void} visit
 */
export function forEachNode(top, visit) {
  const queue = [top];
  for (let node; (node = queue.pop()); ) {
    if (node instanceof Element) {
      if (SOURCE_CODE.has(node.localName)) continue;
      const shadow = shadowOf(node);
      if (shadow) queue.push(shadow);
    }
    visit(node);
    for (let child = lastChild.call(node); child; child = previousSibling.call(child)) queue.push(child);
  }
}

/**
 * The node that comes just before another in a walk of the document.
 * @param {Node} node
 * @returns {Node | null}
 */
export function nodeBefore(node) {
  let before = previousSibling.call(node);
  if (!before) return parentOf(node);
  for (let last; (last = lastChild.call((before instanceof Element && shadowOf(before)) || before)); ) before = last;
  return before;
}

/** @type {(element: Element, limit: number) => boolean} Whether an element holds no more elements than `limit`. */
export const isSmall = (element, limit) => Element.prototype.getElementsByTagName.call(element, '*').item(limit) === null;

/**
 * The nearest of `node` and what it is drawn inside that passes `test`.
 * @param {Element | null} node
 * @param {(element: Element) => unknown} test
 */
export function closest(node, test) {
  while (node && !test(node)) node = parentOf(node);
  return node;
}

/** @type {(outer: Element, inner: Element | null) => boolean} */
export const encloses = (outer, inner) => closest(inner, element => element === outer) !== null;

/**
 * The innermost element that would take a click at a point.
 * @param {number} x
 * @param {number} y
 */
export function hitAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let root; hit && (root = shadowOf(hit)); ) {
    const inner = root.elementFromPoint(x, y);
    if (inner && inner !== hit) {
      hit = inner;
      continue;
    }
    // Text that is slotted straight into a host hits as the host, but is drawn inside its slot.
    const slotted = [...hit.childNodes].find(node => node instanceof Text && rectsOf(node).some(box => holds(box, x, y)));
    return (slotted && parentOf(slotted)) ?? hit;
  }
  return hit;
}

/**
 * Every element that a hit test finds at a point, in shadow trees too, the topmost first.
 * @param {number} x
 * @param {number} y
 */
export function hitsAt(x, y) {
  const hits = [...document.elementsFromPoint(x, y)];
  const hosts = new Set(hits);
  for (const host of hosts) {
    let next = hits.indexOf(host);
    for (const inner of [...(shadowOf(host)?.elementsFromPoint(x, y) ?? [])].reverse()) {
      if (hosts.has(inner)) next = hits.indexOf(inner);
      else hits.splice(next, 0, inner);
      hosts.add(inner);
    }
  }
  return hits;
}

/** The innermost element that has the keyboard. */
export function focused() {
  let active = document.activeElement;
  for (let inner; active && (inner = shadowOf(active)?.activeElement); ) active = inner;
  return active;
}

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

/**
 * A plain copy of the bounds, which is quicker to read than the browser's own object.
 * @param {Element | Range} thing
 * @returns {Box}
 */
export function boxOf(thing) {
  const { left, top, right, bottom } = thing === sharedRange ? thing.getBoundingClientRect() : getBoundingClientRect.call(thing);
  return { left, top, right, bottom };
}

/** @type {(a: Box, b: Box) => Box} */
export const overlap = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

/** @type {(a: Box, b: Box) => Box} */
export const union = (a, b) => ({
  left: Math.min(a.left, b.left),
  top: Math.min(a.top, b.top),
  right: Math.max(a.right, b.right),
  bottom: Math.max(a.bottom, b.bottom),
});

/** @type {(box: Box, least?: number) => boolean} */
export const hasArea = (box, least = 1) => box.right - box.left > least && box.bottom - box.top > least;

/**
 * Whether the overlap of two boxes has an area.
 * @type {(a: Box, b: Box) => boolean}
 */
export const meet = (a, b) => Math.min(a.right, b.right) > Math.max(a.left, b.left) && Math.min(a.bottom, b.bottom) > Math.max(a.top, b.top);

/** @type {(outer: Box, inner: Box) => boolean} Whether one box holds another, give or take half a pixel. */
export const contains = (outer, inner) =>
  outer.left <= inner.left + 0.5 && outer.top <= inner.top + 0.5 && outer.right >= inner.right - 0.5 && outer.bottom >= inner.bottom - 0.5;

/** @type {(box: Box, by: number) => Box} */
export const inflated = (box, by) => ({ left: box.left - by, top: box.top - by, right: box.right + by, bottom: box.bottom + by });

/** @type {(box: Box) => number} */
export const areaOf = box => (box.right - box.left) * (box.bottom - box.top);

/** @type {(box: Box, x: number, y: number) => boolean} */
export const holds = (box, x, y) => x >= box.left && x < box.right && y >= box.top && y < box.bottom;

/** @type {(box: Box) => [number, number]} */
export const centerOf = box => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];

/**
 * Points spread over a box, its centre first.
 * @param {Box} box
 * @returns {[number, number][]}
 */
export function pointsOver(box) {
  const parts = [0.5, 0.25, 0.75, 0.06, 0.94];
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  return parts.flatMap(down => parts.map(across => /** @type {[number, number]} */ ([box.left + width * across, box.top + height * down])));
}

/** @type {Range | undefined} */
let sharedRange;

/**
 * A range over a node. There is one for all uses, as each live range slows every later mutation.
 * @param {Node} node
 */
export function rangeOver(node) {
  sharedRange ??= new Range();
  sharedRange.selectNodeContents(node);
  return sharedRange;
}

/** @type {(node: Element | Text) => Box[]} */
export const rectsOf = node => [...(node instanceof Text ? generatedHosts.get(node) ?? rangeOver(node) : node).getClientRects()];

/** @type {(text: Text, from: number, to: number) => Box[]} The boxes of some of a text's characters. */
export function rectsOfPart(text, from, to) {
  const range = rangeOver(text);
  range.setStart(text, from);
  range.setEnd(text, to);
  return [...range.getClientRects()].filter(box => box.width > 0);
}

/** @type {(text: string) => string} */
export const singleSpaced = text => (/\s\s|[^\S ]/.test(text) ? text.replace(/\s+/g, ' ') : text);

/** @type {(text: string) => string} */
export const squeeze = text => singleSpaced(text.trim());

/**
 * Asks the hooks something, and gives their answer. Events between the worlds are synchronous.
 * @param {EventTarget | null} target
 * @param {string} type
 */
export function ask(target, type) {
  link.answer = '';
  target?.dispatchEvent(new CustomEvent(type));
  return link.answer;
}

/**
 * The role and states that a custom element has given itself through ElementInternals.
 * @param {Element} element
 * @returns {Record<string, string | null> | null}
 */
export function internalsOf(element) {
  const answer = link.internals && element.localName.includes('-') && ask(element, `${link.channel}-internals`);
  return answer ? JSON.parse(answer) : null;
}

/** @type {MessageChannel | undefined} */
let taskChannel;
/** @type {(() => void)[]} */
const awaitingTask = [];

/** @returns {Promise<void>} Resolves after the tasks that are queued now. */
export function nextTask() {
  taskChannel ??= new MessageChannel();
  taskChannel.port1.onmessage = () => awaitingTask.shift()?.();
  taskChannel.port2.postMessage(null);
  return new Promise(resolve => awaitingTask.push(resolve));
}

/** Drops the means of `nextTask`, which a browser closes with the document that it was made for. */
export function resetTasks() {
  taskChannel = undefined;
  for (const resolve of awaitingTask.splice(0)) resolve();
}

/** @type {(timeout: number) => Promise<unknown>} Resolves when the next frame has been drawn, or after the timeout in ms. */
export const frameWithin = timeout => new Promise(resolve => {
  requestAnimationFrame(() => resolve(nextTask()));
  setTimeout(resolve, timeout);
});

/** Resolves when the next frame has been drawn, or soon if this document draws none. */
export const nextFrame = () => frameWithin(250);

export const isWebKit = () => navigator.vendor.startsWith('Apple');
