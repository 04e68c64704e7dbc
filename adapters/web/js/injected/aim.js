// Aiming input: finding a point that really hits the target, and seeing that the target is what receives it.

import { animations } from './animations.js';
import { CONTROLS, describe, labelIndex, labelsOf, nameOf, roleOf } from './aria.js';
import { reaches } from './cover.js';
import { centerOf, closest, encloses, focused, forEachNode, hasArea, hitAt, holds, isSmall, nextFrame, overlap, own, parentOf, pointsOver, rectsOf, squeeze, union } from './dom.js';
import { isTextField, surfaceOf } from './fields.js';
import { inventory } from './inventory.js';
import { PICTURES } from './layout.js';
import { send, session } from './session.js';
import { thumbOf } from './widget.js';

/** @typedef {{ obstacle: string, detail?: string }} Obstacle */
/** @typedef {{ id: number, anchor: number | null, waive: string | null, position?: { x: number, y: number } | null }} Wanted */
/**
 * An element that input is meant for.
 * @typedef {object} Target
 * @property {Element | Text} source
 * @property {Element} element
 * @property {(hit: Element | null) => boolean} accepts Whether input at `hit` reaches it.
 * @property {() => boolean} isSame Whether it still means what it did.
 */

/** Script can move a box for ever. Past this time, the check at delivery has to do. */
const LONGEST_SCRIPTED_MOTION = 1000;
/** An element with more inside it than this is no mere wrapper. */
const MAX_WRAPPED = 50;
const MOVES = /transform|translate|scale|rotate|left|right|top|bottom|margin|width|height|inset|offset/i;

/** @type {WeakMap<Node, number>} */
const movingSince = new WeakMap();
/** @type {{ on: 'pointer' | 'grab' | 'hover' | 'keys', aimed: Target | null, state: 'armed' | 'passed' | 'blocked' } | null} */
let guard = null;

const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/**
 * The element that a node of the last tree stands for, unless it has gone or been renamed.
 * @param {Wanted} wanted
 * @returns {Target | null}
 */
export function targetOf({ id, anchor }) {
  const row = session.sent.get(id);
  const element = row && (row.source instanceof Text ? parentOf(row.source) : row.source);
  if (!row || !element) return null;
  const { source, fields } = row;
  const around = anchor === null ? undefined : session.sent.get(anchor)?.source;
  // What hovering adds to a row, such as its buttons, does not make it another row.
  const words = () => (around?.textContent ?? '').match(/[\p{L}\p{N}]+/gu) ?? [];
  const [text, rowWords] = [source.textContent, words()];
  const isSame = () => {
    labelIndex.roots.clear();
    const sameName = fields.name ? nameOf(element, roleOf(element)) === fields.name : source.textContent === text;
    const now = words().join('');
    return source.isConnected && sameName && rowWords.every(word => now.includes(word));
  };
  const surface = surfaceOf(element) ?? thumbOf(element);
  const passive = !CONTROLS.has(fields.role) && getComputedStyle(element).pointerEvents === 'none';
  /** @type {Target['accepts']} */
  const accepts = hit => reaches(element, hit) || (surface !== null && encloses(surface, hit))
    || (passive && hit !== null && hit !== document.body && hit !== document.documentElement && encloses(hit, element));
  return isSame() ? { source, element, accepts, isSame } : null;
}

/**
 * The control that an element is only a wrapper for: it holds no other, and shows nothing that is not that control's.
 * @param {Element} element
 */
