// Runs in the page's own world. `checkValidity` fires the same events as the browser's validation, but shows no
// bubble, so the page script is told which events came from it.

/** @param {string} channel The event name that this script shares with the page script. */
export function reportSilentValidation(channel) {
  const { apply } = Reflect;
  const { CustomEvent, Proxy } = window;
  const { dispatchEvent } = EventTarget.prototype;
  const kinds = [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement, HTMLButtonElement, window.ElementInternals];
  for (const kind of kinds.filter(Boolean)) {
    kind.prototype.checkValidity = new Proxy(kind.prototype.checkValidity, {
      apply(native, self, args) {
        apply(dispatchEvent, window, [new CustomEvent(`${channel}-validates`)]);
        try {
          return apply(native, self, args);
        } finally {
          apply(dispatchEvent, window, [new CustomEvent(`${channel}-validated`)]);
        }
      },
    });
  }
}
