// The choice of what a new model is.

import { call, Refusal } from '../api.js';
import { BLANK, become, inTurn, isLoss, store } from '../model/store.js';
import { refresh } from '../session.js';
import { button, chooseFile, note, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { showDialog } from '../ui/overlays.js';

/** @type {[import('../ui/icons.js').IconName, string, string, string][]} */
const KINDS = [
  [
    'decision',
    'Decision',
    'Tables and formulas that work out one answer together, drawn as a diagram.',
    'base.Rate * driver.Factor',
  ],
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
  [
    'flow',
    'Flow',
    'Steps that filter, reshape and look up events, and send them to outputs.',
    'trades → size → quote',
  ],
];

/** Why the last file was not taken. */
let refusal = '';

/** @param {string} kind */
async function startBlank(kind) {
  become({ ...BLANK, text: await call('start', kind) });
}

/** @param {File} file */
async function startFrom(file) {
  refusal = '';
  /** @type {string[] | undefined} */
  const notes = await call(`import/${encodeURIComponent(file.name)}`, file).catch((error) => {
    if (isLoss(error) || !(error instanceof Refusal)) throw error;
    refusal = error.message;
  });
  if (!notes) return;
  refresh();
  if (!notes.length) return;
  showDialog(`What to check in ${file.name}`, (close) => ({
    body: h(
      'ul',
      null,
      notes.map((text) => h('li', null, prose(text))),
    ),
    actions: button('Go on', close, { class: 'primary', autofocus: true }),
  }));
}

function dropZone() {
  const take = (/** @type {File} */ file) => inTurn(() => startFrom(file));
  return h(
    'button.drop-zone',
    { onclick: () => chooseFile(take) },
    h('span.badge', null, icon('file')),
    h('b', null, 'Start from a file'),
    h(
      'span',
      null,
      'Drop a workbook or a CSV file of rules, or DMN, ZEN, Nussknacker or TIBCO. The model and its tables are written to the folder at once.',
    ),
  );
}

/** @param {DragEvent} event */
function ondrop(event) {
  const file = event.dataTransfer?.files[0];
  event.preventDefault();
  if (file) inTurn(() => startFrom(file));
}

export function startView() {
  const cards = KINDS.map(([kind, title, about, example]) =>
    h(
      'button.kind-card',
      { onclick: () => inTurn(() => startBlank(kind)) },
      h('span.badge', null, icon(kind)),
      h('b', null, title),
      h('span', null, about),
      h('code', null, example),
    ),
  );
  const about = `\`${store.workspace.name}\` does not exist yet.`;
  return h(
    'main.start',
    { ondrop, ondragover: (/** @type {Event} */ event) => event.preventDefault() },
    h('h1', null, 'Start a new model'),
    h('p', null, prose(about)),
    dropZone(),
    refusal.split('\n').map((message) => message && note({ severity: 'error', message })),
    h('p', null, 'Or start with a blank one. Nothing is written until you save.'),
    h('div.kinds', null, cards),
  );
}
