// An index of the document that mutations keep up to date, so that a step can find its candidates without a walk.
// It says only where to look. Whatever is reported about an element is measured afresh.

import { roleOf } from './aria.js';
import { forEachNode, isInside, isSourceCode, matches, own, shadowOf } from './dom.js';
import { alphaOf } from './colours.js';

/** The attributes that a name can be made of. */
const NAMING = ['aria-label', 'alt', 'title', 'placeholder', 'aria-placeholder', 'label'];
/** The role of these can change with no mutation of their own. */
const CHANGES_ROLE = new Set(['th', 'input', 'svg', 'body']);
/** Past this many changed subtrees, indexing the whole document again is as quick. */
const MAX_PENDING = 2000;

/**
 * Text with all that the engine ignores in a comparison removed, and white space too, so that pieces can be joined.
 * @param {string} text
 */
export function fold(text) {
  if (/^[ -~\n\t]*$/.test(text)) return text.replace(/\s+/g, '').toUpperCase();
  return text.normalize('NFD').toLowerCase().toUpperCase().replace(/[\s\p{M}\p{Cf}\p{Co}\p{Cc}]+/gu, '');
}

/** Subtrees that have changed since they were last indexed. */
class Pending {
  /** @type {Set<Node> | null} Null stands for the whole document. */
  nodes = null;

  /** @param {Node} node */
  add(node) {
    if (this.nodes?.add(node).size === MAX_PENDING) this.nodes = null;
  }

  /**
   * @param {(node: Node, connected: boolean) => void} index
   * @param {{ clear(): void }[]} tables What is emptied before the whole document is indexed.
   */
  drain(index, tables) {
    const { nodes } = this;
    this.nodes = new Set();
    if (!nodes) for (const table of tables) table.clear();
    for (const top of nodes ?? [document]) {
      const connected = own(top, 'isConnected');
      if (!isInside(top, outer => nodes?.has(outer) || isSourceCode(outer))) forEachNode(top, node => index(node, connected));
    }
  }
}

class Inventory {
  /** @type {Map<Element, string>} Every element, with its role. */
  roles = new Map();
  /** @type {Set<Element>} The elements whose role is not `generic`, or may stop being so unnoticed. */
  meaningful = new Set();
  /** @type {Map<Node, string[]>} The folded text of each text node, and the folded naming attributes of each element. */
  words = new Map();
  /** @type {Set<ShadowRoot>} */
  shadowRoots = new Set();
  /** @type {Set<Element>} */
  fields = new Set();
  /** @type {Set<Element>} The elements with `aria-labelledby`. */
  labelled = new Set();
  /** @type {Set<Element>} Dialogs, menus and the like, and the controls that say that they have one open. */
  popUps = new Set();
  /** @type {Set<Element>} */
  frames = new Set();
  /** @type {Set<Element>} The elements with `aria-busy="true"`. */
  busy = new Set();
  /** @type {Set<Node>} The elements that break the rules of the DOM, as a form does whose fields hide its methods. */
  unreadable = new Set();
  /** @type {Map<Element, CSSStyleDeclaration>} The elements that are taken out of the flow. */
  placed = new Map();
  /** @type {Set<Element>} The elements that a hit test passes through. */
  unhittable = new Set();
  /** @type {Map<Element, string[]>} The pseudo-elements of each element that are painted and taken out of the flow. */
  overlays = new Map();
  /** @type {Map<Element, number>} How far a strong shadow or outline may reach from each element that has one. */
  spreading = new Map();
  /** @type {(root: ShadowRoot) => void} Called for each shadow root that is found. */
  onShadowRoot = () => {};

  #markup = new Pending();
  #styles = new Pending();
  #paint = new Pending();
  #styleVersion = '';

  /** @param {Node} node The top of a subtree that was added, removed or changed. */
  invalidate(node) {
    this.#markup.add(node);
    this.restyled(node);
  }

  /** @param {Node} node The top of a subtree whose styles may have changed. */
  restyled(node) {
    this.#styles.add(node);
    this.#paint.add(node);
  }

  /** @param {Element} element */
  attributeChanged(element) {
    if (this.roles.has(element)) this.#index(element, own(element, 'isConnected'));
    this.restyled(element);
  }

  reset() {
    this.#markup.nodes = this.#styles.nodes = this.#paint.nodes = null;
  }

  /** Brings all but the tables of styles up to date. */
  refresh() {
    const tables = [this.roles, this.meaningful, this.words, this.shadowRoots, this.fields, this.labelled, this.popUps, this.frames, this.busy, this.unreadable];
    this.#markup.drain((node, connected) => this.#index(node, connected), tables);
  }

