// The second pass: from the layout to the nodes of a tree, with wrappers left out and text joined as a person reads it.

import { CONTROLS, asDrawn, labelsOf, nameOf } from './aria.js';
import { reaches } from './cover.js';
import { centerOf, focused, hasArea, hitAt, holds, matches, meet, overlap, singleSpaced, union } from './dom.js';
import { addState, surfaceOf } from './fields.js';
import { PICTURES, SPACE } from './layout.js';
import { isUnderBackdrop } from './screen.js';

/** @typedef {import('./layout.js').Item} Item */
/** @typedef {import('./layout.js').Unseen} Unseen */
/** @typedef {import('./dom.js').Box} Box */
/**
 * A node on its way into the tree.
 * @typedef {object} Draft
 * @property {Element | Text} source
 * @property {Record<string, any>} fields What goes to the engine, by the names of its `Node`.
 * @property {Box} box
 * @property {boolean} onScreen
 * @property {boolean} loose Whether it is bare text, with no element of its own.
 * @property {Draft[]} children
 */
/** @typedef {{ id: number, depth: number, source: Element | Text, fields: Record<string, any>, box: Box }} Row */

/** These are nothing to see unless they hold something, as an empty live region shows. */
const SEEN_BY_CONTENT = new Set(['alert', 'status', 'log', 'heading', 'tooltip', 'dialog', 'alertdialog']);
/** A person sees these for what they are, even when they are hidden from assistive technology. */
const NEVER_MUTED = new Set(['alert', 'status', 'dialog', 'alertdialog', 'frame', 'canvas']);

/** White space between two drafts. */
const GAP = /** @type {Draft} */ ({});

/** @type {WeakMap<Node, number>} */
const numbers = new WeakMap();
let lastNumber = 0;

/** @param {Node} node */
function numberOf(node) {
  const known = numbers.get(node);
  if (!known) numbers.set(node, ++lastNumber);
  return known ?? lastNumber;
}

/** @type {(node: Node) => number | undefined} The number of a node that has been in a tree. */
export const knownNumber = node => numbers.get(node);

/** @type {(a: Unseen | undefined, b: Unseen | undefined) => boolean} */
const seenAlike = (a, b) => (a === undefined) === (b === undefined);
/** @type {(draft: Draft) => boolean} */
const isPlainText = ({ fields }) => fields.role === 'text' && !fields.clickable && !fields.test_id && !fields.css && !fields.label_for;

/**
 * Gives a node the text of two others, both as it is written and, where that differs, in the letter case that is drawn.
 * @param {Record<string, any>} fields
 * @param {Record<string, any>} first
 * @param {Record<string, any>} second
 */
function setText(fields, first, second) {
  if (first.drawn || second.drawn) fields.drawn = (first.drawn ?? first.text ?? '') + (second.drawn ?? second.text ?? '');
  fields.text = (first.text ?? '') + (second.text ?? '');
}

/**
 * Joins neighbouring text into runs. Words that are only styled stay part of their sentence, so that
 * "No <b>payment received</b>" does not say "payment received".
 * @param {Draft[]} drafts
 */
function joinText(drafts) {
  if (drafts.length < 2 && drafts[0] !== GAP) return drafts;
  /** @type {Draft[]} */
  const joined = [];
  let space = false;
  for (const draft of drafts) {
    if (draft === GAP) {
      space = true;
      continue;
    }
    const last = joined.at(-1);
    const { fields } = draft;
    if (space && fields.inline) setText(fields, { text: ' ' }, fields);
    space = false;
    const joins = last && isPlainText(last) && isPlainText(draft) && last.fields.inline && fields.inline && seenAlike(last.fields.unseen, fields.unseen)
      && ((last.loose && draft.loose)
        || (last.loose && /[\p{L}\p{N}]\s*$/u.test(last.fields.text))
        || (draft.loose && /^\s*[\p{L}\p{N}]/u.test(fields.text)));
    if (joins) {
      setText(last.fields, last.fields, fields);
      last.box = union(last.box, draft.box);
      last.onScreen ||= draft.onScreen;
      last.loose = true;
    } else {
      joined.push(draft);
    }
  }
  let end = joined.at(-1);
  while (space && end?.children.length) end = end.children.at(-1);
  if (space && end?.fields.inline) setText(end.fields, end.fields, { text: ' ' });
  return joined;
}

/**
 * The selected part of the document as a tree, parents first.
 * @param {import('./screen.js').Screen} screen
 * @param {import('./selection.js').Selection} selection
 * @param {{ selectors: string[], testId: string, frameOf: (element: Element) => Record<string, string> }} options
 * @returns {Row[]}
 */
