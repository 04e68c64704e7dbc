// The page script: it runs in an isolated world of every document, and answers the adapter's calls.

import { isDeferred, pendingWork, times } from './activity.js';
import { GUARDED_EVENTS, arm, inspect, targetOf, throughFrame } from './aim.js';
import { noticeValidation, validationEvents } from './bubble.js';
import { addRoot, ask, isSmall, link, nextFrame, resetTasks } from './dom.js';
import { dropFiles, fieldForDrop } from './drop.js';
import { aimAndArm, engage, nearUndrawn } from './gestures.js';
import { inventory } from './inventory.js';
import { holdStill, letGo, scrollBy } from './perform.js';
import { aimProbe, endProbe, hideProbed, isScrollingSilently, probeThroughFrame, showProbed } from './probe.js';
import { countControlsLeftOut, readTreeAndProof, select } from './read.js';
import { Screen } from './screen.js';
import { SMALL, Selection } from './selection.js';
import { forget, send, sendTree, session } from './session.js';
import { nextTimer, runTimers } from './skipping.js';
import { TYPING_EVENTS, endFill, followTyping } from './typing.js';
import { flush, invalidate, invalidateAll, invalidateForLoad, invalidateWithSiblings, observeMutations, once, schedule, scheduleLater, sendBaseline, takeMutations } from './updates.js';

/** @typedef {{ guard: 'pointer' | 'keys' | null, baseline: boolean }} Beginning */

const CHANGES_THE_SCREEN = ('input change focusin toggle scroll resize hashchange popstate transitionrun transitionend '
  + 'animationstart animationend readystatechange DOMContentLoaded').split(' ');
const PART_OF_A_GESTURE = new Set(['focusin', 'input', 'change']);
/** How long an update waits for the end of a gesture, if nothing is watched. */
const GESTURE_TIME = 50;
const GREETING_TIME = 200;

let listening = new AbortController();
/** @type {Element | null} */
let listenedFor = null;
/** @type {Document | null} */
let startedFor = null;
/** Whether a key or a button of the running gesture has yet to come up. */
let midGesture = false;
/** @type {Event | null} */
let dragStart = null;

/** Only a watch asks about the middle of a gesture. */
const scheduleMidGesture = () => (session.watch === null ? scheduleLater(GESTURE_TIME) : schedule());

/** @param {Event} event */
function notice(event) {
  if (event.type === 'scroll' && isScrollingSilently()) return;
  start();
  const [target] = event.composedPath();
  if (event.type === 'scroll') times.scrolled = performance.now();
  else if (event.type === 'resize') invalidateAll();
  else if (event.type === 'readystatechange') invalidateForLoad();
  else if (event.type === 'change' && target instanceof HTMLInputElement && /checkbox|radio/.test(target.type)) invalidateWithSiblings(target);
  else if (target instanceof Element && (event.type === 'toggle' || isSmall(target, SMALL))) invalidate(target);
  if (event.type === 'DOMContentLoaded') times.loaded = performance.now();
  if (event.type === 'dragstart') dragStart = event;
  if (event.type === 'drop' || event.type === 'dragend') dragStart = null;
  if (midGesture && event.isTrusted && PART_OF_A_GESTURE.has(event.type)) scheduleMidGesture();
  else schedule();
}

/**
 * Marks the place in the stream of updates from which they show the result of the input.
 * @param {Event} event
 */
function markInput(event) {
  if (!event.isTrusted) return;
  if (event.type !== 'keyup') {
    times.caused = performance.now();
    send('mark');
  }
  midGesture = event.type === 'keydown';
  // What a key changes in a field is read with the next call. A mutation is reported at once in any case.
  if (event.type.startsWith('key')) scheduleMidGesture();
  else schedule();
}

/**
 * Learns which document is in which frame. The page never sees these messages.
 * @param {MessageEvent} event
 */
function hearFrame(event) {
  if (typeof event.data !== 'string' || !event.data.startsWith(link.channel) || !event.source) return;
  event.stopImmediatePropagation();
  session.frames.set(event.source, event.data.slice(link.channel.length));
  inventory.frames.forEach(invalidate);
  schedule();
}

/** @param {Event} event */
function hearLoad({ target }) {
  if (!(target instanceof Element) || !/^(iframe|frame|object|embed)$/.test(target.localName)) return;
  if (!target.matches('[src], [srcdoc], [data]')) return;
  // The greeting of its page script may still be on its way.
  setTimeout(() => {
    session.loadedFrames.add(target);
    invalidate(target);
    schedule();
  }, GREETING_TIME);
}

