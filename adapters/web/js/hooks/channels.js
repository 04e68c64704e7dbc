// Channels, on which the other side may speak at any time: sockets, event streams, workers and long polls.
// After the page has written, they are listened to for a while, and what comes then is taken for the result.

import { WeakMap, apply, assign, create, hook, max, min, nativeSetTimeout, now, on, onConstruct, values } from './builtins.js';
import { BACKGROUND, COST, afterAnswer, announce, asLoop, beginWork, cause, causes, counts, finish, isAwaited, isFollowed, notePosted, noteRun, spend, state, unlessPoll } from './causes.js';
import { describeUrl, isIgnored, toUrl } from './urls.js';

/** @typedef {import('./causes.js').Cause} Cause */
/**
 * @typedef {object} Channel
 * @property {number} id
 * @property {string} what
 * @property {() => boolean} isOpen
 * @property {boolean} pushes Whether it may bring the result of what was written elsewhere.
 * @property {number} patience How long an answer on it is waited for.
 * @property {number} heardAt When its last message came.
 * @property {Cause} lastCause The cause of that message.
 * @property {boolean} [mayGreet] Whether an action has opened it, and no message has come yet.
 * @property {boolean} [isSilent] Whether it has left a message unanswered.
 * @property {Listening} [listening]
 */
/**
 * A time in which a channel's messages have a cause. Its times are those of `waited`.
 * @typedef {object} Listening
 * @property {Cause} cause
 * @property {number} began In real time.
 * @property {number} since
 * @property {number} until When it ends if nothing more comes.
 * @property {number} latest When it ends at the latest.
 * @property {number} quiet How long it goes on after a message.
 * @property {boolean} unanswered Whether the page has written and heard nothing since.
 * @property {boolean} isRepeat Whether a loop has listened here before, as a heartbeat does. Then one message ends it.
 */

/** How long the open channels are listened to after a write. */
const GRACE = 1000;
/** How long an answer on a socket is waited for, and one from a worker, which nearly always answers. */
const SOCKET_PATIENCE = 1500;
const WORKER_PATIENCE = 5000;
/** Messages with shorter gaps than these are one burst, one answer, and one event stream that an action opened. */
const BURST_GAP = 100;
const ANSWER_GAP = 800;
const STREAM_GAP = 3000;
/** What still flows after the first is a stream, and after the second a feed. */
export const SHORTEST_STREAM = 1500;
export const LONGEST_STREAM = 30_000;
/** The channels with which development servers reload a page. */
const RELOADS = /hmr|(live|hot)[-_]?reload/i;

/** @type {Record<number, Channel>} */
const channels = create(null);
/** @type {WeakMap<object, Channel>} By the object that the page writes to. */
const writtenThrough = new WeakMap();
let channelCount = 0;

/** The time spent listening. It stands still while the page is not running, so a busy machine waits longer. */
let waited = 0;
let isTicking = false;

function tick() {
  const began = now();
  isTicking = true;
  nativeSetTimeout(() => {
    waited += min(now() - began, 30);
    isTicking = false;
    if (values(channels).some(({ listening }) => listening && isLive(listening))) tick();
  }, 25);
}

/** @type {(listening: Listening) => boolean} Whether more is due: an answer, or the rest of an action's event stream. */
const isOwed = ({ unanswered, quiet }) => unanswered || quiet === STREAM_GAP;

/** @type {(listening: Listening) => boolean} What is due keeps its cause, however late it comes. */
const isLive = listening => waited < (isOwed(listening) ? listening.since + LONGEST_STREAM : listening.until);

/**
 * @param {string} what
 * @param {() => boolean} isOpen
 * @returns {Channel}
 */
export function newChannel(what, isOpen) {
  return { id: ++channelCount, what, isOpen, pushes: true, patience: SOCKET_PATIENCE, heardAt: -Infinity, lastCause: BACKGROUND };
}

/** @param {Channel} channel Notes that it is open, or is so again. */
export function keep(channel) {
  channels[channel.id] = channel;
}

/** The channels that are open. The others are forgotten. */
function openChannels() {
  return values(channels).filter(channel => channel.isOpen() || !delete channels[channel.id]);
}

/**
 * Takes what comes on a channel in the next `time` for the result of a cause.
 * @param {Channel} channel
 * @param {Cause} own
 * @param {{ time?: number, quiet?: number, unanswered?: boolean }} [options]
 */
