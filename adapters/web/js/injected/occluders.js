// Finding the boxes that overlap another. For a few points on screen the browser's hit test is quickest. Where that
// cannot answer, or many points are wanted, the boxes of all elements are compared.

import { boxOf, forEachNode, inflated, meet } from './dom.js';
import { inventory, spreadOf } from './inventory.js';
import { PICTURES, pseudoBox } from './layout.js';
import { styleVersion } from './styles.js';

/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./dom.js').Box} Box */
/**
 * Where an element paints. `part` names a pseudo-element or a shadow, if it is not the element's own box.
 * @typedef {{ box: Box, element: Element, part?: string }} Placement
 */

/** Boxes are sorted into bands of this height, so that a long page is not compared all against all. */
const BAND = 256;
const MAX_BANDS = 40;
/** About this many hit tests cost as much as reading every box. */
const MAX_HIT_TESTS = 24;

const ANYWHERE = 1e8;
/** @type {WeakMap<string[], number>} For an entry of the inventory's overlays, how far from its element to look for them. */
const overlayReaches = new WeakMap();

class Bands {
  /** @type {Map<number, Placement[]>} Those that span too many bands are under `NaN`. */
  #bands = new Map();

  /** @param {Placement[]} placements */
  constructor(placements) {
    for (const placement of placements) {
      const [first, last] = [Math.floor(placement.box.top / BAND), Math.floor(placement.box.bottom / BAND)];
      if (last - first > MAX_BANDS) this.#add(NaN, placement);
      else if (placement.box.bottom > placement.box.top) for (let band = first; band <= last; band++) this.#add(band, placement);
    }
  }

  /** @type {(band: number, placement: Placement) => void} */
  #add(band, placement) {
    if (!this.#bands.get(band)?.push(placement)) this.#bands.set(band, [placement]);
  }

  /** @param {Box} box */
  meeting(box) {
    /** @type {Placement[]} */
    const found = [];
    /** @type {(band: number) => void} */
    const search = band => this.#bands.get(band)?.forEach(other => meet(other.box, box) && found.push(other));
    for (let band = Math.floor(box.top / BAND); band <= box.bottom / BAND; band++) search(band);
    search(NaN);
    return found;
  }
}

export class Occluders {
  /** @type {Bands | null} */
  #all = null;
  /** @type {Bands | null} */
  #unhittable = null;
  #hitTests = 0;

  /** @param {import('./layout.js').Layout} layout */
  constructor(layout) {
    this.layout = layout;
  }

  /** Says that every element which matters has been measured, so that no other need be looked at. */
  useMeasured() {
    const mayCover = (/** @type {Item} */ { fill, position, inline, style, element }) =>
      fill || position === 'absolute' || position === 'fixed' || PICTURES.has(element.localName) || (!inline && style.backgroundImage !== 'none');
    this.#all = new Bands([...this.layout.items.values()].flatMap(item => (item && mayCover(item) ? [item] : [])));
  }

  /** Whether one more hit test is cheaper than comparing boxes. */
  takeHitTest() {
    return !this.#all && ++this.#hitTests <= MAX_HIT_TESTS;
  }

  /** @type {(box: Box) => Item[]} The items whose boxes meet a box. */
  near(box) {
    this.#all ??= new Bands([...inventory.roles.keys()].map(element => ({ element, box: boxOf(element) })));
    return this.#all.meeting(box).flatMap(({ element }) => this.layout.itemOf(element) ?? []);
  }

  /** @type {(box: Box) => Placement[]} The paint in a box that a hit test does not find, or takes for its element's. */
  missedByHitTests(box) {
    this.#unhittable ??= new Bands(this.#findUnhittable());
    return this.#unhittable.meeting(box).flatMap(placement => {
      if (!placement.part?.startsWith('::')) return [placement];
      const { opacity, visibility } = getComputedStyle(placement.element, placement.part);
      const own = opacity !== '0' && visibility === 'visible' && this.#boxOfPart(placement.element, placement.part);
      return own && meet(own, box) ? [{ ...placement, box: own }] : [];
    });
  }

  /** @type {(element: Element, part: string) => Box | null} */
  #boxOfPart(element, part) {
    const item = this.layout.itemOf(element);
    const style = getComputedStyle(element, part);
    return item && inflated(pseudoBox(item, style), spreadOf(style));
  }

  /** @type {(element: Element, part: string, box: Box) => number} How far a pseudo-element lies outside its element's box. */
  #reachOfPart(element, part, box) {
    const own = getComputedStyle(element, part).position === 'fixed' ? null : this.#boxOfPart(element, part);
    return own ? Math.max(0, box.left - own.left, box.top - own.top, own.right - box.right, own.bottom - box.bottom) : ANYWHERE;
  }

  #findUnhittable() {
    inventory.refreshStyles(styleVersion());
    inventory.refreshPaint();
    const elements = new Set(inventory.unhittable);
    // A selector such as `:hover` changes styles with no mutation.
    for (const [element, style] of inventory.placed) {
      if (!elements.has(element) && style.pointerEvents === 'none') forEachNode(element, node => node instanceof Element && elements.add(node));
    }
    /** @type {Placement[]} */
    const placements = [...elements].map(element => ({ element, box: boxOf(element) }));
    for (const [element, reach] of inventory.spreading) placements.push({ element, box: inflated(boxOf(element), reach), part: 'shadow' });
    for (const [element, parts] of inventory.overlays) {
      const box = boxOf(element);
      const isBoxless = !box.left && !box.top && !box.right && !box.bottom;
      if (isBoxless && !element.checkVisibility() && getComputedStyle(element).display !== 'contents') continue;
      const reach = overlayReaches.get(parts) ?? Math.max(...parts.map(part => this.#reachOfPart(element, part, box))) + BAND;
      overlayReaches.set(parts, reach);
      for (const part of parts) placements.push({ element, box: inflated(box, reach), part });
    }
    return placements;
  }
}