export function buildTree(screen, selection, { selectors, testId, frameOf }) {
  const { layout, covers, nativeModal, drawnModal } = screen;
  const { root } = layout;
  if (!root) return [];
  const active = focused();

  /** @type {(item: Item) => Unseen | null} */
  const unseenOf = item => {
    const cover = item.unseen ? null : covers.hiding(item);
    return item.unseen ?? (cover ? { behind: cover } : null);
  };

  /**
   * The item that a person sees for a control whose own box is not seen.
   * @param {Item} item
   * @param {Element | null} surface
   */
  function standIn(item, surface) {
    const { element, parent } = item;
    if (item.unseen === 'hidden' || (!surface && !('labels' in element))) return null;
    // A label speaks for a box or a file field that is styled away; a text field has to be seen itself.
    const labelled = element instanceof HTMLInputElement && /checkbox|radio|file|range/.test(element.type);
    const others = surface ? [surface] : labelled || element instanceof HTMLSelectElement ? labelsOf(element) : [];
    const seen = others.map(other => layout.itemOf(other)).find(other => other && !unseenOf(other));
    if (seen) return seen;
    if (item.unseen !== 'transparent' || !parent || parent.opacity < 0.05 || !hasArea(overlap(item.box, item.space.reach))) return null;
    // It is transparent over a drawing of itself, and takes the click.
    const [x, y] = centerOf(item.box);
    const drawn = [parent, ...layout.childrenOf(parent)].some(other => other !== item && !other.unseen && holds(other.box, x, y) && hasPaint(other));
    return drawn && !(element instanceof HTMLButtonElement) && (!holds(item.space.view, x, y) || reaches(element, hitAt(x, y))) ? item : null;
  }

  /**
   * Adds to `drafts` what an item comes to: itself, or for a bare wrapper, what it holds.
   * @param {Draft[]} drafts
   * @param {Item} item
   * @param {boolean} shutOff Whether it is outside the browser's own modal dialog.
   * @param {boolean} outside Whether it is outside a modal dialog that the page draws.
   * @param {boolean} complete Whether all inside it is read.
   * @returns {unknown}
   */
  function draft(drafts, item, shutOff, outside, complete) {
    if (item === SPACE) return drafts.push(GAP);
    const { element, source } = item;
    shutOff &&= item !== nativeModal;
    outside &&= item !== drawnModal;
    /** @type {Record<string, any>} */
    const fields = { role: 'text' };
    /** @type {Draft} */
    const self = { source, fields, box: item.box, onScreen: meet(item.box, item.space.view), loose: !item.role, children: [] };
    if (item.inline) fields.inline = true;
    if (item.disabled) fields.disabled = true;
    if (item.inert || shutOff) fields.inert = true;
    complete ||= selection.subtrees.has(source);
    const content = !item.role ? [] : complete ? layout.childrenOf(item) : selection.childrenOf(item);
    if (item.text) {
      fields.text = singleSpaced(item.text);
      const drawn = asDrawn(fields.text, item.style);
      if (drawn !== fields.text) fields.drawn = drawn;
    }
    if (!item.role) {
      const unseen = unseenOf(item) ?? (covers.blendsIn(item) ? 'transparent' : null);
      if (unseen) fields.unseen = unseen;
      if (outside && isUnderBackdrop(item, covers)) fields.inert = true;
      return drafts.push(self);
    }

    const role = item.muted && !outside && !NEVER_MUTED.has(item.role) ? 'generic' : item.role;
    const control = CONTROLS.has(role);
    for (const child of content) draft(self.children, child, shutOff, outside, complete);
    let children = joinText(self.children);
    fields.role = item === root ? 'document' : role;
    const id = element.getAttribute(testId);
    if (id) fields.test_id = id;
    const css = selectors.length ? selectors.filter(selector => matches(element, selector)) : selectors;
    if (css.length) fields.css = css;
    const labelled = screen.controlOf(element);
    if (labelled && !control) fields.label_for = numberOf(labelled);
    if (!complete) fields.incomplete = true;
    if (item.scrolls) fields.scrollable = true;
    if (item.unread) fields.unread = item.unread;
    if (element === active && element !== document.body) fields.focused = true;
    if (!control && !labelled && isClickable(item, children)) fields.clickable = true;

    const matters = fields.role !== 'generic' || fields.test_id || fields.css || fields.label_for || fields.scrollable
      || fields.unread || fields.clickable || fields.focused || fields.text || (!item.muted && element.hasAttribute('aria-label'));
    // A wrapper around nothing but a space still parts the words beside it, and an empty block breaks the line.
    if (!matters && !children.length) return hasSpace(item) && drafts.push(GAP);
    if (!matters && (children.length < 2 || !children.some(child => child.fields.inline)) && !children[0]?.loose) {
      for (const child of children) {
        if (!item.inline) child.fields.inline &&= undefined;
        drafts.push(child);
      }
      return;
    }

    const surface = role === 'textbox' ? surfaceOf(element) : null;
    if (role !== 'generic' || matters) {
      const name = item.muted && role === 'generic' ? '' : nameOf(element, role);
      if (name && item !== root && (role !== 'generic' || element.hasAttribute('aria-label') || !children.length)) fields.name = name;
      addState(fields, element, role, surface);
    }
    if (role === 'heading') fields.level = Math.min(9, Number(element.getAttribute('aria-level') ?? element.localName.slice(1)) | 0 || 2);
    if (role === 'link' && element instanceof HTMLAnchorElement) fields.url = element.getAttribute('href');
    if (role === 'frame') Object.assign(fields, frameOf(element));
    if (item === nativeModal || item === drawnModal) fields.modal = true;
    if (control && role !== 'link') fields.inline &&= undefined;

    const seenChildren = children.filter(child => !child.fields.unseen);
    // An incomplete node matches no locator, so it need not be known what covers it. A frame passes that on to its content.
    const judged = complete || role === 'frame';
    let unseen = seenChildren.length ? null : judged ? unseenOf(item) : item.unseen;
    const needsContent = complete && (SEEN_BY_CONTENT.has(role) || (children.length > 0 && (role === 'generic' || role === 'link' || role === 'listitem')));
    if (!unseen && !seenChildren.length && needsContent && !fields.text && !item.unread && !hasPicture(item)) {
      // A painted box is seen, unless it is there to show words that are not.
      const showsWords = children.length > 0 && !control && !fields.clickable && role !== 'alert';
      if (showsWords || !hasPaint(item)) unseen = children[0]?.fields.unseen ?? 'hidden';
    }
    const shown = (unseen || surface) && control && complete ? standIn(item, surface) : null;
    if (shown) {
      self.box = overlap(shown.box, shown.space.reach);
      self.onScreen = meet(shown.box, shown.space.view);
    } else if (unseen) {
      fields.unseen = unseen;
    } else if (item.unseen) {
      self.box = seenChildren.map(child => child.box).reduce(union);
    }
    self.onScreen ||= seenChildren.some(child => child.onScreen);
    if (complete && !fields.unseen && !fields.inert && !surface && (control || fields.clickable)) {
      const cover = covers.intercepting(item);
      if (cover) fields.covered_by = cover;
    }
    if (outside && judged && !fields.unseen && (children.length ? children.every(child => child.fields.inert || child.fields.unseen) : isUnderBackdrop(item, covers))) fields.inert = true;
    if (shutOff && children.some(child => !child.fields.inert && !child.fields.unseen)) delete fields.inert;

    if (complete && children.length === 1 && isPlainText(children[0]) && seenAlike(children[0].fields.unseen, fields.unseen) && !fields.text && (children[0].loose || control)) {
      setText(fields, fields, children[0].fields);
      if (fields.role === 'generic') fields.role = 'text';
      children = [];
    }
    self.children = children;
    return drafts.push(self);
  }

  /** @type {Row[]} */
  const rows = [];
  /** @type {(draft: Draft, depth: number) => void} */
  const flatten = ({ source, fields, box, onScreen, children }, depth) => {
    if (!onScreen && !fields.unseen) fields.scrolled_out = true;
    rows.push({ id: numberOf(source), depth, source, fields, box });
    for (const child of children) flatten(child, depth + 1);
  };
  /** @type {Draft[]} */
  const tops = [];
  draft(tops, root, Boolean(nativeModal), Boolean(drawnModal), false);
  for (const top of tops) {
    delete top.fields.unseen;
    flatten({ ...top, onScreen: true }, 0);
  }
  return rows;
}

/**
 * Whether an element that is no control reacts to a click. A hand that merely echoes a control beside it does not say so.
 * @param {Item} item
 * @param {Draft[]} children
 */
function isClickable({ element, style, parent }, children) {
  const pointed = style.cursor === 'pointer' && parent?.style.cursor !== 'pointer' && !children.some(child => CONTROLS.has(child.fields.role));
  return pointed ? !CONTROLS.has(parent?.role ?? '') : element.hasAttribute('onclick');
}

/**
 * Whether an element draws anything besides its content.
 * @param {Item} item
 */
function hasPaint({ fill, style, element, role }) {
  if (!role) return true;
  return Boolean(fill) || PICTURES.has(element.localName) || style.backgroundImage !== 'none' || style.boxShadow !== 'none'
    || /[1-9]/.test(style.borderWidth) || ['::before', '::after'].some(side => getComputedStyle(element, side).content !== 'none');
}

/** @type {(item: Item) => boolean} */
const hasSpace = item => item.text === ' ' || !item.inline || (item.children ?? []).some(hasSpace);

/** @type {(item: Item) => boolean} */
const hasPicture = item => (item.children ?? []).some(child => child.role && !child.unseen && (hasPaint(child) || hasPicture(child)));
