// Stands in for the harness of the web-platform-tests, and lists a page's cases of names and roles in `window.cases`.

/** @type {[string, string][]} The id and the name of each element in a test that was written for manual runs. */
const manual = [];

window.setup = () => {};
window.AriaUtils = new Proxy({}, { get: () => () => {} });
window.ATTAcomm = class {
  constructor({ steps }) {
    for (const step of steps) {
      for (const [kind, key, is, name] of step.test?.ATK ?? []) if (kind === 'property' && key === 'name' && is === 'is') manual.push([step.element, name]);
    }
  }
};

/**
 * Visibility is not under test, so an empty element or a tiny picture is given a box. Says whether it is then drawn.
 * @param {HTMLElement} element
 */
function giveBox(element) {
  const isTiny = () => Math.min(element.getBoundingClientRect().width, element.getBoundingClientRect().height) < 2;
  if (isTiny()) {
    if (getComputedStyle(element).display === 'inline') element.style.display = 'inline-block';
    Object.assign(element.style, { minWidth: '16px', minHeight: '16px', border: '1px solid' });
  }
  return !isTiny() && element.checkVisibility({ visibilityProperty: true });
}

addEventListener('load', () => {
  const cases = [];
  /** @type {(element: HTMLElement, kind: 'name' | 'role', expected: string) => void} */
  const add = (element, kind, expected) => {
    element.dataset.testid ??= `t${cases.length}`;
    if (giveBox(element)) cases.push({ id: element.dataset.testid, test: element.dataset.testname ?? document.title, kind, expected });
  };
  for (const [id, name] of manual) add(document.getElementById(id), 'name', name);
  for (const element of document.querySelectorAll('.ex, .ex-generic, .labelled')) {
    const { expectedlabel, expectedrole } = element.dataset;
    if (expectedlabel !== undefined) add(element, 'name', expectedlabel);
    if (element.matches('.ex-generic')) add(element, 'role', 'generic');
    else if (expectedrole !== undefined) add(element, 'role', expectedrole);
  }
  window.cases = cases;
});
