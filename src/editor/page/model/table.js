// Tables as values. An edit gives a new table that shares every row it did not touch.

/** @import { Column, Row, Source, Table } from '../types.js' */

/** The table of a file that the server has sent. @param {any} sent @returns {Table} */
export function openTable(sent) {
  const rows = sent.rows.map((/** @type {string[]} */ cells, id = 0) => ({ id, cells }));
  const columns = sent.header.map((/** @type {string} */ name, key = 0) => ({ key, name }));
  const source = { ...sent, rows };
  source.opened = { source, file: sent.file, columns, rows };
  source.saved = { table: source.opened, stamp: sent.stamp };
  return source.opened;
}

/** The stamp of the table's file, unless that has yet to be created. @param {Table} table */
export function stampOf({ file, source: { saved } }) {
  return file === saved.table.file ? saved.stamp : null;
}

/** The table as it is on the disk. @param {Table} table */
export function savedVersion(table) {
  return isSealed(table) ? table : table.source.saved.table;
}

/** Whether saving would create the table's file. @param {Table} table */
export function isMissing({ source }) {
  return source.unreadable === null && source.saved.stamp === null;
}

/** @param {Table} table */
export function isEdited(table) {
  return table !== savedVersion(table);
}

/** @param {Row | undefined} row @param {Column | undefined} column */
export function cellText(row, column) {
  return (column && row?.cells[column.key]) ?? '';
}

/** @param {Row} row @param {Column} column @param {string} text @returns {Row} */
export function withCell(row, column, text) {
  // A row that is too short gains even an empty cell.
  if (cellText(row, column) === text && column.key < row.cells.length) return row;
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

/** The empty lines above a row stay when it is removed. This gives the ids of such rows, by that of
 * the next row that is left, or else by the count of the file's rows.
 * @param {Table} table */
function gapsLeft({ source, rows }) {
  /** @type {Map<number, number[]>} */
  const left = new Map();
  const ids = Object.keys(source.gaps).map(Number);
  const present = new Set(ids.length ? rows.map((row) => row.id) : []);
  let next = 0;
  for (const id of ids.filter((id) => !present.has(id))) {
    next = Math.max(next, id);
    while (next < source.rows.length && !present.has(next)) next++;
    if (!left.get(next)?.push(id)) left.set(next, [id]);
  }
  return left;
}

/** @type {WeakMap<Table, Uint32Array>} */
const numberings = new WeakMap();

/** Each row's number as a spreadsheet shows it, and as messages give it. @param {Table} table */
export function rowNumbers(table) {
  let numbers = numberings.get(table);
  if (!numbers) {
    const [{ rows, source }, left] = [table, gapsLeft(table)];
    numbers = new Uint32Array(rows.length);
    for (let at = 0, number = headerNumber(table); at < rows.length; at++) {
      number += 1 + (source.gaps[rows[at].id] ?? 0);
      for (const id of left.get(rows[at].id) ?? []) number += source.gaps[id];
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
export function toWire(table) {
  const [{ source, file, columns, rows }, left] = [table, gapsLeft(table)];
  /** @type {(number[] | Row | {above: number})[]} */
  const parts = [];
  const addGaps = (/** @type {number} */ id) => {
    for (const above of left.get(id) ?? []) parts.push({ above });
  };
  for (const row of rows) {
    if (left.size) addGaps(row.id);
    const last = parts.at(-1);
    if (source.rows[row.id] !== row) parts.push(row);
    else if (Array.isArray(last) && last[1] === row.id) last[1]++;
    else parts.push([row.id, row.id + 1]);
  }
  addGaps(source.rows.length);
  return { source: source.id, file, stamp: stampOf(table), columns, rows: parts };
}

/** The opposite. @param {Source} source @param {ReturnType<typeof toWire>} wire @returns {Table} */
export function fromWire(source, { file, columns, rows: parts }) {
  const rows = parts.flatMap((part) =>
    Array.isArray(part) ? source.rows.slice(part[0], part[1]) : 'id' in part ? [part] : [],
  );
  lastRowId = rows.reduce((last, row) => Math.max(last, row.id), lastRowId);
  const keys = rows.reduce((most, row) => Math.max(most, row.cells.length), source.header.length);
  const taken = columns.map(({ key }) => key + 1);
  nextKeys.set(source, Math.max(nextKeys.get(source) ?? 0, keys, ...taken));
  return { source, file, columns, rows };
}

/** How to draw a cell of a boolean column. @param {string} text */
export function truth(text) {
  if (/^\s*(true|yes|1)\s*$/i.test(text)) return true;
  return /^\s*(false|no|0)\s*$/i.test(text) ? false : null;
}
