// The list of problems, which opens above the status line.

import { check } from '../model/checker.js';
import { store } from '../model/store.js';
import { positionOf, rowNumbers } from '../model/table.js';
import { currentTab, view } from '../model/view.js';
import { counted, hint, note } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { revealProblem } from './navigation.js';

/** @import { Problem } from '../types.js' */

const MOST_LISTED = 100;

/** @param {Problem} problem */
export function placeOf({ table: source, id, column, span }) {
  const { text, tables } = store.state;
  const table = tables.find((it) => it.source.id === source);
  if (!table)
    return span
      ? `Source, line ${text.slice(0, span[0]).split('\n').length}`
      : store.workspace.name;
  const number = id !== undefined && rowNumbers(table)[positionOf(table, id)];
  const name = table.columns.find(({ key }) => key === column)?.name;
  const file = (tables.length > 1 || !number) && table.file;
  return [file, number && `${file ? 'row' : 'Row'} ${number}`, name].filter(Boolean).join(', ');
}

export function problemList() {
  const { problems } = check;
  if (!problems.length || !(view.showsProblems || currentTab() === 'source')) return null;
  const listed = problems.slice(0, MOST_LISTED);
  const others = check.errors + check.warnings - listed.length;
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
    others > 0 && hint(`and ${counted(others, 'other')}.`),
  );
}
