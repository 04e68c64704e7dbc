// The frame of the report: the totals, the filters, the list of contracts, and which run is shown.
// The address always names what is on screen, so a reload or a copied link shows the same.

const filter = { verdict: "", layer: "", platform: "", search: "" };
const FILTERS = /** @type {(keyof typeof filter)[]} */ (Object.keys(filter));
const main = el("main", "");
const tally = el("p", { class: "shown", role: "status" });

/**
 * All of a session that a search looks in.
 * @param {Session} session
 */
function wordsOf({ start, steps, end, flaws }) {
  const errors = [end, ...steps].flatMap(({ error }) => (error ? [error.code, error.message, error.expected, error.causes] : []));
  const requests = [...steps, end].flatMap((line) => line.requests ?? []);
  return [
    [start.suite, start.name, start.doc, start.app, Object.values(start.device).filter((part) => typeof part === "string")],
    [place(start.source), place(end.source), end.warnings, flaws, errors],
    steps.map((step) => [step.command, place(step.source), troubleOf(step).errors.map((log) => log.text)]),
    requests.map(({ method, url, status, failure }) => [method, url, status, failure]),
  ].flat(3).join(" ").toLowerCase();
}

const rows = results.contracts.map((contract) => {
  const runs = contract.runs.map((run) => {
    const sessions = run.sessions.map((at) => results.runs[at]);
    const deciding = results.runs[run.deciding];
    const when = [moment(deciding.start.at), deciding.start.device.name].filter(Boolean).join(" · ");
    const attributes = { href: linkTo(deciding), tabindex: "-1", "aria-label": `${printable(when)}, ${run.verdict}` };
    const link = el("a", attributes, mark(run.verdict), when);
    return { run, sessions, deciding, link, item: el("li", "", link), words: sessions.map(wordsOf).join(" ") };
  });
  const { error, millis } = runs[0].deciding.end;
  const why = error && (error.causes?.[0] ?? (error.expected ? `expected ${error.expected}` : error.message));
  const link = el(
    "a",
    { href: linkTo(runs[0].deciding), tabindex: "-1", "aria-label": `${printable(contract.name)}, ${contract.verdict}` },
    mark(contract.verdict),
    el("span", "name", el("span", "", breakable(contract.name)), why && el("small", "", why)),
    el("span", "time", duration(millis)),
  );
  const reruns = runs.length > 1 && el("ul", { "aria-label": "Runs" }, runs.map(({ item }) => item));
  return { contract, runs, link, item: el("li", "", link, reruns) };
});

/** @typedef {(typeof rows)[number]} Row */

/** @type {(ReturnType<typeof sessionView> & {row: Row, link: HTMLElement, step?: number}) | undefined} */
let shown;

/** @param {string} id */
function findSession(id) {
  for (const row of rows) {
    for (const { run, sessions, link, item } of row.runs) {
      const session = sessions.find((one) => idOf(one) === id);
      if (session) return { row, run, session, item, link: row.runs.length > 1 ? link : row.link };
    }
  }
  return undefined;
}

/** The first run of each contract that the filters leave. */
function listed() {
  return rows.filter((row) => !row.item.hidden).flatMap((row) => row.runs.find(({ item }) => !item.hidden) ?? []);
}

/**
 * Shows a session, and one of its steps.
 * @param {string} id
 * @param {number} [step]
 */
function show(id, step) {
  const found = findSession(id);
  if (!found || found.session !== shown?.session) {
    for (const link of list.querySelectorAll("[aria-current]")) link.removeAttribute("aria-current");
    shown = found && { ...sessionView(found.row.contract, found.run, found.session), row: found.row, link: found.link };
    for (const link of shown ? [shown.row.link, shown.link] : []) link.setAttribute("aria-current", "true");
    const why = id ? "This report does not have the run that the link names." : "No contract fits these filters.";
    main.replaceChildren(shown?.view ?? el("p", { class: "empty", role: id && "alert" }, why));
    main.scrollTop = 0;
    shown?.link.scrollIntoView({ block: "nearest" });
  }
  // The list is one stop for the Tab key. The arrow keys move within it.
  list.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  (shown?.link ?? rows.find((row) => !row.item.hidden)?.link)?.setAttribute("tabindex", "0");
  if (!shown) return;
  shown.step = step;
  shown.steps.choose(step);
  if (step !== undefined) shown.steps.view.querySelector(".bar")?.scrollIntoView({ block: "nearest" });
}

