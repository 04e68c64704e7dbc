// Saves and restores what an origin keeps in the browser: local storage, session storage and IndexedDB.

/** @typedef {{ name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean }} Index */
/** @typedef {{ name: string, keyPath: string | string[] | null, autoIncrement: boolean, indexes: Index[], records: any[][] }} Store */
/** @typedef {{ name: string, version: number, stores: Store[] }} Database */

/** How many characters of JSON the databases may take together. */
const MAX_DATABASE_LENGTH = 4 << 20;

/** @type {(request: IDBRequest) => Promise<any>} */
const resultOf = request => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** @type {(bytes: Uint8Array) => string} */
const toBase64 = bytes => btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join(''));
/** @type {(text: string) => Uint8Array<ArrayBuffer>} */
const fromBase64 = text => Uint8Array.from(atob(text), char => char.charCodeAt(0));

/**
 * A stored value as JSON. What JSON has no plain form for becomes an array that starts with its type.
 * @param {any} value
 * @param {unknown[]} [outer] The values that it lies inside.
 * @returns {Promise<unknown>}
 */
async function encode(value, outer = []) {
  if (value === null || ['string', 'boolean'].includes(typeof value) || Number.isFinite(value)) return value;
  // The adapter's JSON reader takes about a hundred levels, and a cycle has no end.
  if (outer.length >= 30 || outer.includes(value)) throw new TypeError('a value that holds itself, or is over 30 levels deep');
  const type = Object.prototype.toString.call(value).slice(8, -1);
  /** @type {(items: Iterable<unknown>) => Promise<unknown[]>} */
  const all = items => Promise.all(Array.from(items, item => encode(item, [...outer, value])));
  if (type === 'Array' || type === 'Set') return [type, ...await all(value)];
  if (type === 'Map') return [type, await all(value.keys()), await all(value.values())];
  if (type === 'Object') {
    const values = await all(Object.values(value));
    return Object.fromEntries(Object.keys(value).map((key, at) => [key, values[at]]));
  }
  if (type === 'Undefined' || type === 'Number' || type === 'BigInt') return [type, String(value)];
  if (type === 'Date') return [type, value.getTime()];
  if (type === 'RegExp') return [type, value.source, value.flags];
  if (type === 'ArrayBuffer') return [type, toBase64(new Uint8Array(value))];
  if (ArrayBuffer.isView(value)) return [type, toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))];
  if (type !== 'Blob' && type !== 'File') throw new TypeError(`a value of the type ${type}`);
  if (value.size > MAX_DATABASE_LENGTH) throw new TypeError('a file of over 4 MiB');
  return [type, toBase64(new Uint8Array(await value.arrayBuffer())), value.type, value.name ?? '', value.lastModified ?? 0];
}

/**
 * @param {any} json
 * @returns {any}
 */
function decode(json) {
  if (json === null || typeof json !== 'object') return json;
  if (!Array.isArray(json)) return Object.fromEntries(Object.entries(json).map(([key, value]) => [key, decode(value)]));
  const [type, ...parts] = json;
  switch (type) {
    case 'Array': return parts.map(decode);
    case 'Set': return new Set(parts.map(decode));
    case 'Map': return new Map(parts[0].map((/** @type {unknown} */ key, /** @type {number} */ at) => [decode(key), decode(parts[1][at])]));
    case 'Undefined': return undefined;
    case 'Number': return Number(parts[0]);
    case 'BigInt': return BigInt(parts[0]);
    case 'Date': return new Date(parts[0] ?? NaN);
    case 'RegExp': return new RegExp(parts[0], parts[1]);
    case 'ArrayBuffer': return fromBase64(parts[0]).buffer;
    case 'Blob': return new Blob([fromBase64(parts[0])], { type: parts[1] });
    case 'File': return new File([fromBase64(parts[0])], parts[2], { type: parts[1], lastModified: parts[3] });
    default: return /^(\w+Array|DataView)$/.test(type) ? new (Reflect.get(globalThis, type))(fromBase64(parts[0]).buffer) : undefined;
  }
}

