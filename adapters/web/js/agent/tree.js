// The second pass: from the survey to the nodes of a tree, with wrappers left out and text joined as a person reads it.

import { CONTROLS, labelIndex, labelledBy, labelsOf, nameOf } from './aria.js';
import { Covers, reaches } from './cover.js';
import { centerOf, encloses, focused, hasArea, hitAt, holds, matches, meet, overlap, singleSpaced, union } from './dom.js';
import { addState, surfaceOf } from './fields.js';
import { PICTURES, SPACE, survey } from './survey.js';

/** @typedef {import('./survey.js').Item} Item */
/** @typedef {import('./survey.js').Unseen} Unseen */
/** @typedef {import('./dom.js').Box} Box */
/**
 * A node on its way into the tree.
 * @typedef {object} Draft
 * @property {Element | Text} source
 * @property {Record<string, any>} fields What goes to the engine, by the names of its `Node`.
 * @property {Box} box
 * @property {boolean} onScreen
 * @property {boolean} loose Whether it is bare text, with no element of its own.
 * @property {Draft[]} kids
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

/** @type {(a: Unseen | undefined, b: Unseen | undefined) => boolean} */
const seenAlike = (a, b) => (a === undefined) === (b === undefined);
/** @type {(draft: Draft) => boolean} */
const isPlainText = ({ fields }) => fields.role === 'text' && !fields.clickable && !fields.test_id && !fields.css && !fields.label_for;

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
    if (space && fields.inline) fields.text = ` ${fields.text ?? ''}`;
    space = false;
    const joins = last && isPlainText(last) && isPlainText(draft) && last.fields.inline && fields.inline && seenAlike(last.fields.unseen, fields.unseen)
      && ((last.loose && draft.loose)
        || (last.loose && /[\p{L}\p{N}]\s*$/u.test(last.fields.text))
        || (draft.loose && /^\s*[\p{L}\p{N}]/u.test(fields.text)));
    if (joins) {
      last.fields.text += fields.text;
      last.box = union(last.box, draft.box);
      last.onScreen ||= draft.onScreen;
      last.loose = true;
    } else {
      joined.push(draft);
    }
  }
  let end = joined.at(-1);
  while (space && end?.kids.length) end = end.kids.at(-1);
  if (space && end?.fields.inline) end.fields.text = `${end.fields.text ?? ''} `;
  return joined;
}

/**
 * The tree of the document, parents first.
 * @param {{ selectors: string[], testId: string, frameOf: (element: Element) => string | undefined }} options
 * @returns {{ rows: Row[], roots: ShadowRoot[] }}
 */