function applyFilters() {
  const words = filter.search.toLowerCase().split(/\s+/);
  for (const { contract, runs, item, link } of rows) {
    for (const run of runs) {
      const isOnPlatform = !filter.platform || run.sessions.some(({ start }) => start.device.platform === filter.platform);
      run.item.hidden = !isOnPlatform || !words.every((word) => run.words.includes(word));
    }
    // With a layer chosen, the verdict that counts is that layer's.
    const verdict = filter.layer ? contract.layers[filter.layer] : contract.verdict;
    const first = runs.find((run) => !run.item.hidden);
    item.hidden = !(first && verdict && (!filter.verdict || verdict === filter.verdict));
    link.href = linkTo((first ?? runs[0]).deciding);
  }
  tally.textContent = `${listed().length} of ${rows.length} contracts`;
  [search.value, platform.value] = [filter.search, filter.platform];
  for (const button of header.querySelectorAll(".toggles button")) {
    const { name, value } = /** @type {HTMLButtonElement} */ (button);
    button.setAttribute("aria-pressed", String(Reflect.get(filter, name) === value));
  }
}

/** The address of what is on screen. */
function currentAddress() {
  const parts = { run: shown && idOf(shown.session), step: shown?.step?.toString(), ...filter };
  return `#${new URLSearchParams(Object.entries(parts).flatMap(([key, value]) => (value ? [[key, value]] : [])))}`;
}

function showFirst() {
  const [first] = listed();
  show(first ? idOf(first.deciding) : "");
}

/**
 * @param {keyof typeof filter} key
 * @param {string} value
 */
function setFilter(key, value) {
  filter[key] = value;
  applyFilters();
  const found = shown && findSession(idOf(shown.session));
  if (!found || found.row.item.hidden || found.item.hidden) showFirst();
  setListOpen(true);
  history.replaceState(null, "", currentAddress());
}

/**
 * Shows what an address names.
 * @param {string} hash
 */
function showAddress(hash) {
  const parts = new URLSearchParams(hash.slice(1));
  const [run, step] = [parts.get("run") ?? (hash.includes("=") ? "" : hash.slice(1)), parts.get("step")];
  if (run) show(run, step ? Number(step) : undefined);
  else showFirst();
}

function followAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  for (const key of FILTERS) filter[key] = parts.get(key) ?? "";
  applyFilters();
  showAddress(location.hash);
  if (shown) history.replaceState(null, "", currentAddress());
}

/**
 * On a narrow screen the list is folded away, so that the run comes first.
 * @param {boolean} isOpen
 */
function setListOpen(isOpen) {
  document.body.classList.toggle("listing", isOpen);
  listButton.setAttribute("aria-expanded", String(isOpen));
}

function focusRun() {
  setListOpen(false);
  shown?.heading.focus();
}

/** @param {Counts} counts */
function meter(counts) {
  const parts = VERDICTS.filter((verdict) => counts[verdict]).map((verdict) => {
    const part = el("span", verdict);
    part.style.flexGrow = String(counts[verdict]);
    return part;
  });
  return el("span", "meter", parts);
}

/**
 * Buttons of which at most one is pressed.
 * @param {"verdict" | "layer"} key
 * @param {{value: string, label: string, kind: string, content: Child[]}[]} options
 */
function toggles(key, options) {
  const buttons = options.map(({ value, label, kind, content }) => {
    const button = el("button", { class: kind, name: key, value, "aria-label": label }, content);
    button.addEventListener("click", () => setFilter(key, filter[key] === value ? "" : value));
    return button;
  });
  return el("div", { class: "toggles", role: "group", "aria-label": `Filter by ${key}` }, buttons);
}

