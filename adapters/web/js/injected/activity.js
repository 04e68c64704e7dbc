// The work that the page has still to do: what the hooks report, loading, animations and scrolling.

import { animations } from './animations.js';
import { ask, link, nextFrame, nextTask } from './dom.js';

/** Longer animations are decoration, and are not waited for. */
const LONGEST_ANIMATION = 1000;
/** How many transitions that each start the next are finished in one call. */
const MAX_CHAINED_TRANSITIONS = 5;

/** When these things last happened, by `performance.now()`. */
export const times = { loaded: 0, scrolled: -Infinity, caused: 0 };

/** The hooks' answer, once the tasks that finished work has queued have run. */
async function askHooks() {
  let lines = ask(link.bus, 'ask').split('\n');
  for (let hops = 0, before = ''; lines.length === 1 && lines[0].split(' ')[0] !== before && hops < 20; hops++) {
    before = lines[0].split(' ')[0];
    await nextTask();
    await nextTask();
    lines = ask(link.bus, 'ask').split('\n');
  }
  return lines;
}

/**
 * The work that is pending. `age` is null for an action's own, and else the time that it has been given so far.
 * When only transitions are left, they are finished and not waited out.
 * @returns {Promise<{ what: string, age: number | null }[]>}
 */
export async function activity() {
  for (let round = 0; ; round++) {
    const lines = await askHooks();
    const now = performance.now();
    // Deferred scripts and modules belong to the document itself, so its own work begins after them.
    if (!times.loaded && document.readyState === 'complete') times.loaded = now;
    const parsing = !times.loaded && window === top;
    const sinceLoad = parsing ? 0 : now - times.loaded;
    const work = lines.slice(1).map(line => ({ what: line.slice(line.indexOf(' ') + 1), age: line.startsWith('load') ? sinceLoad : null }));
    if (document.readyState !== 'complete') work.push({ what: `loading ${location.href}`, age: parsing ? null : sinceLoad });
    times.caused = Math.max(times.caused, now - Number(lines[0].split(' ')[1] ?? now));
    const { caused, scrolled } = times;
    if (now - scrolled < 40 && scrolled > caused) work.push({ what: 'scrolling', age: now - caused });
    const running = animations().filter(({ length, seen }) => length <= LONGEST_ANIMATION && seen <= caused + LONGEST_ANIMATION);
    if (!running.length) return work;
    if (work.length || round === MAX_CHAINED_TRANSITIONS || !running.every(({ animation }) => animation instanceof CSSTransition)) {
      return [...work, { what: 'an animation', age: now - caused }];
    }
    for (const { animation } of running) animation.finish();
    // Their events fire with the next frame, and may start more work.
    await nextFrame();
  }
}
