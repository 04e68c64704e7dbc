// The layout pass: where and how elements and pieces of text are drawn. An element is measured when it is first asked
// for, after its ancestors, and a measurement is used for one reading only.

import { generatedText, roleOf, withoutIcons } from './aria.js';
import { alphaOf } from './colours.js';
import { NOT_DRAWN, boxOf, childrenOf, contains, generatedNode, hasArea, inflated, isWebKit, matches, overlap, own, parentOf, rangeOver, shadowOf, union } from './dom.js';
import { isCutAway, pageSpaces, spaceInside, spaceOfPlaced, spaceOfSticky } from './space.js';
import { generatingElements } from './styles.js';

/** @typedef {import('./dom.js').Box} Box */
/** @typedef {import('./space.js').Space} Space */
/** @typedef {'hidden' | 'transparent' | 'clipped' | 'off_screen' | 'collapsed' | { behind: string }} Unseen */

/**
 * An element, or a piece of its text.
 * @typedef {object} Item
 * @property {Element | Text} source
 * @property {Element} element The source, or the element that the text is drawn in.
 * @property {CSSStyleDeclaration} style
 * @property {Item | null} parent
 * @property {number} depth
 * @property {string} role Empty for text.
 * @property {string} text
 * @property {Box} box
 * @property {Space} space
 * @property {Space} inside The space of its plain content.
 * @property {boolean} cut Whether a clip leaves nothing of it.
 * @property {string} position
 * @property {string} pseudo For generated text, its pseudo-element.
 * @property {Item | null} drawnBy For the fallback content of a canvas, that canvas, whose box it takes.
 * @property {boolean} onTop Whether it is in the browser's top layer.
 * @property {string[] | null} effects Filled in when it is needed, as is the next.
 * @property {Item[] | null} children
 * @property {number} opacity
 * @property {boolean} shown Whether its `visibility` is `visible`.
 * @property {Unseen | null} unseen
 * @property {boolean} inline
 * @property {boolean} block Whether it has a box of its own to lay its content out in.
 * @property {boolean} leaf Whether what is inside it is no part of the tree.
 * @property {boolean} muted Whether it is hidden from assistive technology.
 * @property {boolean} inert
 * @property {boolean} disabled
 * @property {boolean} scrolls
 * @property {string} fill Its background colour, if it has one.
 * @property {string} unread
 */

const MAX_ELEMENTS = 100_000;
const MAX_DEPTH = 600;
export const PICTURES = new Set(['img', 'canvas', 'video', 'svg']);
const NO_CHILDREN = new Set(['input', 'textarea', 'img', 'video', 'audio', 'iframe', 'object', 'progress', 'meter']);
/** Content that a canvas has in order to say what it draws, and not to apologise for an old browser. */
const FALLBACK = '[role], table, ul, ol, button, input';
/** After this many elements, it is quicker to ask the style sheets which may have generated text. */
const MAX_ASKED_FOR_TEXT = 100;
const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };
/** White space between two items. There is nothing to know of it, so one item serves for all. */
export const SPACE = /** @type {Item} */ ({ role: '', text: ' ', inline: true, box: NOWHERE });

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

/** WebKitGTK writes its message into a blank page, as otherwise only the opener of a pop-up can. */
function isErrorPage() {
  if (/^(chrome-error:|safari-resource:|about:(net|cert)error)/.test(document.documentURI)) return true;
  return document.URL === 'about:blank' && isWebKit() && !window.opener && Boolean(document.body?.textContent);
}

/**
 * Whether a node is drawn inside the item that `parentOf` gives for it.
 * @param {Item} parent
 * @param {Node} node
 */
function draws({ element, leaf }, node) {
  if (leaf) return false;
  if (element instanceof HTMLCanvasElement) return node instanceof Element && (node.matches(FALLBACK) || node.querySelector(FALLBACK) !== null);
  if (element instanceof HTMLDetailsElement && !element.open) return node === element.querySelector(':scope > summary');
  // A child that no slot takes is not drawn, nor is a slot's own content when it is given other.
  if (own(node, 'parentNode') !== element) return true;
  return !shadowOf(element) && !(element instanceof HTMLSlotElement && element.assignedNodes().length);
}

