// Why code is running, and the work that is pending for each cause.

import { MessagePort, WeakMap, apply, assign, create, getOwnPropertyDescriptor, inMicrotask, now, tell, then, toJson } from './builtins.js';
import { runningDate } from './clock.js';

/**
 * Why code is running, and what led up to it.
 * @typedef {object} Cause
 * @property {'load' | 'action' | 'background'} kind
 * @property {Record<string, number>} successes How often each request has succeeded in this chain.
 * @property {Record<string, number>} timers When each timer was first set in this chain.
 * @property {Loop} [loop] Set once the chain has shown that it may never end. Only the look-ahead follows it then.
 * @property {string} [input] The type of the input event that began the chain, until an answer has come.
 * @property {'ok' | 'failed'} [answer] How the last request in the chain ended.
 * @property {{ stack: string, name: string }} [failed] That request, if it failed.
 * @property {unknown} [handler] The timer callback that is running.
 * @property {number} [since] When that callback first began to set itself.
 * @property {boolean} [inFrame] Whether an animation frame's callback is running.
 * @property {{ awaitedUntil: number }} [interval] The interval whose tick began this chain.
 * @property {() => boolean} [channelIsOpen] For code that may set a watchdog on a channel: whether that channel is still open.
 * @property {{ path: string, cause: Cause }} [longPoll] The long poll whose answer began this chain.
 */
/**
 * What following a loop has cost since the last action, and the channels that it has listened to.
 * @typedef {{ action: number, spent: number, requests: number, paced: boolean, channels: Record<number, boolean> }} Loop
 */
/**
 * Pending work. Its `kind` is a `WorkKind` of the engine, and `every` is the delay of an interval that has fired twice.
 * @typedef {{ what: string, kind: string, cause: Cause, began: number, until?: number, key?: string, every?: number }} Work
 */

/** What a loop may cost before the look-ahead leaves it: 500 ticks, 100 polls, or 25 polls with no pause to skip. */
const LOOP_BUDGET = 500;
export const COST = { tick: 1, request: 4, unpacedRequest: 20 };
/** A request or a message that has succeeded this often in one chain is a poll. */
const POLL_REPEATS = 3;

/** @type {(kind: Cause['kind']) => Cause} */
const root = kind => ({ kind, successes: create(null), timers: create(null) });
export const BACKGROUND = root('background');

export const state = {
  /** The cause of code whose origin is not known. Taking it for the action's own errs toward waiting. */
  unknown: root('load'),
  /** How many actions have begun in this document, and when the last did. */
  actions: 0,
  actedAt: -Infinity,
  /** When code last ran for an action or the load, and when one of the document's first requests last ended. */
  lastCaused: now(),
  lastLoaded: 0,
  /** Counts what may be followed by more work in a task that is already queued. */
  runs: 0,
  /** Counts the requests and messages that time must not be skipped over. */
  begun: 0,
  /** @type {'' | 'followed' | 'all'} Which timers time has been skipped for since the last action began. */
  skipping: '',
};

/** @type {Record<string, Work>} */
export const pending = create(null);
/** @type {WeakMap<object, () => Cause>} The cause of each object's events. */
export const causes = new WeakMap();

const currentEvent = getOwnPropertyDescriptor(window, 'event')?.get;
/** A page that a link, a form or a script has led to is part of what that action did. */
const isLedTo = window === top && document.referrer !== '';
/** @type {Cause | null} */
let current = null;
let entered = 0;
let lastCause = state.unknown;
let lastPosted = state.unknown;
let works = 0;
let announced = { what: '', at: 0 };

/** @type {(cause: Cause) => boolean} Whether steps wait for a cause's work. */
export const isAwaited = cause => cause.kind !== 'background' && !cause.loop;

/** @type {(cause: Cause) => boolean} Whether it is the cause that the present step is about. */
export const counts = cause => isAwaited(cause) && (cause.kind === 'action' || !state.actions);

/** @param {Cause} cause Whether the look-ahead runs this cause's timers. */
export function isFollowed({ kind, loop, answer }) {
  if (loop && loop.action === state.actions && loop.spent >= LOOP_BUDGET) return false;
  return kind === 'action' || (kind === 'load' && !state.actions && (isLedTo || answer === 'failed'));
}

/** @type {(cause: Cause) => Cause} */
export const asLoop = cause => ({ ...cause, loop: cause.loop ?? { action: state.actions, spent: 0, requests: 0, paced: true, channels: create(null) } });

/**
 * @param {Loop} loop
 * @param {number} cost
 */
export function spend(loop, cost) {
  loop.spent = cost + (loop.action === state.actions ? loop.spent : 0);
  loop.action = state.actions;
}

