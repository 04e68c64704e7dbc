// Roles and accessible names, by the rules of ARIA and HTML-AAM as Chromium applies them.
// They are computed here, not asked of the browser, so that every engine gives a page the same names.

import { childrenOf, closest, internalsOf, parentOf, squeeze } from './dom.js';

/** @type {(words: string) => Set<string>} */
const setOf = words => new Set(words.split(' '));

const ROLES = setOf(
  'alert alertdialog application article banner button cell checkbox columnheader combobox complementary ' +
    'contentinfo dialog document figure form grid group heading image link list listbox listitem log main menu ' +
    'menubar menuitem menuitemcheckbox menuitemradio meter navigation option progressbar radio radiogroup region ' +
    'row rowheader scrollbar search searchbox separator slider spinbutton status switch tab table tablist tabpanel ' +
    'textbox timer toolbar tooltip tree treeitem generic',
);
/** @type {Record<string, string | undefined>} */
const ROLE_ALIASES = { __proto__: undefined, img: 'image', gridcell: 'cell', treegrid: 'grid', directory: 'list', feed: 'list' };

const TAG_SUBROLES = new Map(
  Object.entries({
    blockquote: 'blockquote', caption: 'caption', code: 'code', dd: 'definition', del: 'deletion', dfn: 'term', dt: 'term',
    em: 'emphasis', ins: 'insertion', mark: 'mark', math: 'math', p: 'paragraph', s: 'deletion', strong: 'strong',
    sub: 'subscript', sup: 'superscript', tbody: 'rowgroup', tfoot: 'rowgroup', thead: 'rowgroup', time: 'time',
  }),
);
const SUBROLES = new Set([...TAG_SUBROLES.values(), 'feed', 'gridcell', 'marquee', 'note', 'treegrid']);

export const CONTROLS = setOf(
  'button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider ' +
    'spinbutton switch tab textbox treeitem',
);
export const NAMED_BY_CONTENT = setOf(
  'button checkbox columnheader heading link menuitem menuitemcheckbox menuitemradio option radio rowheader ' +
    'switch tab tooltip treeitem',
);
/** What lies in these is not part of the name of an element around them. */
const KEEP_THEIR_CONTENT = setOf(
  'alert alertdialog application article banner complementary contentinfo dialog document figure form grid group ' +
    'log main menu menubar navigation radiogroup search status tablist tabpanel toolbar tree',
);

const TAG_ROLES = new Map(
  Object.entries({
    address: 'group', article: 'article', button: 'button', canvas: 'canvas', details: 'group', dialog: 'dialog',
    embed: 'frame', fieldset: 'group', figure: 'figure', form: 'form', frame: 'frame', h1: 'heading', h2: 'heading',
    h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading', hgroup: 'group', hr: 'separator', iframe: 'frame', li: 'listitem',
    main: 'main', menu: 'list', meter: 'meter', nav: 'navigation', object: 'frame', ol: 'list', optgroup: 'group',
    option: 'option', output: 'status', progress: 'progressbar', search: 'search', summary: 'button', table: 'table',
    td: 'cell', textarea: 'textbox', tr: 'row', ul: 'list', video: 'image',
  }),
);
const INPUT_ROLES = new Map(
  Object.entries({
    button: 'button', checkbox: 'checkbox', file: 'button', image: 'button', number: 'spinbutton', radio: 'radio',
    range: 'slider', reset: 'button', search: 'searchbox', submit: 'button',
  }),
);

const PRESET_NAMES = new Map([['submit', 'Submit'], ['reset', 'Reset'], ['button', '']]);
const CAPTIONS = new Map([['fieldset', 'legend'], ['table', 'caption'], ['figure', 'figcaption']]);
const NOT_TEXT = setOf('script style template noscript');
/** The names that ElementInternals has for ARIA's attributes. */
const INTERNALS = {
  'aria-label': 'ariaLabel', 'aria-checked': 'ariaChecked', 'aria-pressed': 'ariaPressed', 'aria-selected': 'ariaSelected',
  'aria-expanded': 'ariaExpanded', 'aria-disabled': 'ariaDisabled',
};
/** @type {never[]} */
const NONE = [];

/** @type {(element: Element) => boolean} */
const hasAriaName = element => Boolean(element.getAttribute('aria-label')?.trim()) || labelledBy(element).length > 0;
/** @type {(element: Element) => boolean} */
const hasAuthorName = element => hasAriaName(element) || Boolean(element.getAttribute('title')?.trim());
/** @type {(element: Element) => boolean} Whether an element cannot give up its role, as it takes the focus or is spoken of. */
const keepsItsRole = element => (element instanceof HTMLElement && element.tabIndex >= 0)
  || ['tabindex', 'aria-label', 'aria-labelledby', 'aria-describedby'].some(name => element.getAttribute(name)?.trim());

