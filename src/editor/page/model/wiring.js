// The streams of a flow: what each step and output reads, and the ports that there are to read.

import { inputs } from './sections.js';
import { itemsOf, membersOf, setting, valueText } from './settings.js';
import { valueAt } from './store.js';

/** @import { Change, Path } from '../types.js' */

/**
 * One stream that a step or an output reads.
 * @typedef {object} Wire
 * @property {Path} reader
 * @property {Path} path Where it is written, or would be if it were not implied.
 * @property {string} owner The input or step that it comes from.
 * @property {string} port A name or a number, or nothing for the only one.
 * @property {boolean} isImplied Whether it is read only because it comes before its reader.
 */

/** @typedef {{name: string, was?: number}} Port An unnamed one has no name. `was` is its old position. */

/** @returns {Wire[]} */
export function wires() {
  /** @param {Path} reader @param {{value: any, path: Path}} source @returns {Wire} */
  const wire = (reader, { value, path }, isImplied = false) => {
    const [owner, ...port] = `${value}`.split('.');
    return { reader, path, owner, port: port.join('.'), isImplied };
  };
  const steps = membersOf(valueAt(['steps']));
  const ofSteps = steps.flatMap(([name, { from }], at) => {
    const [reader, previous] = [
      ['steps', name],
      at ? steps[at - 1][0] : inputs().length === 1 && inputs()[0].name,
    ];
    const path = [...reader, 'from'];
    if (from === undefined) return previous ? [wire(reader, { value: previous, path }, true)] : [];
    return itemsOf(from, path).map((source) => wire(reader, source));
  });
  const ofOutputs = membersOf(valueAt(['outputs'])).map(([name, value]) => {
    const path = typeof value === 'string' ? ['outputs', name] : ['outputs', name, 'from'];
    return wire(['outputs', name], { value: valueAt(path), path });
  });
  return [...ofSteps, ...ofOutputs];
}

/** @param {string} owner @param {string} port */
export const streamName = (owner, port) => (port ? `${owner}.${port}` : owner);

/** The names of the ports of the filter or step at `path`. A lone one may have none.
 * @param {Path} path @returns {string[]} */
export function portsOf(path) {
  const {
    type = path[0],
    ports = [],
    predicates = [],
    non_matching: hasLast,
  } = valueAt(path) ?? {};
  if (path[0] === 'steps' && (type === 'rules' || type === 'match')) return ['', 'unmatched'];
  if (type === 'split') return [ports].flat();
  if (type !== 'filter') return [''];
  const length = [predicates].flat().length + Number(hasLast === true);
  return Array.from({ length }, (_, at) => `${ports[at] ?? at + 1}`);
}

/** The position of the port that is called so, or -1. @param {string[]} ports @param {string} port */
export function portIndex(ports, port) {
  if (ports.includes(port)) return ports.indexOf(port);
  if (!port) return ports.length === 1 ? 0 : -1;
  return ports[Number(port) - 1] === undefined ? -1 : Number(port) - 1;
}

/**
 * Gives a filter or a split other ports. Whatever reads or expects one goes on doing so, wherever
 * it has moved and whatever it is called.
 * @param {Path} path @param {(ports: Port[]) => Port[]} rearrange @returns {Change[]}
 */
export function rearrangePorts(path, rearrange) {
  const old = portsOf(path);
  const ports = rearrange(
    old.map((name, was) => ({ name: name === `${was + 1}` ? '' : name, was })),
  );
  const names = ports.map(({ name }, at) => name || `${at + 1}`);
  const needsNames = ports.some(({ name }) => name) || valueAt([...path, 'type']) === 'split';
  /** @param {string} port */
  const followed = (port) => {
    const was = portIndex(old, port);
    const at = ports.findIndex((it) => it.was === was);
    // A reader of a port that is gone must fail, and not get the events of the next one.
    if (at < 0) return was < 0 ? port : 'removed';
    if (!port && ports.length === 1) return port;
    const isByNumber =
      port !== old[was] || names.indexOf(names[at]) !== names.lastIndexOf(names[at]);
    return port && isByNumber ? `${at + 1}` : names[at];
  };
  const readers = wires().filter(({ owner, port }) => owner === path[1] && followed(port) !== port);
  const examples = itemsOf(valueAt(['examples']), ['examples']).flatMap((it) =>
    itemsOf(it.value.port, [...it.path, 'port']),
  );
  const expected = examples
    .map(({ value, path }) => ({ path, old: valueText(value) }))
    .filter((it) => followed(it.old) !== it.old);
  return [
    setting([...path, 'ports'], needsNames ? names : null),
    ...readers.map((wire) => setting(wire.path, streamName(wire.owner, followed(wire.port)))),
    ...expected.map(({ path, old }) => setting(path, followed(old))),
  ];
}
