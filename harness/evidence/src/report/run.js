// The view of one session of a run: why it ended as it did, and then its steps.

/**
 * The requests that failed and the errors that the page threw, each under the action that came before it.
 * @param {Session} session
 */
function trouble(session) {
  const groups = [...session.steps, session.end].flatMap((line) => {
    const { requests, errors } = troubleOf(line);
    if (!requests.length && !errors.length) return [];
    const action = "index" in line && el("a", { href: linkTo(session, line) }, `Step ${line.index}: ${line.command}`);
    const title = action && el("p", "command", action);
    return [title, requests.length && requestLines(requests), errors.length && logLines(errors)];
  });
  return groups.length && section("Failed requests and page errors", groups);
}

/**
 * The pictures that explain a verdict, beside what the last action changed.
 * @param {Session} session
 */
function lastScreen(session) {
  const { steps, end } = session;
  const failed = steps.filter((step) => step.error && !wasAllowedToFail(session, step));
  const visual = failed.flatMap((step) => comparisons(session, step));
  const action = steps.find((step) => step.index === end.effect?.step);
  const parts = [
    !visual.length && end.screenshot && picture(session, end.screenshot, "Last screen"),
    !visual.length &&
      end.verdict !== "pass" &&
      end.effect &&
      section("What the last action changed", el("p", "command", action?.command), treeDiff(end.effect.changes)),
    end.video &&
      session.files.includes(end.video) &&
      section("Video", el("video", { src: address(session.folder, end.video), controls: "controls" })),
  ].filter(Boolean);
  return [...visual, parts.length && el("div", "pictures", parts)];
}

/** @param {Session} session */
function deviceAndFiles({ start, end, head, files, folder }) {
  const links = files.filter((path) => !results.embedded && !path.startsWith("shots/"));
  return facts([
    ["Suite", start.suite],
    ["App", start.app],
    ["Device", [start.device.name, start.device.driver, start.device.os].filter(Boolean).join(", ")],
    ["Driven by", start.agent && "an agent"],
    ["Commit", start.commit],
    ["Evidence level", start.level],
    ["Never clauses", end.sampled && "sampled, as this platform does not report every state of its screen"],
    ["Run", start.id],
    ["Journal hash", head],
    ["Files", links.map((path) => el("a", { href: address(folder, path), target: "_blank" }, path))],
  ]);
}

/** @param {Session} session */
function everythingElse(session) {
  const { steps, end, tree, left_out } = session;
  const logs = [...steps, end].flatMap((line) => line.logs ?? []);
  const requests = [...steps, end].flatMap((line) => line.requests ?? []);
  const rest = () => left_out && el("p", "quiet", `The journal has ${left_out} more log lines and requests.`);
  return el(
    "div",
    "more",
    logs.length && disclosure("All logs", logs.length, () => [rest(), logLines(logs)]),
    requests.length && disclosure("All requests", requests.length, () => [rest(), requestLines(requests)]),
    tree && disclosure("Last tree", 0, () => [el("pre", "lines", tree)]),
    disclosure("Device and files", 0, () => [deviceAndFiles(session)]),
  );
}

/**
 * @param {Contract} contract
 * @param {Run} run
 * @param {Session} session
 */
function sessionView(contract, run, session) {
  const { start, end, flaws } = session;
  const deciding = results.runs[run.deciding];
  const sessions = run.sessions.map((at, number) => {
    const [href, current] = [linkTo(results.runs[at]), results.runs[at] === session ? "true" : ""];
    return el("a", { href, "aria-current": current }, `Session ${number + 1}`);
  });
  const elsewhere = el("a", { href: linkTo(deciding) }, `session ${run.sessions.indexOf(run.deciding) + 1}`);
  const cause =
    session === deciding
      ? end.error && problem(end.error, end.source, end.verdict)
      : run.verdict !== "pass" && el("p", "problem allowed", "The run ended in ", elsewhere, ", which has the cause.");
  const allowed = session.steps.filter((step) => wasAllowedToFail(session, step)).length;
  const were = allowed > 1 ? `${allowed} steps were` : "One step was";
  const context = [place(start.source), start.app, start.device.name, moment(start.at), duration(end.millis)];
  const layers = Object.entries(end.layers).map(([layer, verdict]) => el("span", "tag", mark(verdict), layer));
  const heading = el("h2", { tabindex: "-1" }, contract.name);
  const steps = stepViewer(session);
  const view = el(
    "article",
    "",
    el("div", "title", el("span", `badge ${run.verdict}`, run.verdict), heading, session === deciding && layers),
    el("p", "context", context.filter(Boolean).join("  ·  ")),
    start.doc && el("p", "doc", start.doc.trim()),
    !run.latest && el("p", "warnings", "A later run has replaced this result."),
    sessions.length > 1 && el("div", { class: "sessions", role: "group", "aria-label": "Sessions" }, sessions),
    cause,
    end.verdict === "pass" && allowed && el("p", "problem allowed", `${were} allowed to fail, and did.`),
    flaws.length && section("Damaged evidence", el("ul", "warnings", flaws.map((flaw) => el("li", "", flaw)))),
    end.warnings.length && section("Warnings", el("ul", "warnings", end.warnings.map((line) => el("li", "", line)))),
    trouble(session),
    lastScreen(session),
    steps.view,
    everythingElse(session),
  );
  return { session, view, heading, steps };
}
