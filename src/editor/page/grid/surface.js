// The scrolling grid. Only the rows and columns in view exist as elements.

import { checkInView } from '../model/checker.js';
import { currentTable } from '../model/view.js';
import { create, h, island, render } from '../ui/dom.js';
import { painter } from './cells.js';
import { columnAt, edgesOf, HEAD_HEIGHT, MOST_HEIGHT, ROW_HEIGHT } from './geometry.js';
import { showColumnMenu } from './menus.js';
import { selected, selection } from './selection.js';

/** @import { Table } from '../types.js' */
/** @import { Place } from './selection.js' */

/** Rows beyond those in view, so that a scroll shows them before the page hears of it. */
const SPARE_ROWS = 12;
const SPARE_WIDTH = 300;

const head = island(h('div.head', { role: 'row' }));
const body = island(h('div', { role: 'rowgroup' }));
const range = island(h('div.range'));
const cursor = island(h('div.cursor'));
/** It has the focus whenever the grid does, and becomes visible when typing starts. */
export const entry = /** @type {HTMLTextAreaElement} */ (
  island(h('textarea.entry', { 'aria-label': 'Cell', spellcheck: 'false', wrap: 'off' }))
);
const canvas = island(h('div.canvas', null, head, body, range, cursor, entry));
export const grid = island(h('div.grid', { role: 'grid', tabindex: -1 }, canvas));

/** @type {Map<number, HTMLElement>} */
const rowElements = new Map();
/** @type {WeakMap<HTMLElement, string>} */
const looks = new WeakMap();
let drawnWindow = '';
let scrollTimer = 0;
let wasHidden = true;
let lastScroll = { left: 0, top: 0 };

/** @param {Table} table */
function fullHeight(table) {
  return HEAD_HEIGHT + (table.rows.length + 3) * ROW_HEIGHT;
}

/** How many pixels of the table pass for each that the scroll bar moves. @param {Table} table */
function speed(table) {
  const { clientHeight } = grid;
  return Math.max(1, (fullHeight(table) - clientHeight) / (MOST_HEIGHT - clientHeight));
}

/** How much of the table is above the view. @param {Table} table */
function scrolled(table) {
  return Math.round(grid.scrollTop * speed(table));
}

export function rowsInView() {
  return Math.max(1, Math.floor((grid.clientHeight - HEAD_HEIGHT) / ROW_HEIGHT));
}

/** The cell under a pointer. The header is row -1, and the row numbers are column -1.
 * @param {Table} table @param {MouseEvent} event @returns {Place} */
export function placeAt(table, { clientX, clientY }, isDragging = false) {
  const { left, top } = grid.getBoundingClientRect();
  const [x, y, edges] = [clientX - left, clientY - top - HEAD_HEIGHT, edgesOf(table)];
  return {
    row: y < 0 && !isDragging ? -1 : Math.floor((y + scrolled(table)) / ROW_HEIGHT),
    column: x < edges[0] && !isDragging ? -1 : columnAt(edges, x + grid.scrollLeft),
  };
}

/** @param {Table} table @param {Place} place */
function scrollTo(table, { row, column }) {
  const [edges, top, height] = [edgesOf(table), scrolled(table), grid.clientHeight - HEAD_HEIGHT];
  const [least, most] = [(row + 1) * ROW_HEIGHT - height, row * ROW_HEIGHT];
  const isFar = top < least - 2 * height || top > most + 2 * height;
  const wanted = isFar ? (least + most) / 2 : Math.min(Math.max(top, least), most);
  if (row >= 0 && wanted !== top) grid.scrollTop = wanted / speed(table);
  if (column < 0 || column + 1 >= edges.length) return;
  const left = Math.max(grid.scrollLeft, edges[column + 1] - grid.clientWidth);
  grid.scrollLeft = Math.min(left, edges[column] - edges[0]);
}

/** @param {boolean} [onlyScrolled] Whether the rows that are drawn are still right. */
export function drawGrid(onlyScrolled = false) {
  const table = grid.isConnected && currentTable();
  const returns = wasHidden;
  wasHidden = !table;
  if (!table) return;
  const edges = edgesOf(table);
  canvas.style.width = `${edges.at(-1)}px`;
  canvas.style.height = `${Math.min(fullHeight(table), MOST_HEIGHT)}px`;
  grid.setAttribute('aria-rowcount', `${table.rows.length}`);
  grid.style.scrollPadding = `${HEAD_HEIGHT}px 0 0 ${edges[0]}px`;
  // An element forgets how it was scrolled when it leaves the page.
  if (returns) grid.scrollTo(lastScroll);
  if (selection.wanted) scrollTo(table, selection.wanted);
  selection.wanted = null;
  lastScroll = { left: grid.scrollLeft, top: grid.scrollTop };

  const [top, left] = [scrolled(table), grid.scrollLeft - (grid.scrollLeft % SPARE_WIDTH)];
  const firstRow = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const lastRow = Math.min(table.rows.length, firstRow + rowsInView() + 2 * SPARE_ROWS);
  const firstColumn = Math.max(0, columnAt(edges, left - SPARE_WIDTH));
  const lastColumn = columnAt(edges, left + grid.clientWidth + 2 * SPARE_WIDTH) + 1;
  const shift = HEAD_HEIGHT + Math.round(grid.scrollTop) - top;
  const keeps = onlyScrolled && drawnWindow === `${firstColumn} ${lastColumn}`;
  drawnWindow = `${firstColumn} ${lastColumn}`;

  const paint = painter(table, firstColumn, lastColumn);
  if (!keeps) render(head, paint.head(showColumnMenu));
  const unseen = [...rowElements].filter(([at]) => at < firstRow || at > lastRow);
  for (const [at] of unseen) rowElements.delete(at);
  for (let at = firstRow; at <= lastRow; at++) {
    const known = rowElements.get(at);
    const element =
      known ?? unseen.pop()?.[1] ?? body.appendChild(create(h('div', { role: 'row' })));
    element.style.top = `${shift + at * ROW_HEIGHT}px`;
    if (known && keeps) continue;
    const look = paint.look(at);
    if (known && looks.get(known) === look) continue;
    looks.set(element, look);
    const { tone, content } = paint.row(at);
    element.className = `line ${tone}`;
    element.setAttribute('aria-rowindex', `${at + 1}`);
    render(element, content);
    rowElements.set(at, element);
  }
  for (const [, element] of unseen) element.remove();
  drawSelection(edges, shift);

  clearTimeout(scrollTimer);
  const inView = () => checkInView(table, table.rows.slice(firstRow, lastRow));
  scrollTimer = window.setTimeout(inView, 100);
}

/** @param {number[]} edges @param {number} shift */
function drawSelection(edges, shift) {
  const { active, top, bottom, left, right } = selected();
  /** @param {HTMLElement} element @param {Place} from @param {Place} to */
  const cover = ({ style }, from, to) => {
    const y = (/** @type {number} */ row) => Math.min(shift + row * ROW_HEIGHT, MOST_HEIGHT);
    style.left = `${edges[from.column] - 1}px`;
    style.top = `${y(from.row) - 1}px`;
    style.minWidth = `${edges[to.column + 1] - edges[from.column] + 1}px`;
    style.minHeight = `${y(to.row + 1) - y(from.row) + 1}px`;
  };
  cover(range, { row: top, column: left }, { row: bottom, column: right });
  cover(cursor, active, active);
  cover(entry, active, active);
  range.hidden = top === bottom && left === right;
}

grid.onscroll = () => drawGrid(true);
new ResizeObserver(() => drawGrid()).observe(grid);
