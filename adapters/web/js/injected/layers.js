// Which ancestor a placed box is laid out in, and the order in which boxes are painted.
// Both depend on many styles that few elements have, so those are read only where the answer is needed.

import { clippedTo } from './space.js';

/** @typedef {import('./space.js').Space} Space */
/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./layout.js').Occluder} Occluder */
/**
 * Places in the order of painting: the stacking context of an element's children, and the layer of its plain content.
 * Each is a list of z-indexes, with the box that has that z-index after each.
 * @typedef {{ stack: Place, layer: Place, own: boolean }} Layers
 * @typedef {(number | Item | Occluder)[]} Place
 */

/** Where a layer's own background, and then its plain content, are painted among the layers inside it. */
const BACKDROP = -Infinity;
const CONTENT = -0.5;
/** @type {Layers} */
const OUTERMOST = { stack: [], layer: [], own: false };

/** @type {(style: CSSStyleDeclaration, names: string[]) => boolean} */
const setsAny = (style, names) => names.some(name => !['', 'none'].includes(style.getPropertyValue(name)));

/**
 * Whether fixed boxes inside an element are placed in it, and not in the viewport.
 * @param {Item} item
 */
function holdsFixed(item) {
  const { style } = item;
  const filters = () => item.parent !== null && (setsAny(style, ['filter', 'backdrop-filter']) || style.willChange.includes('filter'));
  const transforms = () => setsAny(style, ['transform', 'translate', 'scale', 'rotate', 'perspective', 'offset-path'])
    || style.transformStyle === 'preserve-3d' || /(^|, )(transform|translate|scale|rotate|perspective|contain)(,|$)/.test(style.willChange);
  const contains = () => /layout|paint|strict|content/.test(style.contain) || style.contentVisibility === 'auto';
  return item.holdsFixed ??= style.display !== 'contents' && (filters() || (style.display !== 'inline' && (transforms() || contains())));
}

/**
 * The space of a placed box.
 * @param {Item | null} parent
 * @param {string} position
 * @param {{ flow: Space, fixed: Space }} page
 */
export function spaceOfPlaced(parent, position, page) {
  let space = position === 'fixed' ? page.fixed : page.flow;
  // It escapes the overflow of the ancestors that it is not placed in, but not their clip paths.
  const cuts = [];
  for (let up = parent; up; up = up.onTop ? null : up.parent) {
    if ((position === 'absolute' && up.position !== 'static') || holdsFixed(up)) {
      space = up.inside;
      break;
    }
    if (up.cut) cuts.push(up.cut);
  }
  return cuts.reduce(clippedTo, space);
}

/**
 * Whether an element and all inside it are painted as one.
 * @param {Item} item
 */
function stacks(item) {
  const { style, position } = item;
  if (item.onTop || !Number.isNaN(item.z) || position === 'fixed' || position === 'sticky' || holdsFixed(item)) return true;
  return style.display !== 'contents' && (Number(style.opacity) < 1 || style.isolation === 'isolate' || style.mixBlendMode !== 'normal'
    || setsAny(style, ['clip-path', 'mask-image', 'view-transition-name']) || /opacity|isolation|mask|clip-path/.test(style.willChange));
}

/**
 * @param {Item} item
 * @returns {Layers}
 */
function layersOf(item) {
  if (item.layers) return item.layers;
  const outer = item.parent && !item.onTop ? layersOf(item.parent) : OUTERMOST;
  const whole = item.source === item.element && item.parent !== null && stacks(item);
  if (!whole && (item.position === 'static' || !item.parent)) return item.layers = { ...outer, own: false };
  const layer = [...outer.stack, item.onTop ? Infinity : item.z || 0, item];
  return item.layers = { stack: whole ? layer : outer.stack, layer, own: true };
}

/** @param {Item} item */
function placeOf(item) {
  const { layer, own } = layersOf(item);
  return [...layer, own || !item.parent || item.source === document.body ? BACKDROP : CONTENT];
}

/** @type {(outer: Item, inner: Item) => boolean} Whether `outer` is `inner` or one of its ancestors. */
export function isAround(outer, inner) {
  let item = inner;
  while (item.parent && item.depth > outer.depth) item = item.parent;
  return item === outer;
}

/**
 * Whether one box comes later in the document than another. A pseudo-element comes first or last in its element.
 * @param {Item | Occluder} a
 * @param {Item | Occluder} b
 */
function follows(a, b) {
  let [one, other] = [a, b].map(box => ('item' in box ? box.item : box));
  const [side, otherSide] = [a, b].map(box => ('item' in box ? box.pseudo : ''));
  if (one === other) return side === '::after' || !otherSide;
  if (isAround(one, other)) return side === '::after';
  if (isAround(other, one)) return otherSide !== '::after';
  while (one.parent !== other.parent) {
    if (one.depth >= other.depth) one = one.parent ?? one;
    else other = other.parent ?? other;
  }
  return Boolean(Node.prototype.compareDocumentPosition.call(other.source, one.source) & Node.DOCUMENT_POSITION_FOLLOWING);
}

/**
 * Compares the places of an occluder and an item in the order of painting.
 * @param {Occluder} occluder
 * @param {Item} item
 * @returns {number} Above zero if the occluder is painted later, and zero if they share a layer.
 */
export function paintOrder(occluder, item) {
  const a = occluder.pseudo ? [...layersOf(occluder.item).stack, parseInt(occluder.style.zIndex) || 0, occluder, BACKDROP] : placeOf(occluder.item);
  const b = placeOf(item);
  for (let at = 0; at < a.length && at < b.length; at++) {
    const [one, other] = [a[at], b[at]];
    if (one === other) continue;
    return (typeof one === 'number' || typeof other === 'number' ? one > other : follows(one, other)) ? 1 : -1;
  }
  return 0;
}
