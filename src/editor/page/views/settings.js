// The settings of the open table or filter, and of the model.

import { problemsAt } from '../model/checker.js';
import { amend, setting, setValue, store, valueAt, valueText } from '../model/store.js';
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

/** @param {string} label @param {Path} path @param {[string, string][]} choices @param {Content} [below] */
function choice(label, path, choices, below) {
  const usual = choices[0][0];
  const change = (/** @type {string} */ value) => setValue(path, value === usual ? null : value);
  return field(
    label,
    select(valueText(valueAt(path) ?? usual), choices, change),
    below,
    problemsAt(path).map(note),
  );
}

/** A time with an offset or a fraction does not fit the browser's picker, and is edited as text.
 * @param {string} label @param {Path} path */
function moment(label, path) {
  const written = valueText(valueAt(path));
  const local = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::00)?)?$/.exec(written);
  const isPicked = local !== null || !written;
  const change = (/** @type {string} */ text) =>
    setValue(path, text ? { $raw: isPicked ? `${text}:00` : text.trim() } : null, path.join());
  const shown = local ? `${local[1]}T${local[2] ?? '00:00'}` : written;
  return field(
    label,
    textInput(shown, change, {
      type: isPicked ? 'datetime-local' : 'text',
      class: written ? '' : 'unset',
    }),
    problemsAt(path).map(note),
  );
}

/** @param {Section} section */
function defaults(section) {
  const all = [...section.path, 'default'];
  const actions = Object.values(section.uses).filter(({ role }) => role === 'action');
  const inputs = actions.map(({ name, type, path: declared }) => {
    const path = [...all, declared.at(-1) ?? ''];
    const change = (/** @type {string} */ text) =>
      amend(() => {
        if (text)
          return { changes: [setting(path, type.startsWith('string') ? text : { $raw: text })] };
        const isLast = Object.keys(valueAt(all) ?? {}).every((key) => key === path.at(-1));
        return { changes: [setting(isLast ? all : path, null)] };
      });
    return field(
      name,
      textInput(valueText(valueAt(path)), change, { placeholder: 'None' }),
      problemsAt(path).map(note),
    );
  });
  return (
    inputs.length > 0 && card('Default actions', 'what an event gets if no rule fires.', inputs)
  );
}

/** @param {Section} section */
function rulesCard({ kind, path }) {
  const at = (/** @type {string} */ key) => [...path, key];
  const title =
    path.length > 1
      ? `Step ${path[1]}`
      : { match: 'Matching', rules: 'Rules', filter: 'Filter' }[kind];
  if (kind === 'filter')
    return card(
      title,
      'how the predicates are written.',
      choice('Language', at('dialect'), CHOICES.dialect),
    );
  const single = checkbox('Single row execution', valueAt(at('hit')) === 'first', (on) =>
    setValue(at('hit'), on ? 'first' : null),
  );
  const marker = textInput(
    valueText(valueAt(at('empty_string'))),
    (text) => setValue(at('empty_string'), text || null),
    { placeholder: 'None' },
  );
  return card(
    title,
    'which of the rows that match give results.',
    choice('Hit policy', at('hit'), CHOICES[kind], single),
    kind === 'rules'
      ? choice('Rules of one priority', at('ties'), CHOICES.ties)
      : [
          choice('Blank rows', at('blank_rows'), CHOICES.blankRows),
          field('Cell text for the empty string', marker),
        ],
  );
}

export function settingsView() {
  const section = currentSection();
  const { zones } = store.workspace;
  const others = zones
    .filter((zone) => zone !== 'UTC')
    .map((zone) => /** @type {[string, string]} */ ([zone, zone]));
  const hasPeriod = section?.kind === 'rules';
  const period = hasPeriod ? 'the table applies from its effective time until it expires. ' : '';
  return h(
    'div.page',
    null,
    section && rulesCard(section),
    store.state.outline.inputs.map(schemaCard),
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
