// The page's part in asking the pixels. The adapter takes a picture, has the nodes in doubt hidden here, and takes
// another: what differs is how they are really drawn. The markup is not touched, and everything is put back.

import { describe } from './aria.js';
import { alphaOf } from './colours.js';
import { boxOf, centerOf, frameWithin, hasArea, inflated, isWebKit, link, meet, nextFrame, overlap, own, parentOf, rangeOver, rectsOfPart, union } from './dom.js';
import { isShortened } from './doubts.js';
import { inventory } from './inventory.js';
import { PICTURES, isUnloaded } from './layout.js';
import { readTree } from './read.js';
import { Screen } from './screen.js';
import { Selection } from './selection.js';
import { session } from './session.js';
import { ownSheets } from './styles.js';
import { knownNumber } from './tree.js';

/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./tree.js').Row} Row */
/**
 * A place where a letter, or a whole element, should be drawn.
 * @typedef {object} Cell
 * @property {number} at The letter's position among the node's characters that are no white space.
 * @property {Box | null} box What is in view of it. Null for a letter that is cut off, or too small to read.
 * @property {number} size Its longer side.
 */

/** Of a long text, one set of pictures is judged for this many letters. */
const MAX_CELLS = 600;
/** A generated piece of text has no box that can be asked for. It is looked for this far around its element. */
const GENERATED_REACH = 120;
const HIGHLIGHT = 'uiproof-hidden';
const TINT = '#f0f';
const NOTHING = 'linear-gradient(#0000, #0000)';

/** @type {{ row: Row, parts: Item[], byElement: boolean }[]} What is being photographed. */
let batch = [];
/** @type {Map<Element, { from: number[], to: number[] }>} What has been scrolled. */
const scrolled = new Map();
/** @type {Animation[]} The animations that hide elements. */
const hiders = [];
/** @type {(() => void)[]} What is undone after the second picture. */
const unhide = [];
/** @type {(() => void)[]} What is undone after the last. */
const resume = [];
/** @type {AbortController | null} Ends the time in which the page hears of no scrolling. */
let silence = null;

/** Whether a scroll event now comes from a probe that the page does not hear of, and so changes nothing. */
export const isScrollingSilently = () => silence !== null;

/** Waits for a frame. A page in view is sure to draw one, but on a busy machine that takes long, and an early picture misleads. */
const drawnFrame = () => (window === top && !document.hidden ? frameWithin(3000) : nextFrame());

/** @type {(element: Element, offsets: number[]) => void} */
const scrollTo = (element, [left, top]) => element.scrollTo({ left, top, behavior: 'instant' });

/**
 * Reads the page as it would be if no picture were being taken.
 * @param {() => void} read
 */
export function withoutProbe(read) {
  for (const [element, { from }] of scrolled) scrollTo(element, from);
  for (const hider of hiders) hider.currentTime = -1e9;
  try {
    read();
  } finally {
    for (const [element, { to }] of scrolled) scrollTo(element, to);
    for (const hider of hiders) hider.currentTime = 0;
  }
}

/**
 * Keeps the page from hearing that an item's windows are scrolled, until the probe ends.
 * @param {Item} item
 */
function silenceScrolling(item) {
  const { signal } = silence ??= new AbortController();
  link.bus?.dispatchEvent(new CustomEvent('hold'));
  for (let scroller = item.space.scroller; scroller; scroller = scroller.outer) {
    // These events do not leave a shadow tree.
    const root = scroller.element.getRootNode();
    for (const type of ['scroll', 'scrollend']) (root === document ? window : root).addEventListener(type, event => event.stopImmediatePropagation(), { capture: true, signal });
  }
}

/**
 * Scrolls what a person could scroll, so that a box comes to a place in each window. Says whether anything moved.
 * @param {Item} item
 * @param {() => Box} measure
 * @param {number} place From 0 for the top to 1 for the bottom.
 */
function bringIntoView(item, measure, place) {
  let moved = false;
  for (let scroller = item.space.scroller; scroller; scroller = scroller.outer) {
    const { element, back, ahead } = scroller;
    const from = [element.scrollLeft, element.scrollTop];
    // A second step makes up for a transform that scales the first.
    for (let step = 0; step < 2; step++) {
      const port = element === document.scrollingElement ? { left: 0, top: 0, right: innerWidth, bottom: innerHeight } : boxOf(element);
      const box = measure();
      const room = Math.max(0, port.bottom - port.top - (box.bottom - box.top));
      const sideways = box.left >= port.left && box.right <= port.right ? 0 : Math.min(box.left - port.left, centerOf(box)[0] - centerOf(port)[0]);
      const [left, top] = [sideways, box.top - port.top - room * place].map((by, axis) => (back[axis] + ahead[axis] > 0 ? by : 0));
      element.scrollBy({ left, top, behavior: 'instant' });
    }
    const to = [element.scrollLeft, element.scrollTop];
    if (to.join() === from.join()) continue;
    scrolled.set(element, { from: scrolled.get(element)?.from ?? from, to });
    moved = true;
  }
  return moved;
}

