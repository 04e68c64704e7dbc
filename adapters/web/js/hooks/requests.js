// Requests made with `fetch`, `XMLHttpRequest` and `sendBeacon`, and the other promises that take the browser a while.

import { Error, Request, WeakMap, apply, create, hook, now, on, values } from './builtins.js';
import { BACKGROUND, COST, afterAnswer, announce, beginWork, cause, causes, enter, finish, follow, isAwaited, isFollowed, noteRun, pending, spend, unlessPoll } from './causes.js';
import { hear, keep, listenToAll, newChannel } from './channels.js';
import { pageTime } from './clock.js';
import { STREAMED, noteResponse } from './streams.js';
import { describeUrl, isIgnored, toUrl } from './urls.js';

/** @typedef {import('./causes.js').Cause} Cause */

/** How long the answer to a `keepalive` request, or a promise of the browser, is waited for. */
const PATIENCE = 5000;
/** How long an interval goes on being awaited after one of its requests has failed. */
const RETRY_TIME = 2000;

/** @type {Record<string, { mayBeLongPoll: boolean, isListenedTo: boolean }>} The requests that have no answer yet. */
const unanswered = create(null);
const longPolls = newChannel('a long poll', () => values(unanswered).some(request => request.isListenedTo));

/** @param {Cause} writer Gives the channels their grace, and with them the requests that are open and no action's own. */
function noteWrite(writer) {
  if (writer.kind !== 'action' || writer.loop) return;
  for (const request of values(unanswered)) request.isListenedTo = request.mayBeLongPoll;
  keep(longPolls);
  listenToAll(writer);
}

/**
 * Notes a request. Its `after` gives the cause of what follows from the answer.
 * @param {unknown} method
 * @param {unknown} address
 * @param {boolean} keepalive
 */
function beginRequest(method, address, keepalive) {
  const url = toUrl(address);
  const verb = String(method).toUpperCase();
  const [what, path] = [`${verb} ${describeUrl(url)}`, `${verb} ${url.host}${url.pathname}`];
  const caller = cause();
  // A long poll that asks again is no part of the action whose result it has just brought.
  const renewed = caller.longPoll?.path === path ? caller.longPoll.cause : undefined;
  const stack = isAwaited(renewed ?? caller) || isFollowed(caller) ? String(new Error().stack) : '';
  const site = `${path} ${stack}`;
  // A retry may go to another address.
  const name = caller.failed?.stack === stack ? caller.failed.name : what.replace(/\?.*/, '');
  const own = isIgnored(url) ? BACKGROUND : unlessPoll(renewed ?? caller, site);
  const { loop } = own;
  if (loop) {
    spend(loop, loop.paced && !loop.requests ? COST.request : COST.unpacedRequest);
    [loop.paced, loop.requests] = [false, loop.requests + 1];
  }
  const kind = !isAwaited(own) ? 'poll' : keepalive ? 'grace' : url.pathname.endsWith('.wasm') ? 'start_up' : 'request';
  const key = beginWork({ what, kind, cause: own, key: site, until: keepalive ? now() + PATIENCE : undefined });
  if (isIgnored(url)) finish(key);
  const request = { mayBeLongPoll: !keepalive && !(own.kind === 'action' && isAwaited(own)), isListenedTo: renewed !== undefined };
  unanswered[key] = request;
  if (renewed) keep(longPolls);

  /** @type {(ok: boolean) => Cause} */
  const causeAfter = ok => (ok || own === BACKGROUND ? afterAnswer(own, site, ok) : { ...afterAnswer(own, site, ok), failed: { stack, name } });
  /** @type {(ok: boolean, cancelled?: boolean) => Cause} */
  const answered = (ok, cancelled = false) => {
    if (!unanswered[key]) return causeAfter(ok);
    delete unanswered[key];
    if (loop) loop.requests--;
    // Repeats that fail are retries, not a poll, even when an interval sends them.
    if (!ok && own.interval && own.kind === 'action') own.interval.awaitedUntil = pageTime() + RETRY_TIME;
    const next = causeAfter(ok);
    const heard = request.isListenedTo && !cancelled ? hear(longPolls, what, ok) : BACKGROUND;
    if (heard !== BACKGROUND) return { ...heard, channelIsOpen: () => true, longPoll: { path, cause: next } };
    if (!cancelled) announce(own, ok ? 'answer' : 'failure', what, name);
    if (!/^(GET|HEAD|OPTIONS)$/.test(verb) && !cancelled) noteWrite(next);
    return next;
  };
  return { key, what, site, causeAfter, answered };
}

