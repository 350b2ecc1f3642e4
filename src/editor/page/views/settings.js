// The settings of the open table or filter, and of the model.

import { problemsAt } from '../model/checker.js';
import { inputs, modelKind } from '../model/sections.js';
import { isWithin, membersOf, setting, valueText } from '../model/settings.js';
import { amendWhileTyping, setValue, store, valueAt } from '../model/store.js';
import { declaredIn } from '../model/uses.js';
import { currentSection } from '../model/view.js';
import { checkbox, field, hint, note, select, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { schemaCard } from './schema.js';

/** @import { Path, Section } from '../types.js' */
/** @import { Content } from '../ui/dom.js' */

/** Each list starts with what the model means if it has no such key.
 * @type {Record<string, [string, string][]>} */
const CHOICES = {
  match: [
    ['all', 'All: every row that matches'],
    ['first', 'First: the first row that matches'],
    ['unique', 'Unique: one row; several fail the event'],
  ],
  rules: [
    ['all', 'All: every rule that fires'],
    ['first', 'First: the first rule that fires'],
    ['unique', 'Unique: one rule; several fail the event'],
    ['any', 'Any: several rules, if they agree'],
    ['longest', 'Longest: the longest prefix or narrowest network'],
    ['sum', 'Sum: the total of each action'],
    ['min', 'Min: the least of each action'],
    ['max', 'Max: the greatest of each action'],
    ['count', 'Count: how many rules fire'],
  ],
  ties: [
    ['table-order', 'In table order'],
    ['descending-id', 'Highest id first'],
  ],
  blankRows: [
    ['', 'Skip them, unless they could match'],
    ['skip', 'Skip them'],
    ['keep', 'Keep them'],
  ],
  dialect: [
    ['streambase', 'StreamBase'],
    ['spel', 'SpEL'],
    ['feel', 'FEEL'],
  ],
};

/** @param {string} title @param {string} about @param {...Content} fields */
function card(title, about, ...fields) {
  return h(
    'section.card',
    null,
    h('header', null, h('h2', null, title), hint(about)),
    h('div.fields', null, fields),
  );
}

/** A key that is written stays so, with its comments, also if it now says what is usual.
 * @param {Path} path @param {string | boolean} value @param {string | boolean} usual */
function choose(path, value, usual) {
  const isImplied = () => value === usual && (value === '' || valueAt(path) === undefined);
  amendWhileTyping(path, () => [setting(path, isImplied() ? null : value)]);
}

/** @param {string} label @param {Path} path @param {[string, string][]} choices @param {Content} [below] */
function choice(label, path, choices, below) {
  const usual = choices[0][0];
  const change = (/** @type {string} */ value) => choose(path, value, usual);
  return field(
    label,
    select(valueText(valueAt(path) ?? usual), choices, change),
    below,
    problemsAt(path).map(note),
  );
}

/** It is typed as text. The browser's picker reports nothing until it has a time as well.
 * @param {string} label @param {Path} path */
function moment(label, path) {
  const written = (/** @type {string} */ text) =>
    text.replace(/^([\d-]{10})[T ]+(\d\d:\d\d)$/, '$1T$2:00');
  const change = (/** @type {string} */ text) =>
    setValue(path, text.trim() ? { $raw: written(text.trim()) } : null);
  const shown = valueText(valueAt(path)).replace(/^([\d-]{10})T(\d\d:\d\d):00$/, '$1 $2');
  const props = { placeholder: '2030-01-31, or 2030-01-31 18:00' };
  return field(label, textInput(shown, change, props), problemsAt(path).map(note));
}

/** @param {Section} section */
function defaults(section) {
  const all = [...section.path, 'default'];
  const actions = declaredIn(section).filter(({ role }) => role === 'action');
  const fields = actions.map(({ name, type, path: declared }) => {
    const path = [...all, declared.at(-1) ?? ''];
    const change = (/** @type {string} */ text) =>
      amendWhileTyping(path, () => {
        if (text) return [setting(path, type.startsWith('string') ? text : { $raw: text })];
        const isLast = membersOf(valueAt(all)).every(([key]) => key === path.at(-1));
        return [setting(isLast ? all : path, null)];
      });
    return field(
      name,
      textInput(valueText(valueAt(path)), change, { placeholder: 'None' }),
      problemsAt(path).map(note),
    );
  });
  const ofAll = problemsAt(all).filter(({ path }) => path?.length === all.length);
  return (
    fields.length > 0 &&
    card('Default actions', 'what an event gets if no rule fires.', fields, ofAll.map(note))
  );
}

/** @param {Section} section */
function rulesCard({ kind, path }) {
  const at = (/** @type {string} */ key) => [...path, key];
  const title =
    path.length > 1
      ? `${path.at(-2) === 'steps' ? 'Step' : 'Table'} ${path.at(-1)}`
      : kind === 'match'
        ? 'Matching'
        : kind === 'rules'
          ? 'Rules'
          : 'Filter';
  if (kind === 'filter')
    return card(
      title,
      'how the predicates are written.',
      choice('Language', at('dialect'), CHOICES.dialect),
    );
  const single = checkbox('Single row execution', valueAt(at('hit')) === 'first', (on) =>
    choose(at('hit'), on ? 'first' : 'all', 'all'),
  );
  const optional =
    path.at(-2) === 'tables' &&
    checkbox('Give null if no row matches', valueAt(at('optional')) === true, (on) =>
      choose(at('optional'), on, false),
    );
  // A hit policy may not suit the actions, which are on another tab.
  const ofActions = problemsAt(path).filter(
    (it) => it.path && [at('actions'), at('optional')].some((key) => isWithin(it.path ?? [], key)),
  );
  const marker = textInput(
    valueText(valueAt(at('empty_string'))),
    (text) => setValue(at('empty_string'), text || null),
    { placeholder: 'None' },
  );
  return card(
    title,
    'which of the rows that match give results.',
    choice('Hit policy', at('hit'), CHOICES[kind], [single, optional, ofActions.map(note)]),
    kind === 'rules'
      ? choice('Rules of one priority', at('ties'), CHOICES.ties)
      : [
          choice('Blank rows', at('blank_rows'), CHOICES.blankRows),
          field('Cell text for the empty string', marker),
        ],
  );
}

export function settingsView() {
  const open = currentSection();
  const section = open && ['rules', 'match', 'filter'].includes(open.kind) && open;
  const { zones } = store.workspace;
  const others = zones
    .filter((zone) => zone !== 'UTC')
    .map((zone) => /** @type {[string, string]} */ ([zone, zone]));
  const hasPeriod = section && section.kind === 'rules';
  const period = hasPeriod ? 'the table applies from its effective time until it expires. ' : '';
  return h(
    'div.page',
    null,
    section && rulesCard(section),
    inputs().map(schemaCard),
    modelKind() === 'decision' &&
      card(
        'Formulas',
        'how formulas, cells and actions are written.',
        choice('Language', ['dialect'], CHOICES.dialect.toReversed()),
      ),
    hasPeriod && defaults(section),
    card(
      'Time',
      `${period}Times without an offset are in this time zone.`,
      hasPeriod && [
        moment('Effective', [...section.path, 'effective']),
        moment('Expires', [...section.path, 'expires']),
      ],
      choice('Time zone', ['timezone'], [['UTC', 'UTC'], ...others]),
    ),
  );
}
