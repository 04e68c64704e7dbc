// The addresses of requests and channels.

import { URL } from './builtins.js';

/** @typedef {Pick<URL, 'href' | 'host' | 'pathname' | 'search'>} Url */

/** @type {RegExp[]} The URLs that the config lists as `background`. */
export const ignored = [];

/** @type {(url: Url) => boolean} */
export const isIgnored = ({ href }) => ignored.some(pattern => pattern.test(href));

/** @type {(url: Url) => string} */
export const describeUrl = url => (url.host === location.host ? url.pathname + url.search : url.href.slice(0, 500));

/**
 * @param {unknown} address
 * @returns {Url}
 */
export function toUrl(address) {
  try {
    return new URL(String(address), document.baseURI);
  } catch {
    return { href: '', host: '', pathname: '', search: '' };
  }
}
