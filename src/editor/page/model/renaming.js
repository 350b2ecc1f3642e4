// Gives things new names, or removes them. The server finds each use, in formulas, cells and examples.

import { call } from '../api.js';
import { settled } from './checker.js';
import { agreeToCopy, copied } from './edits.js';
import { isWithin, pathKey } from './settings.js';
import { become, commit, draft, isLoss, onRedraw, report, store, withChanges } from './store.js';
import { isSealed, withCell } from './table.js';
import { view } from './view.js';

/** @import { Change, Path, Renaming, Table } from '../types.js' */

/**
 * @typedef {object} Edits
 * @property {Change[]} changes
 * @property {{source: string, key: number, name: string | null}[]} headings
 * @property {{source: string, row: number, key: number, text: string}[]} cells
 * @property {string[]} users Where the rules use what is to be removed.
 */

/** @type {Promise<void> | null} */
let following = null;

/** @param {Path} path @param {string | null} to Null removes it. */
export function rename(path, to) {
  if (to !== path.at(-1)) commit({ renamings: [...store.state.renamings, { path, to }] });
}

/** The name of what is at `path`, or the one that it is about to get. @param {Path} path */
export function nameAt(path) {
  const due = store.state.renamings.findLast((it) => pathKey(it.path) === pathKey(path));
  return due?.to ?? `${path.at(-1)}`;
}

/** @param {Table} table @param {Edits} edits @returns {Table} */
function edited(table, edits) {
  const isIts = (/** @type {{source: string}} */ { source }) => source === table.source.id;
  const [headings, cells] = [edits.headings.filter(isIts), edits.cells.filter(isIts)];
  if (!headings.length && !cells.length) return table;
  const rows = table.rows.slice();
  for (const { row, key, text } of cells) rows[row] = withCell(rows[row], { key, name: '' }, text);
  const columns = table.columns.flatMap((column) => {
    const { name } = headings.find(({ key }) => key === column.key) ?? column;
    return name === null ? [] : [{ ...column, name }];
  });
  return { ...table, columns, rows };
}

/** What the view has open keeps being that under its new name. @param {Renaming} renaming */
function followInView({ path, to }) {
  for (const key of /** @type {const} */ (['step', 'node'])) {
    const shown = view[key];
    if (shown && isWithin(shown, path)) view[key] = to ? shown.with(path.length - 1, to) : null;
  }
  if (!to || path.length !== 2 || path[0] !== 'input') return;
  // The old name keeps its entry too, for an undo.
  for (const [name, text] of [...view.entries]) {
    if (`${name}.`.startsWith(`${path[1]}.`))
      view.entries.set(to + name.slice(`${path[1]}`.length), text);
  }
}

async function followFirst() {
  await settled();
  const { state } = store;
  const [first, ...renamings] = state.renamings;
  if (!first) return;
  /** @type {Edits | undefined} */
  const edits = await call('rename', { draft: draft(), ...first }).catch((error) => {
    if (isLoss(error)) throw error;
    if (state === store.state) report(error);
  });
  if (state !== store.state) return;
  if (!edits || (first.unlessUsed && edits.users.length)) return become({ ...state, renamings });
  const sealed = state.tables.filter((table) => isSealed(table) && edited(table, edits) !== table);
  if (sealed.length && !(await agreeToCopy(sealed))) return become({ ...store.state, renamings });
  if (state !== store.state) return;
  const copies = copied(state, sealed);
  const tables = copies.tables.map((table) => edited(table, edits));
  // A later one may still name it as it was called.
  const moved = (/** @type {Renaming} */ it) =>
    first.to && isWithin(it.path, first.path)
      ? { ...it, path: it.path.with(first.path.length - 1, first.to) }
      : it;
  followInView(first);
  become({
    ...copies,
    ...withChanges(copies, edits.changes),
    tables,
    renamings: renamings.map(moved),
  });
}

/** Settles once every renaming has been followed. Each stays part of the step that asked for it. */
export function followRenamings() {
  const followAll = async () => {
    while (store.state.renamings.length) await followFirst();
  };
  following ??= followAll().finally(() => {
    following = null;
  });
  return following;
}

onRedraw(() => {
  if (store.state.renamings.length && !store.isBehind && !following)
    followRenamings().catch(report);
});
