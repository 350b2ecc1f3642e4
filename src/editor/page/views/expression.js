// An expression of the model file, checked while it is typed.

import { problemsAt } from '../model/checker.js';
import { amend, setting, valueAt } from '../model/store.js';
import { CodeInput, EXPRESSION } from '../ui/code.js';
import { note } from '../ui/controls.js';
import { h } from '../ui/dom.js';

/** @import { Path, Section } from '../types.js' */

/** @type {Map<string, CodeInput>} */
const inputs = new Map();

/** The input that has been shown for the string at `path`, if any. @param {Path} path */
export function inputAt(path) {
  return inputs.get(JSON.stringify(path));
}

/** @param {Section} section @param {Path} path @param {string} label @param {string} example
 * @param {import('../ui/dom.js').Content} [otherwise] What stands below it while it has no problem. */
export function expressionInput(section, path, label, example, otherwise) {
  const key = JSON.stringify(path);
  const input = inputs.get(key) ?? new CodeInput(label, EXPRESSION, example);
  inputs.set(key, input);
  const [text, problems] = [String(valueAt(path) ?? ''), problemsAt(path)];
  const marks = problems.flatMap(({ inner, severity }) =>
    inner && text ? [{ span: inner, severity }] : [],
  );
  // Keys that are typed while one is on its way are sent together.
  const latest = () =>
    input.area.value === valueAt(path) ? [] : [setting(path, input.area.value)];
  const send = () => amend(() => ({ changes: latest() }), key);
  const element = input.show(text, marks, section.completions, send);
  return h(
    'div.expression',
    null,
    element,
    text && problems.length ? problems.slice(0, 3).map(note) : otherwise,
  );
}