/**
 * These nodes as they are now, with their doubts.
 * @param {number[]} ids
 */
function readRows(ids) {
  const screen = new Screen();
  const selection = new Selection(screen.layout);
  screen.claimed = selection.subtrees;
  for (const id of ids) {
    const source = session.sent.get(id)?.source;
    // Generated text is read with its element.
    if (source) selection.addSubtree((!own(source, 'parentNode') && parentOf(source)) || source);
  }
  return new Map(readTree(screen, selection).map(row => [row.id, row]));
}

/** @type {(row: Row) => object} Why a node is not seen, should the pictures say so. */
const likelyCause = ({ cover, fields }) => (cover ? { behind: describe(cover) } : { illegible: fields.doubts?.[0]?.split('\n')[0] ?? 'its paint' });

/** @type {(item: Item) => Box} */
const boxNow = ({ source, pseudo, element }) => boxOf(source instanceof Text && !pseudo ? rangeOver(source) : element);

/**
 * The box of a letter of some pieces of text.
 * @param {Item[]} pieces
 * @param {number} at As in a `Cell`.
 */
function boxOfLetter(pieces, at) {
  for (const piece of pieces) {
    for (const { 0: letter, index } of piece.text.matchAll(/\S/gu)) {
      if (!at--) return rectsOfPart(/** @type {Text} */ (piece.source), index, index + letter.length).at(-1) ?? boxNow(piece);
    }
  }
  return boxNow(pieces[0]);
}

/**
 * The cells of some pieces of text, how many letters there are to see, and those that are left for other pictures.
 * @param {Item[]} pieces
 * @param {number} [from] The letter that has been scrolled to. Those below it that may be under a bar or an edge are left.
 */
function cellsOfText(pieces, from) {
  const line = from === undefined ? Infinity : boxOfLetter(pieces, from).bottom;
  /** @type {(place: Box, view: Box) => boolean} */
  const isTooLow = ({ top, bottom }, view) => top > line - 2 && bottom > Math.min(view.bottom, line + 0.4 * innerHeight);
  /** @type {number[]} */
  const left = [];
  const counts = pieces.some(({ text }) => /[\p{L}\p{N}]/u.test(text)) ? /[\p{L}\p{N}]/u : /\S/;
  /** @type {Cell[]} */
  const cells = [];
  let [at, letters] = [-1, 0];
  for (const piece of pieces) {
    const [first, shortened] = [cells.length, isShortened(piece)];
    let [width, height] = [0, 0];
    for (const { 0: letter, index } of piece.text.matchAll(/\S/gu)) {
      at++;
      if (!counts.test(letter) || piece.pseudo || at < (from ?? 0)) continue;
      const place = cells.length < MAX_CELLS && (rectsOfPart(/** @type {Text} */ (piece.source), index, index + letter.length).at(-1) ?? piece.box);
      const isReached = !place || hasArea(overlap(place, piece.space.reach), 0);
      letters += Number(place && (isReached || !shortened));
      if (!place || (isReached && (isTooLow(place, piece.space.view) || !hasArea(overlap(place, piece.space.view), 0)))) {
        left.push(at);
        continue;
      }
      if (!isReached && shortened) continue;
      [width, height] = [width + place.right - place.left, height + place.bottom - place.top];
      cells.push({ at, box: isReached ? overlap(place, piece.space.view) : null, size: Math.max(place.right - place.left, place.bottom - place.top) });
    }
    const [shorter, longer] = [Math.min(width, height), Math.max(width, height)].map(side => side / (cells.length - first));
    if (shorter < 2.5 || longer < 6.5) for (const cell of cells.slice(first)) cell.box = null;
  }
  return { cells, letters, left };
}

/**
 * Whether a highlight can take the colour out of a piece of text. Otherwise its whole element is hidden.
 * WebKit draws none in a button, a flex box or text that cannot be selected, and leaves the others drawn when they end.
 * @param {Item} piece
 */
function takesHighlight({ style, element, source, pseudo }) {
  const hasOwnColour = alphaOf(style.webkitTextFillColor || style.color) > 0 && !(parseFloat(style.webkitTextStrokeWidth) > 0) && style.textShadow === 'none';
  const selection = getSelection();
  return 'Highlight' in window && !isWebKit() && !pseudo && hasOwnColour && !(element instanceof SVGElement) && (!selection || selection.isCollapsed || !selection.containsNode(source, true));
}