function wrappedControl(element) {
  if (CONTROLS.has(roleOf(element)) || !isSmall(element, MAX_WRAPPED)) return null;
  /** @type {Node[]} */
  const nodes = [];
  forEachNode(element, node => nodes.push(node));
  const isDrawn = (/** @type {Node} */ node) => rectsOf(/** @type {Element | Text} */ (node)).some(box => hasArea(box));
  const [control, ...others] = nodes.filter(node => node instanceof Element).filter(inner => CONTROLS.has(roleOf(inner)) && isDrawn(inner));
  if (!control || others.some(other => !encloses(control, other))) return null;
  // A row that takes clicks itself has room for them beside its button.
  const takesClicks = /^(row|listitem|article)$/.test(roleOf(element)) || element.hasAttribute('onclick') || getComputedStyle(element).cursor === 'pointer';
  if (takesClicks && control.getBoundingClientRect().width * 3 < element.getBoundingClientRect().width) return null;
  const name = nameOf(control, roleOf(control));
  // A field's icon is part of the field, where a picture beside a button is what a row is about.
  const isContent = (/** @type {Node} */ node) => (node instanceof Text ? /[\p{L}\p{N}]/u.test(node.data) && !isLabel(node)
    : node instanceof Element && PICTURES.has(node.localName) && !isTextField(control));
  const isLabel = (/** @type {Text} */ text) => roleOf(control) !== 'button' && name === squeeze(text.data);
  return nodes.some(node => isContent(node) && !encloses(control, parentOf(node)) && isDrawn(node)) ? null : control;
}

/**
 * A point on screen where input reaches the target, or else what lies in the way.
 * @param {Target} aimed
 * @param {boolean} byLabel Whether a point on its label will do.
 * @returns {{ point: [number, number] } | { cover: Element | null }}
 */
function findPoint({ source, element, accepts }, byLabel) {
  const wrapped = source === element ? wrappedControl(element) : null;
  const drawings = [wrapped, source, surfaceOf(element) ?? thumbOf(element), ...(byLabel ? labelsOf(element) : []), ...own(element, 'children')];
  let cover = null;
  let second = null;
  for (const drawing of drawings) {
    for (const box of drawing ? rectsOf(drawing) : []) {
      const seen = overlap(box, viewport());
      for (const [x, y] of hasArea(seen, 0.5) ? pointsOver(seen) : []) {
        /** @type {[number, number]} */
        const point = [Math.round(x), Math.round(y)];
        const hit = hitAt(...point);
        if (!accepts(hit)) {
          cover ??= hit;
          continue;
        }
        // The middle of a row may be its Delete button.
        const control = closest(hit, up => up === element || CONTROLS.has(roleOf(up)));
        if (!control || control === element || control === wrapped || !encloses(element, control)) return { point };
        second ??= point;
      }
    }
    if (second) return { point: second };
  }
  return { cover };
}

/**
 * @param {Target} aimed
 * @param {import('./dom.js').Box} was Where the last tree had it.
 */
function isMoving({ element, source }, was) {
  const moved = animations().some(({ animation: { effect } }) => effect instanceof KeyframeEffect && effect.target && !effect.pseudoElement
    && encloses(effect.target, element) && effect.getKeyframes().some(frame => Object.keys(frame).some(key => key !== 'offset' && key !== 'computedOffset' && MOVES.test(key))));
  if (moved) return true;
  const now = element.getBoundingClientRect();
  const endless = closest(element, up => up.getAnimations().some(animation => animation.playState === 'running'));
  const comparable = source === element && !endless && Math.abs(now.width - (was.right - was.left)) < 1;
  if (!comparable || (Math.abs(now.left - was.left) < 1 && Math.abs(now.top - was.top) < 1)) return false;
  if (!movingSince.has(source)) movingSince.set(source, performance.now());
  return performance.now() - (movingSince.get(source) ?? 0) < LONGEST_SCRIPTED_MOTION;
}

/**
 * Scrolls a position within a target into view if need be. No other point will do in its place.
 * @param {Target} aimed
 * @param {{ x: number, y: number }} position From the top left of its bounds.
 * @param {boolean} mayBeCovered
 * @returns {Promise<Obstacle | { point: [number, number], aimed: Target }>}
 */
async function locatePosition(aimed, position, mayBeCovered) {
  /** @type {() => [number, number]} */
  const place = () => {
    const box = rectsOf(aimed.source).reduce(union, rectsOf(aimed.source)[0] ?? viewport());
    return [box.left + position.x, box.top + position.y];
  };
  const isHit = () => holds(viewport(), ...place()) && aimed.accepts(hitAt(...place()));
  if (!isHit()) {
    for (let up = parentOf(aimed.source); up; up = parentOf(up)) {
      const isPage = up === document.scrollingElement;
      if (!isPage && !/auto|scroll/.test(getComputedStyle(up).overflow)) continue;
      const [[x, y], [middleX, middleY]] = [place(), centerOf(isPage ? viewport() : up.getBoundingClientRect())];
      up.scrollBy({ left: x - middleX, top: y - middleY, behavior: 'instant' });
    }
    await nextFrame();
  }
  if (!aimed.isSame()) return { obstacle: 'changed' };
  const hit = holds(viewport(), ...place()) ? hitAt(...place()) : null;
  if (hit && (mayBeCovered || isHit())) return { point: place(), aimed };
  return hit ? { obstacle: 'covered', detail: describe(hit) } : { obstacle: 'unseen' };
}

