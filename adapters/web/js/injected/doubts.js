// Whether the paint of an item is plain: solid colour on solid colour, with nothing else near. Anything else is a doubt,
// which pictures of the screen then settle. This only has to notice that a style is there, and not what it does.

import { alphaOf, colourOf } from './colours.js';
import { isHitOn } from './cover.js';
import { areaOf, centerOf, contains, hasArea, hitAt, inflated, overlap, rectsOf } from './dom.js';
import { hasPaint, isAround } from './layout.js';
import { sweep } from './space.js';

/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./dom.js').Box} Box */
/**
 * Each doubt is a line that names its cause, and may be followed by the style's value.
 * @typedef {{ doubts: string[], cover?: Element, contrast?: number }} Doubts
 */

/** The styles that change how an element and all inside it are drawn, with their plain values. */
const EFFECTS = Object.entries({
  'mask-image': /^none$/, '-webkit-mask-box-image-source': /^(none|)$/, 'clip-path': /^none$/, clip: /^auto$/, filter: /^none$/,
  'mix-blend-mode': /^normal$/, transform: /^none$|^matrix\([\d.]+, 0, 0, [\d.]+,/, rotate: /^(none|0deg)$/, scale: /^[^-]*$/, 'offset-path': /^(none|)$/,
});
/** Text with more contrast than this needs no picture. The pictures have their own, lower threshold. */
const PLAIN_CONTRAST = 1.5;

/** @type {(item: Item) => string} */
const tagOf = ({ element }) => `<${element.localName}>`;

/**
 * The effects that apply to an item, the innermost first.
 * @param {Item | null} item
 * @returns {string[]}
 */
export function effectsOf(item) {
  if (!item) return [];
  if (item.effects) return item.effects;
  const own = (item.role || item.pseudo ? EFFECTS : []).flatMap(([name, plain]) => {
    const value = item.style.getPropertyValue(name);
    return plain.test(value) ? [] : [`${name} on ${tagOf(item)}\n${value} ${name === 'mask-image' ? item.style.maskPosition + item.style.maskSize : ''}`];
  });
  return item.effects = item.onTop ? own : [...own, ...effectsOf(item.parent)];
}

/** @type {(below: number[], layer: [string, number]) => number[]} A colour with another laid over it at some opacity. */
function blend(below, [colour, opacity]) {
  const above = colourOf(colour);
  return below.map((part, at) => part + (above[at] - part) * above[3] * opacity);
}

/** @type {(a: number[], b: number[]) => number} As WCAG defines it. */
function contrastOf(a, b) {
  const linear = (/** @type {number} */ part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
  const [one, other] = [a, b].map(([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05);
  return Math.max(one / other, other / one);
}

/**
 * The colour that an item's ancestors put behind it, the outermost of those that show, and the doubts about them.
 * @param {Item} item
 * @param {Box} box
 */
function groundOf(item, box) {
  const [layers, doubts] = [/** @type {[string, number][]} */ ([]), /** @type {string[]} */ ([])];
  let up = item.pseudo ? item : item.parent;
  // How much of an ancestor's background shows through those inside it, and the most that does of one in doubt.
  let [through, unknown] = [1, 0];
  for (let { scroller } = item.space; up; up = up.parent) {
    // What is scrolled out will show in the window that it is scrolled in.
    if (up.element === scroller?.element) [box, scroller] = [contains(up.box, box) ? box : up.box, scroller.outer];
    const spans = !up.parent || up.element === document.body || contains(inflated(up.box, 4), box);
    const { backgroundImage, backdropFilter, backgroundClip } = up.style;
    if (backgroundImage !== 'none' || (backdropFilter ?? 'none') !== 'none' || (up.fill && (!spans || backgroundClip === 'text'))) {
      doubts.push(`the background of ${tagOf(up)}`);
      unknown ||= through;
    }
    if (!up.fill) continue;
    layers.unshift([up.fill, up.opacity]);
    through *= 1 - alphaOf(up.fill) * up.opacity;
    if (through < 0.05) break;
  }
  const scheme = up ? '' : getComputedStyle(document.documentElement).colorScheme;
  const isDark = scheme.includes('dark') && (!scheme.includes('light') || matchMedia('(prefers-color-scheme: dark)').matches);
  return { colour: layers.reduce(blend, isDark ? [18, 18, 18] : [255, 255, 255]), last: up, doubts, unknown };
}

/**
 * The doubts about a piece of text's own size and styles.
 * @param {Item} text
 */
function doubtsOfText({ style, element, box, text, pseudo, parent }) {
  let block = parent;
  while (block?.parent && !block.block) block = block.parent;
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  const isRestyled = block && getComputedStyle(block.element, '::first-line').color !== block.style.color;
  return [
    (parseFloat(style.fontSize) < 8 || (!pseudo && (height < 9 || width * height < 40 * text.trim().length))) && 'its size',
    (isRestyled || element instanceof SVGElement || /^\d\d|^[4-9]/.test(style.textDecorationThickness)) && 'its styles',
    pseudo && style.position !== 'static' && 'its position',
  ].flatMap(doubt => doubt || []);
}

/** @type {(other: Box, box: Box) => boolean} Whether a box takes enough of another to hide a letter, or a good part. */
function bites(other, box) {
  const shared = overlap(other, box);
  return shared.right - shared.left >= Math.min(4, box.right - box.left) && shared.bottom - shared.top >= Math.min(5, (box.bottom - box.top) / 3);
}

/**
 * The paint of other elements that is, or may come to be, in an item's place. `under` has those known to lie beneath it.
 * @param {import('./cover.js').Covers} covers
 * @param {Item} item
 * @param {Box} box
 */
function neighboursOf(covers, item, box) {
  const { occluders } = covers;
  const { view, scroller } = item.space;
  const lines = (item.role || item.pseudo ? [box] : rectsOf(item.source)).map(line => overlap(line, view)).filter(line => hasArea(line));
  const isInView = lines.length > 0 && contains(inflated(view, 4), box);
  // What is out of view comes in under whatever stays put, in each window that it shows through.
  const places = [box];
  for (let each = scroller; each && !isInView; each = each.outer) places.push(sweep(box, scroller, each.outer));
  /** @type {(other: Item, paint: Box) => boolean} */
  const isInItsPlace = (other, paint) => {
    const place = isInView ? box : sweep(box, scroller, other.space.scroller);
    const shown = overlap(paint, isInView ? other.space.view : other.space.reach);
    return place === box ? bites(shown, box) : hasArea(overlap(shown, place)) && areaOf(overlap(shown, place)) > areaOf(place) / 5;
  };
  /** @type {(other: Item) => boolean} */
  const paints = other => !other.unseen && !isAround(other, item) && !isAround(item, other) && isInItsPlace(other, other.box) && hasPaint(other, box);
  const byHits = isInView && lines.length <= 3 && occluders.takeHitTest();
  const found = new Set(byHits ? [] : places.flatMap(place => occluders.near(place)).filter(paints));
  // Finding the topmost element is far quicker than finding all, and is enough if nothing beneath can show.
  const hidesItsGround = item.role ? item.role !== 'frame' : item.parent?.fill.startsWith('rgb(') && item.opacity === 1 && !item.element.firstElementChild;
  const isOnTop = byHits && hidesItsGround && isHitOn(item, covers.topmostAt(...centerOf(lines[0])));
  const stack = isInView && !isOnTop && (byHits || found.size) ? covers.stackAt(item, ...centerOf(lines[0])) : undefined;
  const over = stack?.over.filter(other => (isAround(other, item) ? item.element.localName !== 'slot' && hasPaint(other) : paints(other) || /^t[dh]$/.test(other.element.localName))) ?? [];
  let isHit = stack !== null;
  for (const { left, right, top, bottom } of byHits ? lines : []) {
    for (const across of [0.15, 0.85]) {
      const hit = occluders.layout.itemOf(hitAt(left + (right - left) * across, (top + bottom) / 2));
      if (hit && paints(hit)) over.push(hit);
      else if (hit && !isHitOn(item, hit.element) && isAround(hit, item)) isHit = false;
    }
  }
  for (const other of [...over, ...(stack?.under.filter(paints) ?? [])]) found.add(other);
  /** @type {Item[]} */
  const unordered = [];
  for (const { element, box: paint, part } of places.flatMap(place => occluders.missedByHitTests(place))) {
    const other = occluders.layout.itemOf(element);
    if (!other || (!part && !paints(other)) || (part === item.pseudo && element === item.element) || (part && item.role && isAround(item, other))) continue;
    const isOutside = part === 'shadow' && contains(other.box, box) && !/inset/.test(other.style.boxShadow) && !(parseFloat(other.style.outlineOffset) < 0);
    const space = part && part !== 'shadow' && getComputedStyle(element, part).position === 'fixed' ? occluders.layout.page.fixed : other.space;
    if (!isOutside && other.opacity > 0 && isInItsPlace({ ...other, space }, paint)) unordered.push(other);
  }
  return { others: [...unordered, ...found], over, under: stack?.under.filter(other => !over.includes(other) && !unordered.includes(other)) ?? [], isHit, isTested: byHits };
}

/**
 * What may hide an item that the layout shows.
 * @param {import('./cover.js').Covers} covers
 * @param {Item} item
 * @returns {Doubts}
 */
export function doubtsOf(covers, item) {
  if (item.drawnBy) return doubtsOf(covers, item.drawnBy);
  const box = overlap(item.box, item.space.reach);
  const isText = !item.role;
  const doubts = [...effectsOf(item), ...(item.opacity < 0.5 ? [`opacity\n${item.opacity}`] : []), ...(isText ? doubtsOfText(item) : [])];
  if (item.element instanceof SVGElement && item.element.ownerSVGElement && !isText) doubts.push('its fill and stroke');
  if (item.element instanceof HTMLImageElement && !item.element.complete) doubts.push('a picture that has not loaded');
  if (isText && !item.pseudo && areaOf(box) < 0.75 * areaOf(item.box) && !isShortened(item)) doubts.push('the edge of an element around it');
  const ground = isText || item.role === 'frame' ? groundOf(item, box) : null;
  const { others, over, under, isHit, isTested } = neighboursOf(covers, item, box);
  // Whatever lies under an opaque ancestor does not show.
  const floor = ground ? under.findIndex(other => other === ground.last) : 0;
  const near = others.filter(other => floor < 0 || under.indexOf(other) < floor);
  // A frame's own document takes what is behind it for white.
  const colour = isText ? item.style.webkitTextFillColor || item.style.color : 'rgb(0, 0, 0)';
  const contrast = ground ? contrastOf(ground.colour, blend(ground.colour, [colour, item.opacity])) : Infinity;
  if (contrast < (isText ? PLAIN_CONTRAST : 15)) doubts.push(`too little contrast\n${contrast.toFixed(2)}`);
  // A picture that shows only faintly cannot take the contrast from strong text.
  const isFaint = ground && ground.unknown <= 0.15 && contrast >= 2.5;
  doubts.push(...near.map(other => `${covers.name(other.element)} in its place\n${other.opacity} ${other.fill} ${Object.values(other.box).map(Math.round)}`), ...(ground && !isFaint ? ground.doubts : []));
  if (!isHit && item.style.pointerEvents !== 'none' && !item.inert) doubts.push('the shape of an element around it');
  if (covers.modal && !isAround(covers.modal, item)) doubts.push('the backdrop of a dialog');
  for (let up = item.parent; up && !(isTested && isHit); up = up.parent) {
    const isRound = up.inside !== up.space && /%|^([2-9]\d|\d{3})|e/.test(up.style.borderRadius) && !contains(inflated(up.box, -16), box);
    const isSunk = up.position !== 'static' && parseInt(up.style.zIndex) < 0;
    const isSkipped = up.style.contentVisibility === 'auto' && (!contains(up.box, box) || !item.element.checkVisibility({ contentVisibilityAuto: true }));
    if (isRound || isSunk || isSkipped) doubts.push(`the layout of ${tagOf(up)}`);
  }
  const cover = over.findLast(other => near.includes(other)) ?? (isHit || item.style.pointerEvents === 'none' || item.inert ? near.find(other => !under.includes(other)) : undefined);
  const isPlainGround = isText && !near.length && !ground?.doubts.length && !effectsOf(item).length;
  return { doubts, cover: cover?.element, contrast: isPlainGround ? Math.round(contrast * 100) / 100 : undefined };
}

/** @type {(item: Item | null) => boolean} Whether the page shortens an item's text on purpose, with an ellipsis. */
export const isShortened = item => item !== null
  && (item.style.textOverflow !== 'clip' || /\d/.test(item.style.webkitLineClamp) || (item.space.clipped && isShortened(item.parent)));
