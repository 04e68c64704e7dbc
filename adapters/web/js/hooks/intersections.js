// While the page script scrolls through a list to take its pictures, the page's intersection observers are held back.
// Afterwards they hear only of what did not return to how it was, so the list does not load more.

import { WeakMap, apply, bus, construct, hookClass, inMicrotask, on } from './builtins.js';

/** @type {Map<IntersectionObserver, () => void> | null} While observers are held back, what lets each catch up. */
let heldBack = null;

/**
 * @param {IntersectionObserverCallback} callback
 * @returns {IntersectionObserverCallback}
 */
function holdable(callback) {
  /** @type {WeakMap<Element, boolean>} What the page has been told of each target. */
  const told = new WeakMap();
  /** @type {Map<Element, IntersectionObserverEntry> | null} */
  let latest = null;
  /** @type {IntersectionObserverCallback} */
  const pass = (entries, observer) => {
    for (const { target, isIntersecting } of entries) told.set(target, isIntersecting);
    apply(callback, observer, [entries, observer]);
  };
  return (entries, observer) => {
    if (!heldBack) return pass(entries, observer);
    const missed = latest ??= new Map();
    for (const entry of entries) missed.set(entry.target, entry);
    heldBack.set(observer, () => {
      latest = null;
      const changed = [...missed.values()].filter(({ target, isIntersecting }) => told.get(target) !== isIntersecting);
      if (changed.length) pass(changed, observer);
    });
  };
}

export function hookIntersections() {
  hookClass('IntersectionObserver', {
    construct: (native, args, kind) => construct(native, typeof args[0] === 'function' ? [holdable(args[0]), args[1]] : args, kind),
  });
  on(bus, 'hold', () => (heldBack ??= new Map()));
  on(bus, 'release', () => {
    const observers = heldBack;
    heldBack = null;
    // Each in a microtask of its own, so that one that throws does not stop the others.
    observers?.forEach(inMicrotask);
  });
}
