// The work that the page has still to do: what the hooks report, loading, busy regions, animations and scrolling.

import { animations } from './animations.js';
import { ask, link, nextFrame, nextTask } from './dom.js';
import { inventory } from './inventory.js';

/**
 * As the engine's `Work`, with times in milliseconds.
 * @typedef {{ what: string, kind: string, age: number, since_load: number | null, outlived: boolean, key?: string, idle?: boolean }} Pending
 */

/** Longer animations are decoration, and are not waited for. */
const LONGEST_ANIMATION = 1000;
/** What a tick has begun shows in the markup within this time. */
const SETTLING = 20;
/** How many transitions that each start the next are finished in one call. */
const MAX_CHAINED_TRANSITIONS = 5;

/** When these things last happened, by `performance.now()`. */
export const times = { loaded: 0, scrolled: -Infinity, caused: 0, mutated: 0 };

/** How much work the hooks had seen begin when the adapter last heard what is pending. */
export const reported = { begun: 0 };

/** @type {Map<Element, number>} When each region was first seen to be busy, in the hooks' time. */
let busySince = new Map();

/** @type {(work: { kind: string }) => boolean} Whether only the look-ahead cares about it. */
export const isDeferred = ({ kind }) => kind === 'later' || kind === 'poll';

/** @type {(work: { kind: string, outlived: boolean, idle?: boolean }) => boolean} Whether the page is in the middle of it. */
const isUnderWay = ({ kind, outlived, idle }) => /^(task|timer|request|start_up)$/.test(kind) && !outlived && !idle;

/** What the hooks say now. */
export function hooksReport() {
  const [head, ...work] = ask(link.bus, 'ask').split('\n').map(line => JSON.parse(line || '{}'));
  return { time: 0, runs: 0, begun: 0, sinceCaused: Infinity, sinceLoaded: Infinity, sinceAction: Infinity, ...head, work };
}

/** What the hooks say once the tasks that finished work has queued have run. */
export async function settledReport() {
  let report = hooksReport();
  for (let hops = 0, before = -1; !report.work.some(isUnderWay) && report.runs !== before && hops < 20; hops++) {
    before = report.runs;
    await nextTask();
    await nextTask();
    report = hooksReport();
  }
  return report;
}

/**
 * The regions in view that say `aria-busy`. One that is out of view may only be waiting to be scrolled to.
 * @param {{ time: number, sinceAction: number }} report
 * @returns {Pending[]}
 */
function busyRegions({ time, sinceAction }) {
  inventory.refresh();
  const regions = [...inventory.busy].filter(region => {
    const box = Element.prototype.getBoundingClientRect.call(region);
    const isInView = box.bottom >= 0 && box.right >= 0 && box.top < innerHeight && box.left < innerWidth;
    return isInView && Element.prototype.checkVisibility?.call(region, { visibilityProperty: true, opacityProperty: true }) !== false;
  });
  busySince = new Map(regions.map(region => [region, busySince.get(region) ?? time]));
  return [...busySince].map(([region, since]) => {
    const name = region.localName + (/^[\w-]{1,40}$/.test(region.id) ? `#${region.id}` : '');
    return { what: `${name}, which says aria-busy`, kind: 'busy', age: time - since, since_load: null, outlived: time - since > sinceAction };
  });
}

/**
 * All that is pending. When only transitions are left, they are finished and not waited out.
 * @returns {Promise<Pending[]>}
 */
export async function pendingWork() {
  for (let round = 0; ; round++) {
    const report = await settledReport();
    reported.begun = report.begun;
    const now = performance.now();
    // Deferred scripts and modules belong to the document itself, so its own work begins after them.
    if (!times.loaded && document.readyState === 'complete') times.loaded = now;
    const parsing = !times.loaded && window === top;
    const sinceLoad = parsing ? 0 : now - times.loaded;
    /** @type {Pending[]} */
    const work = report.work.map((/** @type {Pending & { isLoads: boolean, every?: number }} */ own) => {
      // What a late answer sets off gets as long as what the load did.
      const since = /^(task|timer)$/.test(own.kind) ? Math.min(sinceLoad, report.sinceLoaded) : sinceLoad;
      return { ...own, since_load: own.isLoads ? since : null, idle: now - times.mutated > 2 * (own.every ?? Infinity) + SETTLING };
    });
    /** @type {(what: string, since: number | null) => void} */
    const add = (what, since) => void work.push({ what, kind: 'task', age: 0, since_load: since, outlived: false });
    if (document.readyState !== 'complete') add(`loading ${location.href}`, parsing ? null : sinceLoad);
    times.caused = Math.max(times.caused, now - report.sinceCaused);
    const { caused, scrolled } = times;
    if (now - scrolled < 40 && scrolled > caused) add('scrolling', now - caused);
    const running = animations().filter(({ length, seen }) => length <= LONGEST_ANIMATION && seen <= caused + LONGEST_ANIMATION);
    const canFinish = !work.some(isUnderWay) && round < MAX_CHAINED_TRANSITIONS && running.every(({ animation }) => animation instanceof CSSTransition);
    if (running.length && !canFinish) add('an animation', now - caused);
    if (!running.length || !canFinish) return [...work, ...busyRegions(report)];
    for (const { animation } of running) animation.finish();
    // Their events fire with the next frame, and may start more work.
    await nextFrame();
  }
}
