// Saving, and what is said of it.

import { CONFLICT, call, FORGOTTEN, Refusal } from './api.js';
import { downloadEdits } from './download.js';
import { finishInput } from './grid/typing.js';
import { ask, check, settled } from './model/checker.js';
import { keep } from './model/keeping.js';
import { followRenamings } from './model/renaming.js';
import { isSaved } from './model/sections.js';
import { draft, inTurn, isLoss, isOpen, redraw, report, store } from './model/store.js';
import { merge, mergedNotice } from './session.js';
import { button, prose } from './ui/controls.js';
import { h } from './ui/dom.js';
import { showDialog, toast } from './ui/overlays.js';
import { problemTally } from './views/status.js';

/** @import { State } from './types.js' */

/** How often a save is tried while the files keep changing under it. */
const MOST_TRIES = 4;

/** Writes the present state, and gives that. */
async function write() {
  await followRenamings();
  await settled();
  const { state } = store;
  const { text, tables } = state;
  const stamps = await call('save', { draft: draft(state), stamp: store.disk.stamp });
  for (const table of tables.filter(({ source }) => source.id in stamps.tables)) {
    table.source.saved = { table, stamp: stamps.tables[table.source.id] };
  }
  store.disk = { text, stamp: stamps.model };
  redraw();
  return state;
}

/** The message waits for the check of the very state that was saved.
 * @param {State} state @param {string[]} merged */
async function tell(state, merged) {
  // A table outside the folder opens only now.
  const opens = state.tables.some(({ source }) => source.unreadable);
  if (opens) await merge(false);
  const saved = opens && isSaved() ? store.state : state;
  const { errors, runs } = check.state === saved ? check : await ask(saved);
  const verdict = errors
    ? `Saved with ${problemTally(errors, 'error')}${runs ? '' : ', so the model will not run yet'}.`
    : 'Saved';
  const text = merged.length ? `${verdict.replace(/\.?$/, '.')} ${mergedNotice(merged)}` : verdict;
  toast(text, errors || merged.length ? 'warning' : 'ok');
}

/** @returns {Promise<[State, string[]] | undefined>} */
async function writeOrMerge() {
  const merged = new Set();
  for (let tries = 1, isBehind = store.isBehind; ; tries++, isBehind = true) {
    const changed = isBehind ? await merge(true) : [];
    if (!changed)
      return void toast('Not saved, as something was also changed elsewhere.', 'warning');
    if (!isOpen()) return void toast('The model was removed elsewhere.', 'warning');
    for (const file of changed) merged.add(file);
    try {
      return [await write(), [...merged]];
    } catch (error) {
      const mayMerge = error instanceof Refusal && [CONFLICT, FORGOTTEN].includes(error.status);
      if (!mayMerge || tries === MOST_TRIES) throw error;
    }
  }
}

export function save() {
  finishInput();
  return inTurn(async () => {
    const outcome = await writeOrMerge().catch(showNotSaved);
    if (outcome) await tell(...outcome);
  });
}

/** @param {unknown} error */
function showNotSaved(error) {
  if (!(error instanceof Refusal)) throw error;
  if (isLoss(error)) {
    report(error);
    return toast('Not saved, as the editor does not answer.', 'error');
  }
  showDialog('Not saved', (close) => ({
    body: [
      h('p', null, prose(error.message)),
      h('p', null, 'Your edits are still here. Save again once this is put right.'),
    ],
    actions: [
      button('Download my edits', downloadEdits),
      button('Keep editing', close, { class: 'primary' }),
    ],
  }));
}

addEventListener('beforeunload', (event) => {
  finishInput();
  keep();
  if (isOpen() && !isSaved()) event.preventDefault();
});
