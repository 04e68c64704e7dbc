// Controls that are drawn otherwise than their markup says: by another element, or greyed out by styles alone.

import { labelsOf } from './aria.js';
import { reaches } from './cover.js';
import { centerOf, hasArea, hitAt, holds, inflated, meet, overlap } from './dom.js';
import { colourOf } from './colours.js';
import { hasPaint } from './layout.js';

/** @typedef {import('./layout.js').Item} Item */

/** A drawn thumb or box is no higher than this. */
const MAX_THUMB = 64;

/**
 * What a person sees for a control whose own box is not seen: the `drawing`, and the item that has its `place`.
 * @param {import('./layout.js').Layout} layout
 * @param {Item} item
 * @param {Element | null} surface
 * @param {(item: Item) => unknown} unseenOf
 * @returns {{ drawing: Item, place: Item } | null}
 */
export function standIn(layout, item, surface, unseenOf) {
  const { element, parent } = item;
  if (!parent || item.unseen === 'hidden' || (!surface && !('labels' in element))) return null;
  // A label speaks for a box or a file field that is styled away; a text field has to be seen itself.
  const kind = element instanceof HTMLInputElement ? element.type : '';
  const others = surface ? [surface] : /checkbox|radio|file|range/.test(kind) || element instanceof HTMLSelectElement ? labelsOf(element) : [];
  const thumb = kind === 'range' && item.unseen ? thumbAround(item) : null;
  const seen = [thumb, ...others.map(other => layout.itemOf(other))].find(other => other && !unseenOf(other));
  if (seen) return { drawing: seen, place: seen };
  if (item.unseen !== 'transparent' || parent.opacity < 0.05 || element instanceof HTMLButtonElement || !hasArea(overlap(item.box, item.space.reach))) return null;
  // It is transparent over a drawing of itself, and takes the click.
  const [x, y] = centerOf(item.box);
  /** @type {(other: Item, depth: number) => Item | undefined} */
  const drawingIn = (other, depth) => {
    if (other === item || !(other.role || other.parent) || (depth < 3 && other.unseen)) return undefined;
    if (!other.unseen && hasPaint(other) && (depth === 3 ? holds(other.box, x, y) : meet(inflated(other.box, -1), item.box))) return other;
    return depth && other.role ? layout.childrenOf(other).reduce((found, inner) => found ?? drawingIn(inner, depth - 1), /** @type {Item | undefined} */ (undefined)) : undefined;
  };
  // A wrapper may hold nothing but the field.
  const drawing = drawingIn(parent, 3) ?? (parent.parent && parent.element.children.length === 1 && parent.position === 'absolute' ? drawingIn(parent.parent, 3) : undefined);
  return drawing && (!holds(item.space.view, x, y) || reaches(element, hitAt(x, y))) ? { drawing, place: item } : null;
}

/**
 * The small painted box that a clipped input lies in, as the thumb of a drawn slider is.
 * @param {Item} item
 */
function thumbAround(item) {
  let around = item.parent;
  if (around?.unseen === 'clipped') around = around.parent;
  return around && around.box.bottom - around.box.top <= MAX_THUMB && hasPaint(around) ? around : null;
}

/**
 * Whether a control takes no pointer and looks it, as component kits disable a link.
 * @param {Item} item
 */
export function isGreyedOut(item) {
  if (item.style.pointerEvents !== 'none' || item.unseen) return false;
  let shutOff = item;
  while (shutOff.parent?.style.pointerEvents === 'none') shutOff = shutOff.parent;
  // A dialog shuts off the whole page in this way.
  if (shutOff.element === document.body || !shutOff.parent) return false;
  const [red, green, blue, alpha] = colourOf(item.style.color);
  const isGrey = Math.max(red, green, blue) - Math.min(red, green, blue) < 40 && (alpha < 0.8 || (green > 100 && green < 220));
  return isGrey || item.opacity < 0.8 * shutOff.parent.opacity || item.element.hasAttribute('disabled') || [item, shutOff].some(({ style }) => /gray|opacity|saturate/.test(style.filter));
}