/**
 * Scrolls a target into view if need be, and finds where to aim.
 * @param {Wanted & { scroll?: boolean, loosely?: boolean }} wanted `loosely` accepts a covered point, as for a drop.
 * @returns {Promise<Obstacle | { point: [number, number], aimed: Target }>}
 */
export async function locate(wanted) {
  const aimed = targetOf(wanted);
  const was = session.sent.get(wanted.id)?.box;
  if (!aimed || !was) return { obstacle: 'changed' };
  if (wanted.waive !== 'still' && !wanted.loosely && isMoving(aimed, was)) return { obstacle: 'moving' };
  if (wanted.position) return locatePosition(aimed, wanted.position, wanted.waive === 'uncovered');
  // A label passes on a click but no press, which is all the same to a check box and not to a field.
  const byLabel = 'checked' in (session.sent.get(wanted.id)?.fields ?? {});
  const shown = [thumbOf(aimed.element) ?? aimed.element, ...labelsOf(aimed.element)].find(one => hasArea(one.getBoundingClientRect())) ?? surfaceOf(aimed.element) ?? aimed.element;
  const middle = () => centerOf(overlap(shown.getBoundingClientRect(), viewport()));
  let found = wanted.scroll ? { cover: null } : findPoint(aimed, byLabel);
  const inView = () => hasArea(overlap(shown.getBoundingClientRect(), viewport()), 0);
  const anyPointDoes = wanted.loosely || wanted.waive === 'uncovered';
  for (const block of /** @type {ScrollLogicalPosition[]} */ (['center', 'end', 'start'])) {
    if ('point' in found || (anyPointDoes && inView())) break;
    const before = shown.getBoundingClientRect();
    shown.scrollIntoView({ block, inline: block === 'center' ? 'center' : 'nearest', behavior: 'instant' });
    const after = shown.getBoundingClientRect();
    // Scroll handlers run with the next frame, and may redraw a list or pin a header.
    if (wanted.scroll || before.top !== after.top || before.left !== after.left) await nextFrame();
    if (!aimed.isSame()) return { obstacle: 'changed' };
    found = findPoint(aimed, byLabel);
  }
  if (!('point' in found) && !byLabel) found = findPoint(aimed, true);
  if ('point' in found) return { point: found.point, aimed };
  if (anyPointDoes && inView()) return { point: middle(), aimed };
  if (!found.cover) return { obstacle: 'unseen' };
  const passes = getComputedStyle(aimed.element).pointerEvents === 'none';
  return { obstacle: 'covered', detail: describe(found.cover) + (passes ? ', as it has pointer-events: none' : '') };
}

/**
 * Where a point of an element's border box is drawn. Every transform leaves the middle in the middle of the bounds,
 * so only their turning and stretching matters.
 * @param {HTMLElement} element
 * @param {number} x
 * @param {number} y
 */
function drawnAt(element, x, y) {
  let matrix = new DOMMatrix();
  for (let up = /** @type {Element | null} */ (element); up; up = parentOf(up)) {
    const { rotate, scale, transform } = getComputedStyle(up);
    const turn = /^[^ ]+(deg|rad|turn)$/.test(rotate) ? `rotate(${rotate})` : '';
    const stretch = scale && scale !== 'none' ? `scale(${scale.split(' ').slice(0, 2)})` : '';
    matrix = new DOMMatrix(`${turn} ${stretch} ${transform === 'none' ? '' : transform}`.trim()).multiply(matrix);
  }
  const { a, b, c, d } = matrix;
  const { offsetWidth: width, offsetHeight: height } = element;
  const box = element.getBoundingClientRect();
  const [across, down] = [x - width / 2, y - height / 2];
  // What is left of the difference in size comes from `zoom` or a perspective.
  return [
    box.left + box.width * (0.5 + (a * across + c * down) / (Math.abs(a) * width + Math.abs(c) * height)),
    box.top + box.height * (0.5 + (b * across + d * down) / (Math.abs(b) * width + Math.abs(d) * height)),
  ];
}

