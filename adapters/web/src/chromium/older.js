// What the page script needs and Chromium before version 121 lacks, in whole or in part. Apps embed such versions for
// years. This runs in the page script's isolated world, so the page sees none of it.

/** @type {(element: Element) => Element | null} */
const drawnParent = element => element.assignedSlot ?? element.parentElement
  ?? (element.parentNode instanceof ShadowRoot ? element.parentNode.host : null);

/** @type {(parent: Element, child: Element) => boolean} */
const skipsChild = (parent, child) => getComputedStyle(parent).contentVisibility === 'hidden'
  || (parent instanceof HTMLDetailsElement && !parent.open && child !== parent.querySelector(':scope > summary'));

/** Adds `checkVisibility` with its present options, and the selectors `:modal` and `:popover-open` to `matches`. */
export function fillGaps() {
  const { getClientRects, matches } = Element.prototype;

  Element.prototype.checkVisibility = function (/** @type {CheckVisibilityOptions} */ options = {}) {
    if (!getClientRects.call(this).length) return false;
    if (options.visibilityProperty && getComputedStyle(this).visibility !== 'visible') return false;
    for (let up = /** @type {Element | null} */ (this); up;) {
      const parent = drawnParent(up);
      if (options.opacityProperty && getComputedStyle(up).opacity === '0') return false;
      if (parent && skipsChild(parent, up)) return false;
      up = parent;
    }
    return true;
  };

  /** @type {Record<string, (element: Element) => boolean>} */
  const fallbacks = {
    // The browser's own style sheet fixes a modal dialog in place, and no other.
    ':modal': element => matches.call(element, 'dialog[open]') && getComputedStyle(element).position === 'fixed',
    ':popover-open': () => false,
  };
  const lacking = Object.keys(fallbacks).filter(selector => !CSS.supports(`selector(${selector})`));
  /** @type {(this: Element, selectors: string) => boolean} */
  function matchesAny(selectors) {
    const parts = selectors.split(', ');
    if (!parts.some(part => lacking.includes(part))) return matches.call(this, selectors);
    return parts.some(part => (lacking.includes(part) ? fallbacks[part](this) : matches.call(this, part)));
  }
  Object.assign(Element.prototype, { matches: matchesAny });
}
