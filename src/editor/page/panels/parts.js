// What the panels share: values, links to rows, and the reasons for having no answer.

import { problemCount } from '../model/checker.js';
import { store, tableIndex } from '../model/store.js';
import { rowNumbered } from '../model/table.js';
import { currentSection, show, view } from '../model/view.js';
import { button, counted, emptyState, note } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { revealRow } from '../views/navigation.js';

/** @import { Query } from '../model/query.js' */
/** @import { Light } from '../model/view.js' */

const MOST_LINKS = 8;

/** A value in JSON, with every digit. @param {any} value @returns {string} */
export function jsonText(value) {
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(jsonText).join(', ')}]`;
  const members = Object.entries(value).map(
    ([key, item]) => `${JSON.stringify(key)}: ${jsonText(item)}`,
  );
  return value.$raw ?? `{${members.join(', ')}}`;
}

/** @param {Record<string, any>} record */
export function recordView(record) {
  const entries = Object.entries(record).map(([name, value]) => [
    h('dt', null, name),
    h(
      'dd',
      { class: value === null ? 'null' : '' },
      typeof value === 'string' && value ? value : jsonText(value),
    ),
  ]);
  return h('dl.record', null, entries);
}

/** The step of a flow that a question is about. */
export function openStep() {
  return store.state.outline.isFlow ? (currentSection()?.path[1] ?? null) : null;
}

/** The id of the row that had this number when `query` was answered. A filter's rows are its ports.
 * @param {Query<any>} query @param {number | null | undefined} sheetRow @param {number} [port] */
export function rowId(query, sheetRow, port) {
  const table = query.state?.tables[tableIndex(currentSection())];
  return table && sheetRow ? rowNumbered(table, sheetRow)?.id : port;
}

/** @param {number | undefined} id @param {Light['tone']} tone @param {string[]} [failed] */
export function lightUp(id, tone, failed = []) {
  if (id !== undefined) view.lights.set(id, { tone, failed });
}

/** A row by the number that messages give it, and by the one beside it in the grid.
 * @param {number} id @param {number} sheetRow */
export function rowName(id, sheetRow) {
  const noun = currentSection()?.kind === 'match' ? 'Row' : 'Rule';
  return [`${noun} ${id} `, h('small', null, `sheet row ${sheetRow}`)];
}

/** @param {Query<any>} query @param {{rows: number[], sheet_rows: number[]}} about */
export function rowLinks(query, { rows, sheet_rows: numbers }) {
  const links = numbers.slice(0, MOST_LINKS).map((number, at) => {
    const onclick = () => revealRow(rowId(query, number));
    const isPaired = rows.length === numbers.length;
    return h(
      'button.chip',
      { onclick },
      isPaired ? rowName(rows[at], number) : `Sheet row ${number}`,
    );
  });
  const more =
    numbers.length > MOST_LINKS && h('span.hint', null, `and ${numbers.length - MOST_LINKS} more`);
  return h('div.row.tight', null, links, more);
}

/** What a panel shows in place of an answer, if there is none. @param {Query<any>} query */
export function obstacle(query) {
  const errors = problemCount('error');
  if (query.answer) return null;
  if (!query.refusal) return h('p.hint', { role: 'status' }, 'Working…');
  if (!errors) return note({ severity: 'warning', message: query.refusal });
  const list = button('Show problems', () => show({ showsProblems: true }));
  return emptyState(
    'error',
    `Fix ${counted(errors, 'error')} first`,
    'Only a valid model can be run.',
    list,
  );
}

/** Says that an answer is old, if asking again is too slow to be done unasked.
 * @param {Query<any>} query @param {object} question */
export function staleNotice(query, question) {
  if (!query.isStale || !query.isSlow) return null;
  const again = button('Update', () => query.ask(question), { disabled: query.isBusy });
  return h(
    'div.banner',
    null,
    h('span', null, query.isBusy ? 'Working…' : 'The model has changed since.'),
    again,
  );
}
