// A flow as a graph of its inputs, steps and outputs.

import { rename } from '../../model/renaming.js';
import { inputs, scopeAt, sectionAt, sections } from '../../model/sections.js';
import { isWithin, membersOf, setting } from '../../model/settings.js';
import { amend, amendWhileTyping, valueAt } from '../../model/store.js';
import { show } from '../../model/view.js';
import { portIndex, portsOf, rearrangePorts, streamName, wires } from '../../model/wiring.js';
import { outcomeOf, streamsTaken } from '../../panels/trial.js';
import { button, field, hint, removeButton, select, textInput } from '../../ui/controls.js';
import { h } from '../../ui/dom.js';
import { expressionInput, focusExpression } from '../expression.js';
import { openSection, revealPart } from '../navigation.js';
import { schemaCard } from '../schema.js';
import { freeFile } from './decision.js';
import { askName } from './naming.js';

/** @import { Wire } from '../../model/wiring.js' */
/** @import { Path } from '../../types.js' */
/** @import { IconName } from '../../ui/icons.js' */
/** @import { Graph, Node, Outlet } from './graph.js' */

/** What each type of step is called, its icon, and the keys that it starts with.
 * @type {Record<string, {title: string, icon: IconName, keys: (name: string) => object}>} */
const STEPS = {
  filter: {
    title: 'Filter',
    icon: 'filter',
    keys: () => ({ predicates: [''], non_matching: true }),
  },
  rules: {
    title: 'Rule table',
    icon: 'rules',
    keys: (name) => ({ table: freeFile(name), conditions: [], hit: 'first' }),
  },
  match: {
    title: 'Match table',
    icon: 'match',
    keys: (name) => ({ table: freeFile(name), when: '' }),
  },
  map: { title: 'Map, which adds fields', icon: 'formula', keys: () => ({}) },
  split: {
    title: 'Split, which copies events',
    icon: 'flow',
    keys: () => ({ ports: ['first', 'second'] }),
  },
  union: { title: 'Union, which joins streams', icon: 'decision', keys: () => ({}) },
};

const streamOf = (/** @type {Outlet} */ { node, port }) => streamName(node.name, node.ports[port]);
const isUnion = (/** @type {Path} */ path) => valueAt([...path, 'type']) === 'union';

/** @param {Path} path @param {string} kind @param {IconName} icon @returns {Node} */
function nodeAt(path, kind, icon) {
  const [name, isStart, isEnd] = [`${path.at(-1)}`, kind === 'input', kind === 'output'];
  const ports = isEnd ? [] : isStart ? [''] : portsOf(path);
  return {
    path,
    name,
    kind,
    icon,
    detail: kind,
    ports,
    isStart,
    isEnd,
    section: sectionAt(path),
    outcome: outcomeOf(kind, name),
  };
}

/** @param {Outlet} from @param {Node} to */
function connect(from, { path, isEnd }) {
  const own = wires().filter(({ reader }) => isWithin(reader, path));
  const streams = own.map(({ owner, port }) => streamName(owner, port));
  if (isEnd) amend([setting(own[0].path, streamOf(from))]);
  else
    amend([
      setting(
        [...path, 'from'],
        isUnion(path) ? [...new Set([...streams, streamOf(from)])] : streamOf(from),
      ),
    ]);
}

/** Without `from`, a step would read the one before it, so it is left with an empty one.
 * @param {Wire} wire */
function cut({ reader, path }) {
  return setting(path, typeof path.at(-1) === 'number' ? null : reader[0] === 'outputs' ? '' : []);
}

/** Its readers go on with what it read, if that is plain, and are otherwise left unconnected.
 * @param {Node} node */
function remove(node) {
  const [all, isStep] = [wires(), node.path[0] === 'steps'];
  const sources = all.filter(({ reader }) => isWithin(reader, node.path));
  const readers = all.filter(({ owner }) => owner === node.name && !node.isEnd).reverse();
  const passed =
    isStep &&
    node.ports.length === 1 &&
    sources.length === 1 &&
    streamName(sources[0].owner, sources[0].port);
  const rewired = readers.map((wire) => (passed ? setting(wire.path, passed) : cut(wire)));
  if (node.isStart) return rename(node.path, null);
  amend([...rewired, { op: 'remove', path: node.path }]);
}

/** @param {Node[]} nodes @param {Outlet} [from] */
async function addStep(nodes, from) {
  let type = 'filter';
  const types = Object.entries(STEPS).map(
    ([type, { title }]) => /** @type {[string, string]} */ ([type, title]),
  );
  const more = () =>
    field(
      'Type',
      select(type, types, (chosen) => (type = chosen)),
    );
  const name = await askName('Add a step', {
    taken: nodes.filter((it) => !it.isEnd).map((it) => it.name),
    more,
  });
  if (!name) return;
  const [path, source] = [['steps', name], from ? streamOf(from) : `${inputs()[0].name}`];
  amend([
    setting(path, { type, from: type === 'union' ? [source] : source, ...STEPS[type].keys(name) }),
  ]);
  show({ node: path });
  if (sectionAt(path)) openSection(sectionAt(path));
}

