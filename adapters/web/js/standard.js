// What the standard protocols, WebDriver and its BiDi form, lack and a page can make up for.

/**
 * The way to send messages from an isolated world. Chromium listens to no channel there, but does pass on its console.
 * @param {string} name Marks a line of the console as a message.
 * @param {(message: string) => void} channel
 * @returns {(message: string) => void}
 */
export function messenger(name, channel) {
  return navigator.vendor === 'Google Inc.' ? message => console.debug(name, message) : channel;
}

/**
 * Says that the document is about to be left. A browser tells of it only some time after the page has asked.
 * @param {(url: string) => void} tell
 */
export function watchLeaving(tell) {
  const navigation = Reflect.get(window, 'navigation');
  if (!navigation?.addEventListener) {
    addEventListener('beforeunload', () => tell('the next page'), true);
    return;
  }
  navigation.addEventListener('navigate', (/** @type {any} */ event) => {
    if (!event.destination.sameDocument && event.downloadRequest === null) tell(event.destination.url);
  });
}

/**
 * Puts text that no key can type, such as a tab, into the focused field, if this document has it.
 * @param {string} text
 */
export function insertText(text) {
  const inFrame = document.activeElement && 'contentWindow' in document.activeElement;
  return String(document.hasFocus() && !inFrame && document.execCommand('insertText', false, text));
}

/**
 * The elements that may have a closed shadow root, inside these roots or else in the document.
 * @param {(Document | ShadowRoot)[]} roots
 */
export function possibleHosts(roots) {
  const hosts = [];
  const queue = roots.length ? [...roots] : [document];
  for (const root of queue) {
    for (const element of root.querySelectorAll('*')) {
      if (element.shadowRoot) queue.push(element.shadowRoot);
      else if (/-|^(article|aside|blockquote|body|div|footer|h\d|header|main|nav|p|section|span)$/.test(element.localName)) hosts.push(element);
    }
  }
  return hosts;
}

/**
 * Whether the page is dark, is asked to reduce motion, and has this locale and time zone.
 * @param {[string | null, string | null]} wanted
 */
export function conditions([locale, timeZone]) {
  const own = new Intl.DateTimeFormat().resolvedOptions();
  const wanted = new Intl.DateTimeFormat(locale ?? undefined, { timeZone: timeZone ?? undefined }).resolvedOptions();
  const [dark, still] = ['color-scheme: dark', 'reduced-motion: reduce'].map(query => matchMedia(`(prefers-${query})`).matches);
  return { dark, still, locale: own.locale === wanted.locale, zone: own.timeZone === wanted.timeZone };
}

/** Why the address just asked for did not load, or null. Unlike at other times, a blank page is a failure too. */
export function loadFailure() {
  return /^(about|chrome-error|safari-resource):/.test(document.URL) ? document.body?.innerText.trim() || 'no page came' : null;
}
