// The part of a document that one reading covers: some subtrees in full, and the ancestors that lead to them.

import { boxOf, childrenOf, isSmall, meet, parentOf, shadowOf } from './dom.js';

/** @typedef {import('./layout.js').Item} Item */

/** An element with fewer elements in it than this is read in full when part of it is wanted. */
export const SMALL = 100;
const TINY = 8;
const ROWS = new Set(['row', 'listitem', 'article']);

/** @type {(item: Item) => boolean} Whether an item's words may be joined with those beside it into one node. */
const joinsItsLine = item => item.inline && item.role === 'generic';

export class Selection {
  /** @type {Set<Node>} The nodes that are read with all inside them. */
  subtrees = new Set();
  /** @type {Map<Item, Set<Node>>} The children that are read of each other element. */
  paths = new Map();

  /** @param {import('./layout.js').Layout} layout */
  constructor(layout) {
    this.layout = layout;
  }

  /** @param {Element} element An element to read without what is inside it. */
  addElement(element) {
    const item = this.layout.itemOf(element);
    if (item) this.#addPath(item.parent, element);
  }

  /**
   * Adds a node with all inside it, the rest of its line of text, and the row that it is in.
   * @param {Node} node
   * @param {(item: Item) => boolean} [belongs] Whether a small ancestor is to be read as well.
   */
  addSubtree(node, belongs) {
    let top = node;
    let item = this.layout.itemOf(node instanceof Element ? node : parentOf(node));
    if (!item) return;
    for (; item.parent && joinsItsLine(item); item = item.parent) top = item.element;
    if (top !== item.element && isSmall(item.element, SMALL)) top = item.element;
    for (let up = /** @type {Item | null} */ (item); up; up = ROWS.has(up.role) ? null : up.parent) {
      if ((ROWS.has(up.role) || belongs?.(up)) && isSmall(up.element, SMALL)) [top, item] = [up.element, up];
    }
    for (const part of top === item.element ? [top] : this.#lineAround(top, item)) {
      this.subtrees.add(part);
      this.#addPath(top === item.element ? item.parent : item, part);
    }
  }

  /**
   * Adds what is in the viewport, and of a line of text all or nothing.
   * @param {Iterable<Element>} placed The elements that may be drawn away from their parents.
   */
  addViewport(placed) {
    const { view } = this.layout.page.flow;
    /** @type {(element: Element) => boolean} */
    const mayShow = element => {
      const box = boxOf(element);
      if (meet(box, view)) return true;
      // A box above the viewport may overflow into it, and one with no size may have children that do.
      return box.top < view.bottom && (box.bottom === box.top || box.top + element.scrollHeight > 0);
    };
    /** @type {(item: Item) => boolean} Whether all of the item was added. */
    const add = item => {
      // A ref is known by its row and its words, so these must be as in a reading of the whole page.
      if (isSmall(item.element, ROWS.has(item.role) ? SMALL : TINY) && !shadowOf(item.element)) {
        this.layout.measureAll(item);
        return Boolean(this.subtrees.add(item.element));
      }
      const nodes = item.leaf ? [] : childrenOf(item.element);
      const hasText = nodes.some(node => node instanceof Text && /\S/.test(node.data));
      const taken = nodes.filter(node => !(node instanceof Element) || mayShow(node) || (hasText && this.layout.itemOf(node)?.inline));
      let complete = taken.length === nodes.length;
      for (const node of taken) {
        const child = node instanceof Element ? this.layout.itemOf(node) : null;
        if (child && !add(child)) complete = false;
      }
      if (complete) this.subtrees.add(item.element);
      else this.paths.set(item, new Set([...taken, ...(this.paths.get(item) ?? [])]));
      return complete;
    };
    if (this.layout.root) add(this.layout.root);
    for (const element of placed) {
      const item = !this.layout.items.has(element) && meet(boxOf(element), view) && this.layout.itemOf(element);
      if (!item) continue;
      add(item);
      this.#addPath(item.parent, element);
    }
  }

  /**
   * The items that are read of an element that is not read in full.
   * @param {Item} item
   */
  childrenOf(item) {
    const chosen = this.paths.get(item) ?? new Set();
    return this.layout.itemsOf(item, chosen.size < 2 ? [...chosen] : childrenOf(item.element).filter(node => chosen.has(node)));
  }

  /** @type {(parent: Item | null, node: Node) => void} */
  #addPath(parent, node) {
    for (let up = parent, child = node; up; child = up.element, up = up.parent) {
      const chosen = this.paths.get(up) ?? new Set();
      if (chosen.has(child)) return;
      this.paths.set(up, chosen.add(child));
    }
  }

  /** @type {(node: Node, parent: Item) => Node[]} A node, with the inline nodes on both sides of it. */
  #lineAround(node, parent) {
    const nodes = childrenOf(parent.element);
    /** @type {(node: Node | undefined) => boolean} */
    const isInline = node => node !== undefined && (!(node instanceof Element) || this.layout.itemOf(node)?.inline !== false);
    let [first, last] = [nodes.indexOf(node), nodes.indexOf(node)];
    if (first < 0) return [];
    while (isInline(nodes[first - 1])) first--;
    while (isInline(nodes[last + 1])) last++;
    return nodes.slice(first, last + 1);
  }
}
