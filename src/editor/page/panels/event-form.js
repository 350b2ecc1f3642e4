// The event to try, in a form made from the input's fields.

import { inputs } from '../model/sections.js';
import { redraw } from '../model/store.js';
import { currentSection, view } from '../model/view.js';
import { field, note, segments, select, textInput } from '../ui/controls.js';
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

const { entries } = view;
let chosenInput = '';
/** The table at which the event is typed, if that is not the model's input. @type {string | null} */
let chosenStep = null;

/** The input of a flow that the event arrives on. */
export function formInput() {
  return inputs().find(({ name }) => name === chosenInput) ?? inputs()[0];
}

/** The open table, if the event is one as that would get it. */
export function formSection() {
  const section = currentSection();
  return chosenStep && section?.name === chosenStep ? section : undefined;
}

function formFields() {
  return (formSection() ?? formInput()).form;
}

export function typedEvent() {
  return Object.fromEntries(formFields().map(({ name }) => [name, entries.get(name) ?? '']));
}

/** @param {any} event @param {{step?: string | null, input?: string | null}} [where] */
export function loadEvent(event, { step = null, input } = {}) {
  [chosenStep, chosenInput] = [step, input ?? chosenInput];
  for (const { name, path } of formFields()) {
    const value = path.reduce((owner, key) => owner?.[key], event) ?? null;
    // Text has quotes if it would otherwise be misread, or not be seen whole.
    const isBare = typeof value === 'string' && !/^(["'\s]|$|null$)|\s$|\p{Cc}/u.test(value);
    entries.set(name, value === null ? '' : isBare ? value : jsonText(value));
  }
}

/** @param {Field} described @param {string | undefined} misfit */
function entryField({ name, type, choices }, misfit) {
  const value = entries.get(name) ?? '';
  const change = (/** @type {string} */ text) => {
    entries.set(name, text);
    redraw();
  };
  const props = { 'aria-label': name, 'aria-invalid': misfit ? 'true' : null };
  const example = EXAMPLES[type] ?? (type.startsWith('list') ? '[…] in JSON' : '');
  const placeholder = type.endsWith('?') ? 'null' : example || 'required';
  const control =
    choices.length && choices.length <= MOST_CHOICES
      ? select(value, [['', type.endsWith('?') ? 'null' : 'Choose…'], ...choices], change, props)
      : textInput(value, change, { ...props, placeholder });
  return field(
    [name, h('small', null, type)],
    control,
    value && misfit && note({ severity: 'error', message: misfit }),
  );
}

/** @param {Record<string, string>} misfits Why entries are no values of their types. */
export function eventForm(misfits) {
  const [step, names] = [currentSection()?.name, inputs().map(({ name }) => `${name}`)];
  const chooseInput = (/** @type {string} */ name) => {
    chosenInput = name;
    redraw();
  };
  const places = ['Whole model', `Only ${step}`];
  const chooseStep = (/** @type {string} */ place) => {
    chosenStep = place === places[0] ? null : (step ?? null);
    redraw();
  };
  const form = h(
    'div.event-form',
    null,
    !formSection() &&
      names.length > 1 &&
      field('Input', select(`${formInput().name}`, names, chooseInput)),
    formFields().map((it) =>
      entryField(it, Object.hasOwn(misfits, it.name) ? misfits[it.name] : undefined),
    ),
  );
  return [step && segments(places, places[Number(!!formSection())], chooseStep), form];
}
