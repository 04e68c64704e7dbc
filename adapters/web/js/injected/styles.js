// What the style sheets can add to a page's words, and whether they have changed.

import { link } from './dom.js';
import { fold, inventory } from './inventory.js';

/**
 * A rule that generates text.
 * @typedef {object} Generator
 * @property {string | null} selector The elements that it draws in, or null if they cannot be listed from here.
 * @property {string[] | null} words The folded strings, or null if an attribute or a variable supplies them.
 */

/** A style sheet from another origin cannot be read, and may say anything. */
const ANYTHING = [{ selector: null, words: null }];

/** @type {WeakMap<CSSStyleSheet, { version: string, generators: Generator[] }>} */
const sheetsRead = new WeakMap();
/** @type {WeakMap<CSSStyleSheet, number>} */
const sheetNumbers = new WeakMap();
let lastSheetNumber = 0;

/** @type {WeakSet<CSSStyleSheet>} The sheets that this script adds for the time of a picture. */
export const ownSheets = new WeakSet();

/** @type {(root: Document | ShadowRoot) => CSSStyleSheet[]} */
const sheetsOf = root => [...root.styleSheets, ...root.adoptedStyleSheets].filter(sheet => !ownSheets.has(sheet));

/**
 * A selector for at least the elements whose pseudo-elements another one matches, or null if there is none.
 * @param {string} selector
 */
function hostsOf(selector) {
  // Without its demand on a shadow tree's host, a selector only matches more.
  const wider = /\([^()]*:host/.test(selector) ? selector : selector.replace(/(^|, ):host(\(([^()]|\([^()]*\))*\))? (> )?/g, '$1');
  // A class name may have any of these, escaped.
  if (/[&|]|:host|:scope|::part|::slotted/.test(wider.replace(/\\./g, ''))) return null;
  return wider.replace(/(^|[ >+~,])?(?<!\\)::?(?:before|after)\b/g, (_, combinator) => (combinator === undefined ? '' : `${combinator}*`));
}

/** @type {(variable: string) => boolean} Whether a custom property is there to hold a picture. */
const isPicture = variable => getComputedStyle(document.documentElement).getPropertyValue(variable).trim().startsWith('url(');

/** A text that differs whenever other rules may apply to the document. */
export function styleVersion() {
  const sheets = sheetsOf(document).map(sheet => {
    if (!sheetNumbers.has(sheet)) sheetNumbers.set(sheet, ++lastSheetNumber);
    return sheet.disabled ? 0 : sheetNumbers.get(sheet);
  });
  return [document.readyState, innerWidth, innerHeight, link.styleEdits, sheets].join();
}

/**
 * @param {CSSRuleList} rules
 * @param {boolean} nested Whether the selectors are relative to an outer rule.
 * @returns {Generator[]}
 */
function generatorsIn(rules, nested) {
  const found = [];
  for (const rule of rules) {
    if (rule instanceof CSSImportRule) found.push(...(rule.styleSheet ? generatorsOf(rule.styleSheet) : []));
    const { style, selectorText, cssRules } = /** @type {CSSStyleRule} */ (rule);
    if (cssRules?.length) found.push(...generatorsIn(cssRules, nested || selectorText !== undefined || 'start' in rule));
    const content = style?.content?.replace(/url\("(?:[^"\\]|\\.)*"\)|var\((--[\w-]+)\)/g, (part, variable) => (!variable || isPicture(variable) ? '' : part));
    if (!content) continue;
    const words = /attr\(|var\(|\\/.test(content) ? null : (content.match(/"[^"]*"/g) ?? []).map(text => fold(text.slice(1, -1))).filter(Boolean);
    if (words?.length === 0) continue;
    found.push({ selector: selectorText === undefined || nested ? null : hostsOf(selectorText), words });
  }
  return found;
}

/**
 * @param {CSSStyleSheet} sheet
 * @returns {Generator[]}
 */
function generatorsOf(sheet) {
  try {
    // An imported sheet may still be on its way while the document loads.
    const version = [sheet.cssRules.length, document.readyState, link.styleEdits].join();
    const known = sheetsRead.get(sheet);
    if (known?.version === version) return known.generators;
    const generators = generatorsIn(sheet.cssRules, false);
    sheetsRead.set(sheet, { version, generators });
    return generators;
  } catch {
    return ANYTHING;
  }
}

/**
 * The elements in which a rule may generate a piece of text that `fits`, or null if that could be any.
 * @param {(piece: string) => boolean} fits
 */
export function generatingElements(fits) {
  const elements = [];
  for (const root of inventory.roots()) {
    const generators = sheetsOf(root).flatMap(generatorsOf).filter(({ words }) => !words || words.some(fits));
    if (generators.some(({ selector }) => selector === null)) return null;
    if (generators.length) elements.push(...root.querySelectorAll(generators.map(({ selector }) => selector).join()));
  }
  return elements;
}