/**
 * Turns a point in a frame's document into one in this document, if the frame is what lies there.
 * @param {{ token: string, point: [number, number], scroll: boolean }} wanted
 * @returns {Obstacle | { point: [number, number] }}
 */
export function throughFrame({ token, point, scroll }) {
  const frame = [...inventory.frames].find(frame => session.frames.get(Reflect.get(frame, 'contentWindow')) === token);
  if (!(frame instanceof HTMLElement) || !frame.isConnected) return { obstacle: 'changed' };
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const [x, y] = drawnAt(frame, frame.clientLeft + parseFloat(style.paddingLeft) + point[0], frame.clientTop + parseFloat(style.paddingTop) + point[1]);
  if (scroll && !holds(viewport(), x, y)) {
    // WebKit does not let a frame from another origin scroll the page around it.
    frame.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    const moved = frame.getBoundingClientRect();
    window.scrollBy({ left: x + moved.left - box.left - innerWidth / 2, top: y + moved.top - box.top - innerHeight / 2, behavior: 'instant' });
    return throughFrame({ token, point, scroll: false });
  }
  const hit = holds(viewport(), x, y) ? hitAt(x, y) : null;
  if (hit === frame) return { point: [x, y] };
  return hit ? { obstacle: 'covered', detail: describe(hit) } : { obstacle: 'unseen' };
}

/**
 * Lets the next input through only if it is for `aimed`. With no target, the input is for another document.
 * @param {'pointer' | 'grab' | 'hover' | 'keys' | null} on
 * @param {Target | null} aimed
 */
export function arm(on, aimed) {
  guard = on && { on, aimed, state: 'armed' };
}

const PRESS = /^(pointerdown|touchstart|mousedown)$/;
const FIRST_EVENTS = { pointer: PRESS, grab: PRESS, hover: /^pointer(over|move)$/, keys: /^(keydown|beforeinput|textInput)$/ };
export const GUARDED_EVENTS = ('pointerover pointermove pointerdown touchstart mousedown pointerup touchend mouseup click auxclick dblclick '
  + 'contextmenu keydown keypress beforeinput textInput keyup').split(' ');

/**
 * Sees each input event before the page does, and swallows a whole gesture that has gone astray.
 * @param {Event} event
 */
export function inspect(event) {
  if (!event.isTrusted || !guard) return;
  const { on, aimed } = guard;
  const spot = event instanceof MouseEvent ? event : null;
  if (guard.state === 'armed' && FIRST_EVENTS[on].test(event.type)) {
    if (on === 'hover' && !aimed) return;
    const hit = spot ? hitAt(spot.clientX, spot.clientY) : focused();
    const right = aimed !== null && aimed.accepts(hit) && aimed.isSame();
    guard.state = right ? 'passed' : 'blocked';
    send('input', { outcome: right ? 'received' : 'stopped', detail: hit && !aimed?.accepts(hit) ? describe(hit) : null });
  } else if (guard.state === 'passed' && on === 'pointer' && event.type === 'pointerup' && spot && aimed) {
    // A press and a release on different elements click neither.
    const boxes = [aimed.element, ...labelsOf(aimed.element)].flatMap(rectsOf);
    const slipped = boxes.length > 0 && !aimed.accepts(hitAt(spot.clientX, spot.clientY)) && !boxes.some(box => holds(box, spot.clientX, spot.clientY));
    send('input', { outcome: slipped ? 'slipped' : 'released', detail: null });
    guard = null;
    return;
  }
  if (guard.state === 'blocked' && on !== 'hover' && !FIRST_EVENTS.hover.test(event.type)) {
    event.stopImmediatePropagation();
    if (event.cancelable) event.preventDefault();
  }
}
