// What a control holds, and the states that it is in.

import { aria, isEditingHost } from './aria.js';
import { hasArea, overlap, squeeze } from './dom.js';
import { widgetOf } from './widget.js';

const NOT_TYPED_INTO = new Set(['button', 'checkbox', 'file', 'image', 'radio', 'range', 'reset', 'submit']);
const CHECKABLE = new Set(['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio']);
const RANGES = new Set(['slider', 'spinbutton', 'progressbar', 'meter', 'scrollbar']);

/** @type {(element: Element) => element is HTMLInputElement | HTMLTextAreaElement} */
export const isTextField = element =>
  element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !NOT_TYPED_INTO.has(element.type));

/**
 * Code editors keep a tiny or hidden field for the keyboard, and draw the text beside it. This is that drawing.
 * @param {Element} element
 * @returns {Element | null}
 */
export function surfaceOf(element) {
  if (!(element instanceof HTMLTextAreaElement) && !Reflect.get(element, 'editContext')) return null;
  const box = element.getBoundingClientRect();
  const { opacity, color, zIndex } = getComputedStyle(element);
  const holder = element.parentElement;
  const tuckedAway = holder !== null && holder.clientWidth <= 8 && getComputedStyle(holder).overflow === 'hidden';
  const standsAlone = !tuckedAway && hasArea(box, 8) && opacity !== '0' && color !== 'rgba(0, 0, 0, 0)' && !(parseInt(zIndex) < 0);
  if (standsAlone) return null;
  for (let around = element.parentElement, up = 0; around && up < 2; around = around.parentElement, up++) {
    for (const other of [...around.querySelectorAll('div')].slice(0, 300)) {
      if (other.contains(element) || other === element || getComputedStyle(other).cursor !== 'text') continue;
      if (hasArea(overlap(other.getBoundingClientRect(), around.getBoundingClientRect()), 8)) return other;
    }
  }
  return null;
}

/**
 * The text that an editor's drawing shows. It reuses its lines, so their order is that of their places.
 * @param {Element} surface
 */
function drawnText(surface) {
  // Where the lines are `pre` elements, their numbers and a ruler for measuring lie among them.
  const drawn = [...surface.querySelectorAll('pre')].filter(line => getComputedStyle(line).visibility === 'visible');
  const lines = (drawn.length ? drawn : [...surface.children])
    .map(line => ({ top: line.getBoundingClientRect().top, text: line.textContent.replaceAll('\u200b', '') }));
  return lines.sort((a, b) => a.top - b.top).map(line => line.text).join('\n');
}

/**
 * Adds the value and states of an element to the fields of its node.
 * @param {Record<string, unknown>} state
 * @param {Element} element
 * @param {string} role
 * @param {Element | null} surface
 */
export function addState(state, element, role, surface) {
  if (isTextField(element)) {
    const security = getComputedStyle(element).getPropertyValue('-webkit-text-security');
    const masked = element.type === 'password' || (security !== '' && security !== 'none');
    state.value = masked ? '•'.repeat([...element.value].length) : element.value;
    if (masked) state.masked = true;
    if (!element.readOnly) state.editable = true;
    if (element.placeholder) state.placeholder = element.placeholder;
  } else if (element instanceof HTMLSelectElement) {
    state.value = [...element.selectedOptions].map(option => option.label).join(', ');
  } else if (element instanceof HTMLInputElement) {
    if (element.type === 'range') state.value = element.value;
    if (element.type === 'file') state.value = [...(element.files ?? [])].map(file => file.name).join(', ');
    if (/^(submit|button|reset)$/.test(element.type)) state.text = element.value || (element.type === 'button' ? '' : element.type);
  } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
    if (element.hasAttribute('value')) state.value = String(element.value);
  } else if (element instanceof HTMLElement && isEditingHost(element)) {
    state.value = element.innerText.replace(/\n$/, '');
    if (element.getAttribute('aria-readonly') !== 'true') state.editable = true;
  } else if (RANGES.has(role)) {
    const value = element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow');
    if (value !== null) state.value = value;
  } else if ((role === 'combobox' || role === 'textbox') && element instanceof HTMLElement) {
    state.value = squeeze(element.innerText);
  }
  if (surface) state.value = drawnText(surface);

  const native = element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio');
  const checked = native ? (element.indeterminate ? 'mixed' : String(element.checked))
    : (aria(element, 'aria-checked') ?? aria(element, 'aria-pressed') ?? (CHECKABLE.has(role) ? 'false' : null));
  if (checked !== null) state.checked = checked === 'true' ? 'on' : checked === 'mixed' ? 'mixed' : 'off';
  if (element instanceof HTMLOptionElement ? element.selected : aria(element, 'aria-selected') === 'true') state.selected = true;
  const details = element.localName === 'summary' ? element.parentElement : null;
  const expanded = details instanceof HTMLDetailsElement ? String(details.open) : aria(element, 'aria-expanded');
  if (expanded === 'true' || expanded === 'false') state.expanded = expanded === 'true';
  if (aria(element, 'aria-disabled') === 'true') state.disabled = true;
  const widget = widgetOf(element, role, state);
  if (widget) state.widget = widget;
}
