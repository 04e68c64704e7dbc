// What is done inside the page because real input cannot do it: focusing, native pickers, scrolling, holding still.

import { describe, roleOf } from './aria.js';
import { centerOf, closest, encloses, focused, hasArea, nextFrame, overlap, parentOf, squeeze } from './dom.js';
import { isTextField } from './fields.js';
import { inventory } from './inventory.js';
import { session } from './session.js';
import { thumbOf } from './widget.js';

/** @typedef {import('./aim.js').Obstacle} Obstacle */

const PICKERS = new Set(['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range']);
/** A drawn slider is moved with the keys, as its script expects, unless that would take more steps than this. */
const MAX_SLIDER_STEPS = 200;

/**
 * Gives an element the keyboard.
 * @param {Element} element
 * @returns {Obstacle | null}
 */
export function focus(element) {
  const target = closest(element, up => up instanceof HTMLElement && (up.tabIndex >= 0 || up.isContentEditable || up.hasAttribute('tabindex'))) ?? element;
  if (target instanceof HTMLElement || target instanceof SVGElement) target.focus({ preventScroll: true });
  const active = focused();
  if (active && (encloses(target, active) || (active === document.body && document.designMode === 'on'))) return null;
  return { obstacle: 'focus_lost', detail: active && active !== document.body ? describe(active) : 'nothing' };
}

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Makes a focused field ready to have its content replaced, and says how to go on.
 * @param {Element} element
 * @param {string} text
 * @param {boolean} drawn Whether the field only takes the keys for an editor that draws the text.
 * @returns {'set' | 'selected' | 'keys' | 'select_all' | 'unsupported'}
 */
export function prepareFill(element, text, drawn) {
  if (element instanceof HTMLInputElement && PICKERS.has(element.type)) {
    const steps = Math.abs(Number(text) - Number(element.value)) / (Number(element.step) || 1);
    const isInWords = element.type === 'range' && Number.isNaN(steps);
    if (isInWords || (thumbOf(element) && element.step !== 'any' && steps <= MAX_SLIDER_STEPS)) return 'unsupported';
    element.value = text.trim();
    announceChange(element);
    return 'set';
  }
  if (isTextField(element) && !drawn) {
    element.select();
    return 'selected';
  }
  // In one segment of a date, the shortcut would select them all.
  if (element instanceof HTMLElement && element.isContentEditable && roleOf(element) === 'spinbutton') {
    getSelection()?.selectAllChildren(element);
    return 'keys';
  }
  // Editors keep a selection of their own, which only the real shortcut sets.
  return drawn || (element instanceof HTMLElement && element.isContentEditable) || Reflect.get(element, 'editContext') ? 'select_all' : 'unsupported';
}

/**
 * Puts the caret after what a newly focused field holds.
 * @param {Element} element
 */
export function moveCaretToEnd(element) {
  if (isTextField(element)) {
    if (element.selectionStart !== null) element.setSelectionRange(element.value.length, element.value.length);
  } else if (element instanceof HTMLElement && element.isContentEditable) {
    getSelection()?.selectAllChildren(element);
    getSelection()?.collapseToEnd();
  }
}

/**
 * Chooses options of a native list by their labels.
 * @param {HTMLSelectElement} list
 * @param {string[]} names
 * @returns {Obstacle | null}
 */
export function choose(list, names) {
  /** @type {(text: string) => string} */
  const fold = text => squeeze(text.replace(/[\u00ad\u200b\u200e\u200f]/g, '')).normalize().toLowerCase();
  const offered = [...list.options].filter(option => !option.hidden && getComputedStyle(option).display !== 'none');
  if (names.length !== 1 && !list.multiple) return { obstacle: 'one_choice' };
  /** @type {HTMLOptionElement[]} */
  const chosen = [];
  for (const name of names) {
    const [option, twin] = offered.filter(option => fold(option.label) === fold(name));
    const others = offered.slice(0, 8).map(option => JSON.stringify(option.label)).join(', ');
    if (!option) return { obstacle: 'missing', detail: `no option ${JSON.stringify(name)} among ${others || 'none'}` };
    if (twin) return { obstacle: 'ambiguous', detail: `several options ${JSON.stringify(name)}` };
    if (option.matches(':disabled')) return { obstacle: 'disabled' };
    chosen.push(option);
  }
  list.focus({ preventScroll: true });
  for (const option of list.options) if (list.multiple || chosen.includes(option)) option.selected = chosen.includes(option);
  announceChange(list);
  return null;
}

