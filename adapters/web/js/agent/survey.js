// The first pass over a document: every element and piece of text that is laid out, with where and how it is drawn.

import { generatedText, roleOf, withoutIcons } from './aria.js';
import { childrenOf, hasArea, matches, overlap, rangeOver, shadowOf } from './dom.js';
import { spaceOfPlaced } from './layers.js';
import { alphaOf, clippedTo, cutOf, pageSpaces, spaceInside, spaceOfSticky } from './space.js';

/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./space.js').Space} Space */
/** @typedef {'hidden' | 'transparent' | 'clipped' | 'off_screen' | { behind: string }} Unseen */

/**
 * An element, or a piece of its text.
 * @typedef {object} Item
 * @property {Element | Text} source
 * @property {Element} element The source, or the element that the text is drawn in.
 * @property {CSSStyleDeclaration} style
 * @property {Item | null} parent
 * @property {string} role Empty for text.
 * @property {string} text
 * @property {Box} box
 * @property {Space} space
 * @property {Space} inside The space of its plain content.
 * @property {Box | null} cut What its clip path leaves.
 * @property {string} position
 * @property {number} z Its z-index, or NaN if none applies.
 * @property {boolean} sunk Whether it or an ancestor has a z-index below zero, and may lie behind its own background.
 * @property {boolean} onTop Whether it is in the browser's top layer.
 * @property {number} order Its position in the document.
 * @property {number} end The position of the last thing inside it.
 * @property {import('./layers.js').Layers | null} layers Filled in when it is needed, as `holdsFixed` is.
 * @property {boolean | null} holdsFixed
 * @property {number} opacity
 * @property {Unseen | null} unseen
 * @property {boolean} inline
 * @property {boolean} muted Whether it is hidden from assistive technology.
 * @property {boolean} inert
 * @property {boolean} disabled
 * @property {boolean} scrolls
 * @property {boolean} arranges Whether it is a flex or grid container, whose children can have a z-index.
 * @property {string} fill Its background colour, if it has one.
 * @property {string} unread
 * @property {Item[]} kids
 */
/**
 * A box that may lie over others. For `::before` and `::after`, `generated` is its position in the document.
 * @typedef {{ item: Item, box: Box, space: Space, generated: number, style: CSSStyleDeclaration, opacity: number }} Sheet
 */
/** @typedef {{ root: Item | null, items: Map<Element, Item>, sheets: Sheet[], roots: ShadowRoot[] }} Survey */

const MAX_ELEMENTS = 100_000;
const MAX_DEPTH = 600;
const NOT_DRAWN = new Set(['head', 'script', 'style', 'template', 'noscript', 'link', 'meta', 'title', 'defs', 'desc', 'wbr']);
export const PICTURES = new Set(['img', 'canvas', 'video', 'svg']);
const NO_CHILDREN = new Set(['input', 'textarea', 'img', 'canvas', 'video', 'audio', 'iframe', 'object', 'progress', 'meter']);
const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };
/** White space between two items. There is nothing to know of it, so one item serves for all. */
export const SPACE = /** @type {Item} */ ({ role: '', text: ' ', inline: true, box: NOWHERE });

/**
 * A plain copy of the bounds, which is quicker to read than the browser's own object.
 * @param {Element | Range} thing
 * @returns {Box}
 */
function boxOf(thing) {
  const { left, top, right, bottom } = thing.getBoundingClientRect();
  return { left, top, right, bottom };
}

/**
 * Why a box could not be seen in its space, leaving aside what lies over it.
 * @param {Box} box
 * @param {Space} space
 * @param {number} opacity
 * @param {boolean} isText
 * @returns {Unseen | null}
 */
function whyUnseen(box, space, opacity, isText) {
  if (opacity < 0.05) return 'transparent';
  if (!hasArea(box)) return 'clipped';
  const seen = overlap(box, space.reach);
  // A sliver of a line of text cannot be read.
  const legible = !isText || (seen.bottom - seen.top >= Math.max(3, Math.min(6, (box.bottom - box.top) / 2)) && seen.right - seen.left >= 2);
  if (hasArea(seen) && legible) return null;
  return space.clipped ? 'clipped' : 'off_screen';
}

