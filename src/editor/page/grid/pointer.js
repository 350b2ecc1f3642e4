// Clicks and drags in the grid.

import { cellText } from '../model/table.js';
import { currentTable, useOf } from '../model/view.js';
import { focusHome } from '../ui/focus.js';
import { toggles } from './cells.js';
import { showColumnDialog } from './column-dialog.js';
import { addRow, toggleCell } from './commands.js';
import { edgesOf, resize } from './geometry.js';
import { showColumnMenu, showRowMenu } from './menus.js';
import { select, selected } from './selection.js';
import { drawGrid, entry, grid, placeAt } from './surface.js';
import { finishTyping, openCell } from './typing.js';

/** @import { Table } from '../types.js' */
/** @import { Place } from './selection.js' */

/** Follows the pointer until its button is released.
 * @param {(event: MouseEvent) => void} move @param {() => void} [end] */
function drag(move, end) {
  /** @type {MouseEvent | undefined} */
  let last;
  // A pointer that rests beyond an edge keeps scrolling.
  const timer = setInterval(() => last && move(last), 50);
  const stop = new AbortController();
  const follow = (/** @type {MouseEvent} */ event) => {
    last = event;
    move(event);
  };
  const release = () => {
    clearInterval(timer);
    stop.abort();
    end?.();
  };
  addEventListener('mousemove', follow, { signal: stop.signal });
  addEventListener('mouseup', release, { signal: stop.signal });
}

/** @param {Table} table @param {Place} start @param {MouseEvent} event */
function startSelecting(table, start, event) {
  const [wholeColumns, wholeRows] = [start.row < 0, start.column < 0];
  const from = event.shiftKey ? selected().active : start;
  const extend = (/** @type {Place} */ to) => {
    const lastRow = Math.max(from.row, table.rows.length - 1);
    const active = { row: wholeColumns ? 0 : from.row, column: wholeRows ? 0 : from.column };
    const corner = {
      row: wholeColumns ? lastRow : Math.min(to.row, lastRow),
      column: wholeRows ? Infinity : to.column,
    };
    select(active, corner, { row: wholeColumns ? -1 : to.row, column: wholeRows ? -1 : to.column });
  };
  let isClick = !wholeColumns && !wholeRows && !event.shiftKey;
  extend(start);
  drag(
    (event) => {
      const to = placeAt(table, event, true);
      isClick &&= to.row === start.row && to.column === start.column;
      if (!isClick) extend(to);
    },
    () => isClick && toggleCell(),
  );
}

/** @param {Table} table @param {number} at @param {MouseEvent} event */
function startResizing(table, at, event) {
  const width = edgesOf(table)[at + 1] - edgesOf(table)[at];
  drag(({ clientX }) => {
    resize(table, table.columns[at], width + clientX - event.clientX);
    drawGrid();
  });
}

/** @param {(table: Table, place: Place, event: MouseEvent) => void} handle */
function onCell(handle) {
  return (/** @type {MouseEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    const isScrollBar =
      target === grid && (event.offsetX >= grid.clientWidth || event.offsetY >= grid.clientHeight);
    if (target === entry || isScrollBar) return;
    event.preventDefault();
    finishTyping();
    focusHome();
    const table = currentTable();
    const place = table && placeAt(table, event);
    if (!place || place.row > table.rows.length || place.column >= table.columns.length) return;
    if (!target.closest('button')) handle(table, place, event);
  };
}

export function listenToPointer() {
  grid.onmousedown = onCell((table, place, event) => {
    if (event.button !== 0) return;
    if (/** @type {Element} */ (event.target).matches('.resizer'))
      startResizing(table, place.column, event);
    else if (place.column < 0 && place.row === table.rows.length) addRow();
    else startSelecting(table, place, event);
  });
  grid.ondblclick = onCell((table, { row, column: at }) => {
    const column = table.columns[at];
    if (column && row < 0) showColumnDialog({ column });
    else if (column && !toggles(useOf(column), cellText(table.rows[row], column))) openCell();
  });
  grid.oncontextmenu = onCell((_, { row, column }, { clientX, clientY }) => {
    const anchor = { left: clientX, top: clientY, bottom: clientY };
    const { top, bottom, left, right } = selected();
    const isOutside =
      row < top || row > bottom || (column >= 0 && (column < left || column > right));
    if (row >= 0 && isOutside) select({ row, column });
    if (row < 0) showColumnMenu(Math.max(column, 0), anchor);
    else showRowMenu(anchor);
  });
}