/**
 * Its properties are listed as an element's are, since code that meets items of one shape runs much faster.
 * @param {Item} parent
 * @param {Text} source
 * @returns {Item}
 */
export function textItem(parent, source) {
  const box = parent.element.localName === 'option' || parent.drawnBy ? parent.box : boxOf(rangeOver(source));
  return {
    source,
    element: parent.element,
    style: parent.style,
    parent,
    depth: parent.depth + 1,
    role: '',
    text: source.data,
    box,
    space: parent.inside,
    inside: parent.inside,
    cut: parent.cut,
    position: 'static',
    pseudo: '',
    drawnBy: parent.drawnBy,
    onTop: false,
    effects: null,
    children: null,
    opacity: parent.opacity,
    shown: parent.shown,
    unseen: parent.shown ? whyUnseen(parent.cut ? NOWHERE : box, parent.inside, parent.opacity, true) : 'hidden',
    inline: true,
    block: false,
    leaf: true,
    muted: parent.muted,
    inert: parent.inert,
    disabled: parent.disabled,
    scrolls: false,
    fill: '',
    unread: '',
  };
}

/**
 * About where a pseudo-element is. The browser gives no box for one.
 * @param {Item} item
 * @param {CSSStyleDeclaration} style
 */
export function pseudoBox({ element, box, position }, style) {
  const viewport = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  if (style.position !== 'absolute' && style.position !== 'fixed') return box;
  const holder = position === 'static' && element instanceof HTMLElement ? element.offsetParent : element;
  const isPage = !holder || (holder === document.body && getComputedStyle(holder).position === 'static');
  const origin = style.position === 'fixed' ? viewport : isPage ? { ...viewport, left: -scrollX, top: -scrollY } : boxOf(holder);
  const [left, top] = [origin.left + parseFloat(style.left), origin.top + parseFloat(style.top)];
  const own = { left, top, right: left + parseFloat(style.width), bottom: top + parseFloat(style.height) };
  if (Number.isNaN(own.right + own.bottom)) return origin;
  return style.transform === 'none' ? own : union(box, inflated(own, Math.max(own.right - left, own.bottom - top)));
}

/** @type {(outer: Item, inner: Item) => boolean} Whether `outer` is `inner` or one of its ancestors. */
export function isAround(outer, inner) {
  let item = inner;
  while (item.parent && item.depth > outer.depth) item = item.parent;
  return item === outer;
}

/**
 * Whether an element draws anything besides its content, and with `where`, whether it may do so in that box.
 * @param {Item} item
 * @param {Box} [where]
 */
export function hasPaint({ fill, style, element, role, box }, where) {
  if (!role || fill || PICTURES.has(element.localName) || style.backgroundImage !== 'none') return true;
  const border = Math.max(...style.borderWidth.split(' ').map(parseFloat));
  if (!where) return border > 0 || style.boxShadow !== 'none' || ['::before', '::after'].some(side => getComputedStyle(element, side).content !== 'none');
  return role === 'frame' || element instanceof SVGElement || (style.backdropFilter ?? 'none') !== 'none' || (border > 3 && !contains(inflated(box, -border), where));
}

/** @type {(element: Element) => boolean} Whether it is a picture that has failed to load, or is still loading. */
export const isUnloaded = element => element instanceof HTMLImageElement && !element.naturalWidth;

export class Layout {
  /** @type {Map<Element, Item | null>} The elements measured so far. Null is for one that is not drawn. */
  items = new Map();
  /** @type {Set<Item>} The items whose content could not be read. */
  unread = new Set();
  page = pageSpaces();
  #askedForText = 0;
  /** @type {Set<Element> | null | undefined} The elements that may have generated text. Null if any may. */
  #generating;

