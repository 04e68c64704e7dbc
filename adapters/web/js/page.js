// Small tasks that the adapter runs in a page when a contract asks for them.

/**
 * Stops the page's clock. Timers and animations go on.
 * @param {number} time Milliseconds since 1970.
 */
export function fixClock(time) {
  const real = Date.prototype.constructor;
  globalThis.Date = /** @type {DateConstructor} */ (new Proxy(real, {
    construct: (target, args, kind) => Reflect.construct(target, args.length ? args : [time], kind),
    apply: target => String(Reflect.construct(target, [time])),
    get: (target, key) => (key === 'now' ? () => time : Reflect.get(target, key)),
  }));
}

/** @param {string | null} text What to put on the clipboard, or null to read it. */
export function useClipboard(text) {
  return text === null ? navigator.clipboard.readText() : navigator.clipboard.writeText(text);
}
