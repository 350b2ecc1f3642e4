// The choice of what a new model is.

import { inTurn, open, store } from '../model/store.js';
import { prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';

/** @type {[import('../types.js').RuleKind, string, string, string][]} */
const KINDS = [
  [
    'rules',
    'Rule table',
    'Each row is a rule, with a test in each condition cell and a value in each action cell.',
    '[18..25)  >= 650  →  approved',
  ],
  [
    'match',
    'Match table',
    'Rows of plain data, and one condition that says which of them match an event.',
    '#input.age > #ROW.MinAge',
  ],
  [
    'filter',
    'Filter',
    'Predicates in order. An event leaves by the port of the first that is true.',
    'quantity >= 10000',
  ],
];

export function startView() {
  const cards = KINDS.map(([kind, title, about, example]) =>
    h(
      'button.kind-card',
      { onclick: () => inTurn(() => open(kind)) },
      h('span.badge', null, icon(kind)),
      h('b', null, title),
      h('span', null, about),
      h('code', null, example),
    ),
  );
  const about = `\`${store.workspace.name}\` does not exist yet. Nothing is written until you save.`;
  return h(
    'main.start',
    null,
    h('h1', null, 'Start a new model'),
    h('p', null, prose(about)),
    h('div.kinds', null, cards),
  );
}
