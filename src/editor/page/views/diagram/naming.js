// The dialog that asks for the name of a part.

import { button, field, note, textInput } from '../../ui/controls.js';
import { h } from '../../ui/dom.js';
import { showDialog } from '../../ui/overlays.js';

/** @import { Content } from '../../ui/dom.js' */

/**
 * @param {string} title
 * @param {{name?: string, action?: string, taken: string[], more?: () => Content}} form
 * @returns {Promise<string | null>}
 */
export async function askName(title, { name: old = '', action = 'Add', taken, more }) {
  let [name, isAccepted] = [old, false];
  const objection = () => {
    if (name !== old && taken.includes(name)) return 'something else has this name';
    return (
      name !== old &&
      !/^(\p{L}[\p{L}\p{N}_ ]*)?$/u.test(name) &&
      'start with a letter, and go on with letters, digits, `_` and spaces'
    );
  };
  const change = (/** @type {string} */ text) => {
    name = text.trim().replace(/ +/g, ' ');
  };
  await showDialog(title, (close) => ({
    body: [
      field(
        'Name',
        textInput(name, change, { autofocus: true, required: true }),
        objection() && note({ severity: 'error', message: `${objection()}` }),
      ),
      more?.(),
    ],
    actions: [button('Cancel', close), h('button.button.primary', null, action)],
    submit() {
      isAccepted = name !== '' && !objection();
      if (isAccepted) close();
    },
  }));
  return isAccepted ? name : null;
}
