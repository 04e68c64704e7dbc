// Reporting what the page changes by itself. After each task that may have changed the screen, the mutated subtrees
// and the watched scope are read, and sent as an update. The engine keeps its model of the whole page from these.

import { times } from './activity.js';
import { animations } from './animations.js';
import { NAMED_BY_CONTENT } from './aria.js';
import { hasHidden } from './cover.js';
import { closest, forEachNode, generatedIn, isInside, isSmall, nodeBefore, own, parentOf } from './dom.js';
import { inventory } from './inventory.js';
import { withoutProbe } from './probe.js';
import { readTree, readTreeAndProof, select } from './read.js';
import { Screen } from './screen.js';
import { SMALL, Selection } from './selection.js';
import { headHasChanged, send, sendTree, session } from './session.js';
import { knownNumber } from './tree.js';

/** @typedef {import('./tree.js').Row} Row */
/** @typedef {import('./session.js').Scope} Scope */

/** When more elements than this have changed at once, the viewport is read in their place. */
const MAX_CHANGED = 500;
/** More mutations than this in one task are not looked at one by one. */
const MAX_RECORDS = 5000;
/** Before an action, the engine is told of all of a document up to this size, and of a larger one's viewport. */
const MAX_BASELINE = 20_000;
/** A document that has not been told what is watched reports all of itself, for this many milliseconds of reading. */
const MAX_UNINSTRUCTED = 3000;
/** With nothing watched, a page that nobody has asked about for this long is not read. */
const IDLE_AFTER = 30_000;
/** With nothing watched, what is being animated is read this often, and not at each frame. */
const ANIMATION_STEP = 80;
/** @type {Scope} */
const WHOLE = { extent: 'whole', prefilters: [] };
/** @type {(scope?: Scope | null) => Scope} */
const withViewport = scope => ({ prefilters: [], ...scope, extent: scope?.extent === 'whole' ? 'whole' : 'viewport' });

/** @type {Set<Node>} The tops of the subtrees that have changed since the last update. */
let changed = new Set();
/** @type {Node[]} */
let removed = [];
/** Whether more has changed than is listed. */
let overflowed = true;
/** @type {WeakSet<Node> | null} The nodes in the engine's model of the page. Null while that is out of date. */
let modelled = null;
let scheduled = false;
/** The timer of an update that has been put off. */
let putOff = 0;
/** After reading the viewport, the page gets some time to itself before that is done again. */
let restUntil = 0;
/** @type {Set<Element>} What is being animated, and the timer that has it read again. */
const animated = new Set();
let animationStep = 0;
let uninstructed = 0;
/** @type {Element | undefined} */
let modal;

const observer = new MutationObserver(noteAll);

/** @param {Node} root */
export function observeMutations(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}
inventory.onShadowRoot = observeMutations;

/** Notes that anything may have changed. */
export function invalidateAll() {
  [changed, removed, overflowed, modelled] = [new Set(), [], true, null];
}

/** Notes that the document has been parsed, or has loaded. Until then, its content and styles were on their way. */
export function invalidateForLoad() {
  restUntil = 0;
  if (document.readyState === 'interactive') invalidateAll();
  else modelled = null;
}

/** @param {Node} node The top of a subtree that may now look different. */
export function invalidate(node) {
  if (changed.add(node).size + removed.length > MAX_CHANGED || hasHidden.has(node)) invalidateAll();
}

/** @param {Element} element An element whose state has changed, which selectors may pass on to its later siblings. */
export function invalidateWithSiblings(element) {
  invalidate(element);
  let next = own(element, 'nextElementSibling');
  for (let count = 0; next && count < 3; count++, next = own(next, 'nextElementSibling')) if (isSmall(next, SMALL)) invalidate(next);
}

/** @param {MutationRecord} record */
function note({ type, target, addedNodes, removedNodes }) {
  if (type === 'attributes') {
    inventory.attributeChanged(/** @type {Element} */ (target));
    return invalidateWithSiblings(/** @type {Element} */ (target));
  }
  for (const node of type === 'childList' ? [...addedNodes, ...removedNodes] : [target]) inventory.invalidate(node);
  for (const node of removedNodes) removed.push(node);
  const parent = target instanceof ShadowRoot ? target.host : target;
  if (parent instanceof Element && !isSmall(parent, SMALL / 2)) addedNodes.forEach(invalidate);
  else if (parent instanceof Document) invalidateAll();
  else invalidate(parent);
  if (removed.length > MAX_CHANGED) invalidateAll();
}