export function buildTree({ selectors, testId, frameOf }) {
  labelIndex.roots.clear();
  const { root, items, sheets, roots } = survey();
  if (!root) return { rows: [], roots };
  const covers = new Covers(sheets);
  const active = focused();
  const all = [...items.values()];
  const dialogs = all.filter(item => item.role.endsWith('dialog') && !item.unseen);
  const nativeModals = dialogs.filter(item => item.element.matches(':modal'));
  // The latest of several is the one that holds the focus.
  const nativeModal = nativeModals.findLast(item => encloses(item.element, active)) ?? nativeModals.at(-1);
  const drawnModal = dialogs.findLast(item => item.element.getAttribute('aria-modal') === 'true')
    ?? dialogs.findLast(item => hasBackdrop(item, covers)) ?? popUpThatMutesTheRest(all);

  /** @type {Map<Element, Element>} */
  const controlOf = new Map();
  for (const { element, role } of all) {
    if (!CONTROLS.has(role)) continue;
    for (const label of labelsOf(element)) controlOf.set(label, element);
    for (const label of labelledBy(element)) controlOf.set(label, element);
  }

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
    const seen = others.map(other => items.get(other)).find(other => other && !unseenOf(other));
    if (seen) return seen;
    if (item.unseen !== 'transparent' || !parent || parent.opacity < 0.05 || !hasArea(overlap(item.box, item.space.reach))) return null;
    // It is transparent over a drawing of itself, and takes the click.
    const [x, y] = centerOf(item.box);
    const drawn = [parent, ...parent.kids].some(other => other !== item && !other.unseen && holds(other.box, x, y) && hasPaint(other));
    return drawn && !(element instanceof HTMLButtonElement) && (!holds(item.space.view, x, y) || reaches(element, hitAt(x, y))) ? item : null;
  }

  /**
   * Adds to `drafts` what an item comes to: itself, or for a bare wrapper, what it holds.
   * @param {Draft[]} drafts
   * @param {Item} item
   * @param {boolean} shutOff Whether it is outside the browser's own modal dialog.
   * @param {boolean} outside Whether it is outside a modal dialog that the page draws.
   * @returns {unknown}
   */
  function draft(drafts, item, shutOff, outside) {
    if (item === SPACE) return drafts.push(GAP);
    const { element, source } = item;
    shutOff &&= item !== nativeModal;
    outside &&= item !== drawnModal;
    /** @type {Record<string, any>} */
    const fields = { role: 'text' };
    /** @type {Draft} */
    const self = { source, fields, box: item.box, onScreen: meet(item.box, item.space.view), loose: !item.role, kids: [] };
    if (item.inline) fields.inline = true;
    if (item.disabled) fields.disabled = true;
    if (item.inert || shutOff) fields.inert = true;
    if (item.text) fields.text = singleSpaced(item.text);
    if (!item.role) {
      const unseen = unseenOf(item) ?? (covers.blendsIn(item) ? 'transparent' : null);
      if (unseen) fields.unseen = unseen;
      if (outside && isUnderBackdrop(item, covers)) fields.inert = true;
      return drafts.push(self);
    }

    const role = item.muted && !outside && !NEVER_MUTED.has(item.role) ? 'generic' : item.role;
    const control = CONTROLS.has(role);
    for (const kid of item.kids) draft(self.kids, kid, shutOff, outside);
    let kids = joinText(self.kids);
    fields.role = item === root ? 'document' : role;
    const id = element.getAttribute(testId);
    if (id) fields.test_id = id;
    const css = selectors.length ? selectors.filter(selector => matches(element, selector)) : selectors;
    if (css.length) fields.css = css;
    const labelled = controlOf.get(element);
    if (labelled && !control) fields.label_for = numberOf(labelled);
    if (item.scrolls) fields.scrollable = true;
    if (item.unread) fields.unread = item.unread;
    if (element === active && element !== document.body) fields.focused = true;
    if (!control && !labelled && isClickable(item, kids)) fields.clickable = true;

    const matters = fields.role !== 'generic' || fields.test_id || fields.css || fields.label_for || fields.scrollable
      || fields.unread || fields.clickable || fields.focused || fields.text || (!item.muted && element.hasAttribute('aria-label'));
    // A wrapper around nothing but a space still parts the words beside it, and an empty block breaks the line.
    if (!matters && !kids.length) return hasSpace(item) && drafts.push(GAP);
    if (!matters && (kids.length < 2 || !kids.some(kid => kid.fields.inline)) && !kids[0]?.loose) {
      for (const kid of kids) {
        if (!item.inline) kid.fields.inline &&= undefined;
        drafts.push(kid);
      }
      return;
    }

    const surface = role === 'textbox' ? surfaceOf(element) : null;
    if (role !== 'generic' || matters) {
      const name = item.muted && role === 'generic' ? '' : nameOf(element, role);
      if (name && item !== root && (role !== 'generic' || element.hasAttribute('aria-label') || !kids.length)) fields.name = name;
      addState(fields, element, role, surface);
    }
    if (role === 'heading') fields.level = Math.min(9, Number(element.getAttribute('aria-level') ?? element.localName.slice(1)) | 0 || 2);
    if (role === 'link' && element instanceof HTMLAnchorElement) fields.url = element.getAttribute('href');
    if (role === 'frame') fields.frame = frameOf(element) ?? '';
    if (item === nativeModal || item === drawnModal) fields.modal = true;
    if (control && role !== 'link') fields.inline &&= undefined;

    const seenKids = kids.filter(kid => !kid.fields.unseen);
    let unseen = seenKids.length ? null : unseenOf(item);
    const needsContent = SEEN_BY_CONTENT.has(role) || (kids.length > 0 && (role === 'generic' || role === 'link' || role === 'listitem'));
    if (!unseen && !seenKids.length && needsContent && !fields.text && !item.unread && !hasPicture(item)) {
      // A painted box is seen, unless it is there to show words that are not.
      const showsWords = kids.length > 0 && !control && !fields.clickable && role !== 'alert';
      if (showsWords || !hasPaint(item)) unseen = kids[0]?.fields.unseen ?? 'hidden';
    }
    const shown = (unseen || surface) && control ? standIn(item, surface) : null;
    if (shown) {
      self.box = overlap(shown.box, shown.space.reach);
      self.onScreen = meet(shown.box, shown.space.view);
    } else if (unseen) {
      fields.unseen = unseen;
    } else if (item.unseen) {
      self.box = seenKids.map(kid => kid.box).reduce(union);
    }
    self.onScreen ||= seenKids.some(kid => kid.onScreen);
    if (!fields.unseen && !fields.inert && !surface && (control || fields.clickable)) {
      const cover = covers.intercepting(item);
      if (cover) fields.covered_by = cover;
    }
    if (outside && !fields.unseen && (kids.length ? kids.every(kid => kid.fields.inert || kid.fields.unseen) : isUnderBackdrop(item, covers))) fields.inert = true;
    if (shutOff && kids.some(kid => !kid.fields.inert && !kid.fields.unseen)) delete fields.inert;

    if (kids.length === 1 && isPlainText(kids[0]) && seenAlike(kids[0].fields.unseen, fields.unseen) && !fields.text && (kids[0].loose || control)) {
      fields.text = kids[0].fields.text;
      if (fields.role === 'generic') fields.role = 'text';
      kids = [];
    }
    self.kids = kids;
    return drafts.push(self);
  }

  /** @type {Row[]} */
  const rows = [];
  /** @type {(draft: Draft, depth: number) => void} */
  const flatten = ({ source, fields, box, onScreen, kids }, depth) => {
    if (!onScreen && !fields.unseen) fields.scrolled_out = true;
    rows.push({ id: numberOf(source), depth, source, fields, box });
    for (const kid of kids) flatten(kid, depth + 1);
  };
  /** @type {Draft[]} */
  const tops = [];
  draft(tops, root, Boolean(nativeModal), Boolean(drawnModal));
  for (const top of tops) {
    delete top.fields.unseen;
    flatten({ ...top, onScreen: true }, 0);
  }
  return { rows, roots };
}