  /** @param {string} version Differs whenever the style sheets do. */
  refreshStyles(version) {
    if (version !== this.#styleVersion) this.#styles.nodes = this.#paint.nodes = null;
    this.#styleVersion = version;
    this.#styles.drain((node, connected) => node instanceof Element && this.#indexStyle(node, connected), [this.placed]);
  }

  /** Brings the tables of paint up to date, after `refreshStyles`. Only a claim of what is seen needs them. */
  refreshPaint() {
    this.#paint.drain((node, connected) => node instanceof Element && this.#indexPaint(node, connected), [this.unhittable, this.overlays, this.spreading]);
  }

  /** @returns {(Document | ShadowRoot)[]} */
  roots() {
    return [document, ...this.shadowRoots];
  }

  /** @param {string} selector */
  query(selector) {
    return this.roots().flatMap(root => [...root.querySelectorAll(selector)]);
  }

  /** @param {(role: string) => boolean} wanted */
  *withRole(wanted) {
    for (const element of this.meaningful) {
      const known = this.roles.get(element) ?? '';
      const tag = element.localName;
      if (wanted(CHANGES_ROLE.has(tag) || this.labelled.has(element) || tag.includes('-') ? roleOf(element) : known)) yield element;
    }
  }

  /** @type {(node: Node, connected: boolean) => void} */
  #index(node, connected) {
    try {
      this.#indexMarkup(node, connected);
      keep(this.unreadable, node, false);
    } catch {
      keep(this.unreadable, node, connected);
    }
  }

  /** @type {(node: Node, connected: boolean) => void} */
  #indexMarkup(node, connected) {
    if (node instanceof Text) return this.#setWords(node, connected ? [node.data] : []);
    if (!(node instanceof Element)) return;
    const role = connected ? roleOf(node) : '';
    const tag = node.localName;
    const attributed = connected && Element.prototype.hasAttributes.call(node);
    if (connected) this.roles.set(node, role);
    else this.roles.delete(node);
    this.#setWords(node, attributed ? NAMING.map(name => node.getAttribute(name) ?? '') : []);
    keep(this.meaningful, node, connected && (role !== 'generic' || (attributed && node.hasAttribute('aria-labelledby')) || CHANGES_ROLE.has(tag) || tag.includes('-')));
    keep(this.fields, node, connected && (tag === 'input' || tag === 'textarea'));
    keep(this.labelled, node, attributed && node.hasAttribute('aria-labelledby'));
    keep(this.frames, node, role === 'frame');
    // A field's name may hide a method of its form.
    const form = attributed && 'form' in node && node.form;
    if (form instanceof HTMLFormElement) this.#index(form, true);
    keep(this.busy, node, attributed && node.getAttribute('aria-busy') === 'true');
    keep(this.popUps, node, /^(dialog|alertdialog|menu|listbox|tooltip)$/.test(role)
      || (attributed && node.getAttribute('aria-expanded') === 'true'));
    const shadow = shadowOf(node);
    if (!shadow) return;
    if (connected && !this.shadowRoots.has(shadow)) this.onShadowRoot(shadow);
    keep(this.shadowRoots, shadow, connected);
  }

  /** @type {(node: Node, texts: string[]) => void} */
  #setWords(node, texts) {
    const words = texts.filter(text => /\S/.test(text)).map(fold).filter(Boolean);
    if (words.length) this.words.set(node, words);
    else this.words.delete(node);
  }

  /** @type {(element: Element, connected: boolean) => void} */
  #indexStyle(element, connected) {
    const style = connected ? getComputedStyle(element) : null;
    const position = style?.position ?? 'static';
    if (style && (position === 'absolute' || position === 'fixed')) this.placed.set(element, style);
    else this.placed.delete(element);
  }

  /** @type {(element: Element, connected: boolean) => void} */
  #indexPaint(element, connected) {
    const style = connected ? getComputedStyle(element) : null;
    keep(this.unhittable, element, style?.pointerEvents === 'none' || (connected && matches(element, '[inert], [inert] *')));
    const overlays = style ? ['::before', '::after', '::backdrop'].filter(side => isPaintedOverlay(element, side)) : [];
    if (overlays.length) this.overlays.set(element, overlays);
    else this.overlays.delete(element);
    const reach = style ? spreadOf(style) : 0;
    if (reach) this.spreading.set(element, reach);
    else this.spreading.delete(element);
  }
}

/** @type {<T>(set: Set<T>, member: T, belongs: boolean) => void} */
const keep = (set, member, belongs) => void (belongs ? set.add(member) : set.size && set.delete(member));

/** @type {(element: Element, side: string) => boolean} */
function isPaintedOverlay(element, side) {
  if (side === '::backdrop' && !matches(element, '[popover]')) return false;
  const style = getComputedStyle(element, side);
  if ((side !== '::backdrop' && style.content === 'none') || !/absolute|fixed/.test(style.position) || style.display === 'none') return false;
  return style.backgroundColor !== 'rgba(0, 0, 0, 0)' || style.backgroundImage !== 'none' || (style.backdropFilter ?? 'none') !== 'none' || spreadOf(style) > 0;
}

/** @type {(style: CSSStyleDeclaration) => number} At most how far an element paints outside its box, strongly enough to hide anything. */
export function spreadOf({ boxShadow, outlineStyle, outlineWidth, filter, borderImageSource }) {
  const outline = outlineStyle === 'none' || outlineStyle === 'auto' ? '' : outlineWidth;
  if (borderImageSource !== 'none' || filter.includes('url(')) return 10_000;
  if (boxShadow === 'none' && !outline && filter === 'none') return 0;
  const shadows = `${boxShadow} ${filter}`;
  const strength = (shadows.match(/\w+\([^()]*\)/g) ?? []).reduce((sum, colour) => sum + alphaOf(colour), 0);
  const lengths = `${strength >= 0.5 ? shadows : ''} ${outline}`.match(/[\d.e+]+px/g) ?? [];
  const reach = lengths.reduce((sum, length) => sum + parseFloat(length), 0);
  return reach > 4 ? reach : 0;
}

export const inventory = new Inventory();
