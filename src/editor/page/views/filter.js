// A filter: its predicates in order, each with its port.

import { problemsAt } from '../model/checker.js';
import { amend, setting, store, valueAt } from '../model/store.js';
import { view } from '../model/view.js';
import { button, checkbox, hint, iconButton, note, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { expressionInput } from './expression.js';
import { schemaCard } from './schema.js';

/** @import { Change, Section } from '../types.js' */

/** @param {Section} section */
export function filterView(section) {
  const at = (/** @type {(string | number)[]} */ ...keys) => [...section.path, ...keys];
  const predicates = () => [valueAt(at('predicates')) ?? []].flat();
  const hasLast = valueAt(at('non_matching')) === true;
  const count = predicates().length;
  const isList = Array.isArray(valueAt(at('predicates')));
  const names = () =>
    Array.from(
      { length: count + Number(hasLast) },
      (_, port) => valueAt(at('ports', port)) ?? `${port + 1}`,
    );
  const freeName = (/** @type {number} */ port) => {
    let number = port + 1;
    while (names().includes(`port ${number}`)) number++;
    return `port ${number}`;
  };

  /** Changes the predicates, and the names of the ports if they have any.
   * @param {Change[]} changes @param {(names: string[]) => string[]} rename */
  const edit = (changes, rename) =>
    amend(() => ({
      changes: [
        ...(isList ? [] : [setting(at('predicates'), predicates())]),
        ...changes,
        ...(valueAt(at('ports')) ? [setting(at('ports'), rename(names()))] : []),
      ],
    }));
  const swap = (/** @type {number} */ a, /** @type {number} */ b) =>
    edit([{ op: 'swap', path: at('predicates', a), with: b }], (old) =>
      old.with(a, old[b]).with(b, old[a]),
    );
  const remove = (/** @type {number} */ port) =>
    edit([setting(at('predicates', port), null)], (old) => old.toSpliced(port, 1));
  const add = () =>
    edit([setting(at('predicates', count), '')], (old) => old.toSpliced(count, 0, freeName(count)));
  const setLast = (/** @type {boolean} */ on) =>
    edit([setting(at('non_matching'), on || null)], (old) =>
      on ? [...old, freeName(count)] : old.slice(0, -1),
    );

  const portName = (/** @type {number} */ port) => {
    const rename = (/** @type {string} */ name) =>
      amend(() => ({
        changes: [setting(at('ports'), names().with(port, name.trim() || `${port + 1}`))],
      }));
    return textInput(valueAt(at('ports', port)) ?? '', rename, {
      'aria-label': `Name of port ${port + 1}`,
      placeholder: `Port ${port + 1}`,
    });
  };
  const line = (
    /** @type {number} */ port,
    /** @type {import('../ui/dom.js').Content[]} */ ...content
  ) =>
    h(
      'div.port',
      { class: view.lights.get(port + 1)?.tone },
      h('span.ordinal', null, port + 1),
      content,
    );
  const example = valueAt(at('dialect')) === 'spel' ? '#quantity >= 10000' : 'quantity >= 10000';

  return h(
    'div.page',
    null,
    h(
      'section.card',
      null,
      h(
        'header',
        null,
        h('h2', null, 'Predicates'),
        hint('an event leaves by the port of the first one that is true.'),
      ),
      h(
        'div.port.label',
        null,
        ['', 'When', 'Port'].map((title) => h('span', null, title)),
      ),
      predicates().map((_, port) =>
        line(
          port,
          expressionInput(
            section,
            isList ? at('predicates', port) : at('predicates'),
            `Predicate ${port + 1}`,
            example,
          ),
          portName(port),
          h(
            'div.row.tight',
            null,
            iconButton('up', 'Move up', () => swap(port, port - 1), { disabled: port === 0 }),
            iconButton('down', 'Move down', () => swap(port, port + 1), {
              disabled: port + 1 === count,
            }),
            iconButton('trash', 'Remove predicate', () => remove(port)),
          ),
        ),
      ),
      hasLast && line(count, h('span.otherwise', null, 'Any other event'), portName(count)),
      problemsAt(at('ports')).map(note),
      h(
        'div.row',
        null,
        button('Add predicate', add, { icon: 'plus' }),
        checkbox('Give other events a last port', hasLast, setLast),
      ),
    ),
    section.path.length === 1 && store.state.outline.inputs.map(schemaCard),
  );
}
