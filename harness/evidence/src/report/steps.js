// A session's steps: the list of them, and the one that is chosen.

/**
 * Whether a step went wrong and the run went on, as inside `attempt`, or when an agent tried something.
 * @param {Session} session
 * @param {Step} step
 */
function wasAllowedToFail({ start, steps, end }, step) {
  if (!step.error) return false;
  if (end.verdict === "pass") return true;
  if (start.agent) return !step.layer && step.error.code !== end.error?.code;
  return steps.some((later) => later.index > step.index && later.route);
}

/** @param {Since} line */
function troubleOf({ requests = [], logs = [] }) {
  return { requests: requests.filter(hasFailed), errors: logs.filter((log) => log.source === "page") };
}

/**
 * What a step changed on the screen. An action returns before the app has settled, so where the trees were partial, most
 * of its changes are recorded with the checks that follow it.
 * @param {Session} session
 * @param {Step} step
 */
function changesOf({ steps, end }, step) {
  const effect = [...steps, end].find((line) => line.effect?.step === step.index)?.effect;
  if (effect) return section("What it changed", treeDiff(effect.changes));
  const later = step.route ? steps.slice(steps.indexOf(step) + 1) : [];
  const nextAction = later.findIndex((other) => other.route);
  const changes = [step, ...(nextAction < 0 ? later : later.slice(0, nextAction))].flatMap((one) => one.changes ?? []);
  const title = step.route ? "What changed until the next action" : "What changed since the previous step";
  return changes.length > 0 && section(title, treeDiff(changes));
}

/**
 * The screens around a step. Quick actions share a picture, and then its caption says when it was taken.
 * @param {Session} session
 * @param {Step} step
 */
function screensOf(session, step) {
  const actions = session.steps.filter((other) => other.route);
  /** @type {(shot: Shot) => string | false} */
  const lateness = ({ taken_before, path }) => {
    const until = taken_before ?? (path === "screenshot.png" ? Infinity : 0);
    const last = actions.findLast(({ index }) => index > step.index && index < until);
    return last ? `taken only after step ${last.index}, which followed at once` : false;
  };
  const { shot_before: before, shot_after: after } = step;
  if (before || after) {
    const isEarly = (before?.taken_before ?? step.index) < step.index;
    return [
      before && picture(session, before, "Before", isEarly && `taken earlier, before step ${before.taken_before}`),
      after && picture(session, after, "After", lateness(after)),
    ];
  }
  // A check or a read changes nothing, so the next picture shows its screen.
  const previous = actions.findLast(({ index }) => index < step.index)?.shot_after;
  const shot = step.index > (actions.at(-1)?.index ?? -1) ? session.end.screenshot : previous;
  return shot ? [picture(session, { path: shot.path }, "Screen", lateness(shot))] : [];
}

/**
 * @param {Session} session
 * @param {Step} step
 */
function stepContent(session, step) {
  const screens = screensOf(session, step);
  const tree = session.trees[step.index];
  const isAllowed = wasAllowedToFail(session, step);
  const why = session.start.agent ? "An agent's action or read may fail" : "It was allowed to fail, as inside `attempt`";
  const treeView = () => [
    tree.text && el("pre", "lines", tree.text),
    el("a", { href: address(tree.path), target: "_blank" }, "Open the tree's file"),
  ];
  return [
    isAllowed && el("p", "quiet", `${why}, so this step did not decide the verdict.`),
    step.error && problem(step.error, null, isAllowed ? "allowed" : step.status),
    screens.length && el("div", "pictures", screens),
    ...comparisons(session, step),
    facts([
      ["Source", place(step.source)],
      ["Target", step.target?.label],
      ["Input", step.route && `${step.route}, ${step.confirmed ? "seen to arrive" : "sent, unverified"}`],
      ["Waived", step.waived],
      ["Layer", step.layer],
      ["Notes", (step.notes ?? []).map((note) => el("div", "", note))],
      ["Took", duration(step.millis)],
    ]),
    changesOf(session, step),
    step.requests && section("Requests", requestLines(step.requests)),
    step.logs && section("Logs", logLines(step.logs)),
    tree && el("div", "more", disclosure("Tree", 0, treeView)),
  ];
}

/**
 * @param {Session} session
 * @param {Step} step
 * @param {number} elapsed the time of the steps before it
 * @param {number} total
 */
function stepLink(session, step, elapsed, total) {
  const status = wasAllowedToFail(session, step) ? "allowed" : step.status;
  const bar = el("span", step.error ? status : "");
  bar.style.marginLeft = `${Math.min(98, (100 * elapsed) / total)}%`;
  bar.style.width = `${(100 * step.millis) / total}%`;
  const { requests, errors } = troubleOf(step);
  return el(
    "a",
    { href: linkTo(session, step), tabindex: "-1" },
    status === "allowed" ? el("span", { class: "mark allowed", "aria-hidden": "true" }, "–") : mark(status),
    el("span", "command", el("span", "quiet", `${step.index} `), el("b", "", step.verb), step.command.slice(step.verb.length)),
    status === "allowed" && el("small", "", "allowed to fail"),
    requests.length && el("small", "fail", requests.length > 1 ? `${requests.length} failed requests` : "failed request"),
    errors.length && el("small", "fail", "page error"),
    el("span", "track", bar),
    el("span", "time", duration(step.millis)),
  );
}

/**
 * The steps, and a function that shows one of them. Without an index, it shows the last action.
 * @param {Session} session
 */
function stepViewer(session) {
  const { steps } = session;
  const total = steps.reduce((sum, step) => sum + step.millis, 0) || 1;
  let elapsed = 0;
  const links = steps.map((step) => stepLink(session, step, (elapsed += step.millis) - step.millis, total));
  const list = el("ol", "steps", links.map((link) => el("li", "", link)));
  const [title, content] = [el("h4", "command"), el("div", "inside")];
  let at = 0;
  const buttons = [-1, 1].map((by) => {
    const button = el("button", { "aria-keyshortcuts": by < 0 ? "p" : "n" }, by < 0 ? "Previous step" : "Next step");
    button.addEventListener("click", () => links[at + by]?.click());
    return button;
  });
  const panel = el("section", { class: "step", "aria-label": "Step" }, el("div", "bar", title, buttons), content);

  /** @param {number} [index] */
  function choose(index) {
    if (!steps.length) return;
    const usual = steps.findLast((step) => step.route) ?? steps.at(-1);
    const step = index === undefined ? usual : steps.find((one) => one.index === index);
    if (!step) {
      title.textContent = `This run has no step ${index}.`;
      content.replaceChildren();
      return;
    }
    const hadFocus = list.contains(document.activeElement);
    links[at].removeAttribute("aria-current");
    links[at].tabIndex = -1;
    at = steps.indexOf(step);
    links[at].setAttribute("aria-current", "step");
    links[at].tabIndex = 0;
    if (hadFocus) links[at].focus({ preventScroll: true });
    list.scrollTop = links[at].offsetTop - list.clientHeight / 2;
    buttons.forEach((button, side) => button.setAttribute("aria-disabled", String(!links[at + 2 * side - 1])));
    title.textContent = printable(`Step ${step.index}: ${step.command}`);
    content.replaceChildren(...el("div", "", stepContent(session, step)).childNodes);
  }
  return { view: section("Steps", steps.length ? [list, panel] : el("p", "quiet", "No step was taken.")), choose, buttons };
}