/** @param {Node[]} nodes @param {Outlet} [from] */
async function addOutput(nodes, from) {
  const name = await askName('Add an output', {
    taken: nodes.filter((it) => it.isEnd).map((it) => it.name),
  });
  if (name) amend([setting(['outputs', name], from ? streamOf(from) : '')]);
}

/** @param {Node} node */
function mapFields({ path }) {
  const entries = ['let', 'replace', 'add'].flatMap((key) =>
    membersOf(valueAt([...path, key])).map(([name, value]) => ({ key, name, value })),
  );
  const lines = entries
    .filter(({ value }) => typeof value === 'string')
    .map(({ key, name }) => [
      h('span.label', null, `${key} ${name}`),
      expressionInput(
        scopeAt(path).completions,
        [...path, key, name],
        `Formula of ${name}`,
        'price * quantity',
      ),
      removeButton(`Remove ${name}`, () => amend([{ op: 'remove', path: [...path, key, name] }])),
    ]);
  const add = async () => {
    const name = await askName('Add a field', { taken: entries.map((it) => it.name) });
    if (!name) return;
    amend([setting([...path, 'add', name], '')]);
    focusExpression([...path, 'add', name]);
  };
  return {
    fields: h('div.entries', null, lines),
    actions: button('Add field', add, { icon: 'plus' }),
  };
}

/** @param {Node} node */
function splitFields({ path, ports }) {
  const lines = ports.map((name, at) => {
    const change = (/** @type {string} */ text) =>
      amendWhileTyping([...path, 'ports', at], () =>
        rearrangePorts(path, (old) => old.with(at, { ...old[at], name: text.trim() })),
      );
    return [
      h('span.label', null, `Port ${at + 1}`),
      textInput(name, change, { 'aria-label': `Name of port ${at + 1}` }),
      removeButton(`Remove ${name}`, () =>
        amend(rearrangePorts(path, (old) => old.toSpliced(at, 1))),
      ),
    ];
  });
  const add = () => amend(rearrangePorts(path, (old) => [...old, { name: '' }]));
  return {
    fields: h('div.entries', null, lines),
    actions: button('Add port', add, { icon: 'plus' }),
  };
}

/** @param {Node} node */
function inspect(node) {
  if (node.isStart) return schemaCard(node);
  const { fields = null, actions = null } =
    node.kind === 'map' ? mapFields(node) : node.kind === 'split' ? splitFields(node) : {};
  const read = wires().filter(({ reader, owner }) => owner && isWithin(reader, node.path));
  const streams = read.map(({ owner, port }) => `\`${streamName(owner, port)}\``).join(' and ');
  const tables = sections().filter(({ path }) => isWithin(path, node.path));
  return [
    hint(streams ? `it reads ${streams}.` : 'it reads nothing yet. Drag a line to it.'),
    fields,
    h(
      'div.row',
      null,
      actions,
      tables.map((it) => button(`Open ${it.name}`, () => openSection(it))),
      button('Show in the source', () => revealPart(node.path)),
    ),
  ];
}

/** @returns {Graph} */
export function flowGraph() {
  const nodes = [
    ...inputs().map(({ path }) => nodeAt(path, 'input', 'input')),
    ...membersOf(valueAt(['steps'])).map(([name, { type = 'step' }]) =>
      nodeAt(['steps', name], `${type}`, STEPS[type]?.icon ?? 'decision'),
    ),
    ...membersOf(valueAt(['outputs'])).map(([name]) =>
      nodeAt(['outputs', name], 'output', 'result'),
    ),
  ];
  const taken = streamsTaken();
  const edges = wires().flatMap((wire) => {
    const node = nodes.find(({ name, isEnd }) => name === wire.owner && !isEnd);
    const to = nodes.find(({ path }) => isWithin(path, wire.reader));
    const port = node ? portIndex(node.ports, wire.port) : -1;
    if (!node || !to || port < 0) return [];
    return [
      {
        from: { node, port },
        to,
        isTaken: taken.includes(streamOf({ node, port })),
        cut: () => amend([cut(wire)]),
      },
    ];
  });
  return {
    nodes,
    edges,
    connect,
    remove,
    inspect,
    additions: (from) => [
      { label: 'Add step…', icon: 'plus', run: () => addStep(nodes, from) },
      { label: 'Add output…', icon: 'result', run: () => addOutput(nodes, from) },
    ],
    advice: 'Click the input to give it fields. Then drag from its dot to add a step.',
  };
}