/**
 * Chooses the nodes for the next pictures: the first that is left, and all others in view that are clear of it.
 * @param {{ ids: number[], place: number | null, byElement: boolean, from?: number, isSilent: boolean }} wanted With a `place`,
 * the first is scrolled there, or its letter `from`. With `byElement`, a control is looked for and not its words.
 */
export async function aimProbe({ ids, place, byElement, from, isSilent }) {
  let rows = readRows(ids);
  const pieces = rows.get(ids[0])?.parts ?? [];
  const first = pieces.at(0);
  const measure = () => (from === undefined ? boxNow(pieces[0]) : boxOfLetter(pieces, from));
  if (first && isSilent) silenceScrolling(first);
  const moved = Boolean(first && place !== null && bringIntoView(first, measure, place));
  if (moved) {
    await drawnFrame();
    rows = readRows(ids);
  }
  /** @type {Box[]} */
  const taken = [];
  batch = [];
  const nodes = ids.map(id => {
    const row = rows.get(id);
    const { unseen, doubts, scrolled_out: isOut } = row?.fields ?? {};
    if (row && unseen && moved) return { state: 'unseen', unseen };
    if (!row?.parts.length || unseen) return { state: 'changed' };
    if (isUnloaded(row.parts[0].element) && !isOut) return { state: 'unloaded' };
    if (!doubts?.length && window === top) return { state: 'plain', scrolled_out: Boolean(isOut) };
    const parts = byElement && row.painted ? [row.painted] : row.parts;
    const words = parts.some(part => !part.role && !part.pseudo) ? cellsOfText(parts, from) : null;
    const whole = parts.map(({ box, pseudo, space }) => overlap(inflated(box, pseudo ? GENERATED_REACH : 2), space.view)).reduce(union);
    const hidden = parts.map(part => (part.role || (!byElement && takesHighlight(part)) ? part.box : boxOf(part.element))).reduce(union);
    const known = { cause: likelyCause(row), doubts: doubts ?? [], painted: Boolean(row.painted) };
    if (isOut || !hasArea(whole, 0)) return { state: 'out_of_view', ...known };
    if (taken.some(other => meet(inflated(other, -1), hidden))) return { state: 'later' };
    taken.push(hidden);
    batch.push({ row, parts, byElement });
    if (parts === row.parts) parts.forEach(tint);
    return { state: 'aimed', ...known, letters: words?.letters ?? null, left: words?.left ?? [], cells: words?.cells ?? [{ at: 0, box: whole, size: 0 }] };
  });
  const holdsStill = inventory.roots().flatMap(root => root.getAnimations()).filter(({ playState }) => batch.length && playState === 'running');
  for (const animation of holdsStill) {
    const rate = animation.playbackRate;
    animation.playbackRate = 0;
    resume.push(() => (animation.playbackRate ||= rate));
  }
  // WebKit's first picture could otherwise be of the screen before the last action.
  if (batch.length && isWebKit()) await drawnFrame();
  return { nodes, moved, awaits_font: document.fonts.status === 'loading', box: first ? measure() : null, ...surroundings(taken) };
}

/**
 * Gives a box a colour for the time of the pictures. An empty field may draw nothing itself, and is seen by its place.
 * @param {Item} part
 */
function tint({ role, element }) {
  if (!role || PICTURES.has(element.localName) || element instanceof SVGElement) return;
  const colour = element.animate({ backgroundColor: [TINT, TINT] }, { duration: Infinity });
  colour.pause();
  resume.push(() => colour.cancel());
}

/** @type {(boxes: Box[]) => object} Where the viewport is, and whether a picture that may move is in one of the boxes. */
const surroundings = boxes => ({
  scroll: [scrollX, scrollY],
  view: [innerWidth, innerHeight],
  live: boxes.length > 0 && inventory.query('canvas, video, img[src*=".gif"]').some(element => boxes.some(box => meet(boxOf(element), box))),
});

/**
 * Says how a frame's document lies in this one. With a `place`, a box of that document is scrolled there first.
 * @param {{ token: string, box: Box | null, place: number | null, isSilent: boolean }} wanted
 */