  /** @param {string[]} selectors The CSS selectors whose matches must be measured, even inside a drawing. */
  constructor(selectors) {
    this.partsOfDrawings = ['text, a, foreignObject, [role], [data-testid]', ...selectors].join();
    this.root = this.#measure(document.documentElement, null);
    if (!this.root) return;
    this.root.scrolls = this.page.flow.reach.bottom - this.page.flow.reach.top > innerHeight + 1;
    // The browser's own error page says nothing about what the app would have shown.
    if (window === top && isErrorPage()) this.root.unread = 'the browser could not load it';
  }

  /**
   * The item of an element, or null if it is not drawn.
   * @param {Element | null} element
   */
  itemOf(element) {
    const chain = [];
    while (element && !this.items.has(element)) {
      chain.push(element);
      element = parentOf(element);
    }
    let item = (element && this.items.get(element)) ?? null;
    for (const inner of chain.reverse()) {
      item = item && draws(item, inner) ? this.#child(inner, item) : null;
      this.items.set(inner, item);
    }
    return item;
  }

  /**
   * The items of all that is drawn directly inside an item.
   * @param {Item} item
   */
  childrenOf(item) {
    if (item.children) return item.children;
    if (item.leaf) return item.children = [];
    const { element } = item;
    const nodes = childrenOf(element);
    const children = this.itemsOf(item, nodes);
    if (++this.#askedForText === MAX_ASKED_FOR_TEXT) {
      const hosts = generatingElements(piece => /[\p{L}\p{N}]/u.test(piece));
      this.#generating = hosts && new Set(hosts);
    }
    if (this.#generating?.has(element) === false) return item.children = children;
    return item.children = [...this.#generated(item, '::before', nodes), ...children, ...this.#generated(item, '::after', nodes)];
  }

  /**
   * The item of the words that a style draws before or after an element's content, if it draws any.
   * @param {Item} parent
   * @param {'::before' | '::after'} pseudo
   * @param {Node[]} content
   * @returns {Item[]}
   */
  #generated(parent, pseudo, content) {
    const text = withoutIcons(generatedText(parent.element, pseudo));
    if (!/[\p{L}\p{N}]/u.test(text)) return [];
    const style = getComputedStyle(parent.element, pseudo);
    // Some icon fonts draw with letters, which are no part of the words beside them.
    if (content.length && /icon|symbol|awesome|glyph/i.test(style.fontFamily)) return [];
    const opacity = parent.opacity * Number(style.opacity);
    const isShrunk = [style.fontSize, style.height].some(size => parseFloat(size) <= 1) || /^matrix\(0,/.test(style.transform) || isCutAway(style, true);
    const box = pseudoBox(parent, style);
    const unseen = whyUnseen(parent.cut || isShrunk ? NOWHERE : box, parent.inside, opacity, true);
    const fill = alphaOf(style.backgroundColor) > 0 ? style.backgroundColor : '';
    return [{ ...textItem(parent, generatedNode(parent.element, pseudo, text)), style, box, pseudo, opacity, unseen, fill }];
  }

  /** @param {Item} top An item to measure all inside of. */
  measureAll(top) {
    const queue = [top];
    for (let item; (item = queue.pop()); ) {
      const children = this.childrenOf(item);
      for (let at = children.length - 1; at >= 0; at--) if (children[at].role) queue.push(children[at]);
    }
  }

  /**
   * The items of some of the nodes directly inside an item.
   * @param {Item} parent
   * @param {Node[]} nodes
   */
  itemsOf(parent, nodes) {
    /** @type {Item[]} */
    const items = [];
    const closed = (parent.element instanceof HTMLDetailsElement && !parent.element.open) || parent.element instanceof HTMLCanvasElement;
    for (const node of closed ? nodes.filter(node => draws(parent, node)) : nodes) {
      if (node instanceof Text) {
        if (/\S/.test(node.data)) items.push(textItem(parent, node));
        else if (node.data && (items.at(-1)?.inline ?? parent.inline)) items.push(SPACE);
      } else if (node instanceof Element) {
        if (this.items.size > MAX_ELEMENTS) {
          this.#giveUp(parent, `past the first ${MAX_ELEMENTS} elements`);
          break;
        }
        const known = node.localName === 'br' ? SPACE : this.items.get(node);
        const item = known === undefined ? this.#child(node, parent) : known;
        if (item) items.push(item);
      }
    }
    return items;
  }

  /** @type {(item: Item, why: string) => void} */
  #giveUp(item, why) {
    item.unread = why;
    this.unread.add(item);
  }

  /**
   * @param {Element} element
   * @param {Item} parent
   */
  #child(element, parent) {
    try {
      return this.#measure(element, parent);
    } catch (error) {
      // One element that breaks the rules of the DOM must not hide the rest from us, nor pass for empty.
      this.#giveUp(parent, `an element in it could not be read: ${error}`);
      return null;
    }
  }