/**
 * Whether an element is the top of a region that can be edited.
 * @param {Element} element
 */
export function isEditingHost(element) {
  if (Reflect.get(element, 'editContext')) return true;
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
  return element === document.body || (element.hasAttribute('contenteditable') && !element.parentElement?.isContentEditable);
}

/** @param {Element} element */
function nativeRole(element) {
  const tag = element.localName;
  if (tag === 'input' && element instanceof HTMLInputElement) {
    const role = INPUT_ROLES.get(element.type) ?? 'textbox';
    if (role === 'checkbox' && element.hasAttribute('switch')) return 'switch';
    return element.list && (role === 'textbox' || role === 'searchbox') ? 'combobox' : role;
  }
  if (tag === 'select' && element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') || element.hasAttribute('xlink:href') ? 'link' : 'generic';
    case 'img':
      return element.getAttribute('alt') === '' && !hasAriaName(element) ? 'generic' : 'image';
    case 'svg':
      return hasAuthorName(element) || element.querySelector(':scope > title') ? 'image' : 'generic';
    case 'section':
      return hasAuthorName(element) ? 'region' : 'generic';
    case 'aside':
      return element.parentElement?.closest('article, aside, nav, section') && !hasAuthorName(element) ? 'generic' : 'complementary';
    case 'header':
    case 'footer':
      if (element.parentElement?.closest('article, aside, main, nav, section')) return 'generic';
      return tag === 'header' ? 'banner' : 'contentinfo';
    case 'th': {
      const scope = element.getAttribute('scope') ?? '';
      const beginsRow = !scope && !element.closest('thead') && element.parentElement?.querySelector(':scope > td');
      return scope.startsWith('row') || beginsRow ? 'rowheader' : 'columnheader';
    }
    default:
      return TAG_ROLES.get(tag) ?? (isEditingHost(element) ? 'textbox' : 'generic');
  }
}

/**
 * @param {Element} element
 * @returns {string}
 */
export function roleOf(element) {
  const given = element.getAttribute('role') ?? internalsOf(element)?.role;
  if (!given) return nativeRole(element);
  for (const word of given.toLowerCase().split(/\s+/)) {
    const role = ROLE_ALIASES[word] ?? word;
    // These are landmarks only by their names. A form that would otherwise be nothing stays one, as `<form>` does.
    if ((role === 'region' || (role === 'form' && nativeRole(element) !== 'generic')) && !hasAuthorName(element)) continue;
    if (ROLES.has(role)) return role;
    if (role === 'none' || role === 'presentation') return keepsItsRole(element) ? nativeRole(element) : 'generic';
    if (SUBROLES.has(role)) return 'generic';
  }
  return nativeRole(element);
}

/**
 * The role of an element that trees show under a wider one, if it has such a role.
 * @param {Element} element
 */
export function subroleOf(element) {
  const given = (element.getAttribute('role') ?? '').toLowerCase().split(/\s+/).find(word => SUBROLES.has(word) || ROLES.has(ROLE_ALIASES[word] ?? word) || /^(none|presentation)$/.test(word));
  if (given && !(/^(none|presentation)$/.test(given) && keepsItsRole(element))) return SUBROLES.has(given) ? given : undefined;
  if (element.localName === 'td') return /grid/.test(element.closest('table')?.getAttribute('role') ?? '') ? 'gridcell' : undefined;
  return TAG_SUBROLES.get(element.localName);
}

/**
 * An ARIA attribute, from the markup or from ElementInternals.
 * @param {Element} element
 * @param {keyof typeof INTERNALS} name
 */
export function aria(element, name) {
  return element.getAttribute(name) ?? internalsOf(element)?.[INTERNALS[name]] ?? null;
}

/**
 * The text that CSS draws before or after an element.
 * @param {Element} element
 * @param {'::before' | '::after'} side
 */
