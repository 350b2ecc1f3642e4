// Tries one event: what it gets, which rows match, and why others do not.

import { Query } from '../model/query.js';
import { store, valueAt } from '../model/store.js';
import { currentSection, view } from '../model/view.js';
import { counted, hint, note, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { revealRow } from '../views/navigation.js';
import { eventForm, formInput, typedEvent } from './event-form.js';
import {
  jsonText,
  lightUp,
  obstacle,
  openStep,
  recordView,
  rowId,
  rowName,
  staleNotice,
} from './parts.js';

/**
 * @typedef {object} Test
 * @property {string} test
 * @property {'passed' | 'failed' | 'error'} verdict
 * @property {{column: string, text: string}[]} cells
 * @property {{name: string, value: any}[]} values
 * @property {string} [error]
 */
/** @typedef {{label: string, id: number, sheet_row?: number, status: string, tests: Test[]}} Tried */
/**
 * @typedef {object} Explanation
 * @property {'matched' | 'default' | 'no_match' | 'failed'} outcome
 * @property {string} summary
 * @property {string[]} reasons
 * @property {string} [error]
 * @property {Record<string, any>[]} results
 * @property {number} result_count
 * @property {number[]} chosen
 * @property {Tried[]} matched
 * @property {Tried[]} nearest
 */
/** @typedef {{output: string, event: Record<string, any>}} Emitted */
/** @typedef {{misfits?: Record<string, string>, why?: Explanation, emitted?: Emitted[], error?: string}} Trial */

/** @type {Query<Trial>} */
const trial = new Query('try');
const MOST_EMITTED = 20;
let revealed = '';

/** The outputs of a flow that the event reached. */
export function reachedOutputs() {
  return (view.panel === 'try' && trial.answer?.emitted?.map(({ output }) => output)) || [];
}

/** @param {Tried} row */
const idOf = (row) => rowId(trial, row.sheet_row, row.id);
/** @param {Tried} row */
const failures = (row) => row.tests.filter(({ verdict }) => verdict !== 'passed');

/** @param {'ok' | 'warning' | 'error'} tone @param {string} title @param {string[]} lines */
function verdict(tone, title, lines) {
  return h(
    `div.verdict.${tone}`,
    { role: 'status' },
    icon(tone),
    h(
      'div',
      null,
      h('b', null, title),
      lines.map((line) => h('p', null, prose(line))),
    ),
  );
}

/** @param {Tried} row */
function rowCard(row) {
  const lines = failures(row).map(({ test, values, error, cells }) => {
    const shown = values.map(({ name, value }) => `${name} is ${jsonText(value)}`);
    const written =
      currentSection()?.kind === 'match'
        ? cells.map(({ column, text }) => `${column} is ${text || 'empty'}`)
        : [];
    return h(
      'div.test',
      null,
      icon('close'),
      h(
        'span',
        null,
        h('code', null, test),
        h('span.help', null, error ?? [...shown, ...written].join(', ')),
      ),
    );
  });
  const name = row.sheet_row ? rowName(row.id, row.sheet_row) : prose(row.label);
  const status = row.status !== 'missed' && h('span.pill', { class: row.status }, row.status);
  return h(
    'button.item',
    { onclick: () => revealRow(idOf(row)) },
    h('span.row', null, h('b', null, name), status),
    lines,
  );
}

/** @param {Explanation} why */
function explanation(why) {
  const { outcome, summary, reasons, error, results, result_count: count, matched, nearest } = why;
  for (const row of outcome === 'matched' ? [] : nearest) {
    lightUp(
      idOf(row),
      'near',
      failures(row).flatMap(({ cells }) => cells.map(({ column }) => column)),
    );
  }
  for (const row of matched) lightUp(idOf(row), row.status === 'outranked' ? 'outranked' : 'hit');
  for (const number of why.chosen) lightUp(rowId(trial, number), 'hit');
  const section = currentSection();
  // The port for all other events is no row, and comes after the predicates.
  if (section?.kind === 'filter' && count && !matched.length)
    lightUp([valueAt([...section.path, 'predicates'])].flat().length + 1, 'hit');
  /** @type {Record<string, ['ok' | 'warning' | 'error', string]>} */
  const headlines = {
    matched: ['ok', 'Matched'],
    default: ['warning', 'Default actions'],
    no_match: ['warning', 'No match'],
    failed: ['error', 'The event fails'],
  };
  return [
    verdict(...headlines[outcome], [error ?? summary, ...reasons]),
    count > 0 && h('h3', null, count > 1 ? counted(count, 'result') : 'Result'),
    results.map(recordView),
    count > results.length && hint(`and ${counted(count - results.length, 'other')}.`),
    matched.length > 0 && [h('h3', null, 'Matching'), matched.map(rowCard)],
    nearest.length > 0 && [
      h('h3', null, outcome === 'matched' ? 'Passed over' : 'Nearest'),
      nearest.map(rowCard),
    ],
  ];
}

/** @param {Emitted[]} emitted */
function outputs(emitted) {
  if (!emitted.length) return verdict('warning', 'Dropped', ['the event reaches no output.']);
  const cards = emitted
    .slice(0, MOST_EMITTED)
    .map(({ output, event }) => [h('h3', null, output), recordView(event)]);
  return [verdict('ok', `${counted(emitted.length, 'event')} out`, []), cards];
}

/** Scrolls to the first row of a new event's answer. An edit of the model must not move the grid. */
function revealOnce() {
  const { matched = [], nearest = [] } = trial.answer?.why ?? {};
  const [first] = [...matched, ...nearest];
  if (trial.isBusy || trial.question === revealed) return;
  revealed = trial.question;
  if (first && view.tab !== 'settings' && view.tab !== 'source')
    revealRow(idOf(first), undefined, false);
}

export function tryPanel() {
  const question = { step: openStep(), input: formInput()?.name, entries: typedEvent() };
  trial.follow(question);
  revealOnce();
  const { misfits, why, emitted, error } = trial.answer ?? {};
  const step = store.state.outline.isFlow && question.step;
  return [
    step && hint(`an event as it arrives at \`${step}\`.`),
    eventForm(misfits ?? {}),
    staleNotice(trial, question),
    obstacle(trial),
    misfits && hint('fill in the fields, and the answer follows as you type.'),
    why && explanation(why),
    emitted && outputs(emitted),
    error && note({ severity: 'error', message: error }),
  ];
}
