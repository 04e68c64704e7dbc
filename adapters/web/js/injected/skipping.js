// Skipping time from one timer to the next, for the look-ahead and for `advance_clock`.

import { hooksReport, reported, settledReport } from './activity.js';
import { link } from './dom.js';

/** One call gives the adapter its turn again after this many real milliseconds. */
const LONGEST_RUN = 250;

/**
 * @param {'next' | 'skip'} type
 * @param {object} wanted
 */
function askTimers(type, wanted) {
  link.answer = '';
  link.bus?.dispatchEvent(new CustomEvent(type, { detail: JSON.stringify(wanted) }));
  return JSON.parse(link.answer || 'null');
}

/**
 * @param {{ all: boolean, grain: number }} wanted
 * @returns {number | null} How long it is until a timer must be run. Zero if work has begun that the adapter knows nothing of.
 */
export const nextTimer = wanted => (hooksReport().begun === reported.begun ? askTimers('next', wanted) : 0);

/**
 * Runs the timers that are due within `limit`, in order, until one may have begun work that must be waited for.
 * With `toLimit`, the rest of that time is skipped too when no timer is left in it.
 * @param {{ limit: number, toLimit: boolean, all: boolean, grain: number }} wanted
 * @returns {Promise<number | null>} The time that was skipped, or null if there was no reason to skip any.
 */
export async function runTimers({ limit, toLimit, all, grain }) {
  const first = hooksReport();
  // A timer may have fired by itself since, and time must not be skipped over its request.
  if (first.begun !== reported.begun) {
    reported.begun = first.begun;
    return 0;
  }
  /** @type {number | null} */
  let skipped = null;
  for (;;) {
    /** @type {number} */
    const left = limit - (skipped ?? 0);
    const next = askTimers('next', { all, grain }) ?? Infinity;
    if (next > left && !toLimit) return skipped;
    const mayBeginWork = askTimers('skip', { time: Math.min(next, left), all });
    skipped = next < left ? (skipped ?? 0) + next : limit;
    // Timers fire in order, so this one comes after those that are now due.
    await new Promise(resolve => setTimeout(resolve));
    const { begun, time } = await settledReport();
    if (next >= left || mayBeginWork || begun !== first.begun || time - first.time > LONGEST_RUN) return skipped;
  }
}
