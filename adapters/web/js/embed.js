// Runs the page script and the hooks side by side in the page's own world, for classic WebDriver, which has no isolated world
// and no events. Messages wait here until the adapter collects them.

/**
 * Starts both in this document, and leaves the means to reach them on the window.
 * @param {string} channel The page script's name there. With `Post` after it, it is the name of the messages.
 * @param {boolean} late Whether the page's scripts have run already.
 * @param {object} parts
 * @param {(post: (message: string) => void, builtIns: object) => void} parts.pageScript
 * @param {() => void} parts.hooks
 * @param {(tell: (url: string) => void) => void} parts.watchLeaving
 * @param {(roots: never[]) => Element[]} parts.possibleHosts
 */
export function embed(channel, late, { pageScript, hooks, watchLeaving, possibleHosts }) {
  const name = `${channel}Post`;
  // The page must find its markup as it was written.
  if (!late) document.currentScript?.remove();
  if (Reflect.get(window, name)?.document === document) return;
  const MAX_MESSAGES = 5000;
  const MAX_STORED = 2e6;
  const MAX_ERRORS = 100;
  const LONGEST_REQUEST_TO_NAVIGATE = 1500;
  /** What began before a late start cannot be seen. It gets the time that the longest awaited timer would. */
  const UNSEEN_WORK = 1000;
  const QUIET = 200;
  const { stringify, parse } = JSON;
  const now = performance.now.bind(performance);
  const id = Math.random().toString(36).slice(2) + Date.now().toString(36);
  const startedAt = now();
  let closed = late && hasClosedRoot(possibleHosts([]));
  /** @type {string[]} */
  let queue = [];
  let [leftAt, changedAt, actedAt] = [-Infinity, -Infinity, -Infinity];

  // What the last document said as it was left, such as that it received the click.
  if (window === top) {
    try {
      queue = sessionStorage.getItem(name)?.split('\n') ?? [];
      sessionStorage.removeItem(name);
      addEventListener('pagehide', reportErrors);
      addEventListener('pagehide', () => {
        if (queue.join('').length > MAX_STORED) dropTrees();
        if (queue.length) sessionStorage.setItem(name, queue.join('\n'));
      });
    } catch {
      // A document with no origin has no storage.
    }
  }
  if (late && location.href !== 'about:blank') queue.push(stringify({ type: 'late', scripted: document.scripts.length > 0 }));

  /** @type {(ErrorEvent | PromiseRejectionEvent)[]} */
  const thrown = [];
  addEventListener('error', event => event.isTrusted && thrown.push(event));
  // WebKit does not mark this one as trusted.
  addEventListener('unhandledrejection', event => thrown.push(event));
  /** Only after an event is it known whether the page has handled it. */
  function reportErrors() {
    for (const event of thrown.splice(0).filter(event => !event.defaultPrevented).slice(0, MAX_ERRORS)) {
      const words = 'message' in event ? event.message : event.reason instanceof Object ? event.reason.message : event.reason;
      queue.push(stringify({ type: 'error', text: String(words).slice(0, 10_000).toWellFormed() }));
    }
  }

  /** Makes room, and says so. A lost tree is noticed by its number, and asked for again. */
  function dropTrees() {
    queue = [...queue.filter(old => /^\{"type":"(hello|input|error|late|secret)"/.test(old)), '{"type":"gap"}'];
  }

  /** @param {string} message */
  function post(message) {
    if (message.startsWith('{"type":"mark"')) actedAt = changedAt = now();
    if (message.startsWith('{"type":"tree"')) {
      changedAt = now();
      if (closed) {
        const tree = parse(message);
        for (const [, node] of tree.nodes) if (node.role === 'document') node.unread = 'it has a closed shadow root, which this browser cannot open';
        message = stringify(tree);
      }
    }
    if (queue.length >= MAX_MESSAGES) dropTrees();
    queue.push(message);
  }

  // The page script gets the timers and ports as they are before the hooks, or its own waiting would count as the page's work.
  const { MessageChannel: Channel, Map, Set, WeakMap, WeakSet, Promise, MutationObserver } = window;
  const { postMessage } = MessagePort.prototype;
  // In a frame that may run no script, no timer or listener is ever called. It gets no page script, and so counts as unread.
  if (listenersRun()) pageScript(post, {
    Map, Set, WeakMap, WeakSet, Promise, MutationObserver,
    JSON: { stringify, parse },
    performance: { now },
    setTimeout: setTimeout.bind(window),
    requestAnimationFrame: requestAnimationFrame.bind(window),
    MessageChannel: function () {
      const ports = new Channel();
      ports.port2.postMessage = postMessage;
      return ports;
    },
  });
  hooks();
  watchLeaving(() => (leftAt = now()));
  const workers = watchWorkers(now);

  /**
   * Everything that the adapter has not heard yet, as lines after one of state.
   * @param {unknown} answer
   */
  function collect(answer) {
    reportErrors();
    const time = now();
    // A script that ran first may hold the real `fetch` and timers, so a late start also waits for the screen to be quiet.
    // Else a moment is enough for a script that the action asked for to show at the relay.
    const unquiet = time - (late ? changedAt : actedAt) < QUIET;
    const restless = (unquiet || workers.askedAt >= actedAt) && time - actedAt < UNSEEN_WORK;
    const young = late && actedAt < 0 && time - startedAt < UNSEEN_WORK;
    const state = { id, frames: window.length, leaving: time - leftAt < LONGEST_REQUEST_TO_NAVIGATE, restless, workers: workers.used, young: young ? time - startedAt : null, answer };
    return [stringify(state), ...queue.splice(0)].join('\n');
  }

  /** For a root that the markup declares, which the hooks never see. */
  function noteClosedRoot() {
    document.currentScript?.remove();
    closed = true;
    Reflect.get(window, channel).call('observe', { extent: 'whole', prefilters: [], resend: true }, {});
  }
  Object.defineProperty(window, name, { value: { id, document, collect, noteClosedRoot }, configurable: true });
}

function listenersRun() {
  const probe = document.createElement('span');
  probe.addEventListener('probe', event => event.preventDefault());
  return !probe.dispatchEvent(new Event('probe', { cancelable: true }));
}

/**
 * Notes when the page sends a worker a message. What the worker does about it cannot be seen from here.
 * @param {() => number} now
 */
function watchWorkers(now) {
  const workers = { used: false, askedAt: -Infinity };
  Worker.prototype.postMessage = new Proxy(Worker.prototype.postMessage, {
    apply(native, self, args) {
      Object.assign(workers, { used: true, askedAt: now() });
      return Reflect.apply(native, self, args);
    },
  });
  return workers;
}

/**
 * Whether any of these has a closed shadow root. A child is drawn in its host only if a slot asks for it.
 * @param {Element[]} hosts
 */
function hasClosedRoot(hosts) {
  // An editor would take the child's coming and going for an edit.
  const suspects = hosts.filter(host => host instanceof HTMLElement && !host.isContentEditable && host.getClientRects().length);
  const probes = suspects.map(host => {
    const probe = Object.assign(document.createElement('span'), { slot: 'uiproof-probe' });
    probe.style.cssText = 'display: block !important; position: absolute !important';
    return host.appendChild(probe);
  });
  const found = probes.some(probe => !getComputedStyle(probe).display || !probe.getClientRects().length);
  for (const probe of probes) probe.remove();
  return found;
}