export function listen(channel, own, { time = GRACE, quiet = ANSWER_GAP, unanswered = false } = {}) {
  const earlier = channel.listening && waited < channel.listening.until ? channel.listening : undefined;
  if (!isAwaited(own) && !isFollowed(own)) return;
  const isRepeat = own.loop?.channels[channel.id] ?? false;
  if (own.loop) own.loop.channels[channel.id] = true;
  if (earlier && counts(earlier.cause) && !counts(own)) {
    // The step goes on waiting for the earlier cause, but an answer is due all the same.
    if (unanswered && !isRepeat && own.kind === 'action') assign(earlier, { unanswered, began: now() });
    return;
  }
  // Messages that were flowing before any action asked for them say nothing about when its answer has ended.
  // Those of the load may only have drawn the page.
  const { lastCause, heardAt } = channel;
  const wasFlowing = now() - heardAt < ANSWER_GAP && lastCause.kind !== 'action' && !(unanswered && isAwaited(lastCause));
  channel.listening = {
    cause: own, isRepeat, since: waited, began: now(), quiet: max(quiet, earlier?.quiet ?? 0),
    until: max(waited + time, earlier?.until ?? 0),
    latest: waited + ((own.kind === 'action' && wasFlowing) || isRepeat ? SHORTEST_STREAM : LONGEST_STREAM),
    unanswered: unanswered || (earlier?.unanswered ?? false),
  };
  keep(channel);
  if (!isTicking) tick();
}

/**
 * After an action has written to the server, the result may come on any channel that is open.
 * @param {Cause} writer
 * @param {Channel} [except]
 */
export function listenToAll(writer, except) {
  if (writer.kind !== 'action' || writer.loop) return;
  for (const channel of openChannels()) if (channel.pushes && channel !== except) listen(channel, writer);
}

/**
 * Notes a message, and gives its cause.
 * @param {Channel} channel
 * @param {string} [what]
 * @param {boolean} [ok] False if it says that the channel has broken.
 * @returns {Cause}
 */
export function hear(channel, what = `a message from ${channel.what}`, ok = true) {
  const { listening } = channel;
  channel.heardAt = now();
  if (!listening || !isLive(listening)) {
    channel.pushes = true;
    return (channel.lastCause = BACKGROUND);
  }
  const isAnswer = listening.unanswered;
  if (isAnswer) {
    // A worker's long patience ends with its answer.
    listening.until = listening.isRepeat ? waited : listening.since + GRACE;
    listening.latest = max(listening.latest, waited + ANSWER_GAP);
    listening.unanswered = false;
  }
  if (!listening.isRepeat) listening.until = max(listening.until, min(waited + listening.quiet, listening.latest));
  const own = { ...afterAnswer(listening.cause, channel.what, true), channelIsOpen: channel.mayGreet ? channel.isOpen : undefined };
  channel.mayGreet = false;
  channel.lastCause = isAnswer || waited - listening.since < SHORTEST_STREAM ? own : asLoop(own);
  announce(channel.lastCause, ok ? 'answer' : 'failure', what);
  noteRun(channel.lastCause);
  return channel.lastCause;
}

/** @param {Channel} channel Notes that the page writes to it. */
function ask(channel) {
  const own = unlessPoll(cause(), channel.what);
  if (!isAwaited(own) && !isFollowed(own)) return own;
  const { listening } = channel;
  channel.isSilent ||= listening?.unanswered && waited - listening.since >= channel.patience;
  if (own.loop) spend(own.loop, channel.isSilent ? COST.unpacedRequest : COST.request);
  state.begun++;
  const time = own.loop && channel.isSilent ? 0 : channel.isSilent ? SOCKET_PATIENCE : channel.patience;
  if (time) listen(channel, own, { time, unanswered: true });
  return own;
}

/**
 * What is being listened for.
 * @returns {import('./causes.js').Work[]}
 */
export function channelWork() {
  return openChannels().flatMap(({ what, listening, heardAt, isSilent }) => {
    if (!listening || !isLive(listening)) return [];
    const { cause: own, since, until, unanswered, began, latest, isRepeat } = listening;
    const work = { what: `${unanswered ? 'an answer' : 'a message'} from ${what}`, cause: own, began };
    // Only the look-ahead waits for what is overdue, and not for the answer to a heartbeat.
    if (waited >= until && (isRepeat || own.kind !== 'action')) return [];
    if (waited >= until || own.loop) return [{ ...work, kind: 'poll', began: max(began, heardAt) }];
    if (waited - since >= SHORTEST_STREAM) return [{ ...work, kind: unanswered ? 'grace' : 'stream' }];
    const isArriving = heardAt > began && now() - heardAt < BURST_GAP && latest - since > SHORTEST_STREAM;
    return [{ ...work, kind: (unanswered && !isSilent) || isArriving ? 'task' : 'grace' }];
  });
}

/**
 * Gives the messages on `target` their cause.
 * @param {EventTarget} target
 * @param {Channel} channel
 */
function receive(target, channel) {
  on(target, 'message', () => hear(channel));
  causes.set(target, () => channel.lastCause);
  keep(channel);
}

/**
 * Follows a socket or an event stream from its making.
 * @param {WebSocket | EventSource} target
 * @param {string} noun
 * @param {unknown} protocols
 */
