// An expression of the model file, checked while it is typed.

import { isChecked, problemsAt } from '../model/checker.js';
import { pathKey } from '../model/settings.js';
import { setValue, valueAt } from '../model/store.js';
import { CodeInput, EXPRESSION } from '../ui/code.js';
import { note } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { focusOn } from '../ui/focus.js';

/** @import { Completion, Path, Span } from '../types.js' */

/** @type {Map<string, CodeInput>} */
const inputs = new Map();

/** Puts the caret in the string at `path`, once that is shown.
 * @param {Path} path @param {Span} [span] What to select, unless that is its end. */
export function focusExpression(path, span = [Infinity, Infinity]) {
  const input = () => inputs.get(pathKey(path));
  const within = (/** @type {number} */ at) => Math.min(at, input()?.area.value.length ?? 0);
  focusOn(
    () => input()?.area,
    () => input()?.reveal([within(span[0]), within(span[1])]),
  );
}

/** @param {Completion[]} completions @param {Path} path @param {string} label @param {string} example
 * @param {import('../ui/dom.js').Content} [otherwise] What stands below it while it has no problem. */
export function expressionInput(completions, path, label, example, otherwise) {
  const input = inputs.get(pathKey(path)) ?? new CodeInput(label, EXPRESSION, example);
  inputs.set(pathKey(path), input);
  const [text, problems] = [String(valueAt(path) ?? ''), problemsAt(path)];
  const marks = problems.flatMap(({ inner, severity }) =>
    inner && text && isChecked() ? [{ span: inner, severity }] : [],
  );
  const element = input.show(text, marks, completions, (text) => setValue(path, text));
  return h(
    'div.expression',
    null,
    element,
    text && problems.length ? problems.slice(0, 3).map(note) : otherwise,
  );
}
