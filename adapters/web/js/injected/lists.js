// The lists and grids that hold only some of their rows: those that say so, and those that keep empty room for the rest.

import { roleOf } from './aria.js';
import { boxOf, closest, parentOf } from './dom.js';
import { inventory } from './inventory.js';

/** @typedef {{ present: number, total: number | null, columns?: boolean }} Items As in the engine. */

const LISTS = /^(list|listbox|grid|table|tree|menu|log|tablist|radiogroup)$/;
/** A virtual list gives the room for its other rows in a `style` attribute, since only script knows it. */
const SIZED = '[style*="height"], [style*="padding"]';
const MIN_ROOM = 40;
/** What is lower than this is a row, and no list. */
const MIN_LIST_HEIGHT = 150;

/** @type {(element: Element, name: string) => number} */
const numberIn = (element, name) => parseInt(element.getAttribute(name) ?? '');

/** @type {(present: number, total: number) => Items | null} A total of -1 stands for an unknown number. */
const lacking = (present, total) => (total === -1 || total > present ? { present, total: total < 0 ? null : total } : null);

/** @param {Element} grid */
function itemsOfGrid(grid) {
  const rows = [...grid.querySelectorAll('[role=row], tr')];
  // A grid with pinned columns draws each row in several parts.
  const count = (/** @type {Element[]} */ some, /** @type {string} */ index) => new Set(some.map(one => one.getAttribute(index) ?? one)).size;
  const lackingRows = rows.length ? lacking(count(rows, 'aria-rowindex'), numberIn(grid, 'aria-rowcount')) : null;
  if (lackingRows || !rows.length || !grid.hasAttribute('aria-colcount')) return lackingRows;
  const cellsOf = (/** @type {Element} */ parent) => [...parent.querySelectorAll('td, th, [role$=cell], [role$=header]')];
  const numbered = cellsOf(grid).filter(cell => cell.hasAttribute('aria-colindex'));
  const widest = rows.reduce((most, row) => Math.max(most, cellsOf(row).length), count(numbered, 'aria-colindex'));
  const columns = lacking(widest, numberIn(grid, 'aria-colcount'));
  return columns && { ...columns, columns: true };
}

/** @type {(element: Element) => Element | null} */
const listAround = element => closest(element, up => LISTS.test(roleOf(up)));

/**
 * The most children of an element that are of one make, if they are nearly all that it holds.
 * @param {Element} parent
 */
function rowsIn(parent) {
  const filled = [...parent.children].filter(child => child.textContent.trim() || child.querySelector('img, svg, input'));
  const makeOf = (/** @type {Element} */ row) => `${row.localName} ${row.getAttribute('role')}`;
  const alike = filled.filter(row => makeOf(row) === makeOf(filled[filled.length >> 1]));
  return { filled, rows: alike.length >= 3 && alike.length >= 0.8 * filled.length ? alike : null };
}

/**
 * The list that an element with a size of its own keeps room for, if its rows fill their window and little else.
 * @param {HTMLElement} sized
 * @returns {[Element, Items] | null}
 */
function virtualListOf(sized) {
  const { height, paddingTop, paddingBottom } = sized.style;
  const room = Math.max(...[height, paddingTop, paddingBottom].map(length => (length.endsWith('px') ? parseFloat(length) : 0)));
  if (room < MIN_ROOM || !/^(div|ul|ol|li|section|table|tbody|tr|td|.*-.*)$/.test(sized.localName)) return null;
  const isSpacer = !sized.textContent.trim();
  const outer = isSpacer ? (sized.closest('tr') ?? sized).parentElement : sized;
  if (!outer || (!isSpacer && room === parseFloat(height) && room < MIN_LIST_HEIGHT)) return null;
  let found = rowsIn(outer);
  for (let depth = 0; !found.rows && found.filled.length && found.filled.length <= 2 && depth < 4; depth++) found = rowsIn(found.filled[found.filled.length - 1]);
  if (!found.rows) return null;
  const port = closest(outer, up => up.scrollHeight > up.clientHeight + MIN_ROOM && getComputedStyle(up).overflowY !== 'visible');
  const isPage = !port || port === document.body || port === document.documentElement;
  const boxes = found.filled.map(boxOf);
  const span = boxes.reduce((most, box) => Math.max(most, box.bottom), -Infinity) - boxes.reduce((least, box) => Math.min(least, box.top), Infinity);
  const drawn = boxes.reduce((sum, box) => sum + box.bottom - box.top, 0);
  const window = isPage ? innerHeight : port.clientHeight;
  const blank = Math.min(room, outer.scrollHeight - span);
  if (drawn < 0.7 * window || blank < (isPage ? window : Math.max(MIN_ROOM, (2 * span) / boxes.length))) return null;
  const list = listAround(found.rows[0]);
  return [list && (isPage || port.contains(list) || list.contains(port)) ? list : isPage ? outer : port, { present: found.rows.length, total: null }];
}

/** @returns {Map<Element, Items>} */
export function findPartialLists() {
  /** @type {Map<Element, Items | null>} */
  const lists = new Map();
  /** @type {Map<Element, Map<string, number>>} How many entries each list has of each level and size of set. */
  const sets = new Map();
  const marked = inventory.query(`[aria-rowcount], [aria-colcount], [aria-setsize], ${SIZED}`);
  for (const element of marked) {
    if (element.matches('[aria-rowcount], [aria-colcount]')) lists.set(element, itemsOfGrid(element));
    const list = element.hasAttribute('aria-setsize') && (listAround(element) ?? parentOf(element));
    if (!list) continue;
    const [counts, set] = [sets.get(list) ?? new Map(), `${numberIn(element, 'aria-setsize')} ${element.getAttribute('aria-level')}`];
    sets.set(list, counts.set(set, (counts.get(set) ?? 0) + 1));
  }
  for (const [list, counts] of sets) for (const [set, count] of counts) lists.set(list, lists.get(list) ?? lacking(count, parseInt(set)));
  for (const element of marked) {
    const [list, items] = (element instanceof HTMLElement && virtualListOf(element)) || [];
    // What a list says of itself comes first.
    if (list && items && !closest(list, up => lists.has(up))) lists.set(list, items);
  }
  return new Map([...lists].flatMap(([list, items]) => (items ? [[list, items]] : [])));
}
