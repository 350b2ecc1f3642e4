// Changes to the open table: its cells, its rows and its columns.

import { confirm } from '../ui/overlays.js';
import { amend, commit, setting, store, tableIndex, valueAt } from './store.js';
import { cellText, isSealed, newColumn, newRow, withCell } from './table.js';
import { currentSection, currentTable, useOf } from './view.js';

/** @import { Change, Column, Row, Table, Use } from '../types.js' */

/** @param {(table: Table) => Table} change @returns {(tables: Table[]) => Table[]} */
function ofOpenTable(change) {
  const open = tableIndex(currentSection());
  return (tables) => tables.map((table, at) => (at === open ? change(table) : table));
}

/** Offers to go on in a CSV copy of a file that is never rewritten. Tells whether that was done. */
export async function unseal() {
  const table = currentTable();
  if (!table?.source.sealed) return false;
  const { what, copy, emptyString } = table.source.sealed;
  const text = `\`${table.file}\` is ${what}, and rewriting it could lose something. Saving will \
write the table to \`${copy}\` and point the model there. The original stays as it is.`;
  if (!(await confirm('Edit a copy as CSV?', text, 'Edit as CSV'))) return false;
  await amend(() => {
    const { outline, tables } = store.state;
    const readers = outline.sections.filter((section) => tables[tableIndex(section)] === table);
    const changes = readers.flatMap(({ path, kind }) => [
      setting([...path, 'table'], copy),
      setting([...path, 'sheet'], null),
      ...(emptyString && kind === 'match' ? [setting([...path, 'empty_string'], emptyString)] : []),
    ]);
    return { changes, tables: ofOpenTable((table) => ({ ...table, file: copy })) };
  });
  return currentTable()?.file === copy;
}

/** Gives the open table other rows. @param {(table: Table) => Row[]} change */
export async function editRows(change) {
  const opened = currentTable();
  if (!opened || (isSealed(opened) && !(await unseal()))) return;
  const table = currentTable() ?? opened;
  const rows = change(table);
  if (rows.length === table.rows.length && rows.every((row, at) => row === table.rows[at])) return;
  commit({ tables: ofOpenTable((table) => ({ ...table, rows }))(store.state.tables) });
}

/** Changes the open table's columns, and the model file in the same step.
 * @param {(() => Change[])} changes @param {((table: Table) => Table) | null} change */
export async function editColumns(changes, change) {
  const table = currentTable();
  if (!table || (change && isSealed(table) && !(await unseal()))) return;
  await amend(() => ({ changes: changes(), tables: change ? ofOpenTable(change) : undefined }));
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
  return editColumns(
    () => [],
    (table) => ({
      ...table,
      columns: table.columns.toSpliced(at, 0, column),
      rows: set(table.rows, column),
    }),
  );
}