export function generatedText(element, side) {
  const style = getComputedStyle(element, side);
  const content = style.content;
  if (!/"|attr\(/.test(content) || style.display === 'none' || style.visibility !== 'visible') return '';
  // After a slash comes the text that stands for the content.
  /** @type {string[]} */
  const tokens = content.replace(/(url|counters?)\((?:"(?:[^"\\]|\\.)*"|[^")])*\)/g, '').match(/"(?:[^"\\]|\\.)*"|attr\([\w-]+|\//g) ?? [];
  // Firefox leaves `attr()` in the computed value.
  const text = tokens.slice(tokens.lastIndexOf('/') + 1).map(token => (token.startsWith('attr') ? element.getAttribute(token.slice(5)) ?? ''
    : token.slice(1, -1).replace(/\\([0-9a-f]{1,6}) ?|\\(.)/gi, (_, hex, plain) => plain ?? String.fromCodePoint(parseInt(hex, 16))))).join('');
  return style.display === 'inline' ? text : ` ${text} `;
}

/**
 * Icon fonts draw with private characters, which read as nothing.
 * @type {(text: string) => string}
 */
export const withoutIcons = text => text && text.replace(/\p{Co}/gu, '');

/** The labels of each control, found once for a reading: the browser's own `labels` searches the document each time. */
export const labelIndex = { roots: /** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} */ (new Map()) };

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(element) {
  if (!('labels' in element) && !element.localName.includes('-')) return NONE;
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let index = labelIndex.roots.get(root);
  if (!index) {
    labelIndex.roots.set(root, (index = new Map()));
    for (const label of root.querySelectorAll('label')) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index.get(element) ?? NONE;
}

/** @param {Element} element */
export function labelledBy(element) {
  const ids = element.getAttribute('aria-labelledby');
  if (ids === null) return NONE;
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return ids.split(/\s+/).flatMap(id => root.getElementById?.(id) ?? []);
}

/** @typedef {{ start: Element, visited: Set<Element>, referenced: boolean, showHidden: boolean, skipGenerated?: boolean }} Naming */

/** @type {(element: Element) => boolean} */
const isHidden = element => closest(element, up => up.getAttribute('aria-hidden') === 'true') !== null
  || !(element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === 'contents');

/**
 * Text in the letter case that a style draws it in.
 * @param {string} text
 * @param {CSSStyleDeclaration} style
 */
export function asDrawn(text, { textTransform }) {
  if (textTransform === 'capitalize') return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, letter => letter.toUpperCase());
  return textTransform === 'uppercase' ? text.toUpperCase() : textTransform === 'lowercase' ? text.toLowerCase() : text;
}

/**
 * @param {Element} element
 * @param {Naming} naming
 * @param {boolean} invisible Whether only the elements inside it count.
 */
function contentText(element, naming, invisible = false) {
  let text = naming.skipGenerated ? '' : generatedText(element, '::before');
  const closed = element instanceof HTMLDetailsElement && !element.open;
  for (const child of childrenOf(element)) {
    if (child instanceof Text) {
      if (!closed && !invisible) text += /\S/.test(child.data) ? asDrawn(child.data, getComputedStyle(element)) : child.data;
    } else if (child instanceof Element && !naming.visited.has(child) && (!closed || child.localName === 'summary')) {
      if (NOT_TEXT.has(child.localName)) continue;
      const { display, visibility } = getComputedStyle(child);
      const hidden = display === 'none' || visibility !== 'visible' || child.getAttribute('aria-hidden') === 'true';
      const apart = (display !== 'inline' && display !== 'contents') || child.localName === 'br' || child.localName === 'wbr';
      if (hidden && !naming.showHidden) {
        if (apart && display !== 'none') text += ' ';
        // What is inside an invisible element can be made visible again.
        if (display !== 'none' && child.getAttribute('aria-hidden') !== 'true') text += contentText(child, naming, true);
        continue;
      }
      const [part, fromContent] = alternative(child, roleOf(child), naming);
      text += apart || (part && !fromContent) ? ` ${part} ` : part;
    }
  }
  return naming.skipGenerated ? text : text + generatedText(element, '::after');
}

/**
 * The words in an element without those that CSS adds. Undefined if it adds none, or all of them.
 * @param {Element} element
 * @param {unknown} name Its accessible name.
 */
export function ownWords(element, name) {
  /** @type {(skipGenerated: boolean) => string} */
  const read = skipGenerated =>
    squeeze(withoutIcons(contentText(element, { start: element, visited: new Set([element]), referenced: false, showHidden: false, skipGenerated })));
  const words = read(true);
  return words && words !== name && words !== read(false) ? words : undefined;
}

/**
 * The name that the host language gives an element.
 * @param {Element} element
 * @param {Naming} naming
 */