/**
 * Whether an element that is no control reacts to a click. A hand that merely echoes a control beside it does not say so.
 * @param {Item} item
 * @param {Draft[]} kids
 */
function isClickable({ element, style, parent }, kids) {
  const pointed = style.cursor === 'pointer' && parent?.style.cursor !== 'pointer' && !kids.some(kid => CONTROLS.has(kid.fields.role));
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
const hasSpace = item => item.text === ' ' || !item.inline || item.kids.some(hasSpace);

/** @type {(item: Item) => boolean} */
const hasPicture = item => item.kids.some(kid => kid.role && !kid.unseen && (hasPaint(kid) || hasPicture(kid)));

/**
 * Whether something fixed and as large as the viewport takes the clicks around a dialog.
 * @param {Item} dialog
 * @param {Covers} covers
 */
function hasBackdrop(dialog, covers) {
  const hit = hitAt(1, 1);
  return covers.at(1, 1).some(sheet => sheet.item.element === hit && isBackdrop(sheet) && !encloses(dialog.element, hit));
}

/** @type {(item: Item | null) => boolean} */
const floats = item => item !== null && (item.position === 'absolute' || item.position === 'fixed' || floats(item.parent));

/**
 * The open dialog, menu or list for whose sake the page has hidden every other control from assistive technology.
 * @param {Item[]} all
 */
function popUpThatMutesTheRest(all) {
  const popUps = all.filter(item => /^(dialog|alertdialog|menu|listbox)$/.test(item.role) && !item.unseen && !item.muted)
    .filter(item => item.role.endsWith('dialog') || floats(item));
  if (!popUps.length) return undefined;
  const isOutside = (/** @type {Item} */ item) => !popUps.some(popUp => encloses(popUp.element, item.element));
  const others = all.filter(item => CONTROLS.has(item.role) && !item.unseen && isOutside(item));
  // The field or button that opened it may be spared.
  const isOpener = (/** @type {Item} */ item) => item.element.getAttribute('aria-expanded') === 'true';
  return others.some(item => item.parent?.muted) && others.every(item => item.muted || isOpener(item)) ? popUps.at(-1) : undefined;
}

/** @type {(sheet: import('./survey.js').Sheet) => boolean} */
const isBackdrop = ({ box, style }) =>
  (style.position === 'fixed' || style.position === 'absolute') && style.pointerEvents !== 'none'
  && box.right - box.left >= innerWidth - 20 && box.bottom - box.top >= innerHeight - 20;

/**
 * Whether a modal dialog's backdrop shuts an item off. A list that pops up over the dialog is outside it, and is not.
 * @param {Item} item
 * @param {Covers} covers
 */
function isUnderBackdrop(item, covers) {
  if (!meet(item.box, item.space.view)) return item.muted || !item.space.clipped;
  return item.muted || covers.over(item, isBackdrop) !== null;
}
