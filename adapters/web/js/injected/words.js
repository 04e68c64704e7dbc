// Which words of a piece of text are wholly cut off, as by an ellipsis.

import { contains, inflated, overlap, rectsOfPart } from './dom.js';

/** Scripts that are written without spaces count each character as a word. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu;
/** Past this many words, each is taken to be like the last that was measured. */
const MAX_WORDS = 3000;

/**
 * An item's text with a space for each character of the words that nobody can scroll to, or null if there are none.
 * @param {import('./layout.js').Item} item
 */
export function shownOf({ source, text, box, space, style, pseudo, drawnBy }) {
  if (!(source instanceof Text) || pseudo || drawnBy || contains(inflated(space.reach, 1), box)) return null;
  // The ellipsis itself takes the room of about one letter.
  const least = 1.3 * parseFloat(style.fontSize);
  /** @type {(own: import('./dom.js').Box) => boolean} */
  const shows = own => {
    const seen = overlap(own, space.reach);
    return seen.right - seen.left >= Math.min(least, 0.8 * (own.right - own.left)) && seen.bottom - seen.top >= 0.4 * (own.bottom - own.top);
  };
  let [count, isShown] = [0, true];
  const blank = (/** @type {string} */ word, /** @type {number} */ at) => {
    if (++count <= MAX_WORDS) isShown = rectsOfPart(source, at, at + word.length).some(shows);
    return isShown ? word : '\0'.repeat([...word].length);
  };
  const shown = text.replace(WORD, blank);
  return shown === text ? null : shown;
}
