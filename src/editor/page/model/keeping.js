// Keeps unsaved edits in the browser, so that they outlast a reload or a closed tab.
//
// Each tab has records of its own: one of its edits, and one of each table that they are edits of.

import { isSaved } from './sections.js';
import { BLANK, isOpen, store } from './store.js';
import { fromWire, isSealed, openTable, toWire } from './table.js';

/** @import { Source, State, Table } from '../types.js' */

const EDITS = 'edits';

/** @type {IDBDatabase | undefined} */
let database;
let tab = '';
/** What the records are of. @type {{state?: State, disk?: object, isSaved: boolean}} */
let kept = { isSaved: true };
/** @type {Set<string>} */
let keptSources = new Set();
export let isKeeping = false;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** The keys that begin with these parts. @param {...string} parts */
function keysOf(...parts) {
  const start = [store.workspace.folder, store.workspace.name, ...parts];
  return { start, range: IDBKeyRange.bound(start, [...start, []]) };
}

/** @param {Source} source */
function asSent({ opened, saved, rows, ...rest }) {
  return { ...rest, rows: rows.map((row) => row.cells) };
}

/** Makes the records say what the store does. */
export function keep() {
  const { state, disk } = store;
  const now = { state, disk, isSaved: !isOpen() || isSaved() };
  const isSame = now.isSaved
    ? kept.isSaved
    : !kept.isSaved && state === kept.state && disk === kept.disk;
  if (!database || isSame) return;
  kept = now;
  const transaction = database.transaction(EDITS, 'readwrite');
  const [records, { start, range }] = [transaction.objectStore(EDITS), keysOf(tab)];
  transaction.onabort = () => {
    [isKeeping, keptSources] = [false, new Set()];
  };
  isKeeping = true;
  if (now.isSaved) {
    records.delete(range);
    keptSources = new Set();
  } else {
    for (const { source } of state.tables.filter(({ source }) => !keptSources.has(source.id))) {
      records.put(asSent(source), [...start, source.id]);
      keptSources.add(source.id);
    }
    const tables = state.tables.map((table) => {
      const { saved } = table.source;
      return {
        now: table === saved.table ? null : toWire(table),
        saved: toWire(saved.table),
        stamp: saved.stamp,
      };
    });
    records.put({ disk, state: { ...state, tables } }, [...start, EDITS]);
  }
  transaction.commit();
}

/** @param {any} record @param {any} sent @returns {Table} */
function restoreTable({ now, saved, stamp }, sent) {
  const { source } = openTable(sent);
  const isAsOpened = stamp === source.stamp && saved.file === source.file;
  source.saved = { table: isAsOpened ? source.opened : fromWire(source, saved), stamp };
  const table = now ? fromWire(source, now) : source.saved.table;
  return isSealed(table) ? source.opened : table;
}

/** The edits that this tab had before a reload, or else those of a tab that has been closed.
 * @returns {Promise<{state?: State, disk?: typeof store.disk, isElsewhere: boolean}>} */
export async function findKept() {
  const opening = indexedDB.open('rowmatch');
  opening.onupgradeneeded = () => opening.result.createObjectStore(EDITS);
  const opened = await outcome(opening);
  const records = () => opened.transaction(EDITS).objectStore(EDITS);
  const keys = /** @type {string[][]} */ (await outcome(records().getAllKeys(keysOf().range)));
  const tabs = keys.filter((key) => key[3] === EDITS).map((key) => key[2]);
  const alive = (await navigator.locks.query()).held?.map(({ name }) => name) ?? [];
  const own = sessionStorage.getItem('tab') ?? crypto.randomUUID();
  tab = tabs.includes(own) ? own : (tabs.find((other) => !alive.includes(other)) ?? own);
  sessionStorage.setItem('tab', tab);
  navigator.locks.request(tab, { mode: 'shared' }, () => new Promise(() => null));

  const read = (/** @type {string} */ name) => outcome(records().get([...keysOf(tab).start, name]));
  const edits = await read(EDITS);
  const restore = async (/** @type {any} */ it) => restoreTable(it, await read(it.saved.source));
  const tables = edits && (await Promise.all(edits.state.tables.map(restore)));
  [database, kept] = [opened, { isSaved: !edits }];
  const state = edits && { ...BLANK, ...edits.state, tables, isSettled: false };
  return { state, disk: edits?.disk, isElsewhere: tabs.some((other) => other !== tab) };
}