function connect(target, noun, protocols) {
  const url = toUrl(target.url);
  if (isIgnored(url) || RELOADS.test(`${url.pathname} ${protocols}`)) return void causes.set(target, () => BACKGROUND);
  const what = `the ${noun} ${describeUrl(url).replace(/\?.*/, '')}`;
  const channel = newChannel(what, () => target.readyState < 2);
  const opener = cause();
  const key = beginWork({ what: `opening ${what}`, kind: opener.loop ? 'poll' : 'start_up', cause: opener, key: what });
  const isStream = noun !== 'socket' && opener.kind === 'action';
  let isNew = target.readyState === 0;
  if (!isNew) finish(key);
  channel.mayGreet = isNew && opener.kind === 'action';
  receive(target, channel);
  writtenThrough.set(target, channel);
  on(target, 'open', () => {
    channel.lastCause = isNew && opener !== BACKGROUND ? { ...opener, channelIsOpen: channel.isOpen } : BACKGROUND;
    if (isNew) listen(channel, opener, isStream ? { time: STREAM_GAP, quiet: STREAM_GAP } : {});
    noteRun(channel.lastCause);
    finish(key);
    isNew = false;
  });
  on(target, 'error', () => {
    if (isNew) announce(opener, 'failure', `opening ${what}`);
    // An event stream says `error` when it ends, too.
    channel.lastCause = isNew ? afterAnswer(opener, what, false) : hear(channel, `the end of ${what}`);
    channel.listening = undefined;
    noteRun(channel.lastCause);
    finish(key);
    isNew = false;
  });
  on(target, 'close', event => channel.listening && hear(channel, `the end of ${what}`, event.wasClean));
  closers.set(target, () => finish(key));
}

/** @type {WeakMap<object, () => void>} What is to be done when the page closes an object. */
const closers = new WeakMap();
/** @type {WeakMap<object, MessagePort>} The other end of each port. */
const twins = new WeakMap();

/**
 * @param {object} writer What the page posts to.
 * @param {EventTarget} reader What the answers arrive at.
 * @param {string} what
 */
function connectWorker(writer, reader, what) {
  let isOpen = true;
  const channel = { ...newChannel(what, () => isOpen), pushes: false, patience: WORKER_PATIENCE };
  receive(reader, channel);
  on(reader, 'error', () => hear(channel, `an error in ${what}`, false));
  writtenThrough.set(writer, channel);
  closers.set(writer, () => (isOpen = false));
  return channel;
}

export function hookChannels() {
  const { WebSocket, EventSource, Worker, ServiceWorker, MessagePort, BroadcastChannel } = window;
  onConstruct('WebSocket', (socket, args) => connect(socket, 'socket', args[1]));
  onConstruct('EventSource', source => connect(source, 'event stream', ''));
  onConstruct('Worker', worker => {
    const channel = connectWorker(worker, worker, 'a worker');
    if (cause().kind === 'action') ask(channel);
  });
  // It is there to hold what the tabs share, which is mostly a connection.
  onConstruct('SharedWorker', ({ port }) => (connectWorker(port, port, 'a shared worker').pushes = true));
  onConstruct('MessageChannel', ({ port1, port2 }) => twins.set(port1, port2).set(port2, port1));

  hook(WebSocket?.prototype, 'send', (native, self, args) => {
    const result = apply(native, self, args);
    // Over plain WebDriver a socket or a worker may be older than the hooks.
    if (!causes.has(self)) connect(self, 'socket', self.protocol);
    const channel = writtenThrough.get(self);
    if (channel) listenToAll(ask(channel), channel);
    return result;
  });
  /** @type {Channel | undefined} */
  let serviceWorker;
  for (const kind of [Worker, ServiceWorker, MessagePort, BroadcastChannel]) {
    hook(kind?.prototype, 'postMessage', (native, self, args) => {
      const result = apply(native, self, args);
      if (kind === ServiceWorker) serviceWorker ??= connectWorker(self, navigator.serviceWorker, 'the service worker');
      if (kind === Worker && !causes.has(self)) connectWorker(self, self, 'a worker');
      const channel = kind === ServiceWorker ? serviceWorker : writtenThrough.get(self);
      if (!channel) return void notePosted();
      // A port that is handed over is where the answer is to go.
      const handed = Array.isArray(args[1]) ? args[1] : args[1]?.transfer ?? [];
      for (const port of handed) {
        const twin = twins.get(port);
        if (twin) receive(twin, channel);
        if (twin) writtenThrough.set(twin, channel);
      }
      ask(channel);
      return result;
    });
  }
  for (const [kind, name] of /** @type {[any, string][]} */ ([[EventSource, 'close'], [Worker, 'terminate'], [MessagePort, 'close']])) {
    hook(kind?.prototype, name, (native, self, args) => {
      closers.get(self)?.();
      return apply(native, self, args);
    });
  }
  // An event stream's events may have any name.
  /** @type {WeakMap<object, Record<string, boolean>>} */
  const named = new WeakMap();
  const { addEventListener } = EventTarget.prototype;
  if (EventSource) assign(EventSource.prototype, { addEventListener });
  hook(EventSource?.prototype, 'addEventListener', (native, self, args) => {
    const [channel, types] = [writtenThrough.get(self), named.get(self) ?? create(null)];
    if (channel && !/^(open|error|message)$/.test(args[0]) && !types[args[0]]) on(self, args[0], () => hear(channel));
    types[args[0]] = true;
    named.set(self, types);
    // A library may since have wrapped the method that it would have inherited.
    return apply(EventTarget.prototype.addEventListener ?? native, self, args);
  });
}
