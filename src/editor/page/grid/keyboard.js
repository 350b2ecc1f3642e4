// The keys and the clipboard in the grid.

import { currentTable } from '../model/view.js';
import { focusNow } from '../ui/focus.js';
import { copy, paste } from './clipboard.js';
import {
  clearCells,
  fillDown,
  firstTypedColumn,
  insertBelow,
  moveColumn,
  moveRows,
  removeRows,
  toggleCell,
} from './commands.js';
import { showRowMenu } from './menus.js';
import { select, selected } from './selection.js';
import { entry, rowsInView } from './surface.js';
import { cancelTyping, finishTyping, onInput, openCell, typing } from './typing.js';

/** @import { Place } from './selection.js' */

/** Where a run of tabs began. Enter returns to that column, as in a spreadsheet.
 * @type {{column: number, end: Place} | null} */
let tabRun = null;

/** @param {number} down @param {number} across */
function step(down, across) {
  finishTyping();
  const { row, column } = selected().active;
  const goesOn = tabRun?.end.row === row && tabRun.end.column === column;
  const start = goesOn && tabRun ? tabRun.column : column;
  const [to, last] = [down ? start : column + across, (currentTable()?.columns.length ?? 0) - 1];
  if (to > last) select({ row: row + 1, column: firstTypedColumn() });
  else if (to < 0 && row > 0) select({ row: row - 1, column: last });
  else select({ row: row + down, column: to });
  tabRun = across && to >= 0 && to <= last ? { column: start, end: selected().active } : null;
}

/** Where a key leads from a cell. @param {string} key @param {Place} from @param {boolean} isFar */
function destination(key, { row, column }, isFar) {
  const lastRow = (currentTable()?.rows.length ?? 0) - 1;
  const reach = isFar ? Infinity : 1;
  return {
    ArrowUp: { row: row - reach, column },
    ArrowDown: { row: isFar ? lastRow : row + 1, column },
    ArrowLeft: { row, column: column - reach },
    ArrowRight: { row, column: column + reach },
    PageUp: { row: row - rowsInView(), column },
    PageDown: { row: row + rowsInView(), column },
    Home: { row: isFar ? 0 : row, column: 0 },
    End: { row: isFar ? lastRow : row, column: Infinity },
  }[key];
}

function selectAll() {
  const last = { row: (currentTable()?.rows.length ?? 0) - 1, column: Infinity };
  select({ row: 0, column: 0 }, last, null);
}

function selectRows() {
  const { top, bottom } = selected();
  select({ row: top, column: 0 }, { row: bottom, column: Infinity }, null);
}

function breakLine() {
  entry.setRangeText('\n', entry.selectionStart, entry.selectionEnd, 'end');
  onInput();
}

const showMenuHere = () => showRowMenu(entry.getBoundingClientRect());

/** @type {Record<string, () => unknown>} */
const ALWAYS = {
  Enter: () => step(1, 0),
  'Shift+Enter': () => step(-1, 0),
  Tab: () => step(0, 1),
  'Shift+Tab': () => step(0, -1),
};

/** @type {Record<string, () => unknown>} */
const WHILE_TYPING = { ...ALWAYS, Escape: cancelTyping, 'Alt+Enter': breakLine };

/** @type {Record<string, () => unknown>} */
const OTHERWISE = {
  ...ALWAYS,
  Enter: openCell,
  F2: openCell,
  // Tab stays in the grid, so this is the way out for those without a pointer.
  Escape: () => focusNow(document.getElementById('search')),
  Delete: clearCells,
  Backspace: clearCells,
  ContextMenu: showMenuHere,
  'Shift+F10': showMenuHere,
  ' ': () => toggleCell() || openCell(),
  'Shift+ ': selectRows,
  'Mod+a': selectAll,
  'Mod+d': fillDown,
  'Mod+Enter': insertBelow,
  'Mod+Delete': removeRows,
  'Mod+Backspace': removeRows,
  'Alt+ArrowUp': () => moveRows(-1),
  'Alt+ArrowDown': () => moveRows(1),
  'Alt+Shift+ArrowLeft': () => moveColumn(-1),
  'Alt+Shift+ArrowRight': () => moveColumn(1),
};

/** Such as `Mod+Shift+z`. @param {KeyboardEvent} event */
export function chord({ ctrlKey, metaKey, altKey, shiftKey, key = '' }) {
  const held = [(ctrlKey || metaKey) && 'Mod', altKey && 'Alt', shiftKey && 'Shift'];
  return [...held, key.length === 1 ? key.toLowerCase() : key].filter(Boolean).join('+');
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.isComposing) return;
  const command = (typing ? WHILE_TYPING : OTHERWISE)[chord(event)];
  const moves = !typing || (!typing.wasOpened && chord(event).startsWith('Arrow'));
  if (command) command();
  else if (moves && !event.altKey && destination(event.key, selected().active, false)) {
    finishTyping();
    const { active, corner } = selected();
    const to =
      destination(event.key, event.shiftKey ? corner : active, event.ctrlKey || event.metaKey) ??
      active;
    select(event.shiftKey ? active : to, to);
  } else return;
  event.preventDefault();
}

/** @param {(clipboard: DataTransfer) => unknown} handle */
function unlessTyping(handle) {
  return (/** @type {ClipboardEvent} */ event) => {
    if (typing || !event.clipboardData) return;
    event.preventDefault();
    handle(event.clipboardData);
  };
}

export function listenToKeys() {
  entry.onkeydown = onKey;
  entry.oninput = onInput;
  entry.onblur = finishTyping;
  entry.oncopy = unlessTyping(copy);
  entry.onpaste = unlessTyping(paste);
  entry.oncut = unlessTyping((clipboard) => {
    copy(clipboard);
    clearCells();
  });
}
