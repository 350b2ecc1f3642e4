// Takes the user to a table, a row, a problem or a place in the source.

import { select, selection } from '../grid/selection.js';
import { modelKind, sections, tableOf } from '../model/sections.js';
import { isWithin } from '../model/settings.js';
import { store } from '../model/store.js';
import { positionOf } from '../model/table.js';
import { currentSection, currentTable, show } from '../model/view.js';
import { focusHome, focusOn } from '../ui/focus.js';
import { focusExpression } from './expression.js';
import { sourceInput } from './source.js';

/** @import { Path, Problem, Section, Span } from '../types.js' */

/** @param {Span} span */
export function revealSource(span) {
  show({ tab: 'source' });
  focusOn(
    () => sourceInput.area,
    () => sourceInput.reveal(span),
  );
}

/** Shows where a part of the model is written. @param {Path} path */
export function revealPart(path) {
  const { text, outline } = store.state;
  const line = outline.parts.find((part) => isWithin(path, part.path))?.line ?? 0;
  const start = text.split('\n', line).reduce((sum, { length }) => sum + length + 1, 0);
  revealSource([start, start]);
}

/** @param {Section | undefined} section */
export function openSection(section) {
  const isOther = section && section !== currentSection();
  show({ tab: 'rules', step: (section ?? currentSection())?.path ?? null });
  if (isOther) select({ row: 0, column: 0 });
}

/** Scrolls to a row of a table, or else of the open one.
 * @param {number | undefined} id
 * @param {{section?: Section, key?: number, selects?: boolean}} [how] The key is a column's. */
export function revealRow(id, { section, key, selects = true } = {}) {
  openSection(section);
  const table = currentTable();
  if (!table) return;
  const row = positionOf(table, id);
  const column = table.columns.findIndex((it) => it.key === key);
  if (selects) select({ row, column });
  selection.wanted = { row, column };
}

/** @param {Problem} problem */
export function revealProblem({ table, id, column, path = [], span, inner }) {
  if (table !== undefined) {
    const reads = (/** @type {Section | undefined} */ it) => tableOf(it)?.source.id === table;
    revealRow(id, { section: [currentSection(), ...sections()].find(reads), key: column });
    return focusHome();
  }
  const section = sections().find((it) => isWithin(path, it.path));
  if (section && inner && ['when', 'predicates'].includes(`${path[section.path.length]}`)) {
    openSection(section);
    focusExpression(path, inner);
  } else if (inner && modelKind() === 'decision' && ['values', 'result'].includes(`${path[0]}`)) {
    show({ tab: 'diagram', step: null, node: path.slice(0, 2) });
    focusExpression(path, inner);
  } else revealSource(span ?? [0, 0]);
}
