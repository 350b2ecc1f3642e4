// Tries one event: what it gets, which rows match, and why others do not.

import { valueAt } from '../model/store.js';
import { currentSection, currentTab, show } from '../model/view.js';
import { button, counted, hint, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { openSection, revealRow } from '../views/navigation.js';
import { eventForm, formSection } from './event-form.js';
import { keepAsExample } from './examples.js';
import { answerOf, jsonText, lightUp, recordView, rowId, rowName, sectionNamed } from './parts.js';
import { summaryOf, trial, trialQuestion } from './trial.js';

/** @import { Section } from '../types.js' */
/** @import { Explanation, Step, Tried } from './trial.js' */

/** @type {Record<string, ['ok' | 'warning' | 'error', string]>} */
const HEADLINES = {
  matched: ['ok', 'Matched'],
  default: ['warning', 'Default actions'],
  no_match: ['warning', 'No match'],
  failed: ['error', 'The event fails'],
};

let revealed = '';

/** @param {Section | undefined} section @param {Tried} row */
const idOf = (section, row) => rowId(trial, section, row.sheet_row, row.id);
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

/** @param {Section | undefined} section @param {Tried} row */
function rowCard(section, row) {
  const lines = failures(row).map(({ test, values, error, cells }) => {
    const shown = values.map(({ name, value }) => `${name} is ${jsonText(value)}`);
    const written =
      section?.kind === 'match'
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
  const name = row.sheet_row ? rowName(section, row.id, row.sheet_row) : prose(row.label);
  const status = row.status !== 'missed' && h('span.pill', { class: row.status }, row.status);
  return h(
    'button.item',
    { onclick: () => revealRow(idOf(section, row), { section }) },
    h('span.row', null, h('b', null, name), status),
    lines,
  );
}

/** @param {Section | undefined} section @param {Explanation} why */
function lightRows(section, { outcome, matched, nearest, results, chosen = [] }) {
  for (const row of outcome === 'matched' ? [] : nearest) {
    const failed = failures(row).flatMap(({ cells }) => cells.map(({ column }) => column));
    lightUp(section, idOf(section, row), 'near', { failed });
  }
  // The rules of a matrix share rows, and the first of them is the one that counts.
  for (const row of matched.toReversed()) {
    const tone = row.status === 'outranked' ? 'outranked' : 'hit';
    lightUp(section, idOf(section, row), tone, { chosen: row.tests.map(({ test }) => test) });
  }
  for (const number of chosen) lightUp(section, rowId(trial, section, number), 'hit');
  // The port for all other events is no row, and comes after the predicates.
  if (section?.kind === 'filter' && results.length && !matched.length) {
    lightUp(section, [valueAt([...section.path, 'predicates'])].flat().length + 1, 'hit');
  }
}

/** @param {Section | undefined} section @param {Explanation} why */
function rowsView(section, why) {
  const { outcome, matched, nearest } = why;
  const [first] = [...matched, ...nearest];
  if (trial.isCurrent) lightRows(section, why);
  // Only a new event scrolls to its rows. An edit of the model must not move the grid.
  if (first && trial.isCurrent && `${section?.path}${trial.answered}` !== revealed) {
    revealed = `${section?.path}${trial.answered}`;
    if (section === currentSection() && currentTab() === 'rules')
      revealRow(idOf(section, first), { selects: false });
  }
  const card = (/** @type {Tried} */ row) => rowCard(section, row);
  return [
    matched.length > 0 && [
      h('h3', null, section?.name ? `Matching in ${section.name}` : 'Matching'),
      matched.map(card),
    ],
    nearest.length > 0 && [
      h('h3', null, outcome === 'matched' ? 'Passed over' : 'Nearest'),
      nearest.map(card),
    ],
  ];
}

/** @param {Step} step */
function stepLine(step) {
  const { name, kind, table, working, error } = step;
  const section = table ? sectionNamed(name) : undefined;
  const path = [kind === 'result' ? 'result' : kind === 'value' ? 'values' : 'steps', name];
  const onclick = () =>
    section ? openSection(section) : show({ tab: 'diagram', step: null, node: path });
  const detail = error ?? (working !== summaryOf(step) && working);
  return h(
    'button.step',
    { onclick, class: error ? 'error' : '' },
    h('b', null, name),
    h('span', null, summaryOf(step)),
    detail && h('span.help', null, error ? prose(error) : detail),
  );
}

/** @param {Explanation} why */
function explanation(why) {
  const { outcome, summary, reasons, error, results, result_count: count, steps } = why;
  const [tone, title] = HEADLINES[outcome];
  const open = steps?.findLast(
    ({ name, table }) => table && name === currentSection()?.name,
  )?.table;
  const keep =
    !formSection() &&
    button('Keep as example', keepAsExample, { icon: 'plus', disabled: !trial.isCurrent });
  return [
    verdict(tone, steps && outcome === 'matched' ? 'Answered' : title, [
      error ?? summary,
      ...reasons,
    ]),
    count > 0 && h('h3', null, count > 1 ? counted(count, 'result') : 'Result'),
    results.map(recordView),
    count > results.length && hint(`and ${counted(count - results.length, 'other')}.`),
    h('div.row', null, keep),
    steps
      ? open && rowsView(currentSection(), open)
      : rowsView(formSection() ?? sectionNamed(null), why),
    steps && [h('h3', null, 'Step by step'), h('div.steps', null, steps.map(stepLine))],
  ];
}

export function tryPanel() {
  trial.follow(trialQuestion());
  const fill = () => hint('fill in the marked fields, and the answer follows as you type.');
  return [
    eventForm(trial.answer?.misfits ?? {}),
    answerOf(trial, ({ why }) => (why ? explanation(why) : fill())),
  ];
}
