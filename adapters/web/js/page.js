// Small tasks that the adapter runs in a page when a contract asks for them.

/**
 * Tells the hooks what the date is.
 * @param {string} channel
 * @param {string} date The argument of their `setDate`, as JSON.
 */
export function tellDate(channel, date) {
  dispatchEvent(new CustomEvent(`${channel}-date`, { detail: date }));
}

/** @param {string | null} text What to put on the clipboard, or null to read it. */
export function useClipboard(text) {
  return text === null ? navigator.clipboard.readText() : navigator.clipboard.writeText(text);
}
