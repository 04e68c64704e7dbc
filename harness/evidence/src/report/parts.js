// The report's data, and the small parts that its views are made of. The scripts are joined into one module.

/**
 * @typedef {"pass" | "fail" | "inconclusive"} Verdict
 * @typedef {Record<Verdict, number>} Counts
 * @typedef {{x: number, y: number, width: number, height: number}} Area
 * @typedef {{file: string, line: number}} Source
 * @typedef {{path: string, area: Area, outline: Area | null, taken_before?: number}} Shot
 * @typedef {{code: string, message: string, hint?: string, expected?: string, nearest?: string[],
 *   causes?: string[]}} Problem
 * @typedef {{source: string, level: string, text: string}} LogLine
 * @typedef {{method: string, url: string, status: number | null, failure: string | null, millis: number}} Sent
 * @typedef {{logs?: LogLine[], requests?: Sent[], effect?: {step: number, changes: string[]}}} Since
 * @typedef {Since & {index: number, millis: number, verb: string, command: string, source: Source | null,
 *   layer?: string, target?: {label: string}, route?: string, confirmed: boolean, waived?: string, status: string,
 *   error?: Problem, shot_before?: Shot, shot_after?: Shot, attachments?: string[], notes?: string[],
 *   changes?: string[]}} Step
 * @typedef {Since & {verdict: Verdict, millis: number, error: Problem | null, source: Source | null,
 *   layers: Record<string, Verdict>, warnings: string[], screenshot: Shot | null, video: string | null,
 *   sampled?: boolean}} End
 * @typedef {{id: string, at: string, name: string, suite: string, doc: string, source: Source | null, app: string,
 *   commit: string | null, agent: boolean, level: string,
 *   device: {platform: string, name: string, os: string, driver: string}}} Start
 * @typedef {{start: Start, steps: Step[], end: End, head: string, flaws: string[], folder: string, files: string[],
 *   tree: string | null, left_out: number, trees: Record<number, {path: string, text: string | null}>}} Session
 * @typedef {{verdict: Verdict, latest: boolean, sessions: number[], deciding: number}} Run
 * @typedef {{suite: string, name: string, verdict: Verdict, layers: Record<string, Verdict>, runs: Run[]}} Contract
 * @typedef {{created: string, verdicts: Counts, layers: Record<string, Counts>, contracts: Contract[],
 *   runs: Session[], embedded?: Record<string, string>}} Results
 * @typedef {Node | string | false | 0 | null | undefined} Child
 */

/** @type {Results} */
const results = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Verdict[]} */
const VERDICTS = ["fail", "inconclusive", "pass"];
const WORDS = { pass: "Passed", fail: "Failed", inconclusive: "Inconclusive" };

/**
 * Spells out what could hide or reorder the text around it.
 * @param {string} text
 */
function printable(text) {
  const hidden = /[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/gu;
  return text.replace(hidden, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * An element. Text becomes a text node, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes its attributes, or just its class
 * @param {(Child | Child[])[]} children
 */
function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value) element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? printable(child) : child);
  }
  return element;
}

/**
 * A verdict as a shape as well as a colour.
 * @param {string} status
 */
function mark(status) {
  const verdict = VERDICTS.find((known) => known === status) ?? "pass";
  const shape = { pass: "✓", fail: "✕", inconclusive: "?" }[verdict];
  return el("span", { class: `mark ${verdict}`, role: "img", "aria-label": verdict }, shape);
}

/**
 * A test's name that may wrap after each `::`.
 * @param {string} name
 */
function breakable(name) {
  return name.split(/(?<=::)/).flatMap((part) => [part, el("wbr", "")]);
}

/** @param {number} millis */
function duration(millis) {
  if (millis < 1000) return `${millis} ms`;
  if (millis < 60000) return `${(millis / 1000).toFixed(1)} s`;
  return `${Math.floor(millis / 60000)} min ${Math.floor((millis % 60000) / 1000)} s`;
}

/** @param {string} at */
function moment(at) {
  return at && `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`;
}

/** @param {Source | null} source */
function place(source) {
  return source ? `${source.file}:${source.line}` : "";
}

/**
 * The address of a file. It is always relative, whatever a journal says.
 * @param {string[]} paths
 */
function address(...paths) {
  const parts = paths.flatMap((path) => path.split("/")).filter((part) => part && part !== "..");
  return `./${parts.map(encodeURIComponent).join("/")}`;
}

/**
 * What stands for a session in a link. A journal that cannot be read has no id.
 * @param {Session} session
 */
function idOf(session) {
  return session.start.id || session.start.name;
}

/**
 * The link to a session, or to one of its steps.
 * @param {Session} session
 * @param {Step} [step]
 */
function linkTo(session, step) {
  return `#${new URLSearchParams({ run: idOf(session), ...(step && { step: String(step.index) }) })}`;
}

/**
 * Labelled values. A row with no value is left out.
 * @param {[string, Child | Child[]][]} rows
 */
function facts(rows) {
  const given = rows.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return el("dl", "facts", given.flatMap(([label, value]) => [el("dt", "", label), el("dd", "", value)]));
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
function section(title, ...children) {
  return el("section", { "aria-label": title }, el("h3", "", title), ...children);
}

/**
 * A part that is drawn only once it is opened.
 * @param {string} title
 * @param {number} count
 * @param {() => Child[]} content
 */
function disclosure(title, count, content) {
  const summary = el("summary", "", el("span", "", title), count && el("span", "count", String(count)));
  const details = el("details", "", summary);
  summary.addEventListener("click", () => details.append(el("div", "inside", content())), { once: true });
  return details;
}

/**
 * @param {Problem} error
 * @param {Source | null} source
 * @param {string} status
 */
function problem(error, source, status) {
  const lines = (/** @type {string[]} */ all = []) => all.map((line) => el("div", "", line));
  const rows = facts([
    ["Likely cause", lines(error.causes)],
    ["Expected", error.expected],
    [error.expected ? "Found" : "Cause", error.message],
    ["Nearest", lines(error.nearest)],
    ["Next", error.hint],
  ]);
  const title = el("p", "code", el("strong", "", error.code), el("span", "quiet", place(source)));
  return el("div", `problem ${status}`, title, rows);
}

/** @param {string[]} changes */
function treeDiff(changes) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", "~": "changed", ">": "changed" };
  if (!changes.length) return el("p", "quiet", "Nothing changed on the screen.");
  return el("div", "lines", changes.map((line) => el("div", kinds[line[0]] ?? "", line)));
}

/** @param {LogLine[]} logs */
function logLines(logs) {
  /** @type {Record<string, string>} */
  const kinds = { error: "removed", warning: "changed" };
  const line = (/** @type {LogLine} */ log) =>
    el("div", kinds[log.level] ?? "", el("span", "quiet", `${log.source} ${log.level}  `), el("span", "", log.text));
  return el("div", "lines", logs.map(line));
}

/** @param {{status: number | null}} request */
function hasFailed({ status }) {
  return (status ?? 400) >= 400;
}

/** @param {Sent[]} requests */
function requestLines(requests) {
  const line = (/** @type {Sent} */ { status, failure, method, url, millis }) =>
    el(
      "div",
      hasFailed({ status }) ? "removed" : "",
      el("span", "", `${status ?? failure ?? "failed"}  ${method} ${url}`),
      el("span", "quiet", `  ${duration(millis)}`),
    );
  return el("div", "lines", requests.map(line));
}
