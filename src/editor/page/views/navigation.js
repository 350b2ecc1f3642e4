// Takes the user to a row, a problem or a place in the source.

import { select, selection } from '../grid/selection.js';
import { focusGrid } from '../grid/surface.js';
import { isWithin, store, tableIndex } from '../model/store.js';
import { positionOf } from '../model/table.js';
import { currentSection, currentTable, show } from '../model/view.js';
import { inputAt } from './expression.js';
import { sourceInput } from './source.js';

/** @import { Problem, Span } from '../types.js' */

/** @param {Span} span */
export function revealSource(span) {
  show({ tab: 'source' });
  queueMicrotask(() => sourceInput.reveal(span));
}

/** Scrolls to a row of the open table.
 * @param {number | undefined} id @param {number} [key] A column's. @param {boolean} [selects] */
export function revealRow(id, key, selects = true) {
  const table = currentTable();
  show({ tab: 'rules' });
  if (!table) return;
  const row = positionOf(table, id);
  const column = table.columns.findIndex((it) => it.key === key);
  if (selects) select({ row, column });
  selection.wanted = { row, column };
}

/** @param {Problem} problem */
export function revealProblem({ table, id, column, path = [], span, inner }) {
  const { sections } = store.state.outline;
  if (table !== undefined) {
    if (tableIndex(currentSection()) !== table)
      show({ step: sections.find((it) => tableIndex(it) === table)?.path });
    revealRow(id, column);
    return focusGrid();
  }
  const section = sections.find((it) => isWithin(path, it.path));
  if (section && inner && ['when', 'predicates'].includes(`${path[section.path.length]}`)) {
    show({ tab: 'rules', step: section.path });
    queueMicrotask(() => inputAt(path)?.reveal(inner));
  } else revealSource(span ?? [0, 0]);
}