function banner() {
  const verdicts = VERDICTS.map((value) => {
    const count = results.verdicts[value];
    const content = [el("strong", "", String(count)), el("span", "", WORDS[value])];
    return { value, label: `${count} ${WORDS[value]}`, kind: `total ${count ? value : ""}`, content };
  });
  const layers = ["functional", "structural", "visual"].map((value) => {
    const counts = results.layers[value] ?? { pass: 0, fail: 0, inconclusive: 0 };
    const all = counts.pass + counts.fail + counts.inconclusive;
    const passed = all ? `${counts.pass} of ${all} passed` : "not checked";
    const content = [el("span", "name", value), el("small", "", passed), meter(counts)];
    return { value, label: `${value}: ${passed}`, kind: "layer", content };
  });
  const theme = el("button", { class: "theme", "aria-label": "Switch between light and dark" }, "◐");
  theme.addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  });
  const commits = new Set(results.runs.flatMap((run) => run.start.commit?.slice(0, 8) ?? []));
  const about = [moment(results.created), commits.size === 1 && [...commits][0]].filter(Boolean).join("  ·  ");
  const title = el("div", "brand", el("h1", "", "uiproof report"), el("small", "", about));
  return el("header", "", title, toggles("verdict", verdicts), toggles("layer", layers), theme);
}

const search = el("input", { type: "search", placeholder: "Search  ( / )", "aria-label": "Search" });
search.addEventListener("input", () => setFilter("search", search.value));
search.addEventListener("keydown", (event) => event.key === "Enter" && focusRun());

const platforms = [...new Set(results.runs.map((run) => run.start.device.platform))].sort();
const options = [new Option("All platforms", ""), ...platforms.map((name) => new Option(name))];
const platform = el("select", { "aria-label": "Platform" }, options);
platform.addEventListener("change", () => setFilter("platform", platform.value));

const listButton = el("button", { "aria-expanded": "false" }, "Contracts");
listButton.addEventListener("click", () => setListOpen(!document.body.classList.contains("listing")));
const skip = el("button", "skip", "Skip to the run");
skip.addEventListener("click", focusRun);

const header = banner();
const list = el("ul", "runs", rows.map((row) => row.item));
const tools = el("div", "tools", search, platforms.length > 1 && platform, listButton);
document.body.append(skip, header, el("nav", { "aria-label": "Contracts" }, tools, list, tally), main);

/**
 * Follows a link within the report, and keeps the filters.
 * @param {HTMLAnchorElement} link
 */
function follow(link) {
  const before = shown?.session;
  showAddress(link.hash);
  // Going back returns to the last run, and not to each step that was looked at.
  history[shown?.session === before ? "replaceState" : "pushState"](null, "", currentAddress());
}

/**
 * Moves through the list, with the focus.
 * @param {number} by
 * @param {boolean} includesReruns
 */
function move(by, includesReruns) {
  const links = rows
    .filter((row) => !row.item.hidden)
    .flatMap(({ link, runs }) => (includesReruns && runs.length > 1 ? runs.filter((run) => !run.item.hidden) : [{ link }]))
    .map(({ link }) => link);
  const next = links[links.findIndex((link) => link === (includesReruns ? shown?.link : shown?.row.link)) + by];
  if (!next) return;
  follow(next);
  next.focus();
}

addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href^='#']");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link);
  if (list.contains(link) || !link.isConnected) focusRun();
});
addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isTyping = target === search || target === platform || document.querySelector("dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = ["ArrowUp", "ArrowDown"].indexOf(key);
  const inside = (/** @type {string} */ selector) => arrow >= 0 && target instanceof Element && target.closest(selector);
  if (key === "/") search.focus();
  else if (key === "j" || key === "k") move(key === "j" ? 1 : -1, false);
  else if (key === "n" || key === "p") shown?.steps.buttons[key === "n" ? 1 : 0].click();
  else if (inside(".runs")) move(2 * arrow - 1, true);
  else if (inside(".steps")) shown?.steps.buttons[arrow].click();
  else return;
  event.preventDefault();
});
addEventListener("hashchange", followAddress);
followAddress();
