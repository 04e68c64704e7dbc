// The second pass: from the layout to the nodes of a tree, with wrappers left out and text joined as a person reads it.

import { CONTROLS, asDrawn, nameOf, subroleOf } from './aria.js';
import { validationBubble } from './bubble.js';
import { isGreyedOut, standIn } from './controls.js';
import { contains, encloses, focused, hasArea, isWebKit, matches, meet, overlap, parentOf, singleSpaced, union } from './dom.js';
import { doubtsOf } from './doubts.js';
import { addState, surfaceOf } from './fields.js';
import { SPACE, hasPaint, isUnloaded } from './layout.js';
import { accessOf, isInTabOrder, propertiesOf } from './properties.js';
import { shownOf } from './words.js';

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
 * @property {boolean} claimed Whether it gets the doubts about its paint.
 * @property {Item[]} parts What a person sees of it: its pieces of text, or an element. None if it is seen by its children.
 * @property {Item} [painted] The control or alert that can be seen even if its words cannot.
 * @property {Draft[]} children
 */
/**
 * A node of the tree. `cover` is what may lie over it, if it is in doubt.
 * @typedef {Pick<Draft, 'source' | 'fields' | 'box' | 'parts' | 'painted'> & { id: number, depth: number, cover?: Element }} Row
 */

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
const isPlainText = ({ fields }) => fields.role === 'text' && !fields.clickable && !fields.test_id && !fields.css && !fields.label_for && !fields.subrole;

/**
 * Gives a node the text of two others, both as it is written and, where that differs, in the letter case that is drawn.
 * @param {Record<string, any>} fields
 * @param {Record<string, any>} first
 * @param {Record<string, any>} second
 */