/** @param {Event} event */
function hearValidation(event) {
  if (!noticeValidation(event)) return;
  invalidateAll();
  // The browser shows its bubble after the event, and the page's handlers may yet prevent that.
  setTimeout(schedule);
}

/** @param {ShadowRoot} root */
function takeShadowRoot(root) {
  // This event does not leave a shadow tree.
  root.addEventListener('invalid', hearValidation, true);
  addRoot(root);
  observeMutations(root);
  inventory.invalidate(root.host);
  invalidate(root.host);
}

/** @param {Event} event */
function takeBus(event) {
  const bus = /** @type {FocusEvent} */ (event).relatedTarget;
  if (!(bus instanceof Element) || link.bus) return;
  link.bus = bus;
  for (const type of ['answer', 'internals']) {
    bus.addEventListener(type, answer => (link.answer = /** @type {CustomEvent} */ (answer).detail));
  }
  bus.addEventListener('done', () => send('done'));
  bus.addEventListener('trigger', trigger => send('trigger', JSON.parse(/** @type {CustomEvent} */ (trigger).detail)));
  bus.addEventListener('shadow', () => takeShadowRoot(/** @type {ShadowRoot} */ (bus.getRootNode())));
  bus.addEventListener('attached', () => (link.internals = true));
  bus.addEventListener('styled', () => {
    link.styleEdits++;
    schedule();
  });
}

/** @param {PageTransitionEvent} event */
function comeBack(event) {
  if (event.persisted) greet();
  beginDrawing();
}

/** Listens before the page can. `document.open` drops every listener, so this is safe to repeat. */
function listen() {
  listenedFor = document.documentElement;
  /** @type {(types: string[], listener: (event: any) => void) => void} */
  const on = (types, listener) => {
    for (const type of types) addEventListener(type, listener, { capture: true, passive: false, signal: listening.signal });
  };
  on(GUARDED_EVENTS, inspect);
  on(TYPING_EVENTS, followTyping);
  on([...CHANGES_THE_SCREEN, 'dragstart', 'drop', 'dragend'], notice);
  on(['pointerup', 'keydown', 'keyup', 'drop'], markInput);
  on(validationEvents(link.channel), hearValidation);
  on(['message'], hearFrame);
  on(['pageshow'], comeBack);
  // This event never reaches the window.
  document.addEventListener('load', hearLoad, { capture: true, signal: listening.signal });
  on([`${link.channel}-bus`], takeBus);
}

function beginDrawing() {
  session.drawn = true;
  schedule();
}

function greet() {
  forget();
  invalidateAll();
  resetTasks();
  session.watch = undefined;
  session.token = [...crypto.getRandomValues(new Uint32Array(2))].map(part => part.toString(36)).join('');
  session.lastCall = performance.now();
  send('hello', { top: window === top });
  if (window !== top) parent.postMessage(link.channel + session.token, '*');
}

/**
 * Takes up the window's document, if it is a new one. The blank first document of a frame or pop-up hands its
 * window on to the next, and the browser does not always run this script again.
 */
function start() {
  if (startedFor === document) return;
  startedFor = document;
  session.drawn = false;
  inventory.reset();
  times.loaded = document.readyState === 'loading' ? 0 : performance.now();
  // The browser sends a new document only the input that was asked for since it came.
  listening.abort();
  listening = new AbortController();
  listen();
  dispatchEvent(new CustomEvent(`${link.channel}-script`));
  observeMutations(document);
  greet();
  requestAnimationFrame(beginDrawing);
}

/**
 * Notes that an action begins. With a guard, input is stopped until something in this document is aimed at.
 * @param {Beginning} beginning
 */
function begin({ guard, baseline }) {
  if (baseline) sendBaseline();
  send('begin');
  ask(link.bus, 'begin');
  times.caused = performance.now();
  dragStart = null;
  endFill();
  midGesture = guard !== null;
  arm(guard, null);
}

/**
 * Sends the tree of a scope, unless `settled` asks for a page at rest and there is work pending.
 * @param {import('./session.js').Scope & { settled: boolean, resend: boolean }} wanted
 */
