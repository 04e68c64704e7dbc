// The hooks run in the page's own world before its scripts, and report the two things that an isolated world cannot see:
// which work is pending and why, and what hides behind closed shadow roots and ElementInternals.

import { CustomEvent, FocusEvent, bus, dispatch, min, now, on, parse, tell, toJson, values } from './builtins.js';
import { beginAction, isAwaited, isFollowed, pending, state } from './causes.js';
import { channelWork, hookChannels } from './channels.js';
import { hookClock, setDate } from './clock.js';
import { hookElements } from './elements.js';
import { hookIntersections } from './intersections.js';
import { hookRequests } from './requests.js';
import { hookStreams } from './streams.js';
import { hookTimers, skip, timeToNext, timerWork } from './timers.js';
import { ignored } from './urls.js';

/** One line of JSON about the hooks' state, and one for each piece of work. A page may have given arrays a `toJSON`. */
function report() {
  const time = now();
  const { runs, begun, actions, actedAt, lastCaused, lastLoaded, skipping } = state;
  const others = values(pending).filter(({ cause, until = Infinity }) => time <= until && (isAwaited(cause) || isFollowed(cause) || skipping === 'all'));
  const lines = [...timerWork(), ...others, ...channelWork()].map(({ what, kind, cause, began, key, every }) => {
    const isLoads = cause.kind === 'load';
    return toJson({ what, kind, key, every, isLoads, age: time - began, outlived: isLoads ? actions > 0 : began < actedAt });
  });
  const head = { time, runs, begun, sinceCaused: time - lastCaused, sinceLoaded: time - lastLoaded, sinceAction: min(time - actedAt, 1e9) };
  return [toJson(head), ...lines].join('\n');
}

/**
 * @param {string} channel The event name that this script shares with the page script.
 * @param {string[]} background Regular expressions for URLs that are never awaited.
 */
export function installHooks(channel, background) {
  // A frame's first document hands its window on to the next, with these hooks already in place.
  if (!dispatch(window, new CustomEvent(`${channel}-hooked`, { cancelable: true }))) return;
  on(window, `${channel}-hooked`, event => event.preventDefault());
  ignored.push(...background.map(source => new RegExp(source)));

  hookClock();
  hookTimers();
  hookRequests();
  hookStreams();
  hookChannels();
  hookElements(channel);
  hookIntersections();

  on(bus, 'begin', beginAction);
  on(bus, 'ask', () => tell('answer', report()));
  on(bus, 'next', ({ detail }) => tell('answer', String(timeToNext(parse(detail)))));
  on(bus, 'skip', ({ detail }) => tell('answer', String(skip(parse(detail)))));
  on(window, `${channel}-date`, ({ detail }) => setDate(parse(detail)));

  const offerBus = () => dispatch(window, new FocusEvent(`${channel}-bus`, { relatedTarget: bus }));
  on(window, `${channel}-script`, offerBus);
  offerBus();
}
