// The fields of an input, with their types and the values that they allow.

import { problemsAt } from '../model/checker.js';
import { typePath } from '../model/columns.js';
import { nameAt, rename } from '../model/renaming.js';
import { membersOf, pathKey, setting, valueText } from '../model/settings.js';
import { amend, setValue, store, valueAt } from '../model/store.js';
import { button, hint, nameInput, note, removeButton, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { focusOn } from '../ui/focus.js';
import { typeInput } from '../ui/type-input.js';

/** @import { Path } from '../types.js' */
/** @import { Content } from '../ui/dom.js' */

/** A comparison, or two ends between brackets. A value that looks so is written in quotes. */
const RANGE = /^\s*([<>]|[[(\]].*\.\.)/;

/** @param {Path} path @param {string} type @param {string} text A range, or values with commas. */
function allow(path, type, text) {
  const isText = type.startsWith('string');
  const isRange = RANGE.test(text) || (!isText && text.includes('..'));
  const value = (/** @type {string} */ item) =>
    isText && !item.startsWith('"') ? item : { $raw: item };
  const items = text.match(/\s*"(?:\\.|[^"\\])*"|[^,]+/g) ?? [];
  const values = items
    .map((item) => item.trim())
    .filter(Boolean)
    .map(value);
  setValue(path, isRange ? { type, range: text.trim() } : values.length ? { type, values } : type);
}

/** @param {Path} path @returns {Content} */
export function fieldLine(path) {
  const [name, type] = [nameAt(path), valueAt(typePath(path))];
  const nameField = nameInput(name, (to) => rename(path, to), {
    'aria-label': 'Field name',
    'data-path': pathKey(path),
  });
  const remove = removeButton(`Remove ${name}`, () => rename(path, null));
  if (typeof type !== 'string') {
    return [
      h('div.field-line', null, nameField, hint('a record of these fields:'), h('span'), remove),
      h('div.nested', null, fieldLines(path), h('div.row', null, addButton(path, 'quiet'))),
    ];
  }
  const { values, range } = valueAt(path);
  const shown = (/** @type {any} */ item) =>
    typeof item === 'string' && (RANGE.test(item) || /^\s|\s$|[",]|^$/.test(item))
      ? JSON.stringify(item)
      : valueText(item);
  const allowed = range ?? (Array.isArray(values) ? values.map(shown).join(', ') : '');
  const hints = {
    'aria-label': `Allowed values of ${name}`,
    placeholder: 'Any value',
    disabled: !allowed && /^(list|{)/.test(type),
  };
  return [
    h(
      'div.field-line',
      null,
      nameField,
      typeInput(type, store.workspace.types, (next) => setValue(typePath(path), next), {
        optional: true,
      }),
      textInput(allowed, (text) => allow(path, type, text), hints),
      remove,
    ),
    h('div', null, problemsAt(path).map(note)),
  ];
}

/** @param {Path} path */
function fieldLines(path) {
  return membersOf(valueAt(path)).map(([name]) => fieldLine([...path, name]));
}

/** @param {Path} path @param {string} [look] */
function addButton(path, look) {
  const add = () => {
    let number = 1;
    while (valueAt([...path, `field${number}`]) !== undefined) number++;
    const added = [...path, `field${number}`];
    amend([setting(added, 'string')]);
    focusOn(
      () => document.querySelector(`[data-path="${CSS.escape(pathKey(added))}"]`),
      (input) => input.select(),
    );
  };
  return button('Add field', add, { icon: 'plus', class: look });
}

/** @param {{name: string | number, path: Path}} input */
export function schemaCard({ name, path }) {
  const lines = fieldLines(path);
  const about =
    'the fields of an event. Allowed values are a list such as `basic, gold` or a range such as `[0..120]`.';
  return h(
    'section.card',
    null,
    h('header', null, h('h2', null, path.length > 1 ? `Input ${name}` : 'Input'), hint(about)),
    lines.length > 0 &&
      h(
        'div.field-lines',
        null,
        h(
          'div.field-line.label',
          null,
          ['Name', 'Type', 'Allowed values'].map((title) => h('span', null, title)),
        ),
        lines,
      ),
    h('div.row', null, addButton(path)),
  );
}
