// Reading a scope: its candidates, and what the engine's rules need around them.

import { CONTROLS, nameOf, roleOf } from './aria.js';
import { boxOf, closest, focused, isSmall, meet, parentOf } from './dom.js';
import { inventory } from './inventory.js';
import { textItem } from './layout.js';
import { findPartialLists } from './lists.js';
import { candidatesFor } from './prefilter.js';
import { Selection } from './selection.js';
import { reportPassword, session } from './session.js';
import { styleVersion } from './styles.js';
import { buildTree } from './tree.js';

/** @typedef {import('./screen.js').Screen} Screen */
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
  // A lazy frame loads when it is scrolled to. Until then it shows nothing that could have been missed.
  const isFarAway = () => !meet(boxOf(element), { left: -innerWidth, top: -innerHeight, right: 2 * innerWidth, bottom: 2 * innerHeight });
  if (!frame && element.getAttribute('loading') === 'lazy' && !session.loadedFrames.has(element) && isFarAway()) return {};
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
 * The nodes that may match any of some prefilters, with the controls that they are the labels or entries of.
 * Null if any node may.
 * @param {Screen} screen
 * @param {import('./prefilter.js').Prefilter[]} prefilters
 */
function findCandidates(screen, prefilters) {
  const lookup = { testId: session.testId, sourceOf: (/** @type {number} */ number) => session.sent.get(number)?.source };
  const found = { subtrees: /** @type {Node[]} */ ([]), scopes: /** @type {Element[]} */ ([]) };
  for (const filter of prefilters) {
    const candidates = candidatesFor(filter, lookup);
    if (!candidates) return null;
    for (const node of candidates) {
      // A scope is matched by its name, if it has one, and else by all its text.
      if (filter.is_scope && node instanceof Element && nameOf(node, roleOf(node))) found.scopes.push(node);
      else found.subtrees.push(node);
      const label = closest(node instanceof Element ? node : parentOf(node), up => screen.controlOf(up));
      const control = node instanceof HTMLOptionElement ? node.closest('select') : label && screen.controlOf(label);
      if (control) found.subtrees.push(control);
    }
  }
  return found;
}

/**
 * Adds a scope to a selection.
 * @param {Screen} screen
 * @param {Selection} selection
 * @param {import('./session.js').Scope} scope
 */
export function select(screen, selection, { extent, prefilters, paint, lists, subroles, properties, audit }) {
  for (const role of subroles ?? []) session.subroles.add(role);
  for (const key of properties ?? []) session.properties.add(key);
  if (lists || extent !== 'candidates') screen.partialLists ??= findPartialLists();
  if (lists) for (const list of screen.partialLists?.keys() ?? []) selection.addSubtree(list);
  const readsAll = extent === 'whole' || (extent === 'viewport' && isSmall(document.documentElement, SMALL_PAGE));
  const found = readsAll && !(paint && prefilters.length) ? null : findCandidates(screen, prefilters);
  if (paint) {
    // However much is read, only the candidates are worth the cost of their doubts.
    const claimed = new Selection(screen.layout);
    for (const node of found?.subtrees ?? [document.documentElement]) claimed.addSubtree(node);
    screen.claimed = claimed.subtrees;
  }
  if (audit) Object.assign(screen, { audit, claimed: new Set([document.documentElement]) });
  if (readsAll || !found) return selectAll(screen, selection);
  for (const scope of found.scopes) selection.addElement(scope);
  for (const node of found.subtrees) selection.addSubtree(node);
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
  return buildTree(screen, selection, { selectors: session.selectors, subroles: session.subroles, properties: session.properties, testId: session.testId, frameOf });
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
    if (!text || text.unseen || screen.covers.hiding(text)) continue;
    selection.addSubtree(node);
    rows = readTree(screen, selection);
    if (rows.some(showsSomething)) return rows;
  }
  selectAll(screen, selection);
  return readTree(screen, selection);
}
