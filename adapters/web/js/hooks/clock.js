// The time as the page sees it. `Date`, `performance.now` and the times of events move together when time is skipped.

import { apply, construct, floor, hook, hookClass, hookGetter, hookSetter, now } from './builtins.js';

export const clock = {
  /** The milliseconds that have been skipped in this document. */
  skipped: 0,
  /** The part of them that the look-ahead skipped. */
  ahead: 0,
  /** The part of them that the running code must not see. */
  hidden: 0,
  /** What was skipped before this document began. */
  earlier: 0,
  /** @type {number | null} For a date that is fixed: that date, less `skipped`. */
  fixed: null,
};

const shift = () => clock.skipped - clock.hidden;

/** Milliseconds since the document began, with those that were skipped. */
export const pageTime = () => now() + clock.skipped;

const realDate = Date.now;

/** Milliseconds since 1970 with those that were skipped, even if the date is fixed. */
export const runningDate = () => floor(realDate() + clock.earlier + shift());

const pageDate = () => (clock.fixed === null ? runningDate() : floor(clock.fixed + shift()));

/**
 * Sets the date, as the session's `set_clock` and `advance_clock` have left it.
 * @param {{ fixed: number | null, skipped: number }} date
 */
export function setDate({ fixed, skipped }) {
  clock.earlier = skipped - clock.skipped;
  clock.fixed = fixed === null ? null : fixed - clock.skipped;
}

/** Libraries keep `Date.now` and `performance.now` from the start, so these are wrapped before anything is skipped. */
export function hookClock() {
  const isReal = () => clock.fixed === null && !clock.earlier && !clock.skipped;
  hook(Date, 'now', pageDate);
  hookClass('Date', {
    construct: (native, args, kind) => construct(native, args.length || isReal() ? args : [pageDate()], kind),
    apply: native => String(construct(native, [pageDate()])),
  });
  hook(Performance.prototype, 'now', (native, self, args) => apply(native, self, args) + shift());
  hookGetter(Performance.prototype, 'timeOrigin', origin => origin + clock.earlier);
  // Vue ignores an event that seems older than its listener.
  hookGetter(Event.prototype, 'timeStamp', time => time + shift());
  // Animation libraries set `startTime` from `performance.now()`.
  /** @type {(time: unknown, by: number) => unknown} */
  const moved = (time, by) => (typeof time === 'number' ? time + by : time);
  hookGetter(AnimationTimeline.prototype, 'currentTime', time => moved(time, shift()));
  hookGetter(Animation.prototype, 'startTime', time => moved(time, shift()));
  hookSetter(Animation.prototype, 'startTime', time => moved(time, -shift()));
}
