// The layout pass: where and how elements and pieces of text are drawn. An element is measured when it is first asked
// for, after its ancestors, and a measurement is used for one reading only.

import { generatedText, roleOf, withoutIcons } from './aria.js';
import { NOT_DRAWN, boxOf, childrenOf, hasArea, matches, overlap, own, parentOf, rangeOver, shadowOf } from './dom.js';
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
 * @property {number} depth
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
 * @property {import('./layers.js').Layers | null} layers Filled in when it is needed, as are the next three.
 * @property {boolean | null} holdsFixed
 * @property {Occluder[] | null} occluders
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
 * @property {boolean} arranges Whether it is a flex or grid container, whose children can have a z-index.
 * @property {string} fill Its background colour, if it has one.
 * @property {string} unread
 */
/**
 * A box that may lie over others: an element's own, or that of the pseudo-element that `pseudo` names.
 * @typedef {{ item: Item, box: Box, space: Space, pseudo: string, style: CSSStyleDeclaration, opacity: number }} Occluder
 */

const MAX_ELEMENTS = 100_000;
const MAX_DEPTH = 600;
export const PICTURES = new Set(['img', 'canvas', 'video', 'svg']);
const NO_CHILDREN = new Set(['input', 'textarea', 'img', 'canvas', 'video', 'audio', 'iframe', 'object', 'progress', 'meter']);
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
  return document.URL === 'about:blank' && navigator.vendor.startsWith('Apple') && !window.opener && Boolean(document.body?.textContent);
}

/**
 * Whether a node is drawn inside the item that `parentOf` gives for it.
 * @param {Item} parent
 * @param {Node} node
 */
function draws({ element, leaf }, node) {
  if (leaf) return false;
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
  const box = parent.element.localName === 'option' ? parent.box : boxOf(rangeOver(source));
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
    cut: null,
    position: 'static',
    z: NaN,
    sunk: parent.sunk,
    onTop: false,
    layers: null,
    holdsFixed: null,
    occluders: null,
    children: null,
    opacity: parent.opacity,
    shown: parent.shown,
    unseen: parent.shown ? whyUnseen(box, parent.inside, parent.opacity, true) : 'hidden',
    inline: true,
    block: false,
    leaf: true,
    muted: parent.muted,
    inert: parent.inert,
    disabled: parent.disabled,
    scrolls: false,
    arranges: false,
    fill: '',
    unread: '',
  };
}

export class Layout {
  /** @type {Map<Element, Item | null>} The elements measured so far. Null is for one that is not drawn. */
  items = new Map();
  /** @type {Set<Item>} The items whose content could not be read. */
  unread = new Set();
  page = pageSpaces();

  constructor() {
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
    if (!nodes.length && !item.unseen) {
      const text = withoutIcons(generatedText(element, '::before') + generatedText(element, '::after'));
      if (/[\p{L}\p{N}]/u.test(text)) item.text = text;
    }
    return item.children = this.itemsOf(item, nodes);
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
    const closed = parent.element instanceof HTMLDetailsElement && !parent.element.open;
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

  /**
   * The boxes that an item may lay over others.
   * @param {Item} item
   */
  occludersOf(item) {
    if (item.occluders) return item.occluders;
    const { element, style, position, space, opacity } = item;
    item.occluders = [];
    if (item.unseen) return item.occluders;
    const placed = position === 'absolute' || position === 'fixed';
    if (item.fill || placed || PICTURES.has(element.localName) || (!item.inline && style.backgroundImage !== 'none')) {
      item.occluders.push({ item, box: overlap(item.box, space.reach), space, pseudo: '', style, opacity });
    }
    if (item.block && !item.leaf && (position !== 'static' || element === document.body)) {
      item.occluders.push(...this.#overlay(item, '::before'), ...this.#overlay(item, '::after'));
    }
    return item.occluders;
  }

  /**
   * The box of an overlay that an element draws with a pseudo-element.
   * @param {Item} item
   * @param {string} pseudo
   * @returns {Occluder[]}
   */
  #overlay(item, pseudo) {
    const style = getComputedStyle(item.element, pseudo);
    if (style.content === 'none' || !['absolute', 'fixed'].includes(style.position) || style.display === 'none') return [];
    if (style.transform !== 'none' || style.visibility !== 'visible') return [];
    const origin = style.position === 'fixed' ? NOWHERE : item.box;
    const [left, top] = [origin.left + parseFloat(style.left), origin.top + parseFloat(style.top)];
    const space = spaceOfPlaced(item, style.position, this.page);
    const box = overlap({ left, top, right: left + parseFloat(style.width), bottom: top + parseFloat(style.height) }, space.reach);
    return hasArea(box) ? [{ item, box, space, pseudo, style, opacity: item.opacity * Number(style.opacity) }] : [];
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
    const box = boxOf(element);
    const position = boxless ? 'static' : style.position;
    const placed = position === 'absolute' || position === 'fixed';
    const onTop = placed && matches(element, ':modal, :popover-open');

    const filter = style.filter;
    const faded = filter === 'none' ? 1 : Number(/opacity\(([\d.]+)\)/.exec(filter)?.[1] ?? 1);
    const ownOpacity = boxless ? 1 : Number(style.opacity) * faded;
    const opacity = ownOpacity * (parent && !onTop ? parent.opacity : 1);
    const inline = boxless || display.startsWith('inline');
    const block = !boxless && display !== 'inline';
    const overflows = block && element !== page.owner && parent !== null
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
    const depth = parent ? parent.depth + 1 : 0;
    const closedList = tag === 'select' && role === 'combobox';
    const plainDrawing = tag === 'svg' && !element.querySelector('text, a, foreignObject, [role], [data-testid]');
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
      z,
      sunk: z < 0 || (parent?.sunk ?? false),
      onTop,
      layers: null,
      holdsFixed: null,
      occluders: null,
      children: null,
      opacity,
      shown,
      unseen: shown ? whyUnseen(box, space, opacity, false) : 'hidden',
      inline,
      block,
      leaf: depth > MAX_DEPTH || NO_CHILDREN.has(tag) || closedList || plainDrawing || (block && style.contentVisibility === 'hidden'),
      muted: (parent?.muted ?? false) || element.getAttribute('aria-hidden') === 'true',
      inert: ((parent?.inert ?? false) && !(onTop && tag === 'dialog')) || element.hasAttribute('inert'),
      disabled: (parent?.disabled ?? false) || element.getAttribute('aria-disabled') === 'true'
        || (tag !== 'fieldset' && ('disabled' in element || tag.includes('-')) && matches(element, ':disabled')),
      scrolls: inside.scroller !== space.scroller,
      arranges: display.includes('flex') || display.includes('grid'),
      fill: !boxless && alphaOf(background) > 0 ? background : '',
      unread: '',
    };
    if (depth > MAX_DEPTH) this.#giveUp(item, `nested more than ${MAX_DEPTH} deep`);
    this.items.set(element, item);
    return item;
  }
}
