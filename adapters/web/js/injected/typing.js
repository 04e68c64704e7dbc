// Following the keys of a `fill`: keeping the caret in place, and noticing what the page does with the text.

import { roleOf } from './aria.js';
import { closest, focused, isSmall, nextTask, parentOf, shadowOf } from './dom.js';
import { send } from './session.js';

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */
/**
 * What is known of a field that has been filled.
 * @typedef {object} Fill
 * @property {number} node The engine's number for the field.
 * @property {string | null} text What it is to hold, unless it is masked.
 * @property {string | null} typed What has arrived in it since, or null if it was edited in another way.
 * @property {boolean} begun Whether any input has arrived.
 */

export const TYPING_EVENTS = 'keydown beforeinput input keyup change blur mousedown mouseup pointerup'.split(' ');

/** @type {WeakMap<Element, Fill>} */
const fills = new WeakMap();
/** @type {WeakSet<Element>} The fields whose scripts have cancelled a key or inserted text. */
const cancellers = new WeakSet();
/** @type {Field | null} The field that the running action fills. */
let filling = null;
/** @type {Event[]} */
let fillEvents = [];
/** Whether the focus may be about to move because of our input, and not by the page's own wish. */
let movesFocus = false;
/** @type {{ field: Field, from: string, mentions: number } | null} */
let leaving = null;

/** @type {(element: Element) => boolean} */
export const hasCancelledInput = element => cancellers.has(element) || (element === filling && fillEvents.some(event => event.defaultPrevented));

/** @type {(field: Field) => boolean} Whether a field holds other characters than have arrived in it. */
export const isAltered = field => !hasCancelledInput(field) && (fills.get(field)?.typed ?? field.value) !== field.value;

/**
 * Follows the fill of a text field from now on.
 * @param {Field} field
 * @param {number} node
 * @param {string | null} text
 */
export function beginFill(field, node, text) {
  fills.set(field, { node, text, typed: '', begun: false });
  filling = field;
}

/** Notes that another action begins. */
export function endFill() {
  if (filling && hasCancelledInput(filling)) cancellers.add(filling);
  [filling, fillEvents, movesFocus] = [null, [], false];
}

/**
 * Moves the focus by script, as a person's click would.
 * @param {() => void} move
 */
export function movingFocus(move) {
  movesFocus = true;
  move();
  movesFocus = false;
}

/** @type {(field: Field, text: string) => number} How often the words around a field have a text, as when it has become a tag. */
function mentionsNear(field, text) {
  const around = [parentOf(field), field.parentElement?.parentElement].findLast(up => up && isSmall(up, 100));
  return (around?.textContent ?? '').split(text.trim()).length;
}

/** Reports a filled field whose value changed as it lost the focus. The next input has not reached the page yet. */
function reportLeaving() {
  if (!leaving) return;
  const { field, from, mentions } = leaving;
  leaving = null;
  if (field.value === from || !field.checkVisibility() || mentionsNear(field, from) > mentions) return;
  const isMasked = fills.get(field)?.text === null;
  /** @type {(value: string) => string} */
  const shown = value => (isMasked ? '•'.repeat([...value].length) : value.replace(/\p{Cs}/gu, '\ufffd'));
  send('change_on_blur', { field: fills.get(field)?.node, from: shown(from), to: shown(field.value) });
}

/**
 * A page may move the caret at any time after it gave the focus. A person would select all, and then type on.
 * @param {Field} field
 * @param {Fill} fill
 */
function keepCaret(field, fill) {
  const { value, selectionStart, selectionEnd } = field;
  if (!fill.begun && (selectionStart !== 0 || selectionEnd !== value.length)) field.select();
  if (fill.begun && value === fill.typed && selectionStart !== null && selectionStart !== value.length && value) {
    field.setSelectionRange(value.length, value.length);
  }
}

/**
 * Tells the adapter what a field holds, once the tasks that its last key queued have run. That saves reading it.
 * @param {Field} field
 * @param {string} text
 */
async function reportResult(field, text) {
  await nextTask();
  await nextTask();
  if (field !== filling) return;
  send('input', { outcome: field.value === text && field.checkVisibility() ? 'kept' : 'changed', detail: null });
}

/**
 * Sees each of `TYPING_EVENTS` before the page does.
 * @param {Event} event
 */
export function followTyping(event) {
  if (!event.isTrusted) return;
  const [source] = event.composedPath();
  // A closed shadow root keeps its field out of the path.
  const isHost = source instanceof Element && shadowOf(source) !== null && !(event instanceof MouseEvent);
  const target = isHost ? focused() : source instanceof Element ? source : null;
  const { type } = event;
  const field = /** @type {Field} */ (target);
  const fill = target && fills.get(target);
  if (type === 'change' || type === 'blur') {
    if (fill && movesFocus && !leaving && field.value) leaving = { field, from: field.value, mentions: mentionsNear(field, field.value) };
    return;
  }
  reportLeaving();
  // A press on an option ends a search, and the field may then drop what was searched for.
  movesFocus = type === 'mousedown' ? !closest(target, up => /^(option|listbox|menu)/.test(roleOf(up)))
    : type === 'keydown' && /** @type {KeyboardEvent} */ (event).key === 'Tab';
  if (!fill) return;
  if (event instanceof InputEvent && type === 'input') {
    const isTyped = event.inputType === 'insertText' && event.data !== null && field === filling;
    fill.typed = isTyped && fill.typed !== null ? fill.typed + event.data : null;
  }
  if (field !== filling) return;
  if (type === 'keydown' || type === 'beforeinput') {
    keepCaret(field, fill);
    fillEvents.push(event);
  }
  fill.begun ||= type === 'input' || type === 'keyup' || fillEvents.some(sent => sent.defaultPrevented);
  if (type === 'keyup' && fill.text !== null && (fill.typed ?? fill.text).length >= fill.text.length) reportResult(field, fill.text);
}
