// Where an element can be seen: what clips it, and what scrolls it.

import { hasArea, overlap, own } from './dom.js';

/** @typedef {import('./dom.js').Box} Box */

/**
 * How far content can be scrolled each way, and the window that it shows through.
 * @typedef {{ element: Element, port: Box, back: [number, number], ahead: [number, number], outer: Scroller | null }} Scroller
 */
/**
 * The space that boxes are laid out in.
 * @typedef {object} Space
 * @property {Box} reach What a person can get to see, by scrolling if need be.
 * @property {Box} view What is on screen now.
 * @property {Scroller | null} scroller What moves these boxes.
 * @property {boolean} clipped Whether an element, and not the edge of the page, bounds the reach.
 */

/**
 * Widens a window by as far as its content scrolls, on the axes where a person can scroll it.
 * @param {Element} element
 * @param {Box} port
 * @param {boolean[]} axes
 * @param {CSSStyleDeclaration} style
 * @param {Scroller | null} outer
 * @returns {Scroller}
 */
function scrollerOf(element, port, axes, style, outer) {
  const ranges = [element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight];
  const offsets = [element.scrollLeft, element.scrollTop];
  // Right-to-left and reversed content starts at its far end, and has offsets below zero.
  const reversed = [style.direction === 'rtl' || style.flexDirection === 'row-reverse', style.flexDirection === 'column-reverse'];
  /** @type {(axis: number) => number} */
  const back = axis => (!axes[axis] ? 0 : reversed[axis] || offsets[axis] < 0 ? ranges[axis] + offsets[axis] : offsets[axis]);
  /** @type {(axis: number) => number} */
  const ahead = axis => (axes[axis] ? ranges[axis] - back(axis) : 0);
  return { element, port, back: [back(0), back(1)], ahead: [ahead(0), ahead(1)], outer };
}

/** @type {(box: Box, scroller: Scroller) => Box} */
const widened = (box, { back, ahead }) => ({
  left: box.left - back[0],
  top: box.top - back[1],
  right: box.right + ahead[0],
  bottom: box.bottom + ahead[1],
});

/** The spaces of the page's flow and of fixed boxes, and the element whose overflow is the viewport's. */
export function pageSpaces() {
  const view = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const html = document.documentElement;
  const owner = getComputedStyle(html).overflow === 'visible' && document.body ? document.body : html;
  const style = getComputedStyle(owner);
  const axes = [style.overflowX, style.overflowY].map(overflow => overflow !== 'hidden' && overflow !== 'clip');
  const scroller = scrollerOf(document.scrollingElement ?? html, view, axes, getComputedStyle(document.body ?? html), null);
  /** @type {Space} */
  const flow = { reach: widened(view, scroller), view, scroller, clipped: false };
  /** @type {Space} */
  const fixed = { reach: view, view, scroller: null, clipped: false };
  return { flow, fixed, owner };
}

/** @type {(space: Space, box: Box) => Space} */
const clippedTo = (space, box) => ({
  reach: overlap(space.reach, box),
  view: overlap(space.view, box),
  scroller: space.scroller,
  clipped: true,
});

/**
 * The space inside an element that clips or scrolls its overflow.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Box} box
 * @param {Space} space
 * @returns {Space}
 */
export function spaceInside(element, style, box, space) {
  const contained = /paint|strict|content/.test(style.contain);
  const [x, y] = [style.overflowX, style.overflowY].map(overflow => (overflow === 'visible' && contained ? 'clip' : overflow));
  // A collapsed panel keeps its borders, and shows nothing between them.
  const shut = !(element instanceof SVGElement) && element.clientHeight === 0;
  const inside = clippedTo(space, {
    left: x === 'visible' ? -Infinity : box.left,
    right: x === 'visible' ? Infinity : box.right,
    top: y === 'visible' ? -Infinity : box.top,
    bottom: y === 'visible' ? Infinity : shut ? box.top : box.bottom,
  });
  const axes = [x, y].map(overflow => overflow === 'auto' || overflow === 'scroll');
  if (!axes.includes(true) || !hasArea(inside.reach)) return inside;
  const scroller = scrollerOf(element, inside.reach, axes, style, space.scroller);
  if ([...scroller.back, ...scroller.ahead].every(distance => distance < 1)) return inside;
  return { ...inside, reach: widened(inside.reach, scroller), scroller };
}

/**
 * The space of a sticky box. Once all of it has come into view, it stays put while its neighbours scroll under it.
 * @param {CSSStyleDeclaration} style
 * @param {Box} box
 * @param {Space} space
 * @returns {Space}
 */
export function spaceOfSticky(style, box, space) {
  const port = space.scroller?.port ?? space.view;
  const sideways = style.top === 'auto' && style.bottom === 'auto';
  const arrived = sideways ? box.right <= port.right + 1 : box.bottom <= port.bottom + 1;
  return arrived ? { ...space, scroller: space.scroller?.outer ?? null } : space;
}

/**
 * Whether `clip` or `clip-path` is one of the usual ways to leave nothing of an element. Other shapes are left to the pixels.
 * @type {(style: CSSStyleDeclaration, placed: boolean) => boolean}
 */
export const isCutAway = (style, placed) => /^(inset\((50|100)%\)|circle\(0(px|%)[ )])/.test(style.clipPath) || (placed && /^rect\(([01]px,? ?){4}\)/.test(style.clip));

/** @type {(style: CSSStyleDeclaration) => boolean} Whether a box holds even the fixed boxes inside it. */
const holdsAll = style => /layout|paint|strict|content|transform|perspective|filter/.test(style.contain + style.willChange)
  || [style.transform, style.translate, style.rotate, style.scale, style.perspective, style.filter, style.backdropFilter].some(value => value && value !== 'none');

/**
 * The space of a placed box. It escapes the overflow of the ancestors that it is not placed in.
 * @param {Element} element
 * @param {import('./layout.js').Item | null} parent
 * @param {string} position
 * @param {{ flow: Space, fixed: Space }} page
 */
export function spaceOfPlaced(element, parent, position, page) {
  // The browser names the ancestor that holds an HTML element, but none in another shadow tree, and in older versions
  // none for a fixed box. For an absolute box the body means none.
  const holder = element instanceof HTMLElement ? own(element, 'offsetParent') : null;
  for (let up = parent; up; up = up.onTop ? null : up.parent) {
    const isNamed = up.element === holder && (position === 'fixed' || holder !== document.body);
    if (isNamed || (position === 'absolute' && up.position !== 'static') || (up.block && (up.parent ? holdsAll(up.style) : up.style.transform !== 'none'))) return up.inside;
  }
  return position === 'fixed' ? page.fixed : page.flow;
}

/**
 * Every place on screen that scrolling can bring a box to, relative to boxes that move with `still`.
 * @param {Box} box
 * @param {Scroller | null} scroller
 * @param {Scroller | null} still
 */
export function sweep(box, scroller, still) {
  const shared = new Set();
  for (let outer = still; outer; outer = outer.outer) shared.add(outer);
  for (; scroller && !shared.has(scroller); scroller = scroller.outer) {
    box = overlap(widened(box, { ...scroller, back: scroller.ahead, ahead: scroller.back }), scroller.port);
  }
  return box;
}
