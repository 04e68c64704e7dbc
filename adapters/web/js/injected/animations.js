// The animations and transitions that are running.

import { inventory } from './inventory.js';

/** @type {WeakMap<Animation, number>} */
const firstSeen = new WeakMap();

/** The animations that are running and will end, each with the time at which it was first noticed. */
export function animations() {
  inventory.refresh();
  return inventory.roots().flatMap(root => root.getAnimations()).flatMap(animation => {
    const length = Number(animation.effect?.getComputedTiming().endTime);
    if (animation.playState !== 'running' || !Number.isFinite(length)) return [];
    if (!firstSeen.has(animation)) firstSeen.set(animation, performance.now());
    return [{ animation, length: length / Math.abs(animation.playbackRate), seen: firstSeen.get(animation) ?? 0 }];
  });
}