function nativeName(element, naming) {
  const tag = element.localName;
  const labels = labelsOf(element);
  if (labels.length) {
    const shown = labels.filter(label => !naming.visited.has(label) && !isHidden(label));
    const labelled = shown.map(label => alternative(label, 'generic', naming)[0]).join(' ');
    if (labelled.trim()) return labelled;
  }
  if (element instanceof HTMLInputElement) {
    const preset = PRESET_NAMES.get(element.type);
    if (preset !== undefined) return element.getAttribute('value') ?? preset;
    if (element.type === 'image') return element.alt || element.value || element.title || 'Submit';
    if (element.type === 'file') return element.title || 'Choose File';
  }
  if (tag === 'img' || tag === 'area') return element.getAttribute('alt') ?? '';
  if (tag === 'optgroup' || tag === 'option') return element.getAttribute('label') ?? '';
  const wanted = element instanceof SVGElement ? 'title' : CAPTIONS.get(tag);
  const caption = wanted && [...element.children].find(child => child.localName === wanted);
  if (!caption) return '';
  return wanted === 'title' ? caption.textContent : contentText(caption, naming);
}

/**
 * What a control holds, or null if it is no such control or is an empty field.
 * @param {Element} element
 * @param {string} role
 * @param {Naming} naming
 */
function heldBy(element, role, naming) {
  if (!/^(textbox|searchbox|combobox|listbox|slider|spinbutton|scrollbar|progressbar|meter)$/.test(role)) return null;
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(option => option.label).join(' ');
  const range = /box$/.test(role) ? null : element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow');
  if (range !== null) return range;
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return (element.type !== 'password' && element.value) || null;
  if (!/box$/.test(role)) return null;
  const chosen = [...element.querySelectorAll('[role=option][aria-selected=true]')];
  if (chosen.length || role === 'listbox') return chosen.map(option => alternative(option, 'option', naming)[0]).join(' ');
  return contentText(element, naming).trim() || null;
}

/**
 * The text that stands for an element, and whether it came from the content.
 * @param {Element} element
 * @param {string} role
 * @param {Naming} naming
 * @returns {[string, boolean]}
 */
function alternative(element, role, naming) {
  const inner = element !== naming.start || naming.referenced;
  naming.visited.add(element);
  if (naming.visited.size > 200) return ['', false];
  const references = naming.referenced ? NONE : labelledBy(element);
  if (references.length) {
    const parts = references.map(
      label => alternative(label, roleOf(label), { ...naming, referenced: true, showHidden: isHidden(label) })[0],
    );
    if (parts.join('').trim()) return [parts.join(' '), false];
  }
  if (element !== naming.start) {
    // A field inside a label stands for what it holds.
    const held = heldBy(element, role, naming);
    if (held !== null) return [held, false];
  }
  if (element instanceof HTMLSlotElement) return [contentText(element, naming), true];
  const own = aria(element, 'aria-label')?.trim() || nativeName(element, naming);
  if (own.trim()) return [own, false];
  const readsContent = inner ? naming.referenced || !KEEP_THEIR_CONTENT.has(role) : NAMED_BY_CONTENT.has(role);
  const content = readsContent && !(element instanceof HTMLTextAreaElement) ? contentText(element, naming) : '';
  if (content.trim()) return [content, true];
  const title = inner && role === 'generic' && !naming.referenced ? null : element.getAttribute('title');
  const fallback = title?.trim() || element.getAttribute('placeholder') || element.getAttribute('aria-placeholder');
  return fallback ? [fallback, false] : [content, true];
}

/**
 * An element's accessible name. Rows and cells get none from their content: they have their text.
 * @param {Element} element
 * @param {string} role
 */
export function nameOf(element, role) {
  const naming = { start: element, visited: new Set(), referenced: false, showHidden: false };
  const name = squeeze(withoutIcons(alternative(element, role, naming)[0]));
  // A button that shows only an icon is known to a person by its tooltip.
  return name || (CONTROLS.has(role) ? squeeze(element.getAttribute('title') ?? '') : '');
}

/**
 * A few words that tell a reader which element is meant.
 * @param {Element} element
 */
export function describe(element) {
  const known = closest(element, up => CONTROLS.has(roleOf(up)) || /dialog|alert|banner/.test(roleOf(up)));
  const near = known && [element, parentOf(element)].includes(known) ? known : element;
  const role = roleOf(near);
  const id = near.getAttribute('id');
  const mark = id ? `#${id}` : near.classList.length ? `.${near.classList[0]}` : '';
  const words = (role !== 'generic' && nameOf(near, role)) || (near instanceof HTMLElement ? squeeze(near.innerText) : '');
  const label = words ? ` ${JSON.stringify(words.length > 40 ? `${words.slice(0, 40)}…` : words)}` : '';
  return (role === 'generic' ? near.localName + mark.replace(/[^\w#.-]/g, '') : role) + label;
}
