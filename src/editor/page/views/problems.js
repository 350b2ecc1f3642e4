// The status line, and the list of problems that opens above it.

import { check, problemCount } from '../model/checker.js';
import { store, valueAt, valueText } from '../model/store.js';
import { positionOf, rowNumbers } from '../model/table.js';
import { currentSection, currentTab, currentTable, show, view } from '../model/view.js';
import { counted, hint, note } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { revealProblem } from './navigation.js';

/** @import { Problem, Table } from '../types.js' */

const MOST_LISTED = 100;

/** @param {Problem} problem */
export function placeOf({ table: index, id, column, span }) {
  const { text, tables } = store.state;
  const table = tables[index ?? -1];
  if (!table)
    return span
      ? `Source, line ${text.slice(0, span[0]).split('\n').length}`
      : store.workspace.name;
  const number = id !== undefined && rowNumbers(table)[positionOf(table, id)];
  const name = table.columns.find(({ key }) => key === column)?.name;
  const file = (tables.length > 1 || !number) && table.file;
  return [file, number && `${file ? 'row' : 'Row'} ${number}`, name].filter(Boolean).join(', ');
}

/** @param {Problem[]} problems */
export function worstFirst(problems) {
  const isError = (/** @type {Problem} */ problem) => Number(problem.severity === 'error');
  return problems.toSorted((a, b) => isError(b) - isError(a));
}

export function problemList() {
  const { problems } = check;
  if (!problems.length || !(view.showsProblems || currentTab() === 'source')) return null;
  const listed = worstFirst(problems).slice(0, MOST_LISTED);
  return h(
    'div.problems',
    { role: 'region', 'aria-label': 'Problems' },
    h('h2', null, 'Problems'),
    listed.map((problem) =>
      h(
        'button',
        { onclick: () => revealProblem(problem) },
        note(problem),
        h('span.where', null, placeOf(problem)),
      ),
    ),
    problems.length > MOST_LISTED &&
      hint(`and ${counted(problems.length - MOST_LISTED, 'other')}.`),
  );
}

export function statusBar() {
  const [errors, warnings, table] = [
    problemCount('error'),
    problemCount('warning'),
    currentTable(),
  ];
  const isChecking = check.state !== store.state;
  const tally = (/** @type {'error' | 'warning'} */ severity, /** @type {number} */ count) =>
    count > 0 && h(`span.${severity}`, null, icon(severity), counted(count, severity));
  const calm = isChecking
    ? h('span', null, icon('ok'), 'Checking…')
    : h('span.ok', null, icon('ok'), 'No errors');
  const toggle = {
    onclick: () => show({ showsProblems: !view.showsProblems }),
    'aria-expanded': `${view.showsProblems}`,
  };
  return h(
    'footer.status',
    { 'aria-busy': `${isChecking}` },
    errors + warnings
      ? h('button', toggle, tally('error', errors), tally('warning', warnings))
      : calm,
    table && h('span.facts', null, facts(table)),
  );
}

/** @param {Table} table */
function facts({ file, rows }) {
  const hit = valueText(valueAt([...(currentSection()?.path ?? []), 'hit']) ?? 'all');
  return `${file} · ${counted(rows.length, 'row')} · hit policy: ${hit}`;
}
