// Changes to the open table: its cells, its rows and its columns.

import { confirm } from '../ui/overlays.js';
import { sections, tableOf } from './sections.js';
import { setting } from './settings.js';
import { amend, commit, store, valueAt, withChanges } from './store.js';
import { cellText, isSealed, newColumn, newRow, withCell } from './table.js';
import { currentTable, useOf } from './view.js';

/** @import { Change, Column, Row, State, Table, Use } from '../types.js' */
/** @typedef {{changes?: Change[], table?: Partial<Table>, renamings?: State['renamings']}} Edit */

/** The settings that do not hold of a copy, which is CSV in UTF-8. */
const NOT_OF_A_COPY = ['sheet', 'hidden_rows', 'struck_rows', 'encoding'];

/** Offers to go on in CSV copies of files that are never rewritten. @param {Table[]} tables */
export function agreeToCopy(tables) {
  const [{ file, source }] = tables;
  const copies = tables.map((it) => `\`${it.source.sealed?.copy}\``).join(' and ');
  const text = `\`${file}\` is ${source.sealed?.what}, and rewriting it could lose something. Saving will \
write the table to ${copies} and point the model there. The original stays as it is.`;
  return confirm('Edit a copy as CSV?', text, 'Edit as CSV');
}

/** A state in which these tables have gone on in their copies.
 * @param {State} state @param {Table[]} sealed @returns {State} */
export function copied(state, sealed) {
  const changes = sections(state).flatMap((section) => {
    const table = tableOf(section, state);
    if (!table?.source.sealed || !sealed.includes(table)) return [];
    const { copy, emptyString } = table.source.sealed;
    const at = (/** @type {string} */ key) => [...section.path, key];
    if (typeof valueAt(section.path) === 'string') return [setting(section.path, copy)];
    return [
      setting(at('table'), copy),
      ...NOT_OF_A_COPY.map((key) => setting(at(key), null)),
      ...(emptyString && section.kind === 'match'
        ? [setting(at('empty_string'), emptyString)]
        : []),
    ];
  });
  const copy = (/** @type {Table} */ table) =>
    sealed.includes(table) ? { ...table, file: table.source.sealed?.copy ?? table.file } : table;
  return { ...state, ...withChanges(state, changes), tables: state.tables.map(copy) };
}

/** Tells whether the user has agreed to go on in a copy of the open table. */
export async function unseal() {
  const table = currentTable();
  if (!table || !(await agreeToCopy([table]))) return false;
  commit(copied(store.state, [table]));
  return true;
}

/** Changes the open table, and the model file in the same step. This is done before it returns,
 * unless the user has to be asked.
 * @param {(table: Table) => Edit} plan */
export async function editTable(plan) {
  const open = currentTable();
  if (!open) return false;
  const { changes = [], table: part, renamings = [] } = plan(open);
  if (part && isSealed(open) && !(await unseal())) return false;
  const isOpen = (/** @type {Table} */ table) => part && table.source === open.source;
  const edit = {
    tables: store.state.tables.map((table) => (isOpen(table) ? { ...table, ...part } : table)),
    renamings: [...store.state.renamings, ...renamings],
  };
  if (changes.length || part?.columns) amend(changes, edit);
  else if (part || renamings.length) commit(edit);
  return true;
}

/** Gives the open table other rows. @param {(table: Table) => Row[]} change */
export function editRows(change) {
  return editTable((table) => {
    const rows = change(table);
    const isSame =
      rows.length === table.rows.length && rows.every((row, at) => row === table.rows[at]);
    return isSame ? {} : { table: { rows } };
  });
}

/** @param {Table} table @param {Use['role']} role */
export function columnFor(table, role) {
  return table.columns.find((column) => useOf(column)?.role === role);
}

/** New rows with these cells, and with ids of their own if the table has ids.
 * @param {Table} table @param {Row['cells'][]} contents */
export function freshRows(table, contents) {
  const rows = contents.map((cells) => ({ ...newRow(), cells }));
  const ids = columnFor(table, 'id');
  if (!ids || !rows.length) return rows;
  let last = 0n;
  for (const row of table.rows) {
    const id = cellText(row, ids);
    if (/^\s*\d+\s*$/.test(id) && BigInt(id) > last) last = BigInt(id);
  }
  return rows.map((row) => withCell(row, ids, String(++last)));
}

/** Writes a block of cells, and adds the rows that it needs.
 * @param {number} top @param {number} left @param {string[][]} block */
export function writeCells(top, left, block) {
  return editRows((table) => {
    const missing = Math.max(0, top + block.length - table.rows.length);
    const rows = table.rows.concat(freshRows(table, new Array(missing).fill([])));
    const columns = table.columns.slice(left);
    block.forEach((texts, down) => {
      texts.slice(0, columns.length).forEach((text, across) => {
        rows[top + down] = withCell(rows[top + down], columns[across], text);
      });
    });
    return rows;
  });
}

/** Sets the priority or state of rules, in a column that is added if there is none.
 * @param {'priority' | 'enabled'} role @param {number} top @param {number} bottom
 * @param {string} text */
export function setRuleProperty(role, top, bottom, text) {
  const table = currentTable();
  if (!table) return;
  const set = (/** @type {Row[]} */ rows, /** @type {Column} */ column) =>
    rows.map((row, at) => (at >= top && at <= bottom ? withCell(row, column, text) : row));
  const known = columnFor(table, role);
  if (known) return editRows(({ rows }) => set(rows, known));
  const isTaken = table.columns.some(({ name }) => name.toLowerCase() === role);
  const column = newColumn(table, isTaken || valueAt(['input', role]) ? `rule ${role}` : role);
  const at = Number(useOf(table.columns[0])?.role === 'id');
  return editTable(({ columns, rows }) => ({
    table: { columns: columns.toSpliced(at, 0, column), rows: set(rows, column) },
  }));
}
