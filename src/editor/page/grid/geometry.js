// Where rows and columns are.

import { sample } from '../model/events.js';
import { cellText } from '../model/table.js';
import { useOf } from '../model/view.js';
import { captionOf } from './wording.js';

/** @import { Column, Source, Table } from '../types.js' */

export const ROW_HEIGHT = 30;
export const HEAD_HEIGHT = 50;
/** Browsers cannot lay out much more. A taller table scrolls faster than its scroll bar. */
export const MOST_HEIGHT = 15_000_000;

/** That of a digit, which few letters exceed. */
const CHARACTER_WIDTH = 8.4;
const ROWS_MEASURED = 200;
/** What the counts of events add to the row numbers. */
const COUNT_WIDTH = 72;

/** @type {WeakMap<Source, Map<number, {width: number, isChosen: boolean}>>} */
const widths = new WeakMap();
/** @type {WeakMap<Table, {edges: number[], hasCounts: boolean}>} */
const knownEdges = new WeakMap();

/** @param {Table} table */
function widthsOf({ source }) {
  if (!widths.has(source)) widths.set(source, new Map());
  return /** @type {Map<number, {width: number, isChosen: boolean}>} */ (widths.get(source));
}

/** A column grows with its first and last cells and with every id, until the user gives it a width.
 * @param {Table} table @param {Column} column */
function widthOf(table, column) {
  const known = widthsOf(table).get(column.key);
  if (known?.isChosen) return known.width;
  const [{ rows }, use] = [table, useOf(column)];
  const measured =
    use?.role === 'id' ? rows : [...rows.slice(0, ROWS_MEASURED), ...rows.slice(-ROWS_MEASURED)];
  const heading = Math.max(column.name.length + 1, 0.8 * captionOf(use).join(' ').length + 2);
  const length = measured.reduce(
    (most, row) => Math.max(most, cellText(row, column).length),
    heading,
  );
  const fitting = Math.ceil(length * CHARACTER_WIDTH) + 24;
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
  const [known, hasCounts] = [knownEdges.get(table), sample.file !== null];
  let edges = known?.hasCounts === hasCounts && known.edges;
  if (!edges) {
    edges = [
      Math.max(48, 24 + 8 * String(table.rows.length + 2).length) + (hasCounts ? COUNT_WIDTH : 0),
    ];
    for (const column of table.columns)
      edges.push(edges[edges.length - 1] + widthOf(table, column));
    knownEdges.set(table, { edges, hasCounts });
  }
  return edges;
}

/** The column at `x`: -1 for the row numbers, and one past the last beyond them all.
 * @param {number[]} edges @param {number} x */
export function columnAt(edges, x) {
  return edges.findLastIndex((edge) => edge <= x);
}
