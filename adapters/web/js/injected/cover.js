// What lies over an element on screen: opaque paint that hides it, and boxes that would take its clicks.
// The order of painting is the browser's own, from its hit test. What that cannot settle is left to doubts.js.

import { describe, labelsOf } from './aria.js';
import { alphaOf } from './colours.js';
import { centerOf, contains, encloses, hasArea, hitAt, hitsAt, holds, inflated, overlap, pointsOver } from './dom.js';
import { effectsOf } from './doubts.js';
import { isAround } from './layout.js';
import { sweep } from './space.js';

/** @typedef {import('./layout.js').Item} Item */

/** @type {WeakSet<Node>} The elements that have hidden others. When one changes, more changes than its own subtree. */
export const hasHidden = new WeakSet();

/**
 * Whether an element certainly paints all of a box, so that nothing shows through.
 * @param {Item} item
 * @param {import('./dom.js').Box} box
 */
function paintsOver(item, box) {
  const { style } = item;
  if (item.unseen || !item.block || item.opacity < 0.95 || !contains(overlap(item.box, item.space.view), box)) return false;
  const isFilled = (item.fill && alphaOf(item.fill) >= 0.95) || (/^linear-gradient\((?!.*(rgba|\/))/.test(style.backgroundImage) && style.backgroundSize === 'auto');
  if (!isFilled || style.backgroundClip !== 'border-box' || style.borderRadius.includes('%') || effectsOf(item).length) return false;
  return contains(inflated(item.box, -0.3 * parseFloat(style.borderRadius)), box);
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

/**
 * Whether a hit is on an item. Text is hit as the element that it is written in, or the nearest that has a box.
 * @param {Item} item
 * @param {Element | null} hit
 */
export function isHitOn(item, hit) {
  if (item.role) return encloses(item.element, hit);
  let holder = item.parent;
  while (holder?.parent && holder.style.display === 'contents') holder = holder.parent;
  return hit === item.element || hit === holder?.element || hit === item.source.parentNode;
}

export class Covers {
  /** @type {Map<Element, string>} */
  #names = new Map();
  /** @type {Map<string, Element | null>} */
  #hits = new Map();

  /**
   * @param {import('./occluders.js').Occluders} occluders
   * @param {Item | undefined} modal The browser's own modal dialog, outside which hit tests find nothing.
   */
  constructor(occluders, modal) {
    this.occluders = occluders;
    this.modal = modal;
  }

  /** @param {Element} element */
  name(element) {
    if (!this.#names.has(element)) this.#names.set(element, describe(element));
    return this.#names.get(element) ?? '';
  }

  /** @type {(x: number, y: number) => Element | null} As `hitAt`, which takes milliseconds on a large page. */
  topmostAt(x, y) {
    const point = [x, y].map(Math.round).join();
    if (!this.#hits.has(point)) this.#hits.set(point, hitAt(x, y));
    return this.#hits.get(point) ?? null;
  }

  /**
   * What is hit before an item at a point and what after it, topmost first. Null if the item is not hit there.
   * @param {Item} item
   * @param {number} x
   * @param {number} y
   */
  stackAt(item, x, y) {
    const hits = hitsAt(x, y);
    const own = this.modal && !isAround(this.modal, item) ? hits.length : hits.findIndex(hit => isHitOn(item, hit));
    const itemsOf = (/** @type {Element[]} */ some) => some.flatMap(hit => this.occluders.layout.itemOf(hit) ?? []);
    return own < 0 ? null : { over: itemsOf(hits.slice(0, own)), under: itemsOf(hits.slice(own)) };
  }

  /**
   * The opaque box that hides what is on screen of an item, and whether it does so wherever the item is scrolled to.
   * @param {Item} item
   */
  hiding(item) {
    const seen = overlap(item.box, item.space.view);
    if (item.drawnBy || !hasArea(seen)) return null;
    const hides = (/** @type {Item} */ other) => contains(other.box, seen) && !isAround(other, item) && !isAround(item, other) && paintsOver(other, seen);
    const maybe = this.occluders.takeHitTest() ? !isHitOn(item, this.topmostAt(...centerOf(seen))) : this.occluders.near(seen).some(hides);
    const cover = maybe && this.stackAt(item, ...centerOf(seen))?.over.findLast(hides);
    if (!cover) return null;
    const forGood = contains(cover.box, sweep(overlap(item.box, item.space.reach), item.space.scroller, cover.space.scroller));
    // What has only scrolled under a bar is still there, so a change in that bar needs no reading of the whole page.
    if (forGood) hasHidden.add(cover.element);
    return { cover, forGood };
  }

  /**
   * What would take a control's clicks wherever it is scrolled to, if anything.
   * @param {Item} item
   * @param {boolean} thorough Whether to ask the browser even if no other box is there, as a pseudo-element has none.
   */
  intercepting(item, thorough) {
    const seen = overlap(item.box, item.space.view);
    const overlaps = (/** @type {Item} */ other) => holds(other.box, ...centerOf(seen)) && !isAround(other, item) && !isAround(item, other);
    if (item.drawnBy || !hasArea(seen) || !(thorough || this.occluders.takeHitTest() || this.occluders.near(seen).some(overlaps))) return null;
    const hit = this.topmostAt(...centerOf(seen));
    const cover = reaches(item.element, hit) ? null : this.occluders.layout.itemOf(hit);
    if (!cover || (isAround(cover, item) && !(thorough && item.style.pointerEvents !== 'none'))) return null;
    const places = sweep(seen, item.space.scroller, cover.space.scroller);
    return pointsOver(places).some(point => reaches(item.element, hitAt(...point)) || (hasArea(cover.box) && !holds(cover.box, ...point) && !holds(seen, ...point)))
      ? null : this.name(cover.element);
  }
}