/** @type {(cause: Cause, site: string) => Cause} The cause, as a loop if it has had too many answers at this site. */
export const unlessPoll = (cause, site) => (cause.successes[site] >= POLL_REPEATS ? asLoop(cause) : cause);

/**
 * The cause of what follows from an answer.
 * @param {Cause} asker
 * @param {string} site Names the code that asked.
 * @param {boolean} ok
 * @returns {Cause}
 */
export function afterAnswer(asker, site, ok) {
  const { kind, loop, interval, longPoll } = asker;
  if (kind === 'background') return BACKGROUND;
  const count = ok ? (asker.successes[site] ?? 0) + 1 : 0;
  if (asker === state.unknown) asker.successes[site] = count;
  const successes = assign(create(null), asker.successes, { [site]: count });
  return { kind, successes, timers: create(null), loop, interval, longPoll, answer: ok ? 'ok' : 'failed' };
}

/** @returns {Cause} */
export function cause() {
  if (current) return current;
  const event = /** @type {Event | undefined} */ (currentEvent && apply(currentEvent, window, []));
  const target = event?.target;
  if (!target) return state.unknown;
  const known = causes.get(target);
  if (known) return known();
  // Schedulers batch work through a port, so an action's update can ride on a message that a clock posted.
  if (target instanceof MessagePort) return counts(lastPosted) || now() - state.lastCaused > 50 ? lastPosted : lastCause;
  const isInput = event.isTrusted && /^(pointer|mouse|key|click|input|change|submit)/.test(event.type);
  return isInput ? { ...root(state.unknown.kind), input: event.type } : state.unknown;
}

/** @param {Cause} running Notes that code runs for this cause, and may queue a task that does more. */
export function noteRun(running) {
  if (isAwaited(running) || (state.skipping && isFollowed(running))) state.runs++;
  if (!counts(running)) return;
  lastCause = running;
  state.lastCaused = now();
}

/** Notes that a message is posted to a port of this page. */
export function notePosted() {
  lastPosted = cause();
  if (isAwaited(lastPosted) || (state.skipping && isFollowed(lastPosted))) state.runs++;
}

/**
 * Makes `next` the cause of what runs now, and of the promise callbacks that follow in this task.
 * @param {Cause} next
 */
export function enter(next) {
  noteRun(next);
  if (current && (counts(current) ? !counts(next) : next === BACKGROUND && isFollowed(current))) return;
  current = next;
  const entry = ++entered;
  let ticks = 32;
  const tick = () => {
    if (entry !== entered) return;
    if (ticks-- > 0) inMicrotask(tick);
    else current = null;
  };
  tick();
}

/** Makes an action the cause of whatever has no other. */
export function beginAction() {
  state.unknown = lastCause = lastPosted = root('action');
  state.actedAt = state.lastCaused = now();
  state.actions++;
  state.skipping = '';
}

/**
 * Adds pending work, and gives its key.
 * @param {Omit<Work, 'began'> & { began?: number }} work
 */
export function beginWork(work) {
  const key = `work${++works}`;
  if (work.cause === BACKGROUND && state.skipping !== 'all') return key;
  pending[key] = { began: now(), ...work };
  if (isAwaited(work.cause) || isFollowed(work.cause) || state.skipping === 'all') state.begun++;
  return key;
}

/** @param {string} key */
export function finish(key) {
  const work = pending[key];
  if (!work) return;
  delete pending[key];
  if (work.cause.kind === 'load' && isAwaited(work.cause) && /request|start_up/.test(work.kind)) state.lastLoaded = now();
  if (isAwaited(work.cause) || state.skipping) tell('done');
}

/**
 * Tells the engine what the page is about to handle, so that it can say what changed the screen.
 * @param {Cause} running
 * @param {'timer' | 'tick' | 'answer' | 'failure'} kind A `TriggerKind` of the engine.
 * @param {string} what
 * @param {string} [key] The same for each try of one request.
 */
export function announce(running, kind, what, key = what) {
  if (!isAwaited(running) && !isFollowed(running)) return;
  const at = runningDate();
  // A stream's parts and a clock's ticks come too fast to be worth a message each.
  if (kind !== 'failure' && announced.what === what + kind && at - announced.at < 100) return;
  announced = { what: what + kind, at };
  tell('trigger', toJson({ kind, what, key, at }));
}

/**
 * Passes on a promise's result, with the work `key` ended and the right cause entered.
 * @param {unknown} promise
 * @param {string} key
 * @param {(value: any, ok: boolean) => Cause} next
 */
export function follow(promise, key, next) {
  /** @type {(ok: boolean) => (value: unknown) => unknown} */
  const settled = ok => value => {
    enter(next(value, ok));
    finish(key);
    if (ok) return value;
    throw value;
  };
  return apply(then, promise, [settled(true), settled(false)]);
}
