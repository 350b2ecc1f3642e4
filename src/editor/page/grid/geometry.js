// Where rows and columns are.

import { cellText } from '../model/table.js';

/** @import { Column, Source, Table } from '../types.js' */

export const ROW_HEIGHT = 30;
export const HEAD_HEIGHT = 50;
/** Browsers cannot lay out much more. A taller table scrolls faster than its scroll bar. */
export const MOST_HEIGHT = 15_000_000;

/** That of a digit, which few letters exceed. */
const CHARACTER_WIDTH = 8.4;
const ROWS_MEASURED = 200;

/** @type {WeakMap<Source, Map<number, {width: number, isChosen: boolean}>>} */
const widths = new WeakMap();
/** @type {WeakMap<Table, number[]>} */
const knownEdges = new WeakMap();

/** @param {Table} table */
function widthsOf({ source }) {
  if (!widths.has(source)) widths.set(source, new Map());
  return /** @type {Map<number, {width: number, isChosen: boolean}>} */ (widths.get(source));
}

/** A column grows with its first cells, until the user gives it a width.
 * @param {Table} table @param {Column} column */
function widthOf(table, column) {
  const known = widthsOf(table).get(column.key);
  if (known?.isChosen) return known.width;
  const lengths = table.rows.slice(0, ROWS_MEASURED).map((row) => cellText(row, column).length);
  const fitting = Math.ceil(Math.max(column.name.length + 1, ...lengths) * CHARACTER_WIDTH) + 24;
  const least = /^(rule )?(id|priority|enabled)$/i.test(column.name) ? 60 : 120;
  const width = Math.max(known?.width ?? least, Math.min(fitting, 340));
  widthsOf(table).set(column.key, { width, isChosen: false });
  return width;
}

/** @param {Table} table @param {Column} column @param {number} width */
export function resize(table, column, width) {
  widthsOf(table).set(column.key, { width: Math.max(48, Math.round(width)), isChosen: true });
  knownEdges.delete(table);
}

/** The left edge of each column, and then the right edge of the last. @param {Table} table */
export function edgesOf(table) {
  let edges = knownEdges.get(table);
  if (!edges) {
    edges = [Math.max(48, 24 + 8 * String(table.rows.length + 2).length)];
    for (const column of table.columns)
      edges.push(edges[edges.length - 1] + widthOf(table, column));
    knownEdges.set(table, edges);
  }
  return edges;
}

/** The column at `x`: -1 for the row numbers, and one past the last beyond them all.
 * @param {number[]} edges @param {number} x */
export function columnAt(edges, x) {
  return edges.findLastIndex((edge) => edge <= x);
}
