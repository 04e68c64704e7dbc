// The browser's own bubble, which says why a form was not sent. No document holds it, so it is known from its events:
// it is shown at the field that has the focus after a validation, until that is left or edited.

import { boxOf, focused } from './dom.js';

/** @type {Map<EventTarget, Event>} The last `invalid` event of each field, if the browser may have reported it. */
const reports = new Map();
/** How many calls of `checkValidity` are running. Their events show nothing. */
let silent = 0;
/** Stands for the bubble where a node is needed. */
const bubbleSource = Object.defineProperty(new Text(), 'isConnected', { value: true });

/** @type {(channel: string) => string[]} */
export const validationEvents = channel => ['invalid', 'focusout', 'input', `${channel}-validates`, `${channel}-validated`];

/**
 * Takes in one of the `validationEvents`, and says whether the bubble may have come or gone.
 * @param {Event} event
 */
export function noticeValidation(event) {
  const [field] = event.composedPath();
  if (event.type === 'invalid') {
    if (silent || !event.isTrusted) return false;
    reports.set(field, event);
    // Only the first field that is wrong gets the bubble, and the focus.
    setTimeout(() => field !== focused() && reports.delete(field));
    return true;
  }
  if (event.type === 'focusout' || event.type === 'input') return reports.delete(field);
  silent += event.type.endsWith('validates') ? 1 : -1;
  return false;
}

/** The bubble's message and place, if it is showing. */
export function validationBubble() {
  const field = reports.size ? /** @type {HTMLInputElement | null} */ (focused()) : null;
  if (!field?.validationMessage || reports.get(field)?.defaultPrevented !== false) return null;
  const { left, bottom } = boxOf(field);
  return { source: bubbleSource, text: field.validationMessage, box: { left, top: bottom, right: left + 240, bottom: bottom + 48 } };
}
