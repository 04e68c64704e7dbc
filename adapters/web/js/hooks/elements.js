// What the page script cannot see of elements: closed shadow roots, ElementInternals, and edits of style sheets.

import { apply, assign, bus, create, hook, on, stringify, tell } from './builtins.js';

/** @param {string} channel */
export function hookElements(channel) {
  // The bus is the one node that both worlds hold, so the page script finds a closed root as the bus's root.
  const { appendChild, removeChild } = Node.prototype;
  hook(Element.prototype, 'attachShadow', (native, self, args) => {
    const shadow = apply(native, self, args);
    apply(appendChild, shadow, [bus]);
    tell('shadow');
    apply(removeChild, shadow, [bus]);
    return shadow;
  });
  hook(HTMLElement.prototype, 'attachInternals', (native, self, args) => {
    const internals = /** @type {any} */ (apply(native, self, args));
    tell('attached');
    const describe = () => {
      const fields = ['role', 'ariaLabel', 'ariaChecked', 'ariaPressed', 'ariaSelected', 'ariaExpanded', 'ariaDisabled'];
      tell('internals', stringify(assign(create(null), ...fields.map(field => ({ [field]: internals[field] })))));
    };
    on(self, `${channel}-internals`, describe);
    return internals;
  });

  // These change what is drawn with no mutation.
  for (const owner of [CSSStyleSheet.prototype, CSSGroupingRule.prototype]) {
    for (const edit of ['insertRule', 'deleteRule', 'addRule', 'removeRule', 'replace', 'replaceSync']) {
      hook(owner, edit, (native, self, args) => {
        const result = apply(native, self, args);
        tell('styled');
        return result;
      });
    }
  }
}
