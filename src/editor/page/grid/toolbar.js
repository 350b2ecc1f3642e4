// The buttons above the grid.

import { columnFor, setRuleProperty } from '../model/edits.js';
import { valueAt } from '../model/store.js';
import { cellText, truth } from '../model/table.js';
import { currentTable } from '../model/view.js';
import { button, checkbox, iconButton, MOD, removeButton, select } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { focusHome } from '../ui/focus.js';
import { showMenu } from '../ui/overlays.js';
import { showColumnDialog } from './column-dialog.js';
import { addRow, moveRows, removeRows } from './commands.js';
import { searchBox } from './search.js';
import { select as selectCell, selected } from './selection.js';

/** @import { Section, Table } from '../types.js' */

/** @type {[string, string][]} */
const PRIORITIES = Array.from({ length: 10 }, (_, at) => [
  `${at + 1}`,
  `${at + 1}${{ 0: ' (first)', 9: ' (last)' }[at] ?? ''}`,
]);

/** @param {Table} table */
function ruleControls(table) {
  const { top, bottom, active, corner } = selected();
  const row = table.rows[active.row];
  const priority = cellText(row, columnFor(table, 'priority')).trim() || '5';
  const isEnabled = truth(cellText(row, columnFor(table, 'enabled'))) !== false;
  /** The cursor stays in its cell, although a column may be added before it.
   * @param {'priority' | 'enabled'} role @param {string} text */
  const set = async (role, text) => {
    await setRuleProperty(role, top, bottom, text);
    const columns = currentTable()?.columns ?? [];
    const moved = (/** @type {typeof active} */ { row, column }) => ({
      row,
      column: columns.indexOf(table.columns[column]),
    });
    selectCell(moved(active), moved(corner), null);
    focusHome();
  };
  const setPriority = (/** @type {string} */ text) => set('priority', text);
  const setEnabled = (/** @type {boolean} */ on) => set('enabled', on ? '' : 'false');
  return [
    h('span.divider'),
    h(
      'label.inline',
      null,
      'Priority',
      select(priority, PRIORITIES, setPriority, { disabled: !row }),
    ),
    checkbox('Enabled', isEnabled, setEnabled, { disabled: !row }),
  ];
}

/** @param {Section} section @param {Table} table */
export function toolbar(section, table) {
  const isMatrix = valueAt([...section.path, 'matrix']) !== undefined;
  const disabled = !table.rows[selected().top];
  const inGrid = (/** @type {() => unknown} */ command) => () => {
    command();
    focusHome();
  };
  const addColumn = (/** @type {any} */ event) => {
    if (section.kind !== 'rules' || isMatrix) return showColumnDialog({});
    showMenu(event.currentTarget.getBoundingClientRect(), [
      { label: 'Add condition', run: () => showColumnDialog({ role: 'condition' }) },
      { label: 'Add action', run: () => showColumnDialog({ role: 'action' }) },
      { label: 'Add note', run: () => showColumnDialog({ role: 'note' }) },
    ]);
  };
  return h(
    'div.toolbar',
    { role: 'toolbar', 'aria-label': 'Table' },
    button('Add row', inGrid(addRow), {
      icon: 'plus',
      class: 'quiet',
      disabled: !table.columns.length,
    }),
    button('Add column', addColumn, { icon: 'plus', class: 'quiet' }),
    h('span.divider'),
    iconButton(
      'up',
      'Move rows up',
      inGrid(() => moveRows(-1)),
      { disabled, keys: 'Alt+↑' },
    ),
    iconButton(
      'down',
      'Move rows down',
      inGrid(() => moveRows(1)),
      { disabled, keys: 'Alt+↓' },
    ),
    removeButton('Remove rows', inGrid(removeRows), { disabled, keys: `${MOD}Delete` }),
    section.kind === 'rules' && !isMatrix && ruleControls(table),
    searchBox(),
  );
}
