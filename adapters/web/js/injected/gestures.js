// The page's part in a gesture on an element: aiming, arming the guard, and what needs no real input.

import { arm, locate, targetOf } from './aim.js';
import { roleOf } from './aria.js';
import { boxOf, centerOf, closest, focused, hasArea, isSmall, isWebKit, nextFrame, overlap, parentOf } from './dom.js';
import { isTextField, surfaceOf } from './fields.js';
import { choose, focus, moveCaretToEnd, prepareFill } from './perform.js';
import { candidatesFor } from './prefilter.js';
import { SMALL } from './selection.js';
import { send, session } from './session.js';
import { beginFill, movingFocus } from './typing.js';
import { invalidate, schedule } from './updates.js';
import { followsKeys } from './widget.js';

/** @typedef {import('./aim.js').Wanted} Wanted */
/** @typedef {Wanted & { gesture: string, node: number, text?: string, options: string[] }} Engagement */

/**
 * Aims at a target, and arms the guard. With `engage`, that step is taken in the same call.
 * @param {Wanted & { gesture: string, scroll: boolean, engage?: Engagement }} wanted
 */
export async function aimAndArm(wanted) {
  const { gesture, waive } = wanted;
  const pointed = ['pointer', 'hover', 'grab', 'drop'].includes(gesture);
  const located = !pointed && waive === 'visible' ? { point: null, aimed: targetOf(wanted) } : await locate({ ...wanted, loosely: gesture === 'drop' || gesture === 'reveal' });
  if ('obstacle' in located) return located;
  const { point, aimed } = located;
  if (!aimed) return { obstacle: 'changed' };
  if (gesture === 'reveal') aimed.element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  if (gesture === 'pointer' || gesture === 'hover') arm(waive === 'uncovered' ? null : gesture, aimed);
  if (gesture === 'grab') arm('grab', aimed);
  // What `:hover` shows is mostly inside the element, or beside it.
  const around = gesture === 'hover' && parentOf(aimed.element);
  if (around) invalidate(isSmall(around, SMALL) ? around : aimed.element);
  return wanted.engage ? { point, ...await engage(wanted.engage) } : { point };
}

/**
 * Goes on with a gesture for the keyboard or a native control, once nothing is known to cover its target.
 * @param {Engagement} wanted
 */
export async function engage(wanted) {
  const aimed = targetOf(wanted);
  if (!aimed) return { obstacle: 'changed' };
  const { element } = aimed;
  if (wanted.gesture === 'select') {
    if (!(element instanceof HTMLSelectElement)) return { next: 'unsupported' };
    send('mark');
    return choose(element, wanted.options) ?? { next: 'set' };
  }
  const hadFocus = focused() === element;
  /** @type {ReturnType<typeof focus>} */
  let lost = null;
  movingFocus(() => (lost = focus(element)));
  // WebKit lets no script focus anything in a frame from another origin, until that has had real input.
  if (lost && window !== top && isWebKit() && !navigator.userActivation?.hasBeenActive) {
    return { next: element.matches(':read-write') ? 'click' : 'unsupported' };
  }
  if (lost) return lost;
  const holder = focused();
  const isFill = wanted.gesture === 'fill';
  // A mask draws its slots, and places its caret, in the frame after it gets the focus.
  const byKeys = () => isFill && isTextField(element) && followsKeys(element, roleOf(element));
  if (!hadFocus && byKeys()) await nextFrame();
  if (wanted.gesture === 'type' && !hadFocus) moveCaretToEnd(element);
  send('mark');
  if (wanted.gesture === 'focus') schedule();
  const next = isFill ? prepareFill(element, wanted.text ?? '', surfaceOf(element) !== null) : 'keys';
  if (next === 'selected' && isTextField(element)) beginFill(element, wanted.node, wanted.text ?? null);
  // Focusing may have changed the name, as when a label floats away, so only the element is compared.
  arm('keys', { ...aimed, accepts: hit => hit === focused() && hit === holder, isSame: () => element.isConnected });
  return { next: next === 'selected' && byKeys() ? 'keys' : next };
}

/**
 * A point on the row, or other small element, that holds the one candidate of a scope that is not drawn.
 * @param {import('./session.js').Scope} scope
 * @returns {{ point?: [number, number] }}
 */
export function nearUndrawn({ prefilters }) {
  const lookup = { testId: session.testId, sourceOf: (/** @type {number} */ number) => session.sent.get(number)?.source };
  const candidates = prefilters.slice(-1).flatMap(filter => candidatesFor(filter, lookup) ?? []);
  const elements = candidates.map(node => (node instanceof Element ? node : parentOf(node))).filter(element => element && !element.checkVisibility());
  const [holder, ...others] = new Set(elements.map(element => closest(element, up => up.checkVisibility() && hasArea(boxOf(up)))));
  if (!holder || others.length || !isSmall(holder, SMALL) || holder === document.body || holder === document.documentElement) return {};
  if (boxOf(holder).bottom - boxOf(holder).top > innerHeight / 2) return {};
  holder.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  invalidate(holder);
  return { point: centerOf(overlap(boxOf(holder), { left: 0, top: 0, right: innerWidth, bottom: innerHeight })) };
}