/**
 * Scrolls by most of a window. With nothing that scrolls natively, it gives a point for the wheel instead.
 * @param {Element | null} inside
 * @param {[number, number]} toward
 * @returns {Promise<{ point?: [number, number], size?: [number, number] }>}
 */
export async function scrollBy(inside, toward) {
  const page = document.scrollingElement ?? document.documentElement;
  const view = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const scrollers = session.observed.filter(({ fields }) => fields.scrollable && !fields.unseen && (!fields.inert || fields.role === 'document'));
  const areas = scrollers.flatMap(({ source }) => (source instanceof Element ? [source === document.documentElement ? page : source] : []));
  /** @type {(element: Element) => import('./dom.js').Box} */
  const windowOf = element => (element === page ? view : overlap(element.getBoundingClientRect(), view));
  /** @type {(element: Element) => number} */
  const sizeOf = element => {
    const box = windowOf(element);
    return hasArea(box) ? (box.right - box.left) * (box.bottom - box.top) : 0;
  };
  let candidates = [...areas, page];
  if (inside) {
    const around = closest(parentOf(inside), up => areas.includes(up));
    const within = areas.filter(area => encloses(inside, area));
    // A list that scrolls by script clips more than it shows, and is nearer than the area that scrolls it along.
    const clips = (/** @type {Element} */ up) => getComputedStyle(up).overflowY === 'hidden' && up.scrollHeight > 1.5 * up.clientHeight;
    const scripted = within.length ? null : closest(inside, up => up === around || clips(up));
    if (scripted && scripted !== around) return { point: centerOf(windowOf(scripted)), size: [scripted.clientWidth, scripted.clientHeight] };
    candidates = within.length ? within : around ? [around] : [];
  }
  for (const area of candidates.sort((a, b) => sizeOf(b) - sizeOf(a))) {
    const before = [area.scrollLeft, area.scrollTop];
    const locked = area === page && !scrollers.some(({ fields }) => fields.role === 'document') && toward[1] !== 0;
    if (locked) continue;
    area.scrollBy({ left: toward[0] * area.clientWidth * 0.8, top: toward[1] * area.clientHeight * 0.8, behavior: 'instant' });
    if (area.scrollLeft === before[0] && area.scrollTop === before[1]) continue;
    await nextFrame();
    return {};
  }
  return { point: centerOf(windowOf(inside ?? page)) };
}

/** @type {(() => void)[]} */
let undo = [];

/** Holds the page still for a picture: fonts and images loaded, animations at rest, no caret. */
export async function holdStill() {
  const roots = inventory.roots();
  const images = roots.flatMap(root => [...root.querySelectorAll('img')]).filter(image => !image.complete && image.checkVisibility());
  for (const image of images) if (image.loading === 'lazy') image.loading = 'eager';
  const loaded = Promise.allSettled([document.fonts.ready, ...images.map(image => image.decode())]);
  const inTime = await Promise.race([loaded.then(() => true), new Promise(resolve => setTimeout(resolve, 5000, false))]);
  for (const animation of roots.flatMap(root => root.getAnimations()).filter(({ playState }) => playState === 'running')) {
    if (Number.isFinite(Number(animation.effect?.getComputedTiming().endTime)) && animation.playbackRate !== 0) {
      animation.finish();
    } else {
      animation.pause();
      animation.currentTime = 0;
      undo.push(() => animation.play());
    }
  }
  // An animation hides the caret without touching the page's markup or styles.
  const caret = focused()?.animate({ caretColor: ['transparent', 'transparent'] }, { duration: Infinity });
  undo.push(() => caret?.cancel());
  return inTime;
}

export function letGo() {
  for (const step of undo) step();
  undo = [];
}
