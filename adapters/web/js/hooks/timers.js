// The page's timers: which of them a step waits for, which the look-ahead runs, and skipping time for them.

import { Error, apply, assign, ceil, create, hook, inMicrotask, max, min, nativeClearTimeout, nativeSetInterval, nativeSetTimeout, now, tell, values } from './builtins.js';
import { BACKGROUND, COST, announce, asLoop, cause, enter, finish, isAwaited, isFollowed, pending, spend, state } from './causes.js';
import { clock, pageTime } from './clock.js';

/** @typedef {import('./causes.js').Cause} Cause */
/**
 * @typedef {object} Timer
 * @property {number} id The number that the page knows it by.
 * @property {number} native The number of the browser's timer that stands for it now.
 * @property {number} delay
 * @property {boolean} repeats
 * @property {number} began
 * @property {number} due In real time.
 * @property {number} ticks How often it has fired.
 * @property {number} awaitedUntil In the page's time. After that an interval is a loop.
 * @property {Cause} cause
 * @property {() => boolean} [isWatchdog] Whether it only guards a channel that is still open.
 * @property {() => void} fire
 */

/** Timers longer than this are not awaited, and a loop of timers is awaited for no longer. */
const LONGEST = 1000;
/** A page's start-up loops are nearly always clocks, so they get less time. */
const LONGEST_LOOP_AT_LOAD = 100;
/** A timer longer than this may be there to notice that a person or a server has gone quiet. */
const SHORTEST_WATCHDOG = 5000;
/** The look-ahead runs no timer this long, however little of it is left. WebDriver sets one such for each of its scripts. */
const LONGEST_FOLLOWED = 30_000;
/** A shorter timer only carries on with what set it. */
const SHORTEST_TRIGGER = 100;

/** @type {Record<number, Timer>} */
const timers = create(null);
/** @type {Record<number, boolean> | null} The delays of the page's own timers that the running code has just cleared. */
let cleared = null;

/** @type {(cause: Cause) => number} */
const loopTime = ({ kind }) => (kind === 'load' ? LONGEST_LOOP_AT_LOAD : LONGEST);

/** @type {(timer: Timer) => string} */
const nameOf = ({ delay, repeats }) => `a ${delay} ms ${repeats ? 'interval' : 'timer'}`;

/** @type {(timer: Timer) => boolean} */
const isFollowedTimer = timer => timer.delay < LONGEST_FOLLOWED && isFollowed(timer.cause) && !timer.isWatchdog?.();

/** @type {(timer: Timer) => boolean} */
const isAwaitedTimer = ({ cause: own, delay, repeats, awaitedUntil }) =>
  isAwaited(own) && (repeats ? delay <= loopTime(own) && pageTime() <= awaitedUntil : delay <= LONGEST);

/**
 * Whether a timer belongs to the page whoever sets it: an idle timer, a heartbeat, or a poll that is started again.
 * @param {Cause} parent
 * @param {number} delay
 */
function isPagesOwn({ kind, input = '', answer }, delay) {
  // A debounce may first have been set as the page was drawn.
  if (cleared?.[delay] && !/input|change/.test(input)) return true;
  return delay > SHORTEST_WATCHDOG && (/move|over|enter/.test(input) || (kind === 'load' && !answer));
}

/**
 * The cause of a timer's callback. A timer that keeps setting itself is a loop.
 * @param {Cause} parent
 * @param {unknown} handler
 * @param {number} delay
 * @returns {Cause}
 */
function timerCause(parent, handler, delay) {
  if (parent === BACKGROUND) return BACKGROUND;
  const own = { ...parent, handler, inFrame: false, channelIsOpen: undefined };
  if (parent.loop) return own;
  if (parent.kind === 'load' && delay > LONGEST) return asLoop(own);
  const site = String(new Error().stack);
  const since = handler === parent.handler ? parent.since : parent.timers[site];
  if (since !== undefined && pageTime() + delay - since > loopTime(parent)) return asLoop(own);
  const first = since ?? pageTime();
  return { ...own, since: first, timers: assign(create(null), parent.timers, { [site]: first }) };
}

/**
 * Enters the cause of a timer that has fired.
 * @param {Timer} timer
 */
function enterTimer(timer) {
  if (!timer.repeats) delete timers[timer.id];
  else if (timer.cause !== BACKGROUND && pageTime() > timer.awaitedUntil) timer.cause = asLoop(timer.cause);
  timer.due = now() + timer.delay;
  timer.ticks++;
  const { loop } = timer.cause;
  if (timer.delay >= SHORTEST_TRIGGER) announce(timer.cause, loop || timer.repeats ? 'tick' : 'timer', nameOf(timer));
  if (loop) spend(loop, COST.tick);
  if (loop && timer.delay) loop.paced = true;
  enter(timer.repeats && isAwaited(timer.cause) ? { ...timer.cause, interval: timer } : timer.cause);
  if (!timer.repeats && isAwaitedTimer(timer)) tell('done');
}

/** @param {'setTimeout' | 'setInterval'} name */
function hookSet(name) {
  hook(window, name, (native, self, args) => {
    const handler = args[0];
    if (typeof handler !== 'function') return apply(native, self, args);
    // Browsers take the delay as a 32-bit integer.
    const delay = max(0, Number(args[1]) | 0);
    const parent = cause();
    const own = isPagesOwn(parent, delay) ? BACKGROUND : timerCause(parent, handler, delay);
    const fire = () => {
      // What the look-ahead leaves alone keeps the real time, or a heartbeat would seem to be overdue.
      clock.hidden = clock.ahead && !isFollowedTimer(timer) ? clock.ahead : 0;
      enterTimer(timer);
      try {
        apply(handler, window, args.slice(2));
      } finally {
        clock.hidden = 0;
      }
    };
    const id = apply(native, self, [fire, delay]);
    /** @type {Timer} */
    const timer = {
      id, native: id, delay, fire, cause: own, repeats: name === 'setInterval', ticks: 0,
      began: now(), due: now() + delay, awaitedUntil: pageTime() + loopTime(own),
      isWatchdog: delay > SHORTEST_WATCHDOG ? parent.channelIsOpen : undefined,
    };
    timers[id] = timer;
    return id;
  });
}

