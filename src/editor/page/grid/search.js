// Finds text in the cells of the open table.

import { redraw } from '../model/store.js';
import { cellText } from '../model/table.js';
import { currentTable } from '../model/view.js';
import { iconButton, MOD } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { focusHome } from '../ui/focus.js';
import { icon } from '../ui/icons.js';
import { select, selected } from './selection.js';

/** @import { Table } from '../types.js' */

let query = '';
/** @type {RegExp | null} */
let pattern = null;
/** The cells that have the text, each as `row * width + column`.
 * @type {{table?: Table, cells: number[]}} */
let found = { cells: [] };

/** @param {string} text */
export function isFound(text) {
  return pattern?.test(text) ?? false;
}

function foundCells() {
  const table = currentTable();
  if (table && table !== found.table) {
    found = { table, cells: [] };
    for (let row = 0; pattern && row < table.rows.length; row++) {
      table.columns.forEach((column, at) => {
        if (isFound(cellText(table.rows[row], column)))
          found.cells.push(row * table.columns.length + at);
      });
    }
  }
  return found.cells;
}

function activeCell() {
  const { row, column } = selected().active;
  return row * (currentTable()?.columns.length ?? 0) + column;
}

/** @param {-1 | 0 | 1} step */
function goTo(step) {
  const [cells, from, width] = [
    foundCells(),
    activeCell() + step,
    currentTable()?.columns.length ?? 1,
  ];
  const next = step < 0 ? cells.findLast((at) => at <= from) : cells.find((at) => at >= from);
  const cell = next ?? cells.at(step < 0 ? -1 : 0);
  if (cell !== undefined) select({ row: Math.floor(cell / width), column: cell % width });
  redraw();
}

/** @param {string} text */
function search(text) {
  query = text;
  pattern = text ? new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'i') : null;
  found = { cells: [] };
  goTo(0);
}

export function searchBox() {
  const cells = foundCells();
  const position = cells.indexOf(activeCell()) + 1;
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === 'Enter') goTo(event.shiftKey ? -1 : 1);
    if (event.key !== 'Escape') return;
    focusHome();
    search('');
  };
  const oninput = (/** @type {any} */ event) => search(event.target.value);
  const total = cells.length.toLocaleString('en');
  return h(
    'div.search',
    null,
    icon('search'),
    h('input', {
      id: 'search',
      'aria-label': 'Search',
      placeholder: `Search (${MOD}F)`,
      value: query,
      oninput,
      onkeydown,
    }),
    query && [
      h('span.tally', null, position ? `${position} of ${total}` : `${total} found`),
      iconButton('up', 'Previous match', () => goTo(-1)),
      iconButton('down', 'Next match', () => goTo(1)),
    ],
  );
}
