// Runs in the page's own world before its scripts, and reports the two things that an isolated world cannot see:
// which timers and requests are pending and why, and what hides behind closed shadow roots and ElementInternals.
// It holds on to the built-ins that it needs, so a page that replaces them later does not blind it.

/**
 * Why code is running, and what led up to it.
 * @typedef {object} Cause
 * @property {'load' | 'action' | 'background'} kind
 * @property {Record<string, number>} successes How often each request has succeeded in this chain.
 * @property {Record<string, number>} timers When each timer was first set in this chain.
 * @property {unknown} [handler] The timer callback that is running.
 * @property {number} [since] When that callback first began to set itself.
 * @property {Work} [interval] The interval whose tick began this chain.
 */
/** @typedef {{ what: string, cause: Cause, until: number }} Work */

/**
 * @param {string} channel The event name that this script shares with the page script.
 * @param {string[]} background Regular expressions for URLs that are never awaited.
 */
export function installHooks(channel, background) {
  const { apply } = Reflect;
  const { values, create, assign, getOwnPropertyDescriptor } = Object;
  const { Proxy, CustomEvent, FocusEvent, URL, Error, WeakMap, Request, MessagePort, WebSocket, EventSource } = window;
  const { stringify } = JSON;
  const { dispatchEvent, addEventListener } = EventTarget.prototype;
  const then = Promise.prototype.then;
  const resolved = Promise.resolve();
  const now = performance.now.bind(performance);
  const currentEvent = getOwnPropertyDescriptor(window, 'event')?.get;
  const ignored = background.map(source => new RegExp(source));

  // A frame's first document hands its window on to the next, with these hooks already in place.
  if (!apply(dispatchEvent, window, [new CustomEvent(`${channel}-hooked`, { cancelable: true })])) return;
  apply(addEventListener, window, [`${channel}-hooked`, (/** @type {Event} */ event) => event.preventDefault()]);

  /** Timers longer than this are not awaited, and a loop of timers is awaited for no longer. */
  const LONGEST = 1000;
  /** A page's start-up loops are nearly always clocks, so they get less time. */
  const LONGEST_LOOP_AT_LOAD = 100;

  /** @type {(kind: Cause['kind']) => Cause} */
  const root = kind => ({ kind, successes: create(null), timers: create(null) });
  const BACKGROUND = root('background');
  /** The cause of code whose origin is not known. Taking it for the action's own errs toward waiting. */
  let unknown = root('load');
  /** @type {Cause | null} */
  let current = null;
  let entered = 0;
  let lastCause = unknown;
  let lastCaused = now();
  /** @type {Cause} */
  let lastPosted = unknown;
  /** Counts what may be followed by more work in a task that is already queued. */
  let causedRuns = 0;
  /** @type {Record<string, Work>} */
  const pending = create(null);
  let requests = 0;
  /** @type {WeakMap<object, () => Cause>} */
  const causes = new WeakMap();

  const bus = document.createElementNS('http://www.w3.org/1999/xhtml', 'span');
  /** @type {(type: string, detail?: string) => void} */
  const tell = (type, detail) => void apply(dispatchEvent, bus, [new CustomEvent(type, { detail })]);

  /** @type {(cause: Cause) => boolean} */
  const counts = cause => cause.kind === 'action' || (cause.kind === 'load' && unknown.kind === 'load');

  /** @returns {Cause} */
  function cause() {
    if (current) return current;
    const event = /** @type {Event | undefined} */ (currentEvent && apply(currentEvent, window, []));
    const target = event?.target;
    if (!target) return unknown;
    if (target instanceof WebSocket || target instanceof EventSource) return BACKGROUND;
    // Schedulers batch work through a port, so an action's update can ride on a message that a clock posted.
    if (target instanceof MessagePort) return counts(lastPosted) || now() - lastCaused > 50 ? lastPosted : lastCause;
    const known = causes.get(target);
    if (known) return known();
    return event.isTrusted && /^(pointer|mouse|key|click|input|change|submit)/.test(event.type) ? root(unknown.kind) : unknown;
  }

  /**
   * Makes `next` the cause of what runs now, and of the promise callbacks that follow in this task.
   * @param {Cause} next
   */
  function enter(next) {
    if (counts(next)) {
      lastCause = next;
      lastCaused = now();
      causedRuns++;
    } else if (current && counts(current)) {
      return;
    }
    current = next;
    const entry = ++entered;
    let ticks = 32;
    const tick = () => {
      if (entry !== entered) return;
      if (ticks-- > 0) apply(then, resolved, [tick]);
      else current = null;
    };
    tick();
  }

  /** @param {string} key */
  function finish(key) {
    const work = pending[key];
    delete pending[key];
    if (work && counts(work.cause)) tell('done');
  }

  /**
   * Wraps a function so that it still looks native.
   * @param {any} owner
   * @param {string} name
   * @param {(native: Function, self: any, args: any[]) => unknown} trap
   */
  function hook(owner, name, trap) {
    if (typeof owner?.[name] === 'function') owner[name] = new Proxy(owner[name], { apply: trap });
  }

  /** @type {(cause: Cause) => number} */
  const loopTime = cause => (cause.kind === 'load' ? LONGEST_LOOP_AT_LOAD : LONGEST);

  /**
   * The cause of a timer's callback. A timer that keeps setting itself is a loop, and becomes background.
   * @param {unknown} handler
   * @param {number} delay
   * @returns {Cause}
   */
  function timerCause(handler, delay) {
    const parent = cause();
    if (!counts(parent)) return BACKGROUND;
    const site = String(new Error().stack);
    const since = handler === parent.handler ? parent.since : parent.timers[site];
    if (since !== undefined && now() + delay - since > loopTime(parent)) return BACKGROUND;
    const first = since ?? now();
    return { ...parent, handler, since: first, timers: assign(create(null), parent.timers, { [site]: first }) };
  }

  /**
   * @param {string} set
   * @param {string[]} clears
   * @param {string} family Timers of one family share their ids.
   */
  function hookTimer(set, clears, family) {
    hook(window, set, (native, self, args) => {
      const handler = args[0];
      if (typeof handler !== 'function') return apply(native, self, args);
      const delay = family === 'timer' ? Math.max(0, Number(args[1]) || 0) : 0;
      const repeats = set === 'setInterval';
      const own = timerCause(handler, delay);
      const what = family === 'timer' ? `a ${delay} ms ${repeats ? 'interval' : 'timer'}` : (family === 'idle' ? 'an idle callback' : 'a frame callback');
      // A frame that is out of view gets no animation frames, so they are not awaited for ever.
      const until = repeats ? now() + loopTime(own) : family === 'timer' ? Infinity : now() + LONGEST;
      /** @type {Work} */
      const work = { what, cause: own, until };
      /** @type {(this: unknown, ...given: unknown[]) => unknown} */
      args[0] = function (...given) {
        const awaited = !repeats || now() <= work.until;
        enter(!repeats ? own : awaited ? { ...own, interval: work } : BACKGROUND);
        if (!repeats) finish(family + id);
        return apply(handler, this, given);
      };
      const id = apply(native, self, args);
      if (counts(own) && delay <= (repeats ? loopTime(own) : LONGEST)) pending[family + id] = work;
      return id;
    });
    for (const clear of clears) {
      hook(window, clear, (native, self, args) => {
        finish(family + args[0]);
        return apply(native, self, args);
      });
    }
  }
  hookTimer('setTimeout', ['clearTimeout'], 'timer');
  hookTimer('setInterval', ['clearInterval'], 'timer');
  hookTimer('requestAnimationFrame', ['cancelAnimationFrame'], 'frame');
  hookTimer('requestIdleCallback', ['cancelIdleCallback'], 'idle');

  /**
   * Notes a request. Its `after` gives the cause of what follows from the answer.
   * @param {unknown} method
   * @param {unknown} address
   * @param {boolean} beacon
   */
  function beginRequest(method, address, beacon) {
    let url;
    try {
      url = new URL(String(address), document.baseURI);
    } catch {
      url = { href: '', pathname: '', search: '', origin: '' };
    }
    let parent = cause();
    const site = counts(parent) ? `${method} ${url.pathname} ${new Error().stack}` : '';
    const done = parent.successes[site] ?? 0;
    const { href } = url;
    if (beacon || done >= 3 || ignored.some(pattern => pattern.test(href))) parent = BACKGROUND;
    const key = `request${++requests}`;
    const what = `${String(method).toUpperCase()} ${url.origin === location.origin ? url.pathname + url.search : href}`;
    if (counts(parent)) pending[key] = { what, cause: parent, until: Infinity };
    /** @type {(ok: boolean) => Cause} */
    const after = ok => {
      if (!counts(parent)) return BACKGROUND;
      // Repeats that fail are retries, not a poll, even when an interval sends them.
      if (!ok && parent.interval && parent.kind === 'action') parent.interval.until = now() + 2 * LONGEST;
      if (parent === unknown) unknown.successes[site] = ok ? done + 1 : 0;
      const successes = assign(create(null), parent.successes, { [site]: ok ? done + 1 : 0 });
      return { kind: parent.kind, successes, timers: create(null), interval: parent.interval };
    };
    return { key, what, after };
  }

  /**
   * Passes on a promise's result, with the work `key` ended and the right cause entered.
   * @param {unknown} promise
   * @param {string} key
   * @param {(value: any, ok: boolean) => Cause} next
   */
  function follow(promise, key, next) {
    /** @type {(ok: boolean) => (value: unknown) => unknown} */
    const settled = ok => value => {
      enter(next(value, ok));
      finish(key);
      if (ok) return value;
      throw value;
    };
    return apply(then, promise, [settled(true), settled(false)]);
  }

  /** @type {WeakMap<object, { what: string, cause: Cause }>} */
  const responses = new WeakMap();
  hook(window, 'fetch', (native, self, args) => {
    const [input, options] = args;
    const given = input instanceof Request ? input : { url: input, method: 'GET', keepalive: false };
    const request = beginRequest(options?.method ?? given.method, given.url, options?.keepalive ?? given.keepalive);
    return follow(apply(native, self, args), request.key, (response, answered) => {
      const next = request.after(answered && response.status < 400);
      if (answered) responses.set(response, { what: request.what, cause: next });
      return next;
    });
  });
  for (const read of ['json', 'text', 'blob', 'arrayBuffer', 'formData', 'bytes']) {
    hook(Response.prototype, read, (native, self, args) => {
      const { what, cause: own } = responses.get(self) ?? { what: 'a response', cause: cause() };
      const key = `request${++requests}`;
      if (counts(own)) pending[key] = { what: `the body of ${what}`, cause: own, until: Infinity };
      return follow(apply(native, self, args), key, () => own);
    });
  }
  hook(window.ReadableStreamDefaultReader?.prototype, 'read', (native, self, args) =>
    follow(apply(native, self, args), '', result => (result?.done ? unknown : BACKGROUND)),
  );

  /** @type {WeakMap<object, unknown[]>} */
  const opened = new WeakMap();
  hook(XMLHttpRequest.prototype, 'open', (native, self, args) => {
    // Opening again abandons a request without any event.
    finish(String(opened.get(self)?.[2]));
    opened.set(self, [args[0], args[1]]);
    return apply(native, self, args);
  });
  hook(XMLHttpRequest.prototype, 'send', (native, self, args) => {
    const [method, url] = opened.get(self) ?? [];
    const request = beginRequest(method, url, false);
    const after = () => request.after(self.readyState < 2 || (self.status > 0 && self.status < 400));
    opened.set(self, [method, url, request.key]);
    causes.set(self, after);
    const ended = () => {
      // The handler of the last answer may have sent this object off again already.
      if (self.readyState === 1 && opened.get(self)?.[2] === request.key) return;
      enter(after());
      finish(request.key);
    };
    apply(addEventListener, self, ['loadend', ended]);
    try {
      return apply(native, self, args);
    } catch (error) {
      finish(request.key);
      throw error;
    }
  });

  for (const owner of [MessagePort.prototype, window.BroadcastChannel?.prototype]) {
    hook(owner, 'postMessage', (native, self, args) => {
      lastPosted = cause();
      if (counts(lastPosted)) causedRuns++;
      return apply(native, self, args);
    });
  }

  // The bus is the one node that both worlds hold, so the page script finds a closed root as the bus's root.
  const { appendChild, removeChild } = Node.prototype;
  hook(Element.prototype, 'attachShadow', (native, self, args) => {
    const shadow = apply(native, self, args);
    apply(appendChild, shadow, [bus]);
    tell('shadow');
    apply(removeChild, shadow, [bus]);
    return shadow;
  });
  hook(HTMLElement.prototype, 'attachInternals', (native, self, args) => {
    const internals = /** @type {any} */ (apply(native, self, args));
    tell('attached');
    const describe = () => {
      const fields = ['role', 'ariaLabel', 'ariaChecked', 'ariaPressed', 'ariaSelected', 'ariaExpanded', 'ariaDisabled'];
      tell('internals', stringify(assign(create(null), ...fields.map(field => ({ [field]: internals[field] })))));
    };
    apply(addEventListener, self, [`${channel}-internals`, describe]);
    return internals;
  });

  // These change what is drawn with no mutation.
  for (const owner of [CSSStyleSheet.prototype, CSSGroupingRule.prototype]) {
    for (const edit of ['insertRule', 'deleteRule', 'addRule', 'removeRule', 'replace', 'replaceSync']) {
      hook(owner, edit, (native, self, args) => {
        const result = apply(native, self, args);
        tell('styled');
        return result;
      });
    }
  }

  apply(addEventListener, bus, ['begin', () => {
    unknown = lastCause = lastPosted = root('action');
    lastCaused = now();
  }]);
  apply(addEventListener, bus, ['ask', () => {
    // Lines of text, as a page may have given arrays a `toJSON` of its own.
    let answer = `${causedRuns} ${now() - lastCaused}`;
    const all = values(pending);
    for (let at = 0; at < all.length; at++) {
      const work = all[at];
      if (counts(work.cause) && now() <= work.until) answer += `\n${work.cause.kind} ${work.what}`;
    }
    tell('answer', answer);
  }]);

  const offerBus = () => apply(dispatchEvent, window, [new FocusEvent(`${channel}-bus`, { relatedTarget: bus })]);
  apply(addEventListener, window, [`${channel}-script`, offerBus]);
  offerBus();
}
