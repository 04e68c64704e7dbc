// Reading a scope: its candidates, and what the engine's rules need around them.

import { CONTROLS, nameOf, roleOf } from './aria.js';
import { closest, focused, isSmall, parentOf } from './dom.js';
import { inventory } from './inventory.js';
import { textItem } from './layout.js';
import { candidatesFor } from './prefilter.js';
import { reportPassword, session } from './session.js';
import { styleVersion } from './styles.js';
import { buildTree } from './tree.js';

/** @typedef {import('./screen.js').Screen} Screen */
/** @typedef {import('./selection.js').Selection} Selection */
/** @typedef {import('./tree.js').Row} Row */

/** A page of up to this many elements is read whole in place of its viewport, as that costs hardly more. */
const SMALL_PAGE = 300;

/**
 * The fields of a frame's node: the token of its document, or why it will never have one.
 * @param {Element} element
 * @returns {Record<string, string>}
 */
function frameOf(element) {
  const frame = session.frames.get(Reflect.get(element, 'contentWindow')) ?? '';
  const mayYetGreet = !session.loadedFrames.has(element)
    || (Reflect.get(element, 'contentDocument') && !element.matches('[sandbox]:not([sandbox~=allow-scripts])'));
  return frame || mayYetGreet ? { frame } : { frame, unread: 'its document runs no script' };
}

/** @type {(screen: Screen, selection: Selection) => void} */
function selectAll({ layout, occluders }, selection) {
  if (layout.root) layout.measureAll(layout.root);
  occluders.useMeasured();
  selection.subtrees.add(document.documentElement);
}

/**
 * Adds a scope to a selection.
 * @param {Screen} screen
 * @param {Selection} selection
 * @param {import('./session.js').Scope} scope
 */
export function select(screen, selection, { extent, prefilters }) {
  if (extent === 'whole' || (extent === 'viewport' && isSmall(document.documentElement, SMALL_PAGE))) return selectAll(screen, selection);
  const lookup = { testId: session.testId, sourceOf: (/** @type {number} */ number) => session.sent.get(number)?.source };
  for (const filter of prefilters) {
    const candidates = candidatesFor(filter, lookup);
    if (!candidates) return selectAll(screen, selection);
    for (const node of candidates) {
      // A scope is matched by its name, if it has one, and else by all its text.
      if (filter.is_scope && node instanceof Element && nameOf(node, roleOf(node))) selection.addElement(node);
      else selection.addSubtree(node);
      // A label stands for its control.
      const label = closest(node instanceof Element ? node : parentOf(node), up => screen.controlOf(up));
      const control = label && screen.controlOf(label);
      if (control) selection.addSubtree(control);
    }
  }
  if (extent !== 'viewport') return;
  inventory.refreshStyles(styleVersion());
  selection.addViewport(inventory.placed.keys());
  if (!prefilters.length) screen.occluders.useMeasured();
}

/**
 * The tree of a selection, with the open pop-ups, the frames, the focused element and the unread regions.
 * @param {Screen} screen
 * @param {Selection} selection
 */
export function readTree(screen, selection) {
  // Measuring such an element marks its parent as unread.
  for (const element of inventory.unreadable) screen.layout.itemOf(/** @type {Element} */ (element));
  const around = [...screen.popUps, ...screen.layout.unread].map(item => item.element);
  for (const element of [...around, ...inventory.frames, focused() ?? document.documentElement]) selection.addElement(element);
  for (const field of /** @type {Set<HTMLInputElement>} */ (inventory.fields)) if (field.type === 'password') reportPassword(field);
  return buildTree(screen, selection, { selectors: session.selectors, testId: session.testId, frameOf });
}

/**
 * About how many controls a reading of the viewport has left out. It is not asked whether a person could see them.
 * @param {Screen} screen
 */
export function countControlsLeftOut({ layout }) {
  let count = 0;
  for (const control of inventory.withRole(role => CONTROLS.has(role))) {
    if (!layout.items.has(control) && control.checkVisibility({ visibilityProperty: true })) count++;
  }
  return count;
}

/** @type {(row: Row) => boolean} */
const showsSomething = ({ fields }) => !fields.unseen && (/\S/.test(fields.text ?? '') || CONTROLS.has(fields.role));

/**
 * As `readTree`, but the tree is blank only if the screen is, since absence from a blank screen proves nothing.
 * @param {Screen} screen
 * @param {Selection} selection
 * @returns {Row[]}
 */
export function readTreeAndProof(screen, selection) {
  let rows = readTree(screen, selection);
  if (rows.some(showsSomething) || selection.subtrees.has(document.documentElement)) return rows;
  for (const node of inventory.words.keys()) {
    const parent = node instanceof Text ? screen.layout.itemOf(parentOf(node)) : null;
    const text = parent && !parent.leaf && textItem(parent, /** @type {Text} */ (node));
    if (!text || text.unseen || screen.covers.hiding(text) || screen.covers.blendsIn(text)) continue;
    selection.addSubtree(node);
    rows = readTree(screen, selection);
    if (rows.some(showsSomething)) return rows;
  }
  selectAll(screen, selection);
  return readTree(screen, selection);
}
