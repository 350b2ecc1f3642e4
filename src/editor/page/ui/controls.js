// Buttons, fields and other small parts that every view shares.

import { create, h } from './dom.js';
import { stopTyping } from './focus.js';
import { icon } from './icons.js';

/** @import { Content, Props } from './dom.js' */
/** @import { IconName } from './icons.js' */
/** @import { Problem } from '../types.js' */

/** The key that shortcuts are held with. */
export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl+';

/** @param {string} label @param {(event: any) => unknown} onclick
 * @param {Props & {icon?: IconName}} [props] */
export function button(label, onclick, { icon: name, ...props } = {}) {
  return h(
    'button.button',
    { type: 'button', onclick, ...props },
    name && icon(name),
    h('span', null, label),
  );
}

/** @param {IconName} name @param {string} label @param {(event: any) => unknown} onclick
 * @param {Props & {keys?: string}} [props] */
export function iconButton(name, label, onclick, { keys, ...props } = {}) {
  const hints = { 'aria-label': label, 'data-tip': keys ? `${label} (${keys})` : label };
  return h(
    'button.button.quiet.square',
    { type: 'button', onclick, ...hints, ...props },
    icon(name),
  );
}

/** The second click of a double one would remove what has moved into the place of the first.
 * @param {string} label @param {() => unknown} remove @param {Props} [props] */
export function removeButton(label, remove, props) {
  return iconButton('trash', label, ({ detail }) => detail > 1 || remove(), props);
}

/** A field that reports every key.
 * @param {string} value @param {(value: string) => unknown} change @param {Props} [props] */
export function textInput(value, change, props) {
  const oninput = (/** @type {any} */ event) => change(event.target.value);
  return h('input.input', { value, oninput, spellcheck: 'false', autocomplete: 'off', ...props });
}

/** A field that reports a name once it is whole: on Enter, or when it is left.
 * @param {string} name @param {(name: string) => unknown} change @param {Props} [props] */
export function nameInput(name, change, props) {
  const onchange = (/** @type {any} */ { target }) => {
    stopTyping();
    if (target.value.trim()) change(target.value.trim());
    else target.value = name;
  };
  return textInput(name, () => null, { onchange, ...props });
}

/** Has the user choose a file. @param {(file: File) => unknown} take */
export function chooseFile(take) {
  const onchange = (/** @type {any} */ { target }) => target.files[0] && take(target.files[0]);
  create(h('input', { type: 'file', onchange })).click();
}

/** Tabs within a panel. @param {string[]} names @param {string} chosen @param {(name: string) => unknown} choose */
export function segments(names, chosen, choose) {
  const tab = (/** @type {string} */ name) =>
    h(
      'button',
      { role: 'tab', 'aria-selected': `${name === chosen}`, onclick: () => choose(name) },
      name,
    );
  return h('div.segments', { role: 'tablist' }, names.map(tab));
}

/** @param {IconName} name @param {string} text @param {...Content} actions */
export function banner(name, text, ...actions) {
  const props = { class: name === 'error' ? name : '', role: name === 'error' ? 'alert' : null };
  return h('div.banner', props, icon(name), h('span', null, prose(text)), actions);
}

/** A value that is not among the choices is shown too, so that it is never changed by looking.
 * @param {string} value @param {(string | [string, string])[]} choices Values, or with their labels.
 * @param {(value: string) => unknown} change @param {Props} [props] */
export function select(value, choices, change, props) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  if (!pairs.some(([known]) => known === value)) pairs.push([value, value]);
  const onchange = (/** @type {any} */ event) => change(event.target.value);
  const options = pairs.map(([value, label]) => h('option', { value }, label));
  return h('select.input', { value, onchange, ...props }, options);
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => unknown} change
 * @param {Props} [props] */
export function checkbox(label, checked, change, props) {
  const onchange = (/** @type {any} */ event) => change(event.target.checked);
  return h(
    'label.checkbox',
    null,
    h('input', { type: 'checkbox', checked, onchange, ...props }),
    label,
  );
}

/** @param {Content} label @param {Content} control @param {...Content} below */
export function field(label, control, ...below) {
  return h('div.field', null, h('label', null, h('span.label', null, label), control), below);
}

/** @param {string} text */
export function hint(text) {
  return h('p.hint', null, prose(text));
}

/** A message as a sentence, unless it starts with a file's name, and with its backticks as code.
 * @param {string} text */
export function prose(text) {
  const parts = text
    .replace(/^\p{Ll}(?![\w-]*\.\w)/u, (first) => first.toUpperCase())
    .split(/`([^`]+)`/);
  return parts.map((part, position) => (position % 2 ? h('code', null, part) : part));
}

/** @param {Pick<Problem, 'severity' | 'message'> & {help?: string | null}} problem */
export function note({ severity, message, help }) {
  const advice = help && h('span.help', null, prose(help));
  return h(`div.note.${severity}`, null, icon(severity), h('span', null, prose(message), advice));
}

/** @param {IconName} name @param {string} title @param {string} text @param {...Content} actions */
export function emptyState(name, title, text, ...actions) {
  const body = [h('h2', null, title), h('p', null, prose(text)), h('div.row', null, actions)];
  return h(
    'div.empty',
    null,
    h('div.badge', { class: name === 'ok' || name === 'error' ? name : '' }, icon(name)),
    body,
  );
}

/** Such as `1 row` or `2,000 rows`. @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
