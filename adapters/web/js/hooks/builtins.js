// The built-ins that the hooks need, taken before the page can replace them, and the means to wrap them.

export const { apply, construct } = Reflect;
export const { values, create, assign, defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;
export const { Proxy, CustomEvent, FocusEvent, URL, Error, WeakMap, Request, MessagePort } = window;
export const { stringify, parse } = JSON;
export const { max, min, floor, ceil } = Math;
export const then = Promise.prototype.then;
const { dispatchEvent, addEventListener } = EventTarget.prototype;
const resolved = Promise.resolve();

/** Real milliseconds since the document began, whatever has been skipped. */
export const now = performance.now.bind(performance);
export const nativeSetTimeout = setTimeout.bind(window);
export const nativeSetInterval = setInterval.bind(window);
export const nativeClearTimeout = clearTimeout.bind(window);

/** The one node that both worlds hold. Its events are synchronous. */
export const bus = document.createElementNS('http://www.w3.org/1999/xhtml', 'span');

/** @type {(target: EventTarget, event: Event) => boolean} */
export const dispatch = (target, event) => apply(dispatchEvent, target, [event]);
/** @type {(target: EventTarget, type: string, listener: (event: any) => void) => void} */
export const on = (target, type, listener) => apply(addEventListener, target, [type, listener]);
/** @type {(type: string, detail?: string) => void} Tells the page script something. */
export const tell = (type, detail) => void dispatch(bus, new CustomEvent(type, { detail }));
/** @type {(fields: object) => string} JSON, whatever `toJSON` the page has given to objects. */
export const toJson = fields => stringify(assign(create(null), fields));
/** @type {(callback: () => void) => void} */
export const inMicrotask = callback => void apply(then, resolved, [callback]);

/**
 * Wraps a function so that it still looks native.
 * @param {any} owner
 * @param {string | symbol} name
 * @param {(native: Function, self: any, args: any[]) => unknown} trap
 */
export function hook(owner, name, trap) {
  if (typeof owner?.[name] === 'function') owner[name] = new Proxy(owner[name], { apply: trap });
}

/**
 * Wraps the getter of a property.
 * @param {object} owner
 * @param {string} name
 * @param {(value: any, self: any) => unknown} change Gives what the page sees in place of the value.
 */
export function hookGetter(owner, name, change) {
  const get = getOwnPropertyDescriptor(owner, name)?.get;
  if (get) defineProperty(owner, name, { get: new Proxy(get, { apply: (native, self) => change(apply(native, self, []), self) }) });
}

/**
 * Wraps the setter of a property.
 * @param {object} owner
 * @param {string} name
 * @param {(value: any) => unknown} change Gives what is set in place of the page's value.
 */
export function hookSetter(owner, name, change) {
  const set = getOwnPropertyDescriptor(owner, name)?.set;
  if (set) defineProperty(owner, name, { set: new Proxy(set, { apply: (native, self, args) => apply(native, self, [change(args[0])]) }) });
}

/**
 * Wraps a class of the window, so that it is still the `constructor` of its instances.
 * @param {string} name
 * @param {ProxyHandler<any>} traps
 */
export function hookClass(name, traps) {
  const owner = /** @type {any} */ (window);
  if (typeof owner[name] === 'function') owner[name].prototype.constructor = owner[name] = new Proxy(owner[name], traps);
}

/**
 * Calls `made` with each new instance of a class of the window, before the page can listen to it.
 * @param {string} name
 * @param {(instance: any, args: any[]) => void} made
 */
export function onConstruct(name, made) {
  hookClass(name, {
    construct(native, args, kind) {
      const instance = construct(native, args, kind);
      made(instance, args);
      return instance;
    },
  });
}
