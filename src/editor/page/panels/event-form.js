// The event to try, in a form made from the input's fields.

import { redraw, store } from '../model/store.js';
import { currentSection } from '../model/view.js';
import { field, note, select } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { jsonText } from './parts.js';

/** @import { Field } from '../types.js' */

/** @type {Record<string, string>} */
const EXAMPLES = {
  date: '2025-04-30',
  time: '14:30',
  datetime: '2025-04-30 14:30',
  instant: '2025-04-30 14:30',
  duration: 'PT1H30M',
};
const MOST_CHOICES = 200;

/** What has been typed, by the name of its field. @type {Map<string, string>} */
const entries = new Map();
let chosenInput = '';

/** The input of a flow that the event arrives on. */
export function formInput() {
  const { inputs } = store.state.outline;
  return inputs.find(({ name }) => name === chosenInput) ?? inputs.at(0);
}

function formFields() {
  return (currentSection() ?? formInput())?.form ?? [];
}

export function typedEvent() {
  return Object.fromEntries(formFields().map(({ name }) => [name, entries.get(name) ?? '']));
}

/** @param {any} event */
export function loadEvent(event) {
  for (const { name, path, type } of formFields()) {
    const value = path.reduce((owner, key) => owner?.[key], event) ?? null;
    const needsQuotes = type.startsWith('string') && /^(["']|$)/.test(value);
    const text =
      typeof value !== 'string'
        ? jsonText(value)
        : needsQuotes
          ? `"${value.replace(/["\\]/g, '\\$&')}"`
          : value;
    entries.set(name, value === null ? '' : text);
  }
}

/** @param {Field} described @param {string | undefined} misfit */
function entryField({ name, type, choices }, misfit) {
  const value = entries.get(name) ?? '';
  const change = (/** @type {string} */ text) => {
    entries.set(name, text);
    redraw();
  };
  const props = { 'aria-label': name, 'aria-invalid': value && misfit ? 'true' : null };
  const example = EXAMPLES[type] ?? (type.startsWith('list') ? '[…] in JSON' : '');
  const oninput = (/** @type {any} */ event) => change(event.target.value);
  const control =
    choices.length && choices.length <= MOST_CHOICES
      ? select(value, ['', ...choices], change, props)
      : h('input.input', {
          ...props,
          value,
          oninput,
          placeholder: type.endsWith('?') ? 'null' : example,
          spellcheck: 'false',
        });
  return field(
    [name, h('small', null, type)],
    control,
    value && misfit && note({ severity: 'error', message: misfit }),
  );
}

/** @param {Record<string, string>} misfits Why entries are no values of their types. */
export function eventForm(misfits) {
  const { inputs } = store.state.outline;
  const choose = (/** @type {string} */ name) => {
    chosenInput = name;
    redraw();
  };
  const streams = !currentSection() && inputs.length > 1;
  return h(
    'div.event-form',
    null,
    streams &&
      field(
        'Input',
        select(
          formInput()?.name ?? '',
          inputs.map(({ name }) => name),
          choose,
        ),
      ),
    formFields().map((it) =>
      entryField(it, Object.hasOwn(misfits, it.name) ? misfits[it.name] : undefined),
    ),
  );
}
