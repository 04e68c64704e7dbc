// The bodies of responses. One is pending for as long as the page waits for it or for its next part, also through the
// streams that the page has made of it.

import { WeakMap, apply, getPrototypeOf, hook, hookGetter, now } from './builtins.js';
import { BACKGROUND, announce, asLoop, beginWork, cause, follow, isAwaited, state } from './causes.js';
import { LONGEST_STREAM, SHORTEST_STREAM, hear, keep, listen, newChannel } from './channels.js';

/** @typedef {import('./causes.js').Cause} Cause */
/**
 * @typedef {object} Body
 * @property {string} what
 * @property {string} site
 * @property {Cause} cause
 * @property {number} began
 * @property {number} reads How many reads are waiting for it.
 * @property {boolean} ended
 * @property {import('./channels.js').Channel} [channel] For an event stream that no action has opened.
 */

/** The content types of bodies that need not end. */
export const STREAMED = /event-stream|ndjson|jsonl|json-seq|x-mixed-replace/;

/** @type {WeakMap<object, Body>} By response, stream, reader and iterator. */
const bodies = new WeakMap();

/**
 * @param {Response} response
 * @param {string} request
 * @param {string} site
 * @param {Cause} own
 */
export function noteResponse(response, request, site, own) {
  /** @type {Body} */
  const body = { what: `the body of ${request}`, site, cause: own, began: now(), reads: 0, ended: false };
  bodies.set(response, body);
  const type = own.kind === 'action' ? '' : response.headers.get('content-type') ?? '';
  if (!STREAMED.test(type)) return;
  body.channel = newChannel(body.what, () => body.reads > 0);
  if (!type.includes('event-stream')) return;
  listen(body.channel, own);
  body.cause = BACKGROUND;
}

/**
 * Follows a promise for a body, or for its next part.
 * @param {Body} body
 * @param {unknown} promise
 * @param {'request' | 'stream'} kind
 */
function read(body, promise, kind) {
  const { what, site, began, channel } = body;
  // One that has outlasted the look-ahead's horizon is a feed.
  const own = kind === 'stream' && now() - began > LONGEST_STREAM ? BACKGROUND : body.cause;
  const key = channel && own === BACKGROUND ? '' : beginWork({ what, kind: isAwaited(own) ? kind : 'poll', cause: own, began, key: site });
  body.reads++;
  if (channel) keep(channel);
  return follow(promise, key, (result, ok) => {
    body.reads--;
    body.ended ||= !ok || kind === 'request' || !result || result.done;
    const heard = channel ? hear(channel) : BACKGROUND;
    if (heard !== BACKGROUND || own === BACKGROUND) return heard;
    if (ok || result?.name !== 'AbortError') announce(own, ok || kind === 'request' ? 'answer' : 'failure', what);
    if (body.ended) return own;
    // What each part of a feed sets off would keep the app busy for ever.
    const part = { ...own, channelIsOpen: () => body.reads > 0 };
    return now() - began < SHORTEST_STREAM ? part : asLoop(part);
  });
}

/** @type {(native: Function, self: any, args: any[]) => unknown} */
function readPart(native, self, args) {
  const [body, promise] = [bodies.get(self), apply(native, self, args)];
  return body ? read(body, promise, 'stream') : follow(promise, '', result => (result?.done ? state.unknown : BACKGROUND));
}

/** @type {(made: any, source: object) => any} Notes that `made` draws on the same body as `source`. */
function derive(made, source) {
  const body = bodies.get(source);
  if (body && made) for (const each of Array.isArray(made) ? made : [made]) bodies.set(each, body);
  return made;
}

export function hookStreams() {
  for (const name of ['json', 'text', 'blob', 'arrayBuffer', 'formData', 'bytes']) {
    hook(Response.prototype, name, (native, self, args) => {
      const body = bodies.get(self) ?? { what: 'a response', site: '', cause: cause(), began: now(), reads: 0, ended: false };
      return read(body, apply(native, self, args), 'request');
    });
  }
  hookGetter(Response.prototype, 'body', derive);
  hook(Response.prototype, 'clone', (native, self, args) => derive(apply(native, self, args), self));
  const streams = /** @type {any} */ (ReadableStream.prototype);
  if (streams.values) hook(getPrototypeOf(apply(streams.values, new ReadableStream(), [])), 'next', readPart);
  for (const name of ['getReader', 'pipeThrough', 'tee', 'values', Symbol.asyncIterator]) {
    hook(streams, name, (native, self, args) => derive(apply(native, self, args), self));
  }
  hook(streams, 'pipeTo', (native, self, args) => (bodies.has(self) ? readPart(native, self, args) : apply(native, self, args)));
  for (const reader of [window.ReadableStreamDefaultReader, window.ReadableStreamBYOBReader]) hook(reader?.prototype, 'read', readPart);
}
