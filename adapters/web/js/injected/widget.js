// The facts about how a control is operated, by the names of the engine's `Widget`.

import { CONTROLS, labelledBy, labelsOf, ownWords, roleOf } from './aria.js';
import { boxOf, closest, encloses, focused, forEachNode, hasArea, isSmall, meet, parentOf, rectsOf } from './dom.js';
import { hasCancelledInput, isAltered } from './typing.js';

/** How many ancestors of a field may be part of its drawing. */
const MAX_WRAPPERS = 4;
/** Browsers draw a placeholder with a contrast of about 4.6. */
const HINT_CONTRAST = 5;

/** @type {(text: string | null) => number | undefined} */
const finiteNumber = text => (text?.trim() && Number.isFinite(Number(text)) ? Number(text) : undefined);

/** @type {(style: CSSStyleDeclaration) => boolean} */
const isOutlined = style => /[1-9]/.test(style.borderWidth) || style.boxShadow !== 'none';

/**
 * The box around a bare field that a person takes for the field itself. It holds no label and no other field.
 * @param {Element} field
 */
function frameAround(field) {
  if (isOutlined(getComputedStyle(field)) && hasArea(boxOf(field), 12)) return null;
  const labels = [...labelsOf(field), ...labelledBy(field)];
  let frame = null;
  for (let up = parentOf(field), count = 0; up && up !== document.body && count < MAX_WRAPPERS; up = parentOf(up), count++) {
    const around = up;
    if (!isSmall(around, 200) || labels.some(label => encloses(around, label))) break;
    if ([...around.querySelectorAll('input, textarea, select')].some(other => other !== field && hasArea(boxOf(other), 2) && !other.ariaHidden)) break;
    const style = getComputedStyle(around);
    if (isOutlined(style)) return around;
    if (style.cursor === 'text') frame = around;
  }
  return frame;
}

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let swatch;

/**
 * How far an element's text stands out from its background, and whether it is grey. The canvas reads any kind of colour.
 * @param {Element} element
 */
function textColour(element) {
  swatch ??= new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const canvas = swatch;
  if (!canvas) return { contrast: Infinity, grey: false };
  /** @type {(colour: string, opacity?: number) => number[]} */
  const paint = (colour, opacity = 1) => {
    Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity });
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
  };
  /** @type {(channels: number[]) => number} */
  const light = channels => 0.05 + channels.reduce((sum, channel, at) => sum + [0.2126, 0.7152, 0.0722][at] * (channel / 255) ** 2.2, 0);
  const backgrounds = [];
  for (let up = /** @type {Element | null} */ (element); up; up = parentOf(up)) backgrounds.unshift(getComputedStyle(up).backgroundColor);
  const style = getComputedStyle(element);
  const behind = ['white', ...backgrounds.filter(colour => colour !== 'rgba(0, 0, 0, 0)')].map(colour => paint(colour)).at(-1) ?? [];
  const ink = paint(style.color, Number(style.opacity));
  const ratio = light(ink) / light(behind);
  return { contrast: Math.max(ratio, 1 / ratio), grey: Math.max(...ink) - Math.min(...ink) < 48 };
}

/**
 * Whether all the words that are drawn in a drop-down are grey, and clearly fainter than the text around them.
 * @param {Element} control
 * @param {Element | null} frame
 */
function showsHint(control, frame) {
  const isField = control instanceof HTMLInputElement;
  const holder = isField ? (frame ?? control.parentElement?.parentElement ?? control.parentElement) : control;
  if (!holder || !isSmall(holder, 200) || closest(control, up => up.matches(':disabled, [aria-disabled=true]'))) return false;
  const area = boxOf(frame ?? control);
  const labels = [...labelsOf(control), ...labelledBy(control)].filter(label => !encloses(control, label));
  /** @type {Element[]} */
  const drawn = [];
  forEachNode(holder, node => {
    const parent = node instanceof Text && /[\p{L}\p{N}]/u.test(node.data) && rectsOf(node).some(box => meet(box, area)) && parentOf(node);
    if (parent && parent.checkVisibility({ visibilityProperty: true }) && !labels.some(label => encloses(label, parent) && !encloses(label, control))) drawn.push(parent);
  });
  const colours = drawn.map(textColour);
  if (!colours.length || colours.some(({ contrast, grey }) => !grey || contrast > HINT_CONTRAST)) return false;
  const usual = Math.max(...[control, parentOf(holder) ?? holder].map(element => textColour(element).contrast));
  return colours.every(({ contrast }) => contrast * 1.5 < usual);
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} role
 */
export function followsKeys(field, role) {
  const suggests = role === 'combobox' || field.hasAttribute('aria-haspopup') || /list|both|inline/.test(field.getAttribute('aria-autocomplete') ?? '');
  return suggests || field.maxLength === 1 || field.value.includes('__') || hasCancelledInput(field);
}

/**
 * The thumb that is drawn for a native slider which is itself clipped away.
 * @param {Element} element
 */
export function thumbOf(element) {
  if (!(element instanceof HTMLInputElement) || element.type !== 'range') return null;
  /** @type {(up: Element) => boolean} */
  const isClipped = up => {
    const { clip, clipPath } = getComputedStyle(up);
    return clip !== 'auto' || clipPath !== 'none' || !hasArea(boxOf(up), 2);
  };
  const outermost = [element, parentOf(element)].findLast(up => up && isClipped(up));
  return outermost ? closest(parentOf(outermost), up => hasArea(boxOf(up), 2)) : null;
}

/**
 * @param {Element} element
 * @param {string} role
 * @param {Record<string, unknown>} state Its value and states.
 * @returns {Record<string, unknown> | null}
 */
export function widgetOf(element, role, state) {
  if (!CONTROLS.has(role) && role !== 'tree' && role !== 'grid' && !state.clickable) return null;
  /** @type {Record<string, unknown>} */
  const widget = {};
  const native = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element : null;
  if (role === 'slider' || role === 'spinbutton') {
    widget.now = finiteNumber(native ? native.value : element.getAttribute('aria-valuenow'));
    widget.max = finiteNumber(element.getAttribute('aria-valuemax') ?? element.getAttribute('max'));
  }
  widget.multiple = element.getAttribute('aria-multiselectable') === 'true' || (element instanceof HTMLSelectElement && element.multiple);
  widget.has_pop_up = (element.getAttribute('aria-haspopup') ?? 'false') !== 'false' || element.hasAttribute('popovertarget');
  if (/^(option|menuitem.*|radio|tab|treeitem)$/.test(role) && !(element instanceof HTMLOptionElement)) widget.own_words = ownWords(element, state.name);
  if (native && state.editable) {
    const { selectionStart: start, selectionEnd: end, value } = native;
    widget.follows_keys = followsKeys(native, roleOf(native));
    if (start && end === value.length && start < end && native === focused()) widget.completion = [...value.slice(start)].length;
    if (state.masked) [widget.altered, widget.now] = [isAltered(native), undefined];
  }
  if ((role === 'combobox' || (role === 'button' && element.ariaHasPopup === 'listbox')) && !(element instanceof HTMLSelectElement)) {
    const frame = native && frameAround(native);
    const [own, around] = [boxOf(element), frame && boxOf(frame)];
    if (around) widget.frame = [own.left - around.left, own.top - around.top, around.right - own.right, around.bottom - own.bottom].map(Math.round);
    widget.shows_hint = !native?.value && showsHint(element, frame);
  }
  const facts = Object.entries(widget).filter(([, fact]) => fact !== undefined && fact !== false);
  return facts.length ? Object.fromEntries(facts) : null;
}
