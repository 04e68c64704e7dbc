// The report's data, and the small parts that its views are made of. The three scripts are joined into one module.

/**
 * @typedef {"pass" | "fail" | "inconclusive"} Verdict
 * @typedef {Record<Verdict, number>} Counts
 * @typedef {{x: number, y: number, width: number, height: number}} Area
 * @typedef {{file: string, line: number}} Source
 * @typedef {{path: string, area: Area, outline: Area | null}} Shot
 * @typedef {{code: string, message: string, hint?: string, expected?: string, nearest?: string[]}} Problem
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
 *   tree: string | null}} Run
 * @typedef {{created: string, verdicts: Counts, layers: Record<string, Counts>, runs: Run[]}} Results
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
  return at && `${at.slice(0, 10)} ${at.slice(11, 16)} UTC`;
}

/** @param {Source | null} source */
function place(source) {
  return source ? `${source.file}:${source.line}` : "";
}

/**
 * The address of one of a run's files. It is always relative, whatever a journal says.
 * @param {Run} run
 * @param {string} path
 */
function address(run, path) {
  const parts = `${run.folder}/${path}`.split("/").filter((part) => part && part !== "..");
  return `./${parts.map(encodeURIComponent).join("/")}`;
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
 * A picture that opens at full size, with the target outlined.
 * @param {Run} run
 * @param {{path: string, area?: Area, outline?: Area | null}} shot
 * @param {string} [caption]
 */
function picture(run, { path, area, outline }, caption) {
  const image = el("img", { src: address(run, path), alt: caption ?? "Screenshot" });
  const frame = el("a", { class: "frame", href: address(run, path), target: "_blank" }, image);
  if (area && outline) {
    const box = el("span", { class: "outline", role: "img", "aria-label": "Target" });
    box.style.left = `${(100 * (outline.x - area.x)) / area.width}%`;
    box.style.top = `${(100 * (outline.y - area.y)) / area.height}%`;
    box.style.width = `${(100 * outline.width) / area.width}%`;
    box.style.height = `${(100 * outline.height) / area.height}%`;
    frame.append(box);
  }
  return el("figure", "", frame, caption && el("figcaption", "", caption));
}

/**
 * Each visual check of a step: its baseline over what was seen, with a slider between them, and the difference.
 * @param {Run} run
 * @param {Step} step
 */
function comparisons(run, step) {
  const has = (/** @type {string} */ path) => step.attachments?.includes(path) && run.files.includes(path);
  const actuals = (step.attachments ?? []).filter((path) => path.endsWith(".actual.png") && has(path));
  return actuals.map((actual) => {
    const [expected, diff] = ["expected", "diff"].map((kind) => actual.replace(/actual\.png$/, `${kind}.png`));
    if (!has(expected)) return el("div", "pictures", picture(run, { path: actual }, "New picture, with no baseline"));
    const layer = (/** @type {string} */ path, /** @type {string} */ alt) =>
      el("div", alt.toLowerCase(), el("img", { src: address(run, path), alt }));
    const stack = el("div", "frame stack", layer(actual, "Actual"), layer(expected, "Expected"));
    const slider = el("input", { type: "range", min: "0", max: "100", value: "50", "aria-label": "Share of expected" });
    const slide = () => stack.style.setProperty("--split", `${slider.value}%`);
    slider.addEventListener("input", slide);
    stack.addEventListener("pointermove", (event) => {
      const box = stack.getBoundingClientRect();
      if (event.buttons) slider.value = String((100 * (event.clientX - box.left)) / box.width);
      slide();
    });
    const caption = el("figcaption", "slider", el("span", "", "Expected"), slider, el("span", "", "Actual"));
    const difference = has(diff) && picture(run, { path: diff }, "Difference");
    return el("div", "pictures", el("figure", "", stack, caption), difference);
  });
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

/** @param {Sent[]} requests */
function requestLines(requests) {
  const line = (/** @type {Sent} */ { status, failure, method, url, millis }) =>
    el(
      "div",
      (status ?? 400) >= 400 ? "removed" : "",
      el("span", "", `${status ?? failure ?? "failed"}  ${method} ${url}`),
      el("span", "quiet", `  ${duration(millis)}`),
    );
  return el("div", "lines", requests.map(line));
}
