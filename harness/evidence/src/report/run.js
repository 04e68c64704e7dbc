// The view of one run: why it ended as it did, and then each step.

/**
 * @param {Problem} error
 * @param {Source | null} source
 * @param {string} status
 */
function problem(error, source, status) {
  const rows = facts([
    ["Expected", error.expected],
    [error.expected ? "Found" : "Cause", error.message],
    ["Nearest", (error.nearest ?? []).map((line) => el("div", "", line))],
    ["Next", error.hint],
  ]);
  const title = el("p", "code", el("strong", "", error.code), el("span", "quiet", place(source)));
  return el("div", `problem ${status === "fail" ? "fail" : "inconclusive"}`, title, rows);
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
 * @param {Child[]} summary
 * @param {() => Child[]} content
 */
function disclosure(summary, content, open = false) {
  const details = el("details", "", el("summary", "", summary));
  const fill = () => details.children.length === 1 && details.append(el("div", "inside", content()));
  details.addEventListener("toggle", fill);
  if (open) fill();
  details.open = open;
  return details;
}

/**
 * What a step changed on the screen. An action returns before the app has settled, so where the trees were partial, most
 * of its changes are recorded with the checks that follow it.
 * @param {Run} run
 * @param {Step} step
 */
function changesOf(run, step) {
  const effect = [...run.steps, run.end].find((line) => line.effect?.step === step.index)?.effect;
  if (effect) return section("What it changed", treeDiff(effect.changes));
  const later = step.route ? run.steps.slice(run.steps.indexOf(step) + 1) : [];
  const nextAction = later.findIndex((other) => other.route);
  const steps = [step, ...(nextAction < 0 ? later : later.slice(0, nextAction))];
  const changes = steps.flatMap((one) => one.changes ?? []);
  const title = step.route ? "What changed until the next action" : "What changed since the previous step";
  return changes.length > 0 && section(title, treeDiff(changes));
}

/**
 * @param {Run} run
 * @param {Step} step
 */
function stepContent(run, step) {
  const shots = [
    step.shot_before && picture(run, step.shot_before, "Before"),
    step.shot_after && picture(run, step.shot_after, "After"),
  ].filter(Boolean);
  return [
    step.error && problem(step.error, null, step.status),
    facts([
      ["Source", place(step.source)],
      ["Target", step.target?.label],
      ["Input", step.route && `${step.route}, ${step.confirmed ? "seen to arrive" : "sent, unverified"}`],
      ["Waived", step.waived],
      ["Layer", step.layer],
      ["Notes", (step.notes ?? []).map((note) => el("div", "", note))],
      ["Took", duration(step.millis)],
    ]),
    shots.length && el("div", "pictures", shots),
    ...comparisons(run, step),
    changesOf(run, step),
    step.logs && section("Logs", logLines(step.logs)),
    step.requests && section("Requests", requestLines(step.requests)),
  ];
}

/** @param {Run} run */
function timeline(run) {
  const total = run.steps.reduce((sum, step) => sum + step.millis, 0) || 1;
  let elapsed = 0;
  const rows = run.steps.map((step) => {
    const bar = el("span", step.error ? step.status : "");
    bar.style.marginLeft = `${Math.min(98, (100 * elapsed) / total)}%`;
    bar.style.width = `${(100 * step.millis) / total}%`;
    elapsed += step.millis;
    const words = el("span", "command", el("b", "", step.verb), step.command.slice(step.verb.length));
    const summary = [mark(step.status), words, el("span", "track", bar), el("span", "time", duration(step.millis))];
    return el("li", "", disclosure(summary, () => stepContent(run, step)));
  });
  return rows.length ? el("ol", "steps", rows) : el("p", "quiet", "No step was taken.");
}

/**
 * The pictures that explain a verdict, beside what the last action changed.
 * @param {Run} run
 */
function lastScreen(run) {
  const { end } = run;
  const visual = run.steps.filter((step) => step.error).flatMap((step) => comparisons(run, step));
  if (visual.length) return section("Pictures", visual);
  const action = run.steps.find((step) => step.index === end.effect?.step);
  const parts = [
    end.screenshot && section("Last screen", picture(run, end.screenshot)),
    end.verdict !== "pass" &&
      end.effect &&
      section("What the last action changed", el("p", "command", action?.command), treeDiff(end.effect.changes)),
    end.video && section("Video", el("video", { src: address(run, end.video), controls: "controls" })),
  ].filter(Boolean);
  return parts.length && el("div", "pictures", parts);
}

/** @param {Run} run */
function runView(run) {
  const { start, end, tree } = run;
  const logs = [...run.steps, end].flatMap((line) => line.logs ?? []);
  const requests = [...run.steps, end].flatMap((line) => line.requests ?? []);
  const links = run.files
    .filter((path) => !path.startsWith("shots/"))
    .map((path) => el("a", { href: address(run, path), target: "_blank" }, path));
  const about = () => [
    facts([
      ["Suite", start.suite],
      ["App", start.app],
      ["Device", [start.device.name, start.device.driver, start.device.os].filter(Boolean).join(", ")],
      ["Driven by", start.agent && "an agent"],
      ["Commit", start.commit],
      ["Evidence level", start.level],
      ["Never clauses", end.sampled && "sampled, as this platform does not report every state of its screen"],
      ["Run", start.id],
      ["Journal hash", run.head],
      ["Files", links],
    ]),
  ];
  /** @type {(title: string, count: number, content: () => Child[]) => HTMLElement} */
  const more = (title, count, content) =>
    disclosure([el("span", "", title), count && el("span", "count", String(count))], content);
  const context = [place(start.source), start.app, start.device.name, moment(start.at), duration(end.millis)];
  const layers = Object.entries(end.layers).map(([layer, verdict]) => el("span", "tag", mark(verdict), layer));
  return el(
    "article",
    "",
    el("div", "title", el("span", `badge ${end.verdict}`, end.verdict), el("h2", "", start.name), layers),
    el("p", "context", context.filter(Boolean).join("  ·  ")),
    start.doc && el("p", "doc", start.doc.trim()),
    end.error && problem(end.error, end.source, end.verdict),
    run.flaws.length && section("Damaged evidence", el("ul", "warnings", run.flaws.map((flaw) => el("li", "", flaw)))),
    end.warnings.length && section("Warnings", el("ul", "warnings", end.warnings.map((line) => el("li", "", line)))),
    lastScreen(run),
    section("Steps", timeline(run)),
    el(
      "div",
      "more",
      logs.length && more("All logs", logs.length, () => [logLines(logs)]),
      requests.length && more("All requests", requests.length, () => [requestLines(requests)]),
      tree && more("Last tree", 0, () => [el("pre", "lines", tree)]),
      more("Device and files", 0, about),
    ),
  );
}
