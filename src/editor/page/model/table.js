// Tables as values. An edit gives a new table that shares every row it did not touch.

/** @import { Column, Row, Source, Table } from '../types.js' */

/** @param {Source} source @returns {Table} */
export function tableOf(source) {
  const columns = source.header.map((name, key) => ({ key, name }));
  return { source, file: source.file, columns, rows: source.rows };
}

/** @param {Row | undefined} row @param {Column | undefined} column */
export function cellText(row, column) {
  return (column && row?.cells[column.key]) ?? '';
}

/** @param {Row} row @param {Column} column @param {string} text @returns {Row} */
export function withCell(row, column, text) {
  if (cellText(row, column) === text) return row;
  const cells = row.cells.slice();
  cells[column.key] = text;
  return { id: row.id, cells };
}

/** Ids and keys are never used again, so that nothing new takes the cells of what was removed. */
let lastRowId = 2 ** 29;
/** @type {WeakMap<Source, number>} */
const nextKeys = new WeakMap();

/** @returns {Row} */
export function newRow() {
  return { id: ++lastRowId, cells: [] };
}

/** @param {Table} table @param {string} name @returns {Column} */
export function newColumn({ source }, name) {
  const key = nextKeys.get(source) ?? source.header.length;
  nextKeys.set(source, key + 1);
  return { key, name };
}

/** Whether the table is still in a file that is never rewritten. @param {Table} table */
export function isSealed({ source, file }) {
  return source.sealed !== null && file === source.file;
}

/** The header's row, as a spreadsheet numbers it. @param {Table} table */
export function headerNumber({ source, file }) {
  return ((file === source.file && source.sealed) || source).headerNumber;
}

/** @type {WeakMap<Table, Uint32Array>} */
const numberings = new WeakMap();

/** Each row's number as a spreadsheet shows it, and as messages give it. @param {Table} table */
export function rowNumbers(table) {
  let numbers = numberings.get(table);
  if (!numbers) {
    const { rows, source } = table;
    numbers = new Uint32Array(rows.length);
    for (let at = 0, number = headerNumber(table); at < rows.length; at++) {
      number += 1 + (source.gaps[rows[at].id] ?? 0);
      numbers[at] = number;
    }
    numberings.set(table, numbers);
  }
  return numbers;
}

/** The position of the row with this id, or -1. @param {Table} table @param {number} [id] */
export function positionOf({ rows }, id = -1) {
  return rows[id]?.id === id ? id : rows.findIndex((row) => row.id === id);
}

/** @type {WeakMap<Row[], Map<number, Row>>} */
const rowsById = new WeakMap();

/** For a table that is asked often, such as the saved one. @param {Table} table @param {number} id */
export function rowWithId({ rows }, id) {
  if (rows[id]?.id === id) return rows[id];
  if (!rowsById.has(rows)) rowsById.set(rows, new Map(rows.map((row) => [row.id, row])));
  return rowsById.get(rows)?.get(id);
}

/** The row that has this number in a spreadsheet. @param {Table} table @param {number} number */
export function rowNumbered(table, number) {
  const numbers = rowNumbers(table);
  const withoutGaps = number - headerNumber(table) - 1;
  return /** @type {Row | undefined} */ (table.rows[numbers.lastIndexOf(number, withoutGaps)]);
}

/** The table as the server takes it: ranges of the file's own rows, and the others in full.
 * @param {Table} table */
export function toWire({ source, file, columns, rows }) {
  /** @type {(number[] | Row)[]} */
  const parts = [];
  for (const row of rows) {
    const last = parts.at(-1);
    if (source.rows[row.id] !== row) parts.push(row);
    else if (Array.isArray(last) && last[1] === row.id) last[1]++;
    else parts.push([row.id, row.id + 1]);
  }
  return { source: source.id, file, columns, rows: parts };
}

/** How to draw a cell of a boolean column. @param {string} text */
export function truth(text) {
  if (/^\s*(true|yes|1)\s*$/i.test(text)) return true;
  return /^\s*(false|no|0)\s*$/i.test(text) ? false : null;
}
