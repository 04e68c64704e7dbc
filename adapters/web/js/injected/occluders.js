// Finding the boxes that lie at a point. For a few points on screen the browser's hit test is asked. Where that cannot
// answer, or many points are wanted, the boxes of all elements are compared.

import { boxOf, encloses, forEachNode, hitAt, hitsAt, holds, union } from './dom.js';
import { inventory } from './inventory.js';
import { isAround } from './layers.js';
import { styleVersion } from './styles.js';

/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./layout.js').Occluder} Occluder */
/** @typedef {{ box: import('./dom.js').Box, element: Element }} Placement */

/** Boxes are sorted into bands of this height, so that a long page is not compared all against all. */
const BAND = 256;
const MAX_BANDS = 40;
/** About this many hit tests cost as much as reading every box. */
const MAX_HIT_TESTS = 24;

export class Occluders {
  /** @type {Map<number, Placement[]> | null} */
  #bands = null;
  /** @type {Placement[]} */
  #tall = [];
  #hitTests = 0;
  /** @type {Placement[] | null} */
  #missedByHitTests = null;

  /**
   * @param {import('./layout.js').Layout} layout
   * @param {Item | undefined} modal The browser's own modal dialog, outside which hit tests find nothing.
   */
  constructor(layout, modal) {
    this.layout = layout;
    this.modal = modal;
  }

  /** Says that every element which matters has been measured, so that no other need be looked at. */
  useMeasured() {
    this.#sort([...this.layout.items.keys()].flatMap(element => this.#placement(element)));
  }

  /**
   * The occluders at a point, for judging what lies over an item there, and with `beneath` also what lies under it.
   * @param {number} x
   * @param {number} y
   * @param {Item} item
   * @returns {Occluder[]}
   */
  at(x, y, item, beneath = false) {
    const there = [];
    for (const element of (this.#bands ? null : this.#hitTest(x, y, item, beneath)) ?? this.#compare(x, y)) {
      const other = this.layout.itemOf(element);
      if (other) for (const occluder of this.layout.occludersOf(other)) if (holds(occluder.box, x, y)) there.push(occluder);
    }
    return there;
  }

  /** @type {(x: number, y: number, item: Item, beneath: boolean) => Set<Element> | null} */
  #hitTest(x, y, item, beneath) {
    if (!holds(item.space.view, x, y) || (this.modal && !isAround(this.modal, item)) || ++this.#hitTests > MAX_HIT_TESTS) return null;
    // Finding the topmost element is far quicker than finding all, and mostly it is the item itself.
    const topmost = beneath ? null : hitAt(x, y);
    const isOnTop = topmost === item.element || (item.role !== '' && encloses(item.element, topmost));
    const hits = isOnTop ? new Set([item.element]) : hitsAt(x, y);
    if (!hits.size) return null;
    // A table's row is painted, and only its cells are hit.
    for (const hit of hits) hits.add(this.layout.itemOf(hit)?.parent?.element ?? hit);
    this.#missedByHitTests ??= this.#unhittable();
    for (const { box, element } of this.#missedByHitTests) if (holds(box, x, y)) hits.add(element);
    return hits;
  }

  #unhittable() {
    inventory.refreshStyles(styleVersion());
    const elements = new Set(inventory.unhittable);
    // A selector such as `:hover` changes styles with no mutation.
    for (const [element, style] of inventory.placed) {
      if (!elements.has(element) && style.pointerEvents === 'none') forEachNode(element, node => node instanceof Element && elements.add(node));
    }
    return this.#placements(elements);
  }

  /** @param {Iterable<Element>} elements */
  #placements(elements) {
    const overlays = [...inventory.overlays].flatMap(element => this.#placement(element));
    return [...elements].map(element => ({ element, box: boxOf(element) })).filter(({ box }) => box.bottom > box.top).concat(overlays);
  }

  /** @type {(element: Element) => Placement[]} The bounds of an element's occluders, if it has any. */
  #placement(element) {
    const item = this.layout.itemOf(element);
    const occluders = item ? this.layout.occludersOf(item) : [];
    return occluders.length ? [{ element, box: occluders.map(({ box }) => box).reduce(union) }] : [];
  }

  /** @param {Placement[]} placements */
  #sort(placements) {
    const bands = this.#bands = new Map();
    this.#tall = [];
    for (const placement of placements) {
      const [first, last] = [Math.floor(placement.box.top / BAND), Math.floor(placement.box.bottom / BAND)];
      if (last - first > MAX_BANDS) {
        this.#tall.push(placement);
        continue;
      }
      for (let band = first; band <= last; band++) {
        const list = bands.get(band);
        if (list) list.push(placement);
        else bands.set(band, [placement]);
      }
    }
  }

  /** @type {(x: number, y: number) => Element[]} */
  #compare(x, y) {
    if (!this.#bands) {
      inventory.refreshStyles(styleVersion());
      this.#sort(this.#placements(inventory.roles.keys()));
    }
    const there = [];
    for (const { box, element } of this.#bands?.get(Math.floor(y / BAND)) ?? []) if (holds(box, x, y)) there.push(element);
    for (const { box, element } of this.#tall) if (holds(box, x, y)) there.push(element);
    return there;
  }
}
