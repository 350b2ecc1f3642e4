// Typing in a cell.

import { writeCells } from '../model/edits.js';
import { cellText } from '../model/table.js';
import { currentTable } from '../model/view.js';
import { select, selected } from './selection.js';
import { entry } from './surface.js';

/** @import { Place } from './selection.js' */

/** Arrow keys leave a cell that was typed over, but move within one that was opened.
 * @type {{place: Place, wasOpened: boolean, before: string} | null} */
export let typing = null;

/** @param {boolean} wasOpened */
function begin(wasOpened) {
  const { active } = selected();
  typing = { place: active, wasOpened, before: wasOpened ? entry.value : '' };
  entry.classList.add('typing');
  select(active);
}

/** Makes the text area as large as its text. */
function fit() {
  Object.assign(entry.style, { width: '0', height: '0' });
  const [width, height] = [
    Math.min(entry.scrollWidth + 16, 640),
    Math.min(entry.scrollHeight + 4, 300),
  ];
  Object.assign(entry.style, { width: `${width}px`, height: `${height}px` });
}

export function openCell() {
  const [table, { active }] = [currentTable(), selected()];
  entry.value = cellText(table?.rows[active.row], table?.columns[active.column]);
  begin(true);
  fit();
}

export function cancelTyping() {
  typing = null;
  entry.value = '';
  entry.classList.remove('typing');
  fit();
}

export function finishTyping() {
  if (!typing) return;
  const [{ place, before }, text] = [typing, entry.value];
  cancelTyping();
  // A text area changes line ends, so a cell that was only looked at is not written back.
  if (text !== before) writeCells(place.row, place.column, [[text]]);
}

export function onInput() {
  if (!typing) begin(false);
  fit();
}
