// What lies over an element: opaque paint that hides it, and boxes that would take its clicks.

import { describe, labelsOf } from './aria.js';
import { centerOf, encloses, hasArea, hitAt, holds, overlap, pointsOver } from './dom.js';
import { isAround, paintOrder } from './layers.js';
import { alphaOf, movesWith, sweep } from './space.js';
import { PICTURES } from './layout.js';

/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./layout.js').Occluder} Occluder */

/** @type {WeakSet<Node>} The elements that have hidden others. When one changes, more changes than its own subtree. */
export const hasHidden = new WeakSet();

/**
 * Whether a picture has no see-through part. One from another origin cannot be read, and is judged by its format.
 * @param {Element} element
 */
function isOpaquePicture(element) {
  if (element instanceof HTMLVideoElement) return element.readyState >= 2;
  if (!(element instanceof HTMLImageElement || element instanceof HTMLCanvasElement)) return false;
  try {
    const context = new OffscreenCanvas(4, 4).getContext('2d');
    context?.drawImage(element, 0, 0, 4, 4);
    return context?.getImageData(0, 0, 4, 4).data.every((value, at) => at % 4 !== 3 || value > 240) ?? false;
  } catch {
    return element instanceof HTMLImageElement && element.naturalWidth > 0 && /\.jpe?g(\?|$)/i.test(element.currentSrc);
  }
}

