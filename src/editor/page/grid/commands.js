// What keys, menus and buttons do to the selection.

import { swapColumns } from '../model/columns.js';
import { editRows, freshRows, writeCells } from '../model/edits.js';
import { cellText, truth } from '../model/table.js';
import { currentTable, useOf } from '../model/view.js';
import { toggles } from './cells.js';
import { select, selected, selectedRows } from './selection.js';

/** The texts of the selected cells, row by row. */
export function selectedTexts() {
  const { left, right } = selected();
  const columns = currentTable()?.columns.slice(left, right + 1) ?? [];
  return selectedRows().map((row) => columns.map((column) => cellText(row, column)));
}

/** Ids are given by the editor, so typing starts after them. */
export function firstTypedColumn() {
  return Number(useOf(currentTable()?.columns[0])?.role === 'id');
}

/** @param {number} at @param {import('../types.js').Row['cells'][]} contents */
async function insert(at, contents) {
  const isDone = await editRows((table) =>
    table.rows.slice(0, at).concat(freshRows(table, contents), table.rows.slice(at)),
  );
  if (isDone) select({ row: at, column: firstTypedColumn() });
}

export const addRow = () => insert(currentTable()?.rows.length ?? 0, [[]]);
export const insertAbove = () => insert(selected().top, [[]]);
export const insertBelow = () => insert(selected().top + selectedRows().length, [[]]);

export function duplicateRows() {
  const rows = selectedRows();
  return insert(
    selected().top + rows.length,
    rows.map((row) => row.cells),
  );
}

export async function removeRows() {
  const { top, bottom, active } = selected();
  await editRows(({ rows }) => rows.toSpliced(top, bottom - top + 1));
  select({ row: top, column: active.column });
}

/** @param {1 | -1} step */
export async function moveRows(step) {
  const [{ top, active, corner }, count] = [selected(), selectedRows().length];
  const passed = step < 0 ? top - 1 : top + count;
  const row = currentTable()?.rows[passed];
  if (!row || !count) return;
  const moved = (/** @type {import('../types.js').Table} */ { rows }) =>
    rows.toSpliced(passed, 1).toSpliced(passed - step * count, 0, row);
  if (!(await editRows(moved))) return;
  select({ ...active, row: active.row + step }, { ...corner, row: corner.row + step });
}

/** @param {1 | -1} step */
export async function moveColumn(step) {
  const [{ active }, columns] = [selected(), currentTable()?.columns ?? []];
  if (!columns[active.column + step]) return;
  if (!(await swapColumns(columns[active.column], columns[active.column + step]))) return;
  select({ ...active, column: active.column + step });
}

export function clearCells() {
  const { top, left } = selected();
  writeCells(
    top,
    left,
    selectedTexts().map((texts) => texts.map(() => '')),
  );
}

export function fillDown() {
  const [{ top, left }, texts] = [selected(), selectedTexts()];
  writeCells(
    top,
    left,
    texts.map(() => texts[0]),
  );
}

/** Moves a boolean cell on to true, false or unset. Tells whether the active cell is one. */
export function toggleCell() {
  const [table, { active }] = [currentTable(), selected()];
  const [row, column] = [table?.rows[active.row], table?.columns[active.column]];
  const [use, text] = [useOf(column), cellText(row, column)];
  if (!row || !toggles(use, text)) return false;
  // An unset rule is enabled, so a click on it must disable it.
  const value = truth(text) ?? (use?.role === 'enabled' || null);
  writeCells(active.row, active.column, [[value === null ? 'true' : value ? 'false' : '']]);
  return true;
}
