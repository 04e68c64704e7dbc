/**
 * Plants a defect in the page, and leaves `repair()` to take it out again.
 * @param {string} defect a CSS rule, or `SELECTOR: old -> new` to change words
 */
(defect) => {
  const [, selector, old, changed] = /^(.*): (.*) -> (.*)$/.exec(defect) ?? [];
  if (!selector) {
    const style = document.head.appendChild(document.createElement("style"));
    style.textContent = defect.replace("}", "!important }");
    Object.assign(globalThis, { repair: () => style.remove() });
    return;
  }
  const texts = document.createTreeWalker(document.querySelector(selector) ?? new DocumentFragment(), NodeFilter.SHOW_TEXT);
  while (!texts.currentNode.nodeValue?.includes(old)) {
    if (!texts.nextNode()) throw new Error(`${selector} does not say ${old}`);
  }
  const text = texts.currentNode;
  const before = text.nodeValue ?? "";
  text.nodeValue = before.replace(old, () => changed);
  Object.assign(globalThis, { repair: () => void (text.nodeValue = before) });
};
