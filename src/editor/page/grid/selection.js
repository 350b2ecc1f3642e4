// The selected cells. The row below the last can be selected too: typing there adds a row.

import { redraw } from '../model/store.js';
import { currentTable } from '../model/view.js';

/** @typedef {{row: number, column: number}} Place */

export const selection = {
  /** The cell that typing goes to. @type {Place} */ active: { row: 0, column: 0 },
  /** The opposite corner. @type {Place} */ corner: { row: 0, column: 0 },
  /** The cell to scroll to when the grid is next drawn. @type {Place | null} */ wanted: null,
};

/** @param {Place} place @returns {Place} */
function inside({ row, column }) {
  const { rows = [], columns = [] } = currentTable() ?? {};
  const clamp = (/** @type {number} */ at, /** @type {number} */ last) =>
    Math.max(0, Math.min(at, last));
  return { row: clamp(row, rows.length), column: clamp(column, columns.length - 1) };
}

/** @param {Place} active @param {Place} [corner] @param {Place | null} [wanted] */
export function select(active, corner = active, wanted = corner) {
  Object.assign(selection, { active: inside(active), corner: inside(corner), wanted });
  redraw();
}

/** The selection as far as the table still has it. */
export function selected() {
  const [active, corner] = [inside(selection.active), inside(selection.corner)];
  return {
    active,
    corner,
    top: Math.min(active.row, corner.row),
    bottom: Math.max(active.row, corner.row),
    left: Math.min(active.column, corner.column),
    right: Math.max(active.column, corner.column),
  };
}

/** The selected rows that exist. */
export function selectedRows() {
  const { top, bottom } = selected();
  return currentTable()?.rows.slice(top, bottom + 1) ?? [];
}
