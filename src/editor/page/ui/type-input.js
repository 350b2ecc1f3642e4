// Chooses a type: a plain one, a list of such, or any other written out.

import { checkbox, select, textInput } from './controls.js';
import { h } from './dom.js';

const RECORD = '{name: string}';

/**
 * @param {string} type
 * @param {string[]} plainTypes
 * @param {(type: string) => unknown} change
 * @param {{optional?: boolean}} [offer] Whether to offer that the value may be missing.
 */
export function typeInput(type, plainTypes, change, offer = {}) {
  const isOptional = type.endsWith('?');
  const required = type.replace(/\?$/, '');
  const listed = /^list<(.*)>$/.exec(required)?.[1];
  const now = { element: listed ?? required, isList: listed !== undefined, isOptional };
  const set = (/** @type {Partial<typeof now>} */ part) => {
    const { element, isList, isOptional } = { ...now, ...part };
    change((isList ? `list<${element}>` : element) + (isOptional ? '?' : ''));
  };
  const isPlain = !now.element || plainTypes.includes(now.element);
  /** @type {[string, string][]} */
  const unchosen = now.element ? [] : [['', 'Choose…']];
  const choose = (/** @type {string} */ element) =>
    set({ element: element === 'record' ? RECORD : element });
  return h(
    'div.type-input',
    null,
    checkbox('List of', now.isList, (isList) => set({ isList })),
    select(isPlain ? now.element : 'record', [...unchosen, ...plainTypes, 'record'], choose, {
      'aria-label': 'Type',
      required: true,
    }),
    offer.optional && checkbox('Optional', isOptional, (isOptional) => set({ isOptional })),
    !isPlain &&
      textInput(now.element, (element) => set({ element: element || '{}' }), {
        class: 'mono',
        'aria-label': 'Fields',
      }),
  );
}
