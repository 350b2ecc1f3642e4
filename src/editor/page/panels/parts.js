// What the panels share: values, links to rows, and the reasons for having no answer.

import { check, isChecked } from '../model/checker.js';
import { sections, tableOf } from '../model/sections.js';
import { store } from '../model/store.js';
import { rowNumbered } from '../model/table.js';
import { currentSection, onlySection, show, view } from '../model/view.js';
import { button, emptyState, note } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { revealRow } from '../views/navigation.js';
import { problemTally } from '../views/status.js';

/** @import { Section } from '../types.js' */
/** @import { Content } from '../ui/dom.js' */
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

/** The name of the open table, if that is a part of the model. */
export function openStep() {
  return currentSection()?.name ?? null;
}

/** The section that an answer names, or else the one that is the whole model.
 * @param {string | null | undefined} step */
export function sectionNamed(step) {
  return step ? sections().find(({ name }) => name === step) : onlySection();
}

/** The id of the row that had this number when `query` was answered. A filter's rows are its ports.
 * @param {Query<any>} query @param {Section | undefined} section
 * @param {number | null | undefined} sheetRow @param {number} [port] */
export function rowId({ state }, section, sheetRow, port) {
  const table = state && tableOf(section, state);
  return table && sheetRow ? rowNumbered(table, sheetRow)?.id : port;
}

/** Lights a row up, if its table is the open one.
 * @param {Section | undefined} section @param {number | undefined} id
 * @param {Light['tone']} tone @param {Partial<Light>} [cells] */
export function lightUp(section, id, tone, cells) {
  if (id === undefined || section !== currentSection()) return;
  view.lights.set(id, { failed: [], chosen: [], ...view.lights.get(id), tone, ...cells });
}

/** A row by the number that messages give it, and by the one beside it in the grid.
 * @param {Section | undefined} section @param {number} id @param {number} sheetRow */
export function rowName(section, id, sheetRow) {
  const noun = section?.kind === 'match' ? 'Row' : 'Rule';
  return [`${noun} ${id} `, h('small', null, `sheet row ${sheetRow}`)];
}

/** @param {Query<any>} query @param {Section | undefined} section
 * @param {{rows: number[], sheet_rows: number[]}} about */
export function rowLinks(query, section, { rows, sheet_rows: numbers }) {
  const links = numbers.slice(0, MOST_LINKS).map((number, at) => {
    const onclick = () => revealRow(rowId(query, section, number), { section });
    const isPaired = rows.length === numbers.length;
    return h(
      'button.chip',
      { onclick },
      isPaired ? rowName(section, rows[at], number) : `Sheet row ${number}`,
    );
  });
  const more =
    numbers.length > MOST_LINKS && h('span.hint', null, `and ${numbers.length - MOST_LINKS} more`);
  return h('div.row.tight', null, links, more);
}

/** @param {string} refusal */
function obstacle(refusal) {
  if (!isChecked() || !check.errors) return note({ severity: 'warning', message: refusal });
  const list = button('Show problems', () => show({ showsProblems: true }));
  return emptyState(
    'error',
    `Fix ${problemTally(check.errors, 'error')} first`,
    'Only a valid model can be run.',
    list,
  );
}

/** An answer, or why there is none. One that is out of date is faded, and says so.
 * @template T @param {Query<T>} query @param {(answer: T) => Content} draw */
export function answerOf(query, draw) {
  const { answer, refusal, isCurrent, isSlow, isBusy } = query;
  const isWaiting = !store.isBehind && (isBusy || !isSlow);
  const update = !isWaiting && !store.isBehind && button('Update', () => query.ask());
  const why = isWaiting
    ? 'Working…'
    : store.isBehind
      ? 'Out of date, until the editor is back'
      : 'Out of date';
  return h(
    'div.answer',
    { class: isCurrent ? '' : 'stale', 'aria-busy': `${!isCurrent}` },
    !isCurrent && h('div.notice', { role: 'status' }, why, update),
    h('div.stack', null, answer ? draw(answer) : refusal && obstacle(refusal)),
  );
}
