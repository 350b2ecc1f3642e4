// A filter: its predicates in order, each with its port.

import { tally } from '../grid/cells.js';
import { problemsAt } from '../model/checker.js';
import { rowCounts } from '../model/events.js';
import { inputs } from '../model/sections.js';
import { setting } from '../model/settings.js';
import { amend, amendWhileTyping, valueAt } from '../model/store.js';
import { view } from '../model/view.js';
import { portsOf, rearrangePorts } from '../model/wiring.js';
import {
  button,
  checkbox,
  hint,
  iconButton,
  note,
  removeButton,
  textInput,
} from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { expressionInput, focusExpression } from './expression.js';
import { schemaCard } from './schema.js';

/** @import { Change, Section } from '../types.js' */
/** @import { Port } from '../model/wiring.js' */

/** @param {Section} section */
export function filterView(section) {
  const at = (/** @type {(string | number)[]} */ ...keys) => [...section.path, ...keys];
  const predicates = [valueAt(at('predicates')) ?? []].flat();
  const hasLast = valueAt(at('non_matching')) === true;
  const [count, usage] = [predicates.length, rowCounts(section)];
  const isList = Array.isArray(valueAt(at('predicates')));

  /** Changes the predicates, and their ports with them.
   * @param {Change} change @param {(ports: Port[]) => Port[]} rearrange */
  const edit = (change, rearrange) =>
    amend([
      ...(isList ? [] : [setting(at('predicates'), predicates)]),
      change,
      ...(change.op === 'remove' && valueAt(change.path.with(-2, 'ports'))
        ? [{ ...change, path: change.path.with(-2, 'ports') }]
        : []),
      ...rearrangePorts(section.path, rearrange),
    ]);
  const swap = (/** @type {number} */ a, /** @type {number} */ b) =>
    edit({ op: 'swap', path: at('predicates', a), with: b }, (old) =>
      old.with(a, old[b]).with(b, old[a]),
    );
  const remove = (/** @type {number} */ port) =>
    edit({ op: 'remove', path: at('predicates', port) }, (old) => old.toSpliced(port, 1));
  const add = () => {
    edit(setting(at('predicates', count), ''), (old) => old.toSpliced(count, 0, { name: '' }));
    focusExpression(at('predicates', count));
  };
  const setLast = (/** @type {boolean} */ on) =>
    edit(setting(at('non_matching'), on || null), (old) =>
      on ? [...old, { name: '' }] : old.slice(0, -1),
    );

  const portName = (/** @type {number} */ port) => {
    const rename = (/** @type {string} */ text) =>
      amendWhileTyping(at('ports', port), () =>
        rearrangePorts(section.path, (old) => old.with(port, { ...old[port], name: text.trim() })),
      );
    const name = portsOf(section.path)[port];
    const props = { 'aria-label': `Name of port ${port + 1}`, placeholder: `Port ${port + 1}` };
    const input = textInput(name === `${port + 1}` ? '' : name, rename, props);
    return h(
      'div.stack.tight',
      null,
      input,
      usage && tally(usage.counts.get(port + 1) ?? 0, usage.most),
    );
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
      predicates.map((_, port) =>
        line(
          port,
          expressionInput(
            section.completions,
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
            removeButton('Remove predicate', () => remove(port)),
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
    section.path.length === 1 && inputs().map(schemaCard),
  );
}