/**
 * The box of an overlay that an element draws with `::before` or `::after`.
 * @param {Item} item
 * @param {string} side
 * @param {{ flow: Space, fixed: Space }} page
 * @param {number} order
 * @returns {Sheet[]}
 */
function generatedSheet(item, side, page, order) {
  const style = getComputedStyle(item.element, side);
  if (style.content === 'none' || !['absolute', 'fixed'].includes(style.position) || style.display === 'none') return [];
  if (style.transform !== 'none' || style.visibility !== 'visible') return [];
  const origin = style.position === 'fixed' ? NOWHERE : item.box;
  const [left, top] = [origin.left + parseFloat(style.left), origin.top + parseFloat(style.top)];
  const space = spaceOfPlaced(item, style.position, page);
  const box = overlap({ left, top, right: left + parseFloat(style.width), bottom: top + parseFloat(style.height) }, space.reach);
  return hasArea(box) ? [{ item, box, space, generated: order, style, opacity: item.opacity * Number(style.opacity) }] : [];
}

/** WebKitGTK writes its message into a blank page, as otherwise only the opener of a pop-up can. */
function isErrorPage() {
  if (/^(chrome-error:|safari-resource:|about:(net|cert)error)/.test(document.documentURI)) return true;
  return document.URL === 'about:blank' && navigator.vendor.startsWith('Apple') && !window.opener && Boolean(document.body?.textContent);
}

