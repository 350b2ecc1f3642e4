// A match table or a rule table: its condition, its toolbar, the grid, and a line about the cell.

import { showColumnDialog } from '../grid/column-dialog.js';
import { selected } from '../grid/selection.js';
import { grid } from '../grid/surface.js';
import { toolbar } from '../grid/toolbar.js';
import { advice } from '../grid/wording.js';
import { problemsOfRow } from '../model/checker.js';
import { isUndeclared } from '../model/columns.js';
import { unseal } from '../model/edits.js';
import { modelKind, tableOf } from '../model/sections.js';
import { store } from '../model/store.js';
import { isMissing, isSealed, rowNumbers } from '../model/table.js';
import { show, useOf } from '../model/view.js';
import { banner, button, emptyState, hint, MOD, note, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { expressionInput } from './expression.js';

/** @import { Section, Table } from '../types.js' */

const CONDITION_HINT = 'a field is `#input.name`, and a cell `#ROW.name`. Ctrl+Space lists them.';
const OR_PASTE = `Or paste cells from a spreadsheet with ${MOD}V, headings included.`;

/** Whether it has nothing to type in. @param {Table} table */
export function isBlank({ rows, columns }) {
  return !columns.length || (!rows.length && columns.every((it) => useOf(it)?.role === 'id'));
}

/** @param {Section} section @param {Table} table */
function cellBar(section, table) {
  const { row: at, column: across } = selected().active;
  const [row, column] = [table.rows[at], table.columns[across]];
  const problems = row ? problemsOfRow(table, row) : [];
  const problem =
    problems.find((it) => it.column === column.key) ??
    problems.find((it) => it.column === undefined);
  return h(
    'div.cell-bar',
    { 'aria-live': 'polite' },
    h(
      'span.where',
      null,
      row ? `Row ${rowNumbers(table)[at]}` : 'New row',
      h('b', null, column.name),
    ),
    problem ? note(problem) : h('span.hint', null, prose(advice(section, useOf(column)))),
  );
}

/** @param {Section} section */
function firstColumns(section) {
  if (section.kind === 'match' || isUndeclared(undefined)) {
    const about =
      section.kind === 'match'
        ? 'Give the table typed columns. The condition then says which rows match an event.'
        : 'The first column holds the tests of the rows, and each other heading is a test.';
    const text = `${about} ${OR_PASTE}`;
    return emptyState(
      'match',
      'No columns yet',
      text,
      button('Add a column', () => showColumnDialog({}), { class: 'primary' }),
    );
  }
  return emptyState(
    'rules',
    'No columns yet',
    `Conditions test the fields of an event. Actions say what it gets when all the tests of a row pass. ${OR_PASTE}`,
    button('Add a condition', () => showColumnDialog({ role: 'condition' }), { class: 'primary' }),
    button('Add an action', () => showColumnDialog({ role: 'action' })),
  );
}

/** @param {Table} table */
function sealedBanner({ file, source }) {
  const text = `\`${file}\` is ${source.sealed?.what}, which the editor never rewrites.`;
  return banner('lock', text, button('Edit as CSV…', unseal));
}

/** @param {Table} table */
function missingBanner(table) {
  // A table that has just been added has no file either, which needs no saying.
  const isNamedOnDisk =
    store.disk.text?.includes(table.file) || (store.disk.text && modelKind() === 'table');
  return (
    isMissing(table) &&
    isNamedOnDisk &&
    banner('warning', `\`${table.file}\` does not exist. Saving creates it.`)
  );
}

/** @param {Section} section */
function conditionHint(section) {
  if (section.fields.length || section.path.length > 1) return hint(CONDITION_HINT);
  const link = button('Add fields', () => show({ tab: 'settings' }), { class: 'link' });
  return h('div.row.tight', null, hint('the input has no fields yet.'), link);
}

/** @param {Section} section */
export function tableView(section) {
  const table = tableOf(section);
  if (!table) {
    const text = section.file
      ? `\`${section.file}\` opens once the editor has answered.`
      : 'Name a `table` in the source.';
    return emptyState('rules', 'The table is not open', text);
  }
  if (table.source.unreadable)
    return emptyState('error', `Cannot open ${table.file}`, table.source.unreadable);
  const example = '#input.age > #ROW.MinAge AND #input.gender == #ROW.Gender';
  const condition = () =>
    expressionInput(
      section.completions,
      [...section.path, 'when'],
      'Match condition',
      example,
      conditionHint(section),
    );
  return [
    section.kind === 'match' &&
      h('div.condition-bar', null, h('span.label', null, 'A row matches when'), condition()),
    toolbar(section, table),
    isSealed(table) && sealedBanner(table),
    missingBanner(table),
    isBlank(table) ? firstColumns(section) : [grid, cellBar(section, table)],
  ];
}
