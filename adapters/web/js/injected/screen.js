// One reading of the document, and the facts that hold for all of it: which dialog is modal, and what labels what.

import { CONTROLS, labelIndex, labelledBy, roleOf } from './aria.js';
import { Covers } from './cover.js';
import { centerOf, encloses, focused, hasArea, hitAt, hitsAt, overlap } from './dom.js';
import { inventory } from './inventory.js';
import { Layout, isAround } from './layout.js';
import { Occluders } from './occluders.js';
import { session } from './session.js';

/** @typedef {import('./layout.js').Item} Item */

/** It is good until the running task ends, as the page may then change. */
export class Screen {
  /** @type {Map<Element, Element>} The control that each target of an `aria-labelledby` names. */
  #named = new Map();
  /** @type {boolean | undefined} */
  #isDimmed;
  /** @type {Set<Node> | null} The subtrees that something is claimed of, whose nodes get the doubts about their paint. */
  claimed = null;
  /** @type {Map<Element, import('./lists.js').Items> | null} The lists that lack rows, if they were looked for. */
  partialLists = null;
  /** Whether it is read for an accessibility audit. */
  audit = false;

  constructor() {
    labelIndex.roots.clear();
    inventory.refresh();
    const layout = this.layout = new Layout(session.selectors);
    /** The pop-ups that are drawn, in the order of the document. */
    this.popUps = [...inventory.popUps].flatMap(element => (element.checkVisibility() && layout.itemOf(element)) || [])
      .sort((a, b) => (a.element.compareDocumentPosition(b.element) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
    const dialogs = this.popUps.filter(item => item.role.endsWith('dialog') && !item.unseen);
    const nativeModals = dialogs.filter(item => item.element.matches(':modal'));
    // The latest of several is the one that holds the focus.
    this.nativeModal = nativeModals.findLast(item => encloses(item.element, focused())) ?? nativeModals.at(-1);
    this.occluders = new Occluders(layout);
    this.covers = new Covers(this.occluders, this.nativeModal);
    this.drawnModal = dialogs.findLast(item => item.element.getAttribute('aria-modal') === 'true')
      ?? dialogs.findLast(item => this.#hasBackdrop(item)) ?? this.#popUpThatMutesTheRest();
    for (const element of inventory.labelled) {
      if (!CONTROLS.has(roleOf(element))) continue;
      for (const label of labelledBy(element)) if (!this.#named.has(label) || element.checkVisibility()) this.#named.set(label, element);
    }
  }

  /**
   * The drawn control that an element is the label of.
   * @param {Element} element
   */
  controlOf(element) {
    const control = this.#named.get(element) ?? (element instanceof HTMLLabelElement ? element.control : null);
    return control && CONTROLS.has(this.layout.itemOf(control)?.role ?? '') ? control : null;
  }

  /**
   * Whether something fixed and as large as the viewport takes the clicks around a dialog.
   * @param {Item} dialog
   */
  #hasBackdrop(dialog) {
    const hit = this.layout.itemOf(hitAt(1, 1));
    return hit !== null && !encloses(dialog.element, hit.element) && isBackdrop(hit);
  }

  /**
   * Whether a modal dialog's backdrop shuts an item off. A list that pops up over the dialog is outside it, and is not.
   * @param {Item} item
   */
  isUnderBackdrop(item) {
    const seen = overlap(item.box, item.space.view);
    if (item.muted || !hasArea(seen, 0)) return item.muted || !item.space.clipped;
    this.#isDimmed ??= hitsAt(1, 1).some(hit => {
      const other = this.layout.itemOf(hit);
      return other && isBackdrop(other);
    });
    if (!this.#isDimmed || !floats(item)) return this.#isDimmed;
    return this.covers.stackAt(item, ...centerOf(seen))?.over.some(other => isBackdrop(other) && !isAround(other, item)) ?? true;
  }

  /** The open dialog, menu or list for whose sake the page has hidden every other control from assistive technology. */
  #popUpThatMutesTheRest() {
    const popUps = this.popUps.filter(item => /^(dialog|alertdialog|menu|listbox)$/.test(item.role) && !item.unseen && !item.muted)
      .filter(item => item.role.endsWith('dialog') || floats(item));
    let mutes = false;
    for (const control of popUps.length ? inventory.withRole(role => CONTROLS.has(role)) : []) {
      const item = popUps.some(popUp => encloses(popUp.element, control)) ? null : this.layout.itemOf(control);
      if (!item || item.unseen) continue;
      // The field or button that opened it may be spared.
      if (!item.muted && control.getAttribute('aria-expanded') !== 'true') return undefined;
      mutes ||= item.parent?.muted ?? false;
    }
    return mutes ? popUps.at(-1) : undefined;
  }
}

/** @type {(item: Item | null) => boolean} */
const floats = item => item !== null && (item.position === 'absolute' || item.position === 'fixed' || floats(item.parent));

/** @type {(item: Item) => boolean} */
const isBackdrop = ({ box, position, element }) => hasFixedOverlay(element)
  || ((position === 'fixed' || position === 'absolute') && box.right - box.left >= innerWidth - 20 && box.bottom - box.top >= innerHeight - 20);

/** @type {(element: Element) => boolean} */
const hasFixedOverlay = element => ['::before', '::after'].some(side => {
  const { content, position, width } = getComputedStyle(element, side);
  return content !== 'none' && position === 'fixed' && parseFloat(width) >= innerWidth - 20;
});
