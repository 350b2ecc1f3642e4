// The model file as text, for all that the other views do not offer.

import { check } from '../model/checker.js';
import { commit, store } from '../model/store.js';
import { show } from '../model/view.js';
import { CodeInput, TOML } from '../ui/code.js';
import { h } from '../ui/dom.js';

export const sourceInput = new CodeInput('Model source', TOML);

export function sourceView() {
  const { text } = store.state;
  const marks = check.problems.flatMap(({ span, severity }) => (span ? [{ span, severity }] : []));
  const change = (/** @type {string} */ text) => {
    // A model that had only this view keeps it when it gains others.
    show({ tab: 'source' });
    commit({ text }, 'source');
  };
  const element = sourceInput.show(text, marks, [], change);
  const numbers = text.split('\n').map((_, at) => at + 1);
  return h(
    'div.source',
    null,
    h('pre.lines', { 'aria-hidden': 'true' }, numbers.join('\n')),
    element,
  );
}
