// What was changed both here and elsewhere, cell by cell, for the user to choose.

import { button, counted, hint } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { showDialog } from '../ui/overlays.js';

/** @import { Choose, Conflict } from '../model/merge/table.js' */

const MOST_SHOWN = 200;

/** @param {Conflict} conflict */
const keyOf = ({ file, place, theirs }) => JSON.stringify([file, place, theirs]);

/** @param {string | null} text */
function version(text) {
  return text
    ? h('code', null, text.trimEnd().slice(0, 1000))
    : h('i', null, text === null ? 'removed' : 'empty');
}

/** @param {Conflict[]} conflicts @returns {Promise<Choose | null>} */
export async function resolveConflicts(conflicts) {
  /** Whether mine is kept, for each that has been decided. @type {Map<string, boolean>} */
  const choices = new Map();
  let isAccepted = false;
  const chooseAll = (/** @type {boolean} */ isMine) => () => {
    for (const conflict of conflicts) choices.set(keyOf(conflict), isMine);
  };
  /** @param {Conflict} conflict @param {number} at */
  const line = (conflict, at) => {
    const option = (/** @type {boolean} */ isMine) => {
      const checked = choices.get(keyOf(conflict)) === isMine;
      const props = {
        type: 'radio',
        name: `conflict-${at}`,
        checked,
        onchange: () => choices.set(keyOf(conflict), isMine),
      };
      return h(
        'label',
        null,
        h('input', props),
        h('small', null, isMine ? 'Mine' : 'Theirs'),
        version(isMine ? conflict.mine : conflict.theirs),
      );
    };
    const was = conflict.base && h('span.hint', null, 'was ', version(conflict.base));
    const title = h(
      'div.row',
      null,
      h('b', null, conflict.place),
      h('span.hint', null, conflict.file),
      was,
    );
    return h(
      'div.conflict',
      { role: 'radiogroup', 'aria-label': conflict.place },
      title,
      option(true),
      option(false),
    );
  };
  await showDialog('Changed here and elsewhere', (close) => ({
    body: [
      hint(
        `the other changes have been merged. Choose what to keep in ${counted(conflicts.length, 'place')}.`,
      ),
      h(
        'div.row',
        null,
        button('Keep all mine', chooseAll(true)),
        button('Take all theirs', chooseAll(false)),
      ),
      h('div.conflicts', null, conflicts.slice(0, MOST_SHOWN).map(line)),
      conflicts.length > MOST_SHOWN &&
        hint('the buttons above also decide those that are not shown.'),
    ],
    actions: [
      button('Later', close),
      h(
        'button.button.primary',
        { disabled: !conflicts.every((it) => choices.has(keyOf(it))) },
        'Merge',
      ),
    ],
    submit() {
      isAccepted = true;
      close();
    },
  }));
  return isAccepted ? (conflict) => choices.get(keyOf(conflict)) ?? false : null;
}
