// The model file as text, for all that the other views do not offer.

import { check, isChecked } from '../model/checker.js';
import { commit, store } from '../model/store.js';
import { show } from '../model/view.js';
import { CodeInput, TOML } from '../ui/code.js';
import { banner } from '../ui/controls.js';
import { h } from '../ui/dom.js';

/** After such a pause, typing is a new step to undo. */
const PAUSE_MS = 2000;
let [typedAt, runs] = [0, 0];

export const sourceInput = new CodeInput('Model source', TOML);

export function sourceView() {
  const { text, changes } = store.state;
  // Those changes would be made to whatever was typed, which may not even be TOML.
  sourceInput.area.readOnly = changes.length > 0;
  const marks = check.problems.flatMap(({ span, severity }) =>
    span && isChecked() ? [{ span, severity }] : [],
  );
  const change = (/** @type {string} */ text) => {
    // A model that had only this view keeps it when it gains others.
    show({ tab: 'source' });
    if (Date.now() - typedAt > PAUSE_MS) runs++;
    typedAt = Date.now();
    commit({ text, isSettled: false }, `source ${runs}`);
  };
  const element = sourceInput.show(text, marks, [], change);
  const numbers = text.split('\n').map((_, at) => at + 1);
  const waits = store.hasStopped && changes.length > 0;
  const notice =
    waits && banner('lock', 'your last edits are written here once the editor is back.');
  const source = h(
    'div.source',
    null,
    h('pre.lines', { 'aria-hidden': 'true' }, numbers.join('\n')),
    element,
  );
  return [notice, source];
}
