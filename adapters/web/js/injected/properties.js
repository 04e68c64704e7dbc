// What a node comes with only when a check asks for it: attributes, styles, and the facts of an accessibility audit.

import { matches, parentOf } from './dom.js';

/**
 * The values of attributes and computed styles. Null stands for a missing attribute, or a name that is no CSS property.
 * @param {Node} source
 * @param {Set<string>} keys Each is `attribute:NAME` or `style:NAME`.
 */
export function propertiesOf(source, keys) {
  const element = source instanceof Element ? source : parentOf(source);
  /** @type {Record<string, string | null>} */
  const values = {};
  if (!element) return values;
  for (const key of keys) {
    const name = key.slice(key.indexOf(':') + 1);
    if (key.startsWith('style:')) values[key] = CSS.supports(name, 'initial') ? getComputedStyle(element).getPropertyValue(name) : null;
    else if (name.toLowerCase() !== 'value' || !matches(element, 'input[type=password]')) values[key] = element.getAttribute(name);
  }
  return values;
}

/** @type {(element: Element) => boolean} Whether the Tab key reaches an element that is drawn. */
export const isInTabOrder = element => Number(Reflect.get(element, 'tabIndex')) >= 0 && !matches(element, ':disabled, a:not([href], [tabindex])');

/** @type {(item: import('./layout.js').Item) => boolean} As WCAG defines it: 18 points, or 14 in bold. */
const isLargeText = ({ style }) => parseFloat(style.fontSize) >= (Number(style.fontWeight) >= 700 ? 18.66 : 24);

/**
 * How a node appears to assistive technology.
 * @param {import('./layout.js').Item | null | undefined} item Its element's, if it has one.
 * @param {import('./layout.js').Item[]} parts What draws it.
 */
export function accessOf(item, parts) {
  return { hidden: Boolean((item ?? parts[0])?.muted), focusable: Boolean(item && isInTabOrder(item.element)), large_text: parts.length > 0 && parts.every(isLargeText) };
}