/** @param {'clearTimeout' | 'clearInterval'} name */
function hookClear(name) {
  hook(window, name, (native, self, args) => {
    const timer = timers[Number(args[0])];
    if (!timer) return apply(native, self, args);
    delete timers[timer.id];
    if (isAwaitedTimer(timer)) tell('done');
    if ((timer.repeats || timer.delay > SHORTEST_WATCHDOG) && (timer.cause.kind !== 'action' || timer.isWatchdog)) {
      if (!cleared) inMicrotask(() => (cleared = null));
      cleared = assign(cleared ?? create(null), { [timer.delay]: true });
    }
    return apply(native, self, [timer.native]);
  });
}

/**
 * @param {string} set
 * @param {string} clear
 * @param {string} what
 */
function hookCallback(set, clear, what) {
  hook(window, set, (native, self, args) => {
    const handler = args[0];
    if (typeof handler !== 'function') return apply(native, self, args);
    const parent = cause();
    const own = parent === BACKGROUND ? parent : { ...timerCause(parent, handler, 0), inFrame: true };
    /** @type {(this: unknown, given: unknown) => unknown} */
    args[0] = function (given) {
      enter(own);
      finish(what + id);
      return apply(handler, this, [typeof given === 'number' ? given + clock.skipped : given]);
    };
    const id = apply(native, self, args);
    // A frame that is out of view gets no animation frames, so they are not awaited for ever.
    const work = { what, kind: own.loop ? 'poll' : 'task', cause: own, began: now(), until: now() + LONGEST };
    if (isAwaited(own) || (isFollowed(own) && !parent.inFrame)) pending[what + id] = work;
    return id;
  });
  hook(window, clear, (native, self, args) => {
    finish(what + args[0]);
    return apply(native, self, args);
  });
}

export function hookTimers() {
  hookSet('setTimeout');
  hookSet('setInterval');
  hookClear('clearTimeout');
  hookClear('clearInterval');
  hookCallback('requestAnimationFrame', 'cancelAnimationFrame', 'a frame callback');
  hookCallback('requestIdleCallback', 'cancelIdleCallback', 'an idle callback');
  const setTimer = window.setTimeout;
  const { Promise, AbortController, DOMException } = window;
  // A time limit is a timer of the page's own here, so that `advance_clock` reaches it.
  hook(window.AbortSignal, 'timeout', (native, self, args) => {
    const signal = apply(native, self, args);
    if (Number(args[0]) >= 2 ** 31) return signal;
    const control = new AbortController();
    timers[setTimer(() => control.abort(new DOMException('signal timed out', 'TimeoutError')), args[0])].cause = BACKGROUND;
    return control.signal;
  });
  hook(Reflect.get(window, 'Scheduler')?.prototype, 'postTask', (native, self, [task, options]) => {
    if (!(options?.delay > 0) || options.signal) return apply(native, self, [task, options]);
    return new Promise(done => setTimer(() => done(apply(native, self, [task, { ...options, delay: 0 }])), options.delay));
  });
}

/**
 * The timers that a step waits for, and one of those that only the look-ahead runs.
 * @returns {import('./causes.js').Work[]}
 */
export function timerWork() {
  const all = values(timers);
  const later = all.find(timer => !isAwaitedTimer(timer) && isFollowedTimer(timer));
  return all.filter(timer => timer === later || isAwaitedTimer(timer))
    .map(timer => ({ what: nameOf(timer), kind: timer === later ? 'later' : 'timer', cause: timer.cause, began: timer.began, every: timer.ticks > 1 ? timer.delay : undefined }));
}

/** @type {(all: boolean) => Timer[]} In the order in which they will fire. */
const timersToRun = all => values(timers).filter(timer => all || isFollowedTimer(timer)).sort((a, b) => a.due - b.due || a.id - b.id);

/**
 * How long it is until a timer must be run, or null if there is none.
 * @param {{ all: boolean, grain: number }} wanted Timers shorter than `grain` are run no more often than that.
 */
export function timeToNext({ all, grain }) {
  const times = timersToRun(all).map(({ due, delay }) => max(0, due - now(), delay < grain ? grain : 0));
  return times.length ? ceil(times.reduce((a, b) => min(a, b))) : null;
}

/**
 * Moves the clock, and with it all timers, or those that the look-ahead follows.
 * @param {{ time: number, all: boolean }} wanted
 * @returns {boolean} Whether a timer is due whose effects may need waiting for.
 */
export function skip({ time, all }) {
  state.skipping = all ? 'all' : 'followed';
  clock.skipped += time;
  if (!all) clock.ahead += time;
  let mayBeginWork = false;
  for (const timer of timersToRun(all)) {
    timer.due -= time;
    // The browser fires it, so that it has a task of its own and its errors are reported as ever.
    const left = max(0, timer.due - now());
    mayBeginWork ||= left < 1 && isAwaited(timer.cause) && !timer.repeats;
    nativeClearTimeout(timer.native);
    timer.native = nativeSetTimeout(() => {
      if (timer.repeats) timer.native = nativeSetInterval(timer.fire, timer.delay);
      timer.fire();
    }, left);
  }
  return mayBeginWork;
}
