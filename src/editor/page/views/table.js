// A match table or a rule table: its condition, its toolbar, the grid, and a line about the cell.

import { showColumnDialog } from '../grid/column-dialog.js';
import { selected } from '../grid/selection.js';
import { grid } from '../grid/surface.js';
import { toolbar } from '../grid/toolbar.js';
import { problemsOfRow } from '../model/checker.js';
import { unseal } from '../model/edits.js';
import { isMissing, store, tableIndex, valueAt } from '../model/store.js';
import { isSealed, rowNumbers } from '../model/table.js';
import { show, useOf } from '../model/view.js';
import { button, emptyState, hint, note, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { expressionInput } from './expression.js';

/** @import { Section, Table, Use } from '../types.js' */

/** @type {[RegExp, string][]} */
const TESTS = [
  [/^(int|long|double|decimal)/, '`5`, `>= 18`, `[18..65)` or `1, 2, 3`'],
  [/^string/, '`gold`, `gold, silver` or `not(gold)`'],
  [/^(date|instant)/, '`>= 2025-01-01` or `[2025-01-01..2025-02-01)`'],
  [/^time/, '`< 12:00` or `[09:00..17:00)`'],
  [/^ip/, '`10.0.0.1` or `10.0.0.0/8`'],
];

const CONDITION_HINT = 'a field is `#input.name`, and a cell `#ROW.name`. Ctrl+Space lists them.';

/** What may be written in a column. @param {Section} section @param {Use | undefined} use */
function advice(section, use) {
  if (!use) return 'the model does not read this column.';
  if (use.role === 'matrix') return 'a test in the first column, and else a value or no rule.';
  if (valueAt(use.path)?.from) return 'one end of a band. Empty leaves it open.';
  if (valueAt(use.path)?.prefix)
    return 'prefixes, such as `SW` or `SW1, N`. Empty passes any value.';
  if (use.type.startsWith('bool')) return 'click or press Space for true, false or unset.';
  if (use.role === 'condition') {
    const examples = use.type
      ? TESTS.find(([type]) => type.test(use.type))?.[1]
      : '`a > 1 && b < 2`';
    return `a test${examples ? `, such as ${examples}` : ''}. Empty passes any value.`;
  }
  const marker = valueAt([...section.path, 'empty_string']);
  const emptyString = use.role === 'action' ? '""' : marker;
  const value = valueAt(use.path)?.expressions ? 'a value or an expression' : 'a value';
  return (
    {
      id: 'a whole number, different in each row.',
      priority: 'from 1, which comes first, to 10. Empty is 5.',
      description: 'any text.',
    }[/** @type {'id'} */ (use.role)] ??
    `${value} of type \`${use.type}\`${/^(list|{)/.test(use.type) ? ', in JSON' : ''}. Empty is null${
      emptyString && use.type.startsWith('string')
        ? `, and \`${emptyString}\` is the empty string`
        : ''
    }.`
  );
}

/** @param {Section} section @param {Table} table */
function cellBar(section, table) {
  const { row: at, column: across } = selected().active;
  const [row, column] = [table.rows[at], table.columns[across]];
  const problems = row ? problemsOfRow(tableIndex(section), row) : [];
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
  if (section.kind === 'match') {
    const text = 'Give the table typed columns. The condition then says which rows match an event.';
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
    'Conditions test the fields of an event. Actions say what it gets when all the tests of a row pass.',
    button('Add a condition', () => showColumnDialog({ role: 'condition' }), { class: 'primary' }),
    button('Add an action', () => showColumnDialog({ role: 'action' })),
  );
}

/** @param {Table} table */
function sealedBanner({ file, source }) {
  const text = prose(`\`${file}\` is ${source.sealed?.what}, which the editor never rewrites.`);
  return h('div.banner', null, icon('lock'), h('span', null, text), button('Edit as CSV…', unseal));
}

/** @param {Table} table */
function missingBanner(table) {
  const { stamps, name } = store.workspace;
  const text = prose(`\`${table.file}\` does not exist. Saving creates it.`);
  // Nothing of a new model exists, which needs no saying.
  return (
    isMissing(table) &&
    stamps[name] &&
    h('div.banner', null, icon('warning'), h('span', null, text))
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
  const table = store.state.tables[tableIndex(section)];
  if (!table) {
    const text = section.file
      ? `Save the model, and the editor opens \`${section.file}\`.`
      : 'Name a `table` in the source.';
    return emptyState('rules', 'The table is not open', text);
  }
  if (table.source.unreadable)
    return emptyState('error', `Cannot open ${table.file}`, table.source.unreadable);
  const isBlank =
    !table.rows.length && table.columns.every((column) => useOf(column)?.role === 'id');
  const example = '#input.age > #ROW.MinAge AND #input.gender == #ROW.Gender';
  const condition = () =>
    expressionInput(
      section,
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
    isBlank || !table.columns.length ? firstColumns(section) : [grid, cellBar(section, table)],
  ];
}