export async function probeThroughFrame({ token, box, place, isSilent }) {
  const frame = [...inventory.frames].find(frame => session.frames.get(Reflect.get(frame, 'contentWindow')) === token);
  const item = frame && new Screen().layout.itemOf(frame);
  if (!item || !(frame instanceof HTMLElement)) return null;
  const placement = () => {
    const { left, top, right, bottom } = boxOf(frame);
    const [wide, high] = [(right - left) / frame.offsetWidth, (bottom - top) / frame.offsetHeight];
    return [left + (frame.clientLeft + parseFloat(item.style.paddingLeft)) * wide, top + (frame.clientTop + parseFloat(item.style.paddingTop)) * high, wide, high];
  };
  const outer = () => {
    const [x, y, wide, high] = placement();
    return box ? { left: x + box.left * wide, top: y + box.top * high, right: x + box.right * wide, bottom: y + box.bottom * high } : boxOf(frame);
  };
  if (isSilent) silenceScrolling(item);
  const moved = place !== null && bringIntoView(item, outer, place);
  if (moved) await drawnFrame();
  const id = knownNumber(frame) ?? 0;
  const row = readRows([id]).get(id);
  const cause = row?.fields.unseen ?? (row?.fields.doubts?.length ? likelyCause(row) : null);
  return { placement: placement(), moved, box: outer(), cause, doubts: row?.fields.doubts ?? [], ...surroundings([outer()]) };
}

/** Waits until a picture would show a change. A frame from another origin is drawn apart, and WebKit's pictures may lag. */
const whenDrawn = () => (window !== top || isWebKit() ? drawnFrame() : undefined);

/** Hides what was aimed at. */
export async function hideProbed() {
  /** @type {Range[]} */
  const ranges = [];
  for (const { parts, byElement } of batch) {
    for (const part of parts) {
      if (part.role || byElement || !takesHighlight(part)) {
        hideElement(part);
      } else if (part.source.isConnected) {
        ranges.push(new Range());
        ranges[ranges.length - 1].selectNodeContents(part.source);
      }
    }
  }
  if (ranges.length) highlight(ranges);
  await whenDrawn();
}

/** @param {Item} part */
function hideElement(part) {
  let item = part;
  while (item.parent && item.style.display === 'contents') item = item.parent;
  const options = { duration: Infinity, pseudoElement: part.pseudo || null };
  hiders.push(item.element.animate({ opacity: [0, 0] }, options));
  // WebKit's pictures do not show an animated opacity.
  const mask = isWebKit() && item.element.animate({ maskImage: [NOTHING, NOTHING] }, options);
  if (mask) unhide.push(() => mask.cancel());
  // An important style outranks an animation.
  if (getComputedStyle(item.element, part.pseudo).opacity !== '0') hiders.push(item.element.animate({ filter: ['opacity(0)', 'opacity(0)'] }, options));
}

/** @param {Range[]} ranges */
function highlight(ranges) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${HIGHLIGHT}) { color: transparent !important; -webkit-text-fill-color: transparent !important }`);
  ownSheets.add(sheet);
  // Firefox lets an isolated world use these lists only as the page sees them.
  const unwrapped = (/** @type {any} */ thing) => thing.wrappedJSObject ?? thing;
  for (const root of new Set(ranges.map(range => range.startContainer.getRootNode()))) {
    const sheets = unwrapped(root).adoptedStyleSheets;
    sheets.push(sheet);
    unhide.push(() => sheets.includes(sheet) && sheets.splice(sheets.indexOf(sheet), 1));
  }
  const { highlights } = unwrapped(window).CSS;
  highlights.set(HIGHLIGHT, Object.assign(new Highlight(...ranges), { priority: 2 ** 30 }));
  unhide.push(() => highlights.delete(HIGHLIGHT));
}

/** Shows again what was hidden, and gives the nodes that did not stay as they were aimed at. */
export async function showProbed() {
  for (const hider of hiders.splice(0)) hider.cancel();
  for (const step of unhide.splice(0)) step();
  const rows = readRows(batch.map(({ row }) => row.id));
  /** @type {(a: Box, b: Box) => boolean} */
  const stays = (a, b) => Math.abs(a.left - b.left) < 2 && Math.abs(a.top - b.top) < 2;
  const changed = batch.filter(({ row, byElement }) => {
    const now = rows.get(row.id);
    return !now || now.fields.unseen || !stays(now.box, row.box) || (!byElement && row.parts.some((part, at) => part.source !== now.parts[at]?.source || part.text !== now.parts[at].text));
  });
  batch = [];
  await whenDrawn();
  return changed.map(({ row }) => row.id);
}

/** Puts everything back. */
export async function endProbe() {
  for (const hider of hiders.splice(0)) hider.cancel();
  for (const step of [...unhide.splice(0), ...resume.splice(0)]) step();
  for (const [element, { from }] of scrolled) scrollTo(element, from);
  const hasMoved = scrolled.size > 0;
  scrolled.clear();
  batch = [];
  if (!silence) return;
  // Scroll events come with the next frame, and observers are called in a task after it.
  if (hasMoved) await drawnFrame().then(drawnFrame);
  silence?.abort();
  silence = null;
  link.bus?.dispatchEvent(new CustomEvent('release'));
}
