// The globals of a flow's JavaScript. It runs in QuickJS, which has no files, processes or network: all that a script
// can reach outside itself is `host`.

/**
 * @param {(what: string, text: string) => string | undefined} host Answered by `Shared::answer` in javascript.rs.
 * @param {string} platform
 * @param {boolean} loading Whether the flow is only being read.
 */
function install(host, platform, loading) {
  "use strict";
  const { parse, stringify } = JSON;
  const output = {};

  /** @typedef {{ method?: string, body?: unknown, headers?: object, multipartForm?: unknown }} Options */
  /** @param {string} [method] */
  const sender = (method) => (/** @type {unknown} */ url, /** @type {Options | undefined} */ options) => {
    const { body, headers, multipartForm } = options ?? {};
    if (multipartForm != null) host("unsupported", "`multipartForm`");
    if (body != null && typeof body !== "string") throw new TypeError("the body must be text: use JSON.stringify");
    const request = {
      method: method ?? String(options?.method ?? "GET").toUpperCase(),
      url: String(url),
      headers: Object.entries(headers ?? {}).map(([name, value]) => [name, String(value)]),
      body,
    };
    return parse(host("http", stringify(request)) ?? "");
  };

  /** @param {unknown[]} parts */
  const log = (...parts) => {
    const isData = (/** @type {unknown} */ part) => typeof part === "object" && !(part instanceof Error);
    host("log", parts.map((part) => (isData(part) ? stringify(part) : String(part))).join(" "));
  };

  Object.assign(globalThis, {
    output,
    maestro: {
      platform,
      get copiedText() {
        return host("copied", "");
      },
      set copiedText(text) {
        host("copy", String(text));
      },
    },
    http: { get: sender("GET"), post: sender("POST"), put: sender("PUT"), delete: sender("DELETE"), request: sender() },
    console: { log, info: log, warn: log, error: log, debug: log },
    json: (/** @type {string} */ text) => parse(text),
    /** @type {(x: number, y: number) => string} */
    relativePoint: (x, y) => `${Math.ceil(x * 100)}%,${Math.ceil(y * 100)}%`,
  });
  Object.defineProperty(globalThis, "faker", { get: () => host("unsupported", "`faker`") });

  // An expression that touches what only the run knows, or what differs from run to run, is left for the run.
  if (loading) {
    const defer = () => Number(host("defer", ""));
    for (const name of ["output", "http", "console", "Date", "performance"]) {
      Object.defineProperty(globalThis, name, { get: defer, set: defer });
    }
    Math.random = defer;
    const maestro = new Proxy({}, { get: (_, key) => (key === "platform" ? platform : defer()), set: () => !defer() });
    Object.assign(globalThis, { maestro });
  }

  // Any other name is a variable of the flow. One that is not set is undefined, as in `${NAME || "default"}`.
  const variables = new Proxy(Object.prototype, {
    has: () => true,
    get: (usual, name) =>
      typeof name === "string" && !(name in usual) ? host("variable", name) : Reflect.get(usual, name),
  });
  Object.setPrototypeOf(globalThis, variables);
  const lasting = new Set(Reflect.ownKeys(globalThis));

  /** Runs after each script. Drops the globals that it made, and tells the host each text in `output`, with its key. */
  return () => {
    for (const name of Reflect.ownKeys(globalThis)) {
      if (!lasting.has(name)) Reflect.deleteProperty(globalThis, name);
    }
    /** @type {Set<object>} */
    const objects = new Set([output]);
    const texts = [];
    for (const object of objects) {
      if (ArrayBuffer.isView(object)) continue;
      for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(object))) {
        if (typeof value === "string" && !Array.isArray(object)) texts.push([key, value.toWellFormed()]);
        if (typeof value === "object" && value !== null) objects.add(value);
      }
    }
    host("output", stringify(texts));
  };
}