function setText(fields, first, second) {
  if (first.drawn || second.drawn) fields.drawn = (first.drawn ?? first.text ?? '') + (second.drawn ?? second.text ?? '');
  if (first.shown || second.shown) fields.shown = (first.shown ?? first.text ?? '') + (second.shown ?? second.text ?? '');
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
      last.claimed ||= draft.claimed;
      last.parts.push(...draft.parts);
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
 * @param {{ selectors: string[], subroles: Set<string>, properties: Set<string>, testId: string, frameOf: (element: Element) => Record<string, string> }} options
 * @returns {Row[]}
 */
export function buildTree(screen, selection, { selectors, subroles, properties, testId, frameOf }) {
  const { layout, covers, nativeModal, drawnModal } = screen;
  const { root } = layout;
  if (!root) return [];
  const active = focused();

  /** @type {Item | undefined} What hides all of the viewport, and so whatever is scrolled into it. */
  let splash;

  /** @type {(item: Item, self?: Draft) => Unseen | null} What a fixed bar hides is only out of view, which goes in `self`. */
  const unseenOf = (item, self) => {
    const hidden = item.unseen ? null : covers.hiding(item);
    if (hidden && !hidden.forGood && self) self.onScreen = false;
    if (!hidden?.forGood) return item.unseen;
    if (!hidden.cover.space.scroller && contains(hidden.cover.box, layout.page.fixed.view)) splash = hidden.cover;
    return { behind: covers.name(hidden.cover.element) };
  };

  /**
   * Adds to `drafts` what an item comes to: itself, or for a bare wrapper, what it holds.
   * @param {Draft[]} drafts
   * @param {Item} item
   * @param {boolean} shutOff Whether it is outside the browser's own modal dialog.
   * @param {boolean} outside Whether it is outside a modal dialog that the page draws.
   * @param {boolean} complete Whether all inside it is read.
   * @param {boolean} claimed Whether something is claimed of it.
   * @returns {unknown}
   */
  function draft(drafts, item, shutOff, outside, complete, claimed) {
    if (item === SPACE) return drafts.push(GAP);
    const { element, source } = item;
    shutOff &&= item !== nativeModal;
    outside &&= item !== drawnModal;
    // What is claimed may lie in any frame.
    claimed ||= screen.claimed !== null && (screen.claimed.has(source) || item.role === 'frame');
    /** @type {Record<string, any>} */
    const fields = { role: 'text' };
    /** @type {Draft} */
    const self = { source, fields, box: item.box, onScreen: hasArea(overlap(item.box, item.space.view)), loose: !item.role, claimed, parts: [], children: [] };
    if (item.inline) fields.inline = true;
    if (item.disabled) fields.disabled = true;
    if (item.inert || shutOff) fields.inert = true;
    complete ||= selection.subtrees.has(source);
    const content = !item.role ? [] : complete ? layout.childrenOf(item) : selection.childrenOf(item);
    if (!item.role) {
      fields.text = singleSpaced(item.text);
      const drawn = asDrawn(fields.text, item.style);
      if (drawn !== fields.text) fields.drawn = drawn;
      const shown = claimed && !item.unseen ? shownOf(item) : null;
      const unseen = unseenOf(item, self) ?? (blendsIn(item, covers) ? 'transparent' : shown && !/[^\s\0]/.test(shown) ? 'clipped' : null);
      if (unseen) fields.unseen = unseen;
      else if (shown) fields.shown = singleSpaced(shown).replaceAll('\0', ' ');
      if (outside && screen.isUnderBackdrop(item)) fields.inert = true;
      self.parts = [item];
      return drafts.push(self);
    }

    const role = item.muted && !outside && !NEVER_MUTED.has(item.role) ? 'generic' : item.role;
    const control = CONTROLS.has(role);
    for (const child of content) draft(self.children, child, shutOff, outside, complete, claimed);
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
    const items = screen.partialLists?.get(element);
    if (items) fields.items = items;
    if (item.unread) fields.unread = item.unread;
    if (element === active && element !== document.body) fields.focused = true;
    if (!control && !labelled && isClickable(item, children)) fields.clickable = true;

    // Text keeps its place in its sentence, unless its narrower role is asked for or it has a node anyway.
    const subrole = (role !== 'generic' || fields.test_id || subroles.size > 0) && !item.muted && subroleOf(element);
    if (subrole && (role !== 'generic' || fields.test_id || subroles.has(subrole))) fields.subrole = subrole;

    const matters = fields.role !== 'generic' || fields.subrole || fields.items || fields.test_id || fields.css || fields.label_for || fields.scrollable
      || fields.unread || fields.clickable || fields.focused || (item.muted ? screen.audit && isInTabOrder(element) : element.hasAttribute('aria-label'));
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
      // The tooltip of something that is clicked by its words does not take their place.
      const isKnownByWords = role === 'generic' && children.length > 0 && !matches(element, '[aria-label], [aria-labelledby]') && (fields.clickable || !id);
      if (name && item !== root && !isKnownByWords) fields.name = name;
      addState(fields, element, role, surface);
    }
    if (role === 'heading') fields.level = Math.min(9, Number(element.getAttribute('aria-level') ?? element.localName.slice(1)) | 0 || 2);
    if (role === 'link' && element instanceof HTMLAnchorElement) fields.url = element.getAttribute('href');
    if (isUnloaded(element) && (self.onScreen || Reflect.get(element, 'complete'))) fields.unloaded = true;
    if (control && !fields.disabled && isGreyedOut(item)) fields.disabled = true;
    if (role === 'frame') Object.assign(fields, frameOf(element));
    if (item === nativeModal || item === drawnModal) fields.modal = true;
    if (control && role !== 'link') fields.inline &&= undefined;

    const seenChildren = children.filter(child => !child.fields.unseen);
    // An incomplete node matches no locator, so it need not be known what covers it. A frame passes that on to its content.
    const judged = complete || role === 'frame';
    let unseen = seenChildren.length ? null : judged ? unseenOf(item, self) : item.unseen;
    const needsContent = complete && (SEEN_BY_CONTENT.has(role) || (children.length > 0 && (role === 'generic' || role === 'link' || role === 'listitem')));
    if (!unseen && !seenChildren.length && needsContent && !item.unread && !hasPicture(item)) {
      // A painted box is seen, unless it is there to show words that are not.
      const showsWords = children.length > 0 && !control && !fields.clickable && role !== 'alert';
      if (showsWords || !hasPaint(item)) unseen = children[0]?.fields.unseen ?? 'hidden';
    }
    const shown = (unseen || surface) && control && complete ? standIn(layout, item, surface, unseenOf) : null;
    if (shown) {
      self.box = overlap(shown.place.box, shown.place.space.reach);
      self.onScreen = meet(shown.place.box, shown.place.space.view);
    } else if (unseen) {
      fields.unseen = unseen;
    } else if (item.unseen) {
      self.box = seenChildren.map(child => child.box).reduce(union);
    }
    if (seenChildren.some(child => child.onScreen)) self.onScreen = true;
    // What is in view of it may all be under a bar.
    else if (complete && seenChildren.length && seenChildren.every(child => meet(child.box, item.space.view))) self.onScreen = false;
    if (judged && !seenChildren.length) self.parts = [shown?.drawing ?? item];
    if (complete && !fields.unseen && !fields.inert && !surface && (control || fields.clickable)) {
      const cover = covers.intercepting(item, claimed);
      if (cover) fields.covered_by = cover;
    }
    if (outside && judged && !fields.unseen && (children.length ? children.every(child => child.fields.inert || child.fields.unseen) : screen.isUnderBackdrop(item))) fields.inert = true;
    if (shutOff && children.some(child => !child.fields.inert && !child.fields.unseen)) delete fields.inert;

    if (complete && children.length === 1 && isPlainText(children[0]) && seenAlike(children[0].fields.unseen, fields.unseen) && (children[0].loose || control)) {
      setText(fields, fields, children[0].fields);
      if (fields.role === 'generic') fields.role = 'text';
      if (!shown) self.parts = children[0].parts;
      self.claimed ||= children[0].claimed;
      if (claimed && (control || role === 'alert') && hasPaint(item)) self.painted = item;
      children = [];
    }
    self.children = claimed && complete && role === 'combobox' && element instanceof HTMLSelectElement ? optionsOf(element, self) : children;
    return drafts.push(self);
  }

  /** @type {(list: HTMLSelectElement, self: Draft) => Draft[]} What a closed list offers. */
  const optionsOf = (list, self) => [...list.options].filter(option => !option.hidden && getComputedStyle(option).display !== 'none').map(option => {
    const [name, css] = [option.label, selectors.filter(selector => matches(option, selector))];
    const fields = { role: 'option', name, text: name, unseen: 'collapsed', css, test_id: option.getAttribute(testId) ?? '', selected: option.selected, disabled: option.disabled };
    return { ...self, source: option, fields, parts: [], children: [] };
  });

  /** @type {Row[]} */
  const rows = [];
  /** @type {(draft: Draft, depth: number) => void} */
  const flatten = ({ source, fields, box, onScreen, claimed, parts, painted, children }, depth) => {
    // A claim does not rest on this guess, as it can scroll there and look.
    if (!onScreen && !claimed && splash && !fields.incomplete && !encloses(splash.element, source instanceof Text ? parentOf(source) : source)) {
      fields.unseen ??= { behind: covers.name(splash.element) };
    }
    if (!onScreen && !fields.unseen) fields.scrolled_out = true;
    const found = claimed && !fields.unseen ? parts.map(part => doubtsOf(covers, part)) : [];
    if (found.length) fields.doubts = [...new Set(found.flatMap(({ doubts }) => doubts))];
    if (found.length && found.every(({ contrast }) => contrast)) fields.contrast = Math.min(...found.map(({ contrast }) => contrast ?? 1));
    // The words of an `<input>` button are no node of the document.
    if (screen.audit && found.length && fields.text && source instanceof HTMLInputElement) {
      fields.contrast = doubtsOf(covers, { ...parts[0], role: '', text: fields.text, parent: parts[0], effects: null }).contrast;
    }
    if (properties.size && !fields.incomplete) fields.properties = propertiesOf(source, properties);
    if (screen.audit) fields.access = accessOf(source instanceof Element ? layout.itemOf(source) : null, parts);
    rows.push({ id: numberOf(source), depth, source, fields, box, parts: claimed ? parts.map(drawingOf) : [], painted, cover: found.find(({ cover }) => cover)?.cover });
    for (const child of children) flatten(child, depth + 1);
  };
  /** @type {Draft[]} */
  const tops = [];
  draft(tops, root, Boolean(nativeModal), Boolean(drawnModal), false, false);
  for (const top of tops) {
    delete top.fields.unseen;
    const bubble = validationBubble();
    if (bubble) top.children.push({ ...bubble, fields: { role: 'alert', text: bubble.text }, onScreen: true, loose: false, claimed: false, parts: [], children: [] });
    flatten({ ...top, onScreen: true, parts: [] }, 0);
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
 * Whether text is drawn in no colour, or in that of the plain background behind it. That much needs no picture.
 * @param {Item} text
 * @param {import('./cover.js').Covers} covers
 */
function blendsIn(text, covers) {
  const { style } = text;
  let ground = text.fill ? text : text.parent;
  while (ground && !ground.fill) ground = ground.parent;
  if (![ground?.fill ?? 'rgb(255, 255, 255)', 'rgba(0, 0, 0, 0)'].includes(style.color) || (!ground && window !== top)) return false;
  return style.textShadow === 'none' && !parseFloat(style.webkitTextStrokeWidth) && !(text.element instanceof SVGElement) && doubtsOf(covers, text).contrast === 1;
}

/**
 * What to look for in a picture. The letters of a canvas or an option have no boxes, and WebKit's list box draws its options itself.
 * @param {Item} item
 * @returns {Item}
 */
function drawingOf(item) {
  const isDrawnByParent = /^opt(ion|group)$/.test(item.element.localName) && (!item.role || isWebKit());
  return item.drawnBy ?? (isDrawnByParent && item.parent ? drawingOf(item.parent) : item);
}

/** @type {(item: Item) => boolean} */
const hasSpace = item => item.text === ' ' || !item.inline || (item.children ?? []).some(hasSpace);

/** @type {(item: Item) => boolean} */
const hasPicture = item => (item.children ?? []).some(child => child.role && !child.unseen && (hasPaint(child) || hasPicture(child)));