/** @returns {Survey} */
export function survey() {
  /** @type {Survey} */
  const found = { root: null, items: new Map(), sheets: [], roots: [] };
  if (!document.documentElement) return found;
  const page = pageSpaces();
  const topLayer = new Set(document.querySelectorAll(':modal, :popover-open'));
  let order = 0;

  /**
   * Its properties are listed as an element's are, since code that meets items of one shape runs much faster.
   * @type {(parent: Item, source: Text, text: string, box: Box, shown: boolean) => Item}
   */
  const textItem = (parent, source, text, box, shown) => ({
    source,
    element: parent.element,
    style: parent.style,
    parent,
    role: '',
    text,
    box,
    space: parent.inside,
    inside: parent.inside,
    cut: null,
    position: 'static',
    z: NaN,
    sunk: parent.sunk,
    onTop: false,
    order: ++order,
    end: order,
    layers: null,
    holdsFixed: null,
    opacity: parent.opacity,
    unseen: shown ? whyUnseen(box, parent.inside, parent.opacity, true) : 'hidden',
    inline: true,
    muted: parent.muted,
    inert: parent.inert,
    disabled: parent.disabled,
    scrolls: false,
    arranges: false,
    fill: '',
    unread: '',
    kids: [],
  });

  /**
   * @param {Element} element
   * @param {Item | null} parent
   * @param {number} depth
   * @returns {Item | null}
   */
  function visit(element, parent, depth) {
    const tag = element.localName;
    if (NOT_DRAWN.has(tag)) return null;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === 'none') return null;
    const boxless = display === 'contents';
    const box = boxOf(element);
    const position = boxless ? 'static' : style.position;
    const placed = position === 'absolute' || position === 'fixed';
    const onTop = placed && (topLayer.has(element) || (element.getRootNode() !== document && matches(element, ':modal, :popover-open')));

    const filter = style.filter;
    const faded = filter === 'none' ? 1 : Number(/opacity\(([\d.]+)\)/.exec(filter)?.[1] ?? 1);
    const ownOpacity = boxless ? 1 : Number(style.opacity) * faded;
    const opacity = ownOpacity * (parent && !onTop ? parent.opacity : 1);
    const inline = boxless || display.startsWith('inline');
    const block = !boxless && display !== 'inline';
    const overflows = block && element !== page.owner && element !== document.documentElement
      && (style.overflow !== 'visible' || (!inline && /paint|strict|content/.test(style.contain)));

    let space = placed ? spaceOfPlaced(onTop ? null : parent, position, page) : parent?.inside ?? page.flow;
    const cut = boxless ? null : cutOf(style, box, placed);
    if (cut) space = clippedTo(space, cut);
    if (position === 'sticky') space = spaceOfSticky(style, box, space);
    const inside = overflows ? spaceInside(element, style, box, space) : space;
    const z = position !== 'static' || (!inline && parent?.arranges) ? parseInt(style.zIndex) : NaN;

    const shown = style.visibility === 'visible';
    const role = roleOf(element);
    const background = style.backgroundColor;
    /** @type {Item} */
    const item = {
      source: element,
      element,
      style,
      parent,
      role,
      text: '',
      box,
      space,
      inside,
      cut,
      position,
      z,
      sunk: z < 0 || (parent?.sunk ?? false),
      onTop,
      order: ++order,
      end: order,
      layers: null,
      holdsFixed: null,
      opacity,
      unseen: shown ? whyUnseen(box, space, opacity, false) : 'hidden',
      inline,
      muted: (parent?.muted ?? false) || element.getAttribute('aria-hidden') === 'true',
      inert: ((parent?.inert ?? false) && !(onTop && tag === 'dialog')) || element.hasAttribute('inert'),
      disabled: (parent?.disabled ?? false) || element.getAttribute('aria-disabled') === 'true'
        || (tag !== 'fieldset' && ('disabled' in element || tag.includes('-')) && matches(element, ':disabled')),
      scrolls: inside.scroller !== space.scroller,
      arranges: display.includes('flex') || display.includes('grid'),
      fill: !boxless && alphaOf(background) > 0 ? background : '',
      unread: '',
      kids: [],
    };
    found.items.set(element, item);
    if (!item.unseen && (item.fill || placed || PICTURES.has(tag) || (!inline && style.backgroundImage !== 'none'))) {
      found.sheets.push({ item, box: overlap(box, space.reach), space, generated: 0, style, opacity });
    }

    if (depth > MAX_DEPTH || found.items.size > MAX_ELEMENTS) {
      item.unread = depth > MAX_DEPTH ? `nested more than ${MAX_DEPTH} deep` : `past the first ${MAX_ELEMENTS} elements`;
      return item;
    }
    const closedList = tag === 'select' && role === 'combobox';
    const plainDrawing = tag === 'svg' && !element.querySelector('text, a, foreignObject, [role], [data-testid]');
    if (NO_CHILDREN.has(tag) || closedList || plainDrawing) return item;
    if (block && style.contentVisibility === 'hidden') return item;
    const shadow = shadowOf(element);
    if (shadow) found.roots.push(shadow);

    const generates = shown && !item.unseen && block && (position !== 'static' || tag === 'body');
    if (generates) found.sheets.push(...generatedSheet(item, '::before', page, ++order));
    let children = childrenOf(element);
    if (tag === 'details' && element instanceof HTMLDetailsElement && !element.open) {
      children = children.filter(child => child instanceof Element && child.localName === 'summary').slice(0, 1);
    }
    for (const child of children) {
      if (child instanceof Element) {
        const kid = child.localName === 'br' ? SPACE : tryVisit(child, item, depth + 1);
        if (kid) item.kids.push(kid);
        if (kid?.unread && found.items.size > MAX_ELEMENTS) {
          item.unread = kid.unread;
          break;
        }
      } else if (child instanceof Text) {
        const text = child.data;
        if (!/\S/.test(text)) {
          if (text && (item.kids.at(-1)?.inline ?? inline)) item.kids.push(SPACE);
          continue;
        }
        const drawn = tag === 'option' ? box : boxOf(rangeOver(child));
        item.kids.push(textItem(item, child, text, drawn, shown));
      }
    }
    if (generates) found.sheets.push(...generatedSheet(item, '::after', page, ++order));
    item.end = order;
    if (!children.length && !item.unseen) {
      const text = withoutIcons(generatedText(element, '::before') + generatedText(element, '::after'));
      if (/[\p{L}\p{N}]/u.test(text)) item.text = text;
    }
    return item;
  }

  /** @type {typeof visit} */
  function tryVisit(element, parent, depth) {
    try {
      return visit(element, parent, depth);
    } catch (error) {
      // One element that breaks the rules of the DOM must not blind us to the rest, nor pass for empty.
      if (!parent) throw error;
      found.items.delete(element);
      parent.unread = `an element in it could not be read: ${error}`;
      return null;
    }
  }

  found.root = visit(document.documentElement, null, 0);
  if (found.root) found.root.scrolls = page.flow.reach.bottom - page.flow.reach.top > innerHeight + 1;
  // The browser's own error page says nothing about what the app would have shown.
  if (found.root && window === top && isErrorPage()) found.root.unread = 'the browser could not load it';
  return found;
}
