// Typing in a cell.

import { writeCells } from '../model/edits.js';
import { redraw } from '../model/store.js';
import { cellText } from '../model/table.js';
import { currentTable } from '../model/view.js';
import { finishField } from '../ui/focus.js';
import { select, selected } from './selection.js';
import { entry, grid } from './surface.js';

/** @import { Place } from './selection.js' */

/** Arrow keys leave a cell that was typed over, but move within one that was opened.
 * @type {{place: Place, wasOpened: boolean, before: string | null} | null} */
export let typing = null;

/** @param {boolean} wasOpened */
function begin(wasOpened) {
  const { active } = selected();
  typing = { place: active, wasOpened, before: wasOpened && entry.value ? entry.value : null };
  entry.classList.add('typing');
  select(active);
}

/** Makes the text area as large as its text, and keeps it within the grid. */
function fit() {
  Object.assign(entry.style, { width: '0', height: '0', translate: '', whiteSpace: 'pre' });
  if (!typing) return;
  const width = Math.min(entry.scrollWidth + 16, 640, grid.clientWidth - 64);
  Object.assign(entry.style, { width: `${width}px`, whiteSpace: 'pre-wrap' });
  const beyond = entry.offsetLeft + entry.offsetWidth - grid.scrollLeft - grid.clientWidth;
  entry.style.height = `${Math.min(entry.scrollHeight + 4, 300)}px`;
  entry.style.translate = `${-Math.max(0, beyond)}px`;
}

export function openCell() {
  const [table, { active }] = [currentTable(), selected()];
  entry.value = cellText(table?.rows[active.row], table?.columns[active.column]);
  begin(true);
  fit();
}

export function cancelTyping() {
  typing = null;
  redraw();
  entry.value = '';
  entry.classList.remove('typing');
  fit();
}

export function finishTyping() {
  if (!typing) return;
  const [{ place, before }, text] = [typing, entry.value];
  cancelTyping();
  // A text area changes line ends, so a cell that was only looked at is not written back.
  const isNothing = !text && !currentTable()?.rows[place.row];
  if (text !== before && !isNothing) writeCells(place.row, place.column, [[text]]);
}

export function onInput() {
  if (!typing) begin(false);
  fit();
}

/** Makes whatever is half typed part of the model, here or in any other field. */
export function finishInput() {
  finishTyping();
  finishField();
}
