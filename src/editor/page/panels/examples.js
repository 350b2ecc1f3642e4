// The model's examples, which run after each edit.

import { callExactly } from '../api.js';
import { Query } from '../model/query.js';
import { sections } from '../model/sections.js';
import { itemsOf, setting } from '../model/settings.js';
import { amend, draft, inTurn, valueAt } from '../model/store.js';
import { show } from '../model/view.js';
import { button, counted, emptyState, hint, prose, removeButton } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { toast } from '../ui/overlays.js';
import { openSection } from '../views/navigation.js';
import { loadEvent } from './event-form.js';
import { answerOf } from './parts.js';
import { trialQuestion } from './trial.js';

/**
 * @typedef {object} Verdict
 * @property {string | null} name
 * @property {string} place
 * @property {number | null} written Which of those it is that the model file writes out.
 * @property {string | null} input
 * @property {Record<string, any> | null} event
 * @property {[string, string] | null} failure What it expects, and what it gets.
 */

/** @type {Query<{count: number, passed: number, examples: Verdict[]}>} */
const run = new Query('examples');

/** Keeps the examples running, if the model has any. */
export function examplesRun() {
  if (valueAt(['examples']) === undefined) return null;
  run.follow({});
  return run;
}

/** TOML has no null. An event leaves such a field out, and a result expects the word.
 * @param {any} value @param {boolean} isExpected @returns {any} */
function withoutNulls(value, isExpected) {
  if (value === null) return 'null';
  if (typeof value !== 'object' || '$raw' in value) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, false));
  const members = Object.entries(value).filter(([, member]) => member !== null || isExpected);
  return Object.fromEntries(
    members.map(([name, member]) => [name, withoutNulls(member, isExpected)]),
  );
}

/** Adds the event in Try as an example that expects what it gets now. */
export function keepAsExample() {
  const question = trialQuestion();
  inTurn(async () => {
    const { input, output, ...rest } = await callExactly('record', { draft: draft(), ...question });
    const entries = Object.entries(question.entries).filter(([, text]) => text);
    const name = entries
      .slice(0, 4)
      .map(([field, text]) => `${field} ${text}`)
      .join(', ');
    const expected = Array.isArray(output)
      ? output.map((it) => withoutNulls(it, true))
      : output && withoutNulls(output, true);
    const example = { name, input: withoutNulls(input, false), ...rest, output: expected };
    const present = valueAt(['examples']) ?? [];
    if (Array.isArray(present)) amend([setting(['examples', present.length], example)]);
    else amend([setting(['examples'], [present, example])]);
    toast('Kept as an example');
  });
}

/** @param {Verdict} verdict */
function card({ name, place, written, input, event, failure }) {
  const isWritten = (/** @type {{value: any}} */ { value }) =>
    typeof value === 'object' && !value.table;
  const path = itemsOf(valueAt(['examples']), ['examples']).filter(isWritten)[written ?? -1]?.path;
  const tryIt = () => {
    loadEvent(event, { input });
    show({ panel: 'try' });
  };
  const tone = failure ? 'error' : 'ok';
  return h(
    'div.item.example',
    { class: tone, role: 'listitem' },
    h(
      'span.row',
      null,
      icon(tone),
      h('b', null, name ?? place),
      event && button('Try', tryIt, { class: 'link', 'aria-label': `Try ${name ?? place}` }),
      path &&
        removeButton('Remove example', () => amend([{ op: 'remove', path }]), {
          disabled: !run.isCurrent,
        }),
    ),
    failure &&
      h(
        'dl.record.region',
        null,
        ['Expected', 'Got'].map((label, at) => [
          h('dt', null, label),
          h('dd', null, prose(failure[at])),
        ]),
      ),
  );
}

export function examplesPanel() {
  const none = () => {
    const text = 'Try an event and keep it as an example. It then runs after every edit.';
    return emptyState(
      'examples',
      'No examples yet',
      text,
      button('Try an event', () => show({ panel: 'try' })),
    );
  };
  if (!examplesRun()) return none();
  const sheets = sections().filter(({ kind }) => kind === 'examples');
  return [
    answerOf(run, ({ count, passed, examples }) => {
      const sorted = examples.toSorted((a, b) => Number(!a.failure) - Number(!b.failure));
      const others =
        count > examples.length && hint(`and ${counted(count - examples.length, 'other')}.`);
      return count
        ? [
            hint(`${passed} of ${counted(count, 'example')} passed.`),
            h('div.stack.tight', { role: 'list' }, sorted.map(card)),
            others,
          ]
        : none();
    }),
    h(
      'div.row',
      null,
      sheets.map((it) => button(`Edit ${it.file}`, () => openSection(it))),
    ),
  ];
}
