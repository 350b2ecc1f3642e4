// The fields of an input, with their types and the values that they allow.

import { problemsAt } from '../model/checker.js';
import { typePath } from '../model/columns.js';
import { amend, setting, setValue, store, valueAt, valueText } from '../model/store.js';
import { button, hint, iconButton, note, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { typeInput } from '../ui/type-input.js';

/** @import { Change, Path } from '../types.js' */
/** @import { Content } from '../ui/dom.js' */

/** A condition that has the field's name goes on testing it, under its old heading.
 * @param {Path} path @param {string} to @returns {Change[]} */
function renaming(path, to) {
  const { isFlow, sections } = store.state.outline;
  const name = path.slice(1).join('.');
  const use = Object.values(sections[0]?.uses ?? {}).find(
    (it) => it.role === 'condition' && valueAt(it.path) === name,
  );
  const expression = [...path.slice(1, -1), to].join('.');
  return [
    { op: 'rename', path, to },
    ...(use && !isFlow ? [setting(use.path, { column: name, expression })] : []),
  ];
}

/** @param {Path} path @param {string} type @param {string} text A range, or values with commas. */
function allow(path, type, text) {
  const isRange = !type.startsWith('string') && text.includes('..');
  const value = (/** @type {string} */ item) => {
    const bare = item.trim();
    return type.startsWith('string') && !bare.startsWith('"') ? bare : { $raw: bare };
  };
  const values =
    text
      .match(/\s*"(?:\\.|[^"\\])*"|[^,]+/g)
      ?.filter((item) => item.trim())
      .map(value) ?? [];
  return setValue(
    path,
    isRange ? { type, range: text.trim() } : values.length ? { type, values } : type,
  );
}

/** @param {Path} path @returns {Content} */
function fieldLine(path) {
  const [name, type] = [`${path.at(-1)}`, valueAt(typePath(path))];
  const rename = (/** @type {string} */ to) =>
    to.trim() && to.trim() !== name && amend(() => ({ changes: renaming(path, to.trim()) }));
  const nameInput = textInput(name, rename, { 'aria-label': 'Field name' });
  const remove = iconButton('trash', `Remove ${name}`, () => setValue(path, null));
  if (typeof type !== 'string') {
    return [
      h('div.field-line', null, nameInput, hint('a record of these fields:'), h('span'), remove),
      h('div.nested', null, fieldLines(path), h('div.row', null, addButton(path, 'quiet'))),
    ];
  }
  const { values, range } = valueAt(path);
  const shown = (/** @type {any} */ item) =>
    /^\s|\s$|[",]|^$/.test(valueText(item)) ? JSON.stringify(item) : valueText(item);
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
      nameInput,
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
  const fields = valueAt(path);
  return Object.keys(typeof fields === 'object' ? fields : {}).map((name) =>
    fieldLine([...path, name]),
  );
}

/** @param {Path} path @param {string} [look] */
function addButton(path, look) {
  const add = async () => {
    let number = 1;
    while (valueAt([...path, `field${number}`]) !== undefined) number++;
    await setValue([...path, `field${number}`], 'string');
    /** @type {HTMLInputElement | null} */ (
      document.querySelector(`input[value="field${number}"]`)
    )?.select();
  };
  return button('Add field', add, { icon: 'plus', class: look });
}

/** @param {{name: string, path: Path}} input */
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
