// Brings the page up to date with the files, and keeps its edits. This is all that happens after a
// reload, a restart of the command, a cut connection or a change made elsewhere.

import { call, Refusal, rememberKey } from '../api.js';
import { recheck } from './checker.js';
import { mergeTable } from './merge/table.js';
import { mergeText } from './merge/text.js';
import { isSaved } from './sections.js';
import { BLANK, become, isOpen, recall, store } from './store.js';
import { isEdited, isSealed, openTable, stampOf } from './table.js';

/** @import { Source, State, Table } from '../types.js' */
/** @import { Choose, Conflict } from './merge/table.js' */

/**
 * @typedef {object} Merger
 * @property {() => Promise<unknown>} idle Settles once nothing is half typed.
 * @property {(conflicts: Conflict[]) => Promise<Choose | null>} resolve Null puts the merge off.
 */

/** The stamp of the file that a table was last seen in. @param {Table} table */
const seenStamp = (table) => stampOf(table) ?? table.source.stamp;

/** @param {Table} base @param {Table} mine @param {Table} theirs @param {Choose} choose */
function carryTable(base, mine, theirs, choose) {
  if (isSealed(mine)) return theirs.file === mine.file ? theirs : mine;
  if (theirs.source.unreadable) {
    if (mine === base) return theirs;
    throw new Refusal(`\`${theirs.file}\` cannot be read now: ${theirs.source.unreadable}`, 422);
  }
  if (theirs.source.stamp !== null) {
    return mine === base && mine.file === theirs.file
      ? theirs
      : mergeTable(base, mine, theirs, choose);
  }
  // A file that is gone has not had its rows removed. Saving brings it back.
  const nothing = { columns: [], rows: [] };
  return mergeTable({ ...base, ...nothing }, mine, { ...theirs, ...nothing }, choose);
}

/** What carries a state over to the files as they are now.
 * @param {string | null} text @param {Map<Source, Table>} renewed */
function carrier(text, renewed) {
  const [base, { name }] = [store.disk.text ?? '', store.workspace];
  const ids = new Map([...renewed].map(([old, { source }]) => [old.id, source.id]));
  /** @param {State} state @param {Choose} choose @returns {State} */
  return (state, choose) => ({
    ...state,
    text: text === null ? state.text : mergeText(name, base, state.text, text, choose),
    tables: state.tables.map((table) => {
      const theirs = renewed.get(table.source);
      return theirs ? carryTable(table.source.saved.table, table, theirs, choose) : table;
    }),
    outline: {
      ...state.outline,
      scopes: state.outline.scopes.map((it) => ({
        ...it,
        source: ids.get(it.source ?? '') ?? it.source,
      })),
    },
    isSettled: false,
  });
}

/** Only text can be merged, so the changes that are not in it yet are written there first. */
async function writeChanges() {
  const { state } = store;
  const { text, changes } = state;
  if (changes.length)
    Object.assign(state, { text: await call('amend', { text, changes }), changes: [] });
}

/** Reads the model file, and what has become of these tables. @param {Table[]} tables */
export async function look(tables) {
  const held = tables.map((table) => {
    const { file, source } = table;
    return { source: source.id, named: source.named, file, stamp: seenStamp(table) };
  });
  const { key, text, stamp, sources, recovered, ...workspace } = await call('open', {
    tables: held,
  });
  rememberKey(key);
  store.workspace = workspace;
  /** @type {Map<Source, Table>} */
  const renewed = new Map(
    tables.flatMap((it, at) => (sources[at] ? [[it.source, openTable(sources[at])]] : [])),
  );
  return { disk: { text, stamp }, renewed, recovered };
}

/** Gives the names of the files that were changed elsewhere, or null if the merge was put off.
 * @param {Merger} merger */
export async function catchUp({ idle, resolve }) {
  const { tables } = store.state;
  const { disk, renewed } = await look(tables);
  const differs = (/** @type {Table} */ it) =>
    renewed.has(it.source) && renewed.get(it.source)?.source.stamp !== seenStamp(it);
  const changed = tables.filter(differs).map((it) => renewed.get(it.source)?.file ?? it.file);
  if (disk.stamp !== store.disk.stamp) changed.unshift(store.workspace.name);
  const hasNews = renewed.size > 0 || changed.length > 0;
  store.hasStopped = false;

  if (
    !isOpen() ||
    (disk.text === null && store.disk.text !== null && isSaved() && !tables.some(isEdited))
  ) {
    Object.assign(store, { disk, past: [], future: [], isBehind: false });
    become(disk.text === null ? BLANK : { ...BLANK, text: disk.text });
    return [];
  }
  if (!hasNews) {
    if (store.isBehind) {
      store.isBehind = false;
      recheck();
    }
    return [];
  }
  do await idle().then(writeChanges);
  while (store.state.changes.length);
  const carry = carrier(disk.text, renewed);
  /** @type {Conflict[]} */
  const conflicts = [];
  const merged = carry(store.state, (conflict) => conflicts.push(conflict) > 0);
  const choose = conflicts.length ? await resolve(conflicts) : () => false;
  if (!choose) return null;
  for (const list of /** @type {const} */ (['past', 'future'])) {
    store[list] = store[list].map((entry) => () => carry(recall(entry), choose));
  }
  Object.assign(store, { disk, isBehind: false });
  become(conflicts.length ? carry(store.state, choose) : merged);
  return [...new Set(changed)];
}