function hookFetch() {
  hook(window, 'fetch', (native, self, args) => {
    const [input, options] = args;
    const given = input instanceof Request ? input : { url: input, method: 'GET', keepalive: false };
    const request = beginRequest(options?.method ?? given.method, given.url, options?.keepalive ?? given.keepalive);
    return follow(apply(native, self, args), request.key, (result, ok) => {
      const next = request.answered(ok && result.status < 400, !ok && result?.name === 'AbortError');
      if (ok) noteResponse(result, request.what, request.site, next);
      return next;
    });
  });
  hook(Navigator.prototype, 'sendBeacon', (native, self, args) => {
    if (!isIgnored(toUrl(args[0]))) noteWrite(cause());
    return apply(native, self, args);
  });
}

function hookXhr() {
  /** @type {WeakMap<object, { method: unknown, url: unknown, cancel?: () => void }>} */
  const opened = new WeakMap();
  const { prototype } = XMLHttpRequest;
  hook(prototype, 'open', (native, self, args) => {
    // Opening again abandons a request without any event.
    opened.get(self)?.cancel?.();
    opened.set(self, { method: args[0], url: args[1] });
    return apply(native, self, args);
  });
  hook(prototype, 'abort', (native, self, args) => {
    opened.get(self)?.cancel?.();
    return apply(native, self, args);
  });
  hook(prototype, 'send', (native, self, args) => {
    const sending = opened.get(self);
    if (!sending || sending.cancel) return apply(native, self, args);
    const request = beginRequest(sending.method, sending.url, false);
    const isOk = () => self.readyState < 2 || (self.status > 0 && self.status < 400);
    /** @type {Cause | undefined} */
    let ended;
    const causeNow = () => ended ?? (self.readyState === 4 ? (ended = request.answered(isOk())) : request.causeAfter(isOk()));
    sending.cancel = () => {
      ended ??= self.readyState === 4 ? request.answered(isOk()) : request.answered(false, true);
      finish(request.key);
    };
    causes.set(self, causeNow);
    on(self, 'readystatechange', () => {
      const work = pending[request.key];
      if (opened.get(self) !== sending) return;
      if (self.readyState === 4) causeNow();
      else if (work?.kind === 'request' && STREAMED.test(self.getResponseHeader('content-type') ?? '')) work.kind = 'stream';
    });
    on(self, 'loadend', () => {
      // The handler of the last answer may have sent this object off again already.
      if (opened.get(self) !== sending || self.readyState === 1) return;
      enter(causeNow());
      finish(request.key);
    });
    try {
      return apply(native, self, args);
    } catch (error) {
      sending.cancel();
      throw error;
    }
  });
}

/**
 * Notes something that the browser does for the page, and gives its key and the cause of what follows.
 * @param {string} what
 * @param {string} kind
 */
function beginCall(what, kind) {
  const own = unlessPoll(cause(), what);
  if (own.loop) spend(own.loop, COST.tick);
  const key = beginWork({ what, kind: isAwaited(own) ? kind : 'poll', cause: own, until: now() + PATIENCE, key: what });
  return { key, next: own === BACKGROUND ? own : { ...afterAnswer(own, what, true), answer: own.answer, input: own.input } };
}

function hookBrowserCalls() {
  /** @type {[any, string, string, string][]} */
  const promising = [
    [window.WebAssembly, 'compile compileStreaming instantiate instantiateStreaming', 'compiling WebAssembly', 'start_up'],
    [window.SubtleCrypto?.prototype, 'encrypt decrypt sign verify digest generateKey deriveKey deriveBits importKey', 'a cryptographic call', 'task'],
    [window.Blob?.prototype, 'text arrayBuffer bytes', 'reading a file', 'task'],
    [window.Clipboard?.prototype, 'write writeText', 'writing to the clipboard', 'task'],
  ];
  for (const [owner, names, what, kind] of promising) {
    for (const name of names.split(' ')) {
      hook(owner, name, (native, self, args) => {
        const promise = apply(native, self, args);
        const { key, next } = beginCall(what, kind);
        return follow(promise, key, () => next);
      });
    }
  }
  hook(window.IDBDatabase?.prototype, 'transaction', (native, self, args) => {
    const transaction = apply(native, self, args);
    const { key, next } = beginCall('an IndexedDB transaction', 'task');
    causes.set(transaction, () => next);
    for (const type of ['complete', 'abort']) {
      on(transaction, type, () => {
        if (type === 'abort') announce(next, 'failure', 'an IndexedDB transaction');
        noteRun(next);
        finish(key);
      });
    }
    return transaction;
  });
}

export function hookRequests() {
  hookFetch();
  hookXhr();
  hookBrowserCalls();
}