/**
 * @param {IDBDatabase} database
 * @param {string} name
 * @param {(what: string) => void} leaveOut
 * @returns {Promise<Store>}
 */
async function readStore(database, name, leaveOut) {
  const store = database.transaction(name).objectStore(name);
  const indexes = [...store.indexNames].map(own => store.index(own))
    .map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry }));
  const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(resultOf));
  const records = [];
  for (const [at, key] of keys.entries()) {
    try {
      records.push([await encode(key), await encode(values[at])]);
    } catch (error) {
      leaveOut(`a record in the IndexedDB store "${name}", which has ${/** @type {Error} */ (error).message}`);
    }
  }
  return { name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
}

/** All that this origin keeps, as JSON. A page with no origin keeps nothing. */
export async function readStorage() {
  if (!location.origin.startsWith('http')) return 'null';
  /** @type {Set<string>} */
  const leftOut = new Set();
  const databases = [];
  let room = MAX_DATABASE_LENGTH;
  for (const { name = '' } of await indexedDB.databases()) {
    /** @type {IDBDatabase} */
    const database = await resultOf(indexedDB.open(name));
    const stores = await Promise.all([...database.objectStoreNames].map(own => readStore(database, own, what => leftOut.add(what))));
    database.close();
    const { length } = JSON.stringify(stores);
    if (length > room) {
      leftOut.add(`the IndexedDB database "${name}", which is past the limit of 4 MiB`);
      continue;
    }
    room -= length;
    databases.push({ name, version: database.version, stores });
  }
  /** @type {(storage: Storage) => Record<string, string | null>} */
  const items = storage => Object.fromEntries(Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? '').map(key => [key, storage.getItem(key)]));
  return JSON.stringify({ origin: location.origin, local: items(localStorage), session: items(sessionStorage), databases, leftOut: [...leftOut] });
}

/**
 * The browser handles requests to open a database in order, so the app's own request finds it filled.
 * @param {Database} saved
 */
function writeDatabase({ name, version, stores }) {
  const request = indexedDB.open(name, version);
  let isFilled = false;
  /** @type {(transaction: IDBTransaction) => void} */
  const fill = transaction => {
    isFilled = true;
    for (const { name, keyPath, records } of stores.filter(store => transaction.objectStoreNames.contains(store.name))) {
      for (const [key, value] of records) transaction.objectStore(name).put(decode(value), keyPath === null ? decode(key) : undefined);
    }
  };
  request.onupgradeneeded = () => {
    const database = request.result;
    for (const { name, keyPath, autoIncrement, indexes } of stores.filter(store => !database.objectStoreNames.contains(store.name))) {
      const store = database.createObjectStore(name, { keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
    }
    fill(/** @type {IDBTransaction} */ (request.transaction));
  };
  request.onsuccess = () => {
    const database = request.result;
    if (!isFilled && database.objectStoreNames.length) fill(database.transaction([...database.objectStoreNames], 'readwrite'));
    database.close();
  };
  // The app has a later version already, which it filled itself.
  request.onerror = event => event.preventDefault();
}

/**
 * Restores an origin's storage in its first document, and leaves a mark so that the next one does not.
 * @param {string} origin A regular expression.
 * @param {string} mark
 * @param {string} json
 */
export function writeStorage(origin, mark, json) {
  if (!new RegExp(origin).test(self.origin) || sessionStorage.getItem(mark)) return;
  sessionStorage.setItem(mark, 'loaded');
  const { local, session, databases } = JSON.parse(json);
  for (const [key, value] of Object.entries(local ?? {})) localStorage.setItem(key, value);
  for (const [key, value] of Object.entries(session ?? {})) sessionStorage.setItem(key, value);
  for (const database of databases ?? []) writeDatabase(database);
}

/**
 * Whether `writeStorage` has run in this document's origin. Its mark is removed.
 * @param {string} origin
 * @param {string} mark
 */
export function takeMark(origin, mark) {
  if (!new RegExp(origin).test(self.origin)) return 'no';
  sessionStorage.removeItem(mark);
  return 'yes';
}
