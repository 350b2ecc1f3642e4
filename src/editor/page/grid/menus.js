// The menus of rows and columns.

import { isBuiltIn, removeColumns } from '../model/columns.js';
import { currentTable } from '../model/view.js';
import { counted, MOD } from '../ui/controls.js';
import { showMenu } from '../ui/overlays.js';
import { showColumnDialog } from './column-dialog.js';
import {
  clearCells,
  duplicateRows,
  fillDown,
  insertAbove,
  insertBelow,
  moveColumn,
  moveRows,
  removeRows,
} from './commands.js';
import { select, selected, selectedRows } from './selection.js';

/** @import { Anchor } from '../ui/overlays.js' */

/** @param {number} at @param {Anchor} anchor */
export function showColumnMenu(at, anchor) {
  const columns = currentTable()?.columns ?? [];
  const place = { row: selected().active.row, column: at };
  select(place, place, null);
  showMenu(anchor, [
    {
      label: 'Column settings…',
      run: () => showColumnDialog({ column: columns[at] }),
      disabled: isBuiltIn(columns[at]),
    },
    '-',
    { label: 'Insert column left…', run: () => showColumnDialog({ at }) },
    { label: 'Insert column right…', run: () => showColumnDialog({ at: at + 1 }) },
    { label: 'Move left', keys: 'Alt+Shift+←', run: () => moveColumn(-1), disabled: at === 0 },
    {
      label: 'Move right',
      keys: 'Alt+Shift+→',
      run: () => moveColumn(1),
      disabled: at + 1 === columns.length,
    },
    '-',
    { label: 'Remove column', run: () => removeColumns([columns[at]]) },
  ]);
}

/** @param {Anchor} anchor */
export function showRowMenu(anchor) {
  const count = selectedRows().length;
  const [rows, disabled] = [count > 1 ? counted(count, 'row') : 'row', count === 0];
  showMenu(anchor, [
    { label: 'Insert row above', run: insertAbove },
    { label: 'Insert row below', keys: `${MOD}Enter`, run: insertBelow },
    { label: `Duplicate ${rows}`, run: duplicateRows, disabled },
    '-',
    { label: 'Move up', keys: 'Alt+↑', run: () => moveRows(-1), disabled },
    { label: 'Move down', keys: 'Alt+↓', run: () => moveRows(1), disabled },
    '-',
    { label: 'Fill down', keys: `${MOD}D`, run: fillDown, disabled: count < 2 },
    { label: 'Clear cells', keys: 'Delete', run: clearCells, disabled },
    { label: `Remove ${rows}`, keys: `${MOD}Delete`, run: removeRows, disabled },
  ]);
}