/** @param {MutationRecord[]} records */
function noteAll(records) {
  if (records.length > MAX_RECORDS) {
    inventory.reset();
    invalidateAll();
  } else {
    records.forEach(note);
  }
  if (!records.length) return;
  times.mutated = performance.now();
  schedule();
}

/** Takes in the mutations that the observer has not delivered yet. */
export function takeMutations() {
  noteAll(observer.takeRecords());
}

/** @type {(item: import('./layout.js').Item) => boolean} Whether a change inside an item is a change of the item. */
const speaksForItsContent = ({ role, element }) =>
  NAMED_BY_CONTENT.has(role) || /^(alert|status|log)$/.test(role) || element.hasAttribute(session.testId);

/** @param {Set<Node>} nodes */
function isTooMuch(nodes) {
  let size = 0;
  for (const node of nodes) {
    if (!(node instanceof Element) || isInside(node, up => nodes.has(up))) continue;
    size += isSmall(node, MAX_CHANGED) ? Element.prototype.getElementsByTagName.call(node, '*').length : Infinity;
  }
  return size > MAX_CHANGED;
}

/**
 * Takes the subtrees that were removed or read again out of the engine's model of the page.
 * @param {Iterable<Node>} tops
 * @param {Row[]} rows
 * @returns {number[]} The numbers of their nodes that are no longer in the tree.
 */
function dropFromModel(tops, rows) {
  const kept = new Set(rows.map(row => row.source));
  /** @type {number[]} */
  const gone = [];
  /** @type {(node: Node) => void} */
  const drop = node => {
    generatedIn(node).forEach(drop);
    const number = knownNumber(node);
    if (!number || kept.has(/** @type {Element} */ (node))) return;
    if (hasHidden.has(node)) modelled = null;
    modelled?.delete(node);
    if (session.sent.delete(number)) gone.push(number);
  };
  for (const top of tops) forEachNode(top, drop);
  return gone;
}

/**
 * Puts the complete subtrees of an update into the engine's model of the page.
 * @param {Row[]} rows
 * @param {WeakSet<Node>} model
 * @returns {(number | null)[][]} The number of each subtree's top, and of the node that it comes after.
 */
function addToModel(rows, model) {
  const patches = [];
  let depth = Infinity;
  for (const row of rows) {
    if (row.depth <= depth) depth = row.fields.incomplete ? Infinity : row.depth;
    if (row.depth === depth) {
      let before = nodeBefore(row.source);
      while (before && !model.has(before)) before = nodeBefore(before);
      patches.push([row.id, (before && knownNumber(before)) ?? null]);
    }
    if (row.depth >= depth) model.add(row.source);
  }
  return patches;
}

/** @type {(screen: Screen) => Element | undefined} */
const modalOf = ({ nativeModal, drawnModal }) => (nativeModal ?? drawnModal)?.element;

/** The scope that every update must hold. */
function watched() {
  if (session.watch !== undefined) return session.watch;
  if (uninstructed <= MAX_UNINSTRUCTED) return WHOLE;
  send('gap');
  return session.watch = null;
}

/**
 * Sends the update that is due, if any.
 * @param {() => Screen} screenNow
 */