async function observe(wanted) {
  // A dialog of the browser's own may have cut the last pictures short.
  endProbe();
  const work = wanted.settled ? await pendingWork() : [];
  if (!work.every(isDeferred)) return { work };
  if (wanted.resend) {
    forget();
    invalidateAll();
  }
  session.drawn ||= document.readyState === 'complete' || (document.readyState === 'interactive' && stylesHaveLoaded());
  takeMutations();
  const screenNow = once(() => new Screen());
  flush(screenNow);
  session.observed = [];
  if (session.drawn && document.documentElement) {
    const selection = new Selection(screenNow().layout);
    select(screenNow(), selection, wanted);
    session.observed = readTreeAndProof(screenNow(), selection);
    const root = session.observed[0]?.fields;
    if (wanted.extent === 'viewport' && root?.incomplete) root.controls_left_out = countControlsLeftOut(screenNow());
  }
  sendTree(session.observed, null);
  return { work, sequence: session.sequence, closed_roots: link.closed };
}

/**
 * Aims at a target. With `begin`, that step is taken in the same call.
 * @param {Parameters<typeof aimAndArm>[0] & { begin?: Beginning }} wanted
 */
function prepare(wanted) {
  if (wanted.begin) begin(wanted.begin);
  return aimAndArm(wanted);
}

/** @type {Record<string, (args: any) => unknown>} */
const methods = {
  activity: pendingWork,
  nextTimer,
  runTimers,
  observe,
  begin,
  prepare,
  engage,
  throughFrame,
  nearUndrawn,
  dropFiles,
  aimProbe,
  probeThroughFrame,
  hideProbed,
  showProbed,
  endProbe,
  holdStill,
  letGo,
  nextFrame,
  /** Does nothing. Its answer comes after every message that was sent before. */
  ping() {},
  /** @param {{ selector: string }} args */
  isSelector: ({ selector }) => CSS.supports(`selector(:is(${selector}))`) && isReadable(selector),
  /** @param {{ id: number | null, toward: [number, number] }} args */
  scroll({ id, toward }) {
    const aimed = id === null ? null : targetOf({ id, anchor: null, waive: null });
    return id !== null && !aimed ? { obstacle: 'changed' } : scrollBy(aimed?.element ?? null, toward);
  },
  /** @param {{ id: number, name: string }} args */
  attribute({ id, name }) {
    const element = targetOf({ id, anchor: null, waive: null })?.element;
    const secret = element instanceof HTMLInputElement && element.type === 'password' && name.toLowerCase() === 'value';
    if (element instanceof HTMLSelectElement && name === 'options') return { value: [...element.options].map(option => option.label).join('\n') };
    return element ? { value: secret ? null : element.getAttribute(name) } : { obstacle: 'changed' };
  },
  isDragging: () => dragStart !== null && !dragStart.defaultPrevented,
  extent() {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    return [scrollX, scrollY, Math.max(scrollWidth, innerWidth), Math.max(scrollHeight, innerHeight), innerWidth, innerHeight];
  },
};

function stylesHaveLoaded() {
  const links = /** @type {NodeListOf<HTMLLinkElement>} */ (document.querySelectorAll('link[rel~=stylesheet]'));
  return [...links].every(sheet => sheet.sheet);
}

/** @param {string} selector */
function isReadable(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/**
 * Starts the page script, and leaves it at `globalThis[channel]`.
 * @param {string} channel The name that it shares with the hooks and the adapter.
 * @param {string} testId The attribute that holds test ids.
 * @param {(message: string) => void} post Sends a message to the adapter.
 */
export function installPageScript(channel, testId, post) {
  const running = Reflect.get(globalThis, channel);
  if (running) return running.start();
  Object.assign(session, { post, testId });
  link.channel = channel;
  const script = {
    start,
    /**
     * @param {string} method
     * @param {unknown} args
     * @param {{ watch?: import('./session.js').Scope | null, selectors?: string[] }} settings What differs from the last call.
     * @returns {string | Promise<string>} The answer as JSON.
     */
    call(method, args, settings) {
      Object.assign(session, settings, { lastCall: performance.now() });
      start();
      if (document.documentElement !== listenedFor) listen();
      takeMutations();
      const answer = methods[method](args);
      /** @type {(value: unknown) => string} */
      const json = value => JSON.stringify(value ?? null);
      return answer instanceof Promise ? answer.then(json) : json(answer);
    },
    /** @type {(id: number) => Element | undefined} The file field that a node stands for. */
    fileField(id) {
      const element = targetOf({ id, anchor: null, waive: null })?.element;
      const field = element instanceof HTMLLabelElement ? element.control : element?.querySelector('input[type=file]') ?? element;
      return field instanceof HTMLInputElement && field.type === 'file' ? field : undefined;
    },
    fieldForDrop,
    /** Takes a closed root that the markup declared, which the hooks never see. */
    addRoot: takeShadowRoot,
  };
  Object.defineProperty(globalThis, channel, { value: script });
  return start();
}