  /**
   * @param {Element} element
   * @param {Item | null} parent
   * @returns {Item | null}
   */
  #measure(element, parent) {
    const { page } = this;
    const tag = element.localName;
    if (NOT_DRAWN.has(tag)) return null;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === 'none') return null;
    const boxless = display === 'contents';
    const drawnBy = parent?.element instanceof HTMLCanvasElement ? parent : parent?.drawnBy ?? null;
    const isShape = element instanceof SVGGeometryElement && style.stroke !== 'none';
    const box = drawnBy?.box ?? (isShape ? inflated(boxOf(element), 1) : boxOf(element));
    const position = boxless || drawnBy ? 'static' : style.position;
    const placed = position === 'absolute' || position === 'fixed';
    const onTop = placed && matches(element, ':modal, :popover-open');

    const opacity = (boxless ? 1 : Number(style.opacity)) * (parent && !onTop ? parent.opacity : 1);
    const inline = boxless || display.startsWith('inline');
    const block = !boxless && display !== 'inline';
    const overflows = block && !drawnBy && element !== page.owner && parent !== null
      && (style.overflow !== 'visible' || (!inline && /paint|strict|content/.test(style.contain)));

    let space = placed ? spaceOfPlaced(element, onTop ? null : parent, position, page) : parent?.inside ?? page.flow;
    const cut = (!boxless && isCutAway(style, placed)) || (!onTop && Boolean(parent?.cut));
    if (position === 'sticky') space = spaceOfSticky(style, box, space);
    const inside = overflows ? spaceInside(element, style, box, space) : space;

    const shown = style.visibility === 'visible';
    const role = roleOf(element);
    const background = style.backgroundColor;
    const depth = parent ? parent.depth + 1 : 0;
    const closedList = tag === 'select' && role === 'combobox';
    const plainDrawing = (tag === 'svg' || tag === 'canvas') && !element.querySelector(tag === 'svg' ? this.partsOfDrawings : FALLBACK);
    /** @type {Item} */
    const item = {
      source: element,
      element,
      style,
      parent,
      depth,
      role,
      text: '',
      box,
      space,
      inside,
      cut,
      position,
      pseudo: '',
      drawnBy,
      onTop,
      effects: null,
      children: null,
      opacity,
      shown,
      unseen: shown ? whyUnseen(cut ? NOWHERE : box, space, opacity, false) : 'hidden',
      inline,
      block,
      leaf: depth > MAX_DEPTH || NO_CHILDREN.has(tag) || closedList || plainDrawing || (block && style.contentVisibility === 'hidden'),
      muted: (parent?.muted ?? false) || element.getAttribute('aria-hidden') === 'true',
      inert: ((parent?.inert ?? false) && !(onTop && tag === 'dialog')) || element.hasAttribute('inert'),
      disabled: (parent?.disabled ?? false) || element.getAttribute('aria-disabled') === 'true'
        || (tag !== 'fieldset' && ('disabled' in element || tag.includes('-')) && matches(element, ':disabled')),
      scrolls: inside.scroller !== space.scroller,
      fill: !boxless && !drawnBy && alphaOf(background) > 0 ? background : '',
      unread: '',
    };
    if (depth > MAX_DEPTH) this.#giveUp(item, `nested more than ${MAX_DEPTH} deep`);
    this.items.set(element, item);
    return item;
  }
}