/** @param {Occluder} occluder */
function isOpaque({ item, style, opacity }) {
  if (opacity < 0.95 || style.mixBlendMode !== 'normal' || style.maskImage !== 'none' || /polygon|circle|url|path/.test(style.clipPath)) return false;
  // A turned box does not fill its bounds, and neither does an inline box that wraps.
  const turned = style.transform !== 'none' && !/^matrix\([^,]+, 0, 0,/.test(style.transform);
  if (turned || (style.display === 'inline' && item.element.getClientRects().length > 1)) return false;
  if (style.backgroundClip === 'text' || style.backfaceVisibility === 'hidden') return false;
  if (alphaOf(style.backgroundColor) * opacity >= 0.95) return true;
  const image = style.backgroundImage;
  if (/^(linear|radial|conic)-gradient/.test(image)) return !/rgba|\/|transparent/.test(image) && style.backgroundSize === 'auto';
  return PICTURES.has(item.element.localName) && isOpaquePicture(item.element);
}

/**
 * Whether a click on `hit` reaches `element`: directly, or through one of its labels.
 * @param {Element} element
 * @param {Element | null} hit
 */
export function reaches(element, hit) {
  if (encloses(element, hit)) return true;
  const inLink = hit?.closest('a[href], button');
  return labelsOf(element).some(label => encloses(label, hit) && !(inLink && label.contains(inLink)));
}

export class Covers {
  /** @type {Map<Occluder, boolean>} */
  opaque = new Map();
  /** @type {Map<Element, string>} */
  names = new Map();

  /** @param {import('./occluders.js').Occluders} occluders */
  constructor(occluders) {
    this.occluders = occluders;
  }

  /** @param {Element} element */
  name(element) {
    if (!this.names.has(element)) this.names.set(element, describe(element));
    return this.names.get(element) ?? '';
  }

  /**
   * The first occluder that lies over an item at a point.
   * @param {Item} item
   * @param {(occluder: Occluder) => boolean} counts
   * @param {number} x
   * @param {number} y
   */
  above(item, counts, x, y) {
    for (const occluder of this.occluders.at(x, y, item)) {
      const isBehind = !occluder.pseudo && isAround(occluder.item, item);
      if (isBehind && !item.sunk) continue;
      // An occluder that is scrolled out of its own window lies over nothing outside it.
      const inView = movesWith(item.space, occluder.space.scroller) || holds(occluder.space.view, x, y);
      if (!inView || (item.role && isAround(item, occluder.item)) || !counts(occluder)) continue;
      const order = paintOrder(occluder, item);
      if (order < 0 || (order === 0 && isBehind)) continue;
      // Within one layer the order depends on the kind of box, which the browser knows best.
      if (order > 0 || (item.style.pointerEvents !== 'none' && encloses(occluder.item.element, hitAt(x, y)))) return occluder;
    }
    return null;
  }

  /**
   * The first of the occluders that together lie over all of an item, wherever it is scrolled to.
   * @param {Item} item
   * @param {(occluder: Occluder) => boolean} counts
   */
  over(item, counts) {
    const seen = overlap(item.box, item.space.reach);
    const [x, y] = centerOf(seen);
    let cover = this.coverFrom(item, counts, seen, x, y);
    if (holds(item.space.view, x, y)) return cover;
    // What is scrolled out of view may come in under something that stays put, in each window that it shows through.
    let area = seen;
    /** @type {unknown[]} */
    const moving = [];
    for (let scroller = item.space.scroller; scroller && !cover; scroller = scroller.outer) {
      moving.push(scroller);
      area = sweep(area, scroller, scroller.outer);
      /** @type {(occluder: Occluder) => boolean} */
      const staysPut = occluder => !moving.includes(occluder.space.scroller) && !scrollsPast(occluder, item) && counts(occluder);
      cover = this.coverFrom(item, staysPut, seen, ...centerOf(area));
    }
    return cover;
  }

  /**
   * As `over`, beginning with the occluder that lies over a point.
   * @param {Item} item
   * @param {(occluder: Occluder) => boolean} counts
   * @param {import('./dom.js').Box} seen
   * @param {number} x
   * @param {number} y
   */
  coverFrom(item, counts, seen, x, y) {
    const first = this.above(item, counts, x, y);
    if (!first) return null;
    const area = sweep(seen, item.space.scroller, first.space.scroller);
    return hasArea(area) && pointsOver(area).every(point => this.above(item, counts, ...point)) ? first : null;
  }

  /**
   * The opaque paint that hides an item, if anything.
   * @param {Item} item
   */
  hiding(item) {
    const occluder = this.over(item, occluder => {
      if (!this.opaque.has(occluder)) this.opaque.set(occluder, isOpaque(occluder));
      return this.opaque.get(occluder) ?? false;
    });
    if (occluder) hasHidden.add(occluder.item.element);
    return occluder && this.name(occluder.item.element);
  }

  /**
   * What would take a control's clicks, if anything. Overlap suggests it, and a hit test proves it.
   * @param {Item} item
   */
  intercepting(item) {
    const seen = overlap(item.box, item.space.view);
    if (!hasArea(seen) || !this.over(item, occluder => occluder.style.pointerEvents !== 'none')) return null;
    const hits = pointsOver(seen).slice(0, 5).map(point => hitAt(...point));
    return hits[0] && !hits.some(hit => reaches(item.element, hit)) ? this.name(hits[0]) : null;
  }

  /**
   * Whether text is drawn in no colour, or in that of the plain background behind it.
   * @param {Item} text
   */
  blendsIn(text) {
    const { style, element } = text;
    if (element instanceof SVGElement) return false;
    const textColour = style.webkitTextFillColor || style.color;
    let backing = text.parent;
    while (backing && !backing.fill) backing = backing.parent;
    const background = backing?.fill ?? (window === top && style.colorScheme === 'normal' ? 'rgb(255, 255, 255)' : '');
    const clear = alphaOf(textColour) * text.opacity < 0.05;
    if (!clear && (textColour !== background || alphaOf(textColour) < 1)) return false;
    if (style.textShadow !== 'none' || parseFloat(style.webkitTextStrokeWidth) > 0) return false;
    for (let up = text.parent; up; up = up === backing ? null : up.parent) {
      if (up.style.backgroundClip.includes('text')) return false;
      const draws = ['::before', '::after'].some(side => getComputedStyle(up.element, side).content !== 'none');
      if (!clear && (draws || up.style.backgroundImage !== 'none' || up.style.boxShadow.includes('inset') || up.style.mixBlendMode !== 'normal')) return false;
    }
    return clear || this.occluders.at(...centerOf(text.box), text, true).every(occluder => isAround(occluder.item, text));
  }
}

/**
 * Whether a cover stays put only while its sticky container is in view, and leaves an item behind when that goes.
 * @param {Occluder} cover
 * @param {Item} item
 */
function scrollsPast(cover, item) {
  if (cover.style.position === 'fixed') return false;
  for (let up = /** @type {Item | null} */ (cover.item); up && up.position !== 'fixed'; up = up.parent) {
    if (up.position === 'sticky') return !isAround(up, item);
  }
  return false;
}