export function flush(screenNow) {
  if ((!scheduled && !putOff) || !session.drawn || !document.documentElement) return;
  scheduled = false;
  clearTimeout(putOff);
  putOff = 0;
  const began = performance.now();
  const watch = watched();
  const parsing = document.readyState === 'loading';
  if (parsing || isTooMuch(changed)) invalidateAll();
  const catchesUp = overflowed && !parsing && began >= restUntil;
  if (overflowed && !parsing && !catchesUp) scheduleLater(restUntil - began);
  if (watch || catchesUp || changed.size || removed.length || headHasChanged()) {
    const screen = screenNow();
    const selection = new Selection(screen.layout);
    const tops = [...changed];
    // A modal dialog shuts off the rest of the page.
    if (modalOf(screen) !== modal) [modal, modelled] = [modalOf(screen), null];
    for (const node of tops) {
      // What is inside a picture, a field or a closed list shows only as that element's own name or value.
      const holder = closest(node instanceof Element ? node : parentOf(node), up => screen.layout.itemOf(up));
      selection.addSubtree(holder && screen.layout.itemOf(holder)?.leaf ? holder : node, speaksForItsContent);
    }
    if (catchesUp) select(screen, selection, withViewport(watch));
    else if (watch) select(screen, selection, watch);
    const rows = (watch ? readTreeAndProof : readTree)(screen, selection);
    const gone = dropFromModel([...removed, ...tops, ...selection.subtrees], rows);
    if (selection.subtrees.has(document.documentElement)) [modelled, overflowed] = [new WeakSet(), false];
    [changed, removed] = [new Set(), []];
    const urgent = tops.length > 0 || gone.length > 0 || catchesUp;
    sendTree(rows, { removed: gone, patches: modelled ? addToModel(rows, modelled) : [], urgent });
    const took = performance.now() - began;
    if (catchesUp) [overflowed, restUntil] = [false, began + 5 * took];
    if (session.watch === undefined) uninstructed += took;
  }
  followAnimations(Boolean(watch));
}

/** @param {boolean} isWatched Has what is being animated read again soon. A fade changes what can be seen without any event. */
function followAnimations(isWatched) {
  const targets = animations().map(({ animation: { effect } }) => effect instanceof KeyframeEffect && effect.target);
  for (const target of targets) if (target) animated.add(target);
  if (!targets.length) return;
  const follow = () => {
    clearTimeout(animationStep);
    animationStep = 0;
    for (const target of animated) if (isSmall(target, SMALL)) invalidate(target);
    animated.clear();
    schedule();
  };
  if (isWatched) requestAnimationFrame(follow);
  else animationStep ||= setTimeout(follow, ANIMATION_STEP);
}

/** Brings the engine's model of the page up to date, so that it can tell what the next action changes. */
export function sendBaseline() {
  const screenNow = once(() => new Screen());
  flush(screenNow);
  if (modelled || !session.drawn || !document.documentElement) return;
  const selection = new Selection(screenNow().layout);
  select(screenNow(), selection, isSmall(document.documentElement, MAX_BASELINE) ? WHOLE : withViewport(session.watch));
  const rows = readTree(screenNow(), selection);
  modelled = new WeakSet(rows.map(row => row.source));
  [modal, overflowed] = [modalOf(screenNow()), false];
  // Nodes that left while the model was out of date were not reported.
  const gone = [...session.sent].filter(([, { source }]) => !own(source, 'isConnected')).map(([number]) => number);
  for (const number of gone) session.sent.delete(number);
  sendTree(rows, { removed: gone, patches: rows.slice(0, 1).map(row => [row.id, null]), urgent: true });
}

/** @type {<T>(make: () => T) => () => T} */
export function once(make) {
  /** @type {any} */
  let made;
  return () => (made ??= make());
}

/** Sends an update after the running task: a state that no task ends on is never drawn. */
export function schedule() {
  if (scheduled || !session.drawn) return;
  if (session.watch === null && performance.now() - session.lastCall > IDLE_AFTER) return invalidateAll();
  scheduled = true;
  const run = () => {
    try {
      withoutProbe(() => flush(() => new Screen()));
    } catch {
      invalidateAll();
      send('gap');
    }
  };
  const scheduler = Reflect.get(window, 'scheduler');
  if (scheduler?.postTask) scheduler.postTask(run, { priority: 'user-blocking' });
  // One piece of input is several events in one task, and the page's handlers have yet to run.
  else if (Reflect.get(window, 'event') instanceof UIEvent) setTimeout(run);
  else queueMicrotask(run);
}

/** @param {number} delay */
export function scheduleLater(delay) {
  putOff ||= setTimeout(() => {
    putOff = 0;
    schedule();
  }, delay);
}
