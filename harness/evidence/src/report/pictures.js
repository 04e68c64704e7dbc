// Screenshots with their targets marked, and the pictures of visual checks.

/** @typedef {{path: string, area?: Area, outline?: Area | null}} Shown */

/**
 * An image, with the target outlined.
 * @param {Session} session
 * @param {Shown} shot
 * @param {string} name
 */
function marked(session, { path, area, outline }, name) {
  const image = el("img", { src: results.embedded?.[path] ?? address(session.folder, path), alt: name });
  if (!area || !outline) return [image];
  const box = el("span", { class: "outline", role: "img", "aria-label": "Target" });
  box.style.left = `${(100 * (outline.x - area.x)) / area.width}%`;
  box.style.top = `${(100 * (outline.y - area.y)) / area.height}%`;
  box.style.width = `${(100 * outline.width) / area.width}%`;
  box.style.height = `${(100 * outline.height) / area.height}%`;
  return [image, box];
}

/**
 * Shows something as large as the window allows.
 * @param {string} name
 * @param {Child[]} content
 */
function enlarge(name, content) {
  const close = el("button", "", "Close");
  const dialog = el("dialog", { "aria-label": name }, el("div", "bar", el("h3", "", name), close), content);
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * A labelled picture that a click enlarges.
 * @param {Session} session
 * @param {Shown} shot
 * @param {string} name
 * @param {string | false} [remark]
 */
function picture(session, shot, name, remark) {
  const caption = el("figcaption", "", el("b", "", name), remark && `: ${remark}`);
  if (!session.files.includes(shot.path)) return el("figure", "", caption, el("p", "warnings", "The picture is missing."));
  const frame = el("button", { class: "frame", "aria-label": `Enlarge ${name}` }, marked(session, shot, name));
  const file = () => !results.embedded && el("a", { href: address(session.folder, shot.path), target: "_blank" }, "Open the file");
  frame.addEventListener("click", () => enlarge(name, [el("div", "frame", marked(session, shot, name)), file()]));
  return el("figure", "", caption, frame);
}

/**
 * The actual picture over the expected one. The further the slider is to the right, the more of it shows.
 * @param {Session} session
 * @param {string} expected
 * @param {string} actual
 */
function overlay(session, expected, actual) {
  const layer = (/** @type {string} */ path, /** @type {string} */ name) =>
    el("div", name.toLowerCase(), marked(session, { path }, `${name} layer`), el("span", "label", name));
  const stack = el("div", "frame stack", layer(expected, "Expected"), layer(actual, "Actual"));
  const slider = el("input", { type: "range", min: "0", max: "100", value: "50", "aria-label": "Share of actual" });
  const slide = () => stack.style.setProperty("--split", `${slider.value}%`);
  slider.addEventListener("input", slide);
  stack.addEventListener("pointermove", (event) => {
    const box = stack.getBoundingClientRect();
    if (event.buttons) slider.value = String((100 * (event.clientX - box.left)) / box.width);
    slide();
  });
  const ends = el("figcaption", "slider", el("span", "", "All expected"), slider, el("span", "", "All actual"));
  return el("figure", "", stack, ends);
}

/**
 * Each visual check of a step: its pictures side by side, and then over each other.
 * @param {Session} session
 * @param {Step} step
 */
function comparisons(session, step) {
  const has = (/** @type {string} */ path) => step.attachments?.includes(path);
  const actuals = (step.attachments ?? []).filter((path) => path.endsWith(".actual.png"));
  return actuals.flatMap((actual) => {
    const [expected, diff] = ["expected", "diff"].map((kind) => actual.replace(/actual\.png$/, `${kind}.png`));
    const sides = [
      has(expected) && picture(session, { path: expected }, "Expected", "the baseline"),
      picture(session, { path: actual }, "Actual", has(expected) ? "this run" : "new, with no baseline"),
      has(diff) && picture(session, { path: diff }, "Difference"),
    ];
    const hasBoth = [expected, actual].every((path) => session.files.includes(path));
    return [el("div", "pictures", sides), hasBoth && el("div", "pictures", overlay(session, expected, actual))];
  });
}
