// What a section makes of each column of its table.

import { itemsOf, membersOf } from './settings.js';
import { valueAt } from './store.js';

/** @import { Column, Path, Section, Table, Use } from '../types.js' */

const BUILT_IN = /** @type {const} */ (['id', 'priority', 'enabled', 'description']);
const BAND_ENDS = /** @type {const} */ (['from', 'above', 'to', 'below']);

/** A heading may differ from the model's name in case, spaces, `_` and `-`.
 * @param {unknown} a @param {unknown} b */
export function isSameName(a, b) {
  const folded = (/** @type {unknown} */ name) => `${name}`.replace(/[\s_-]/g, '').toLowerCase();
  return folded(a) === folded(b);
}

/** @param {Use | undefined} use */
export function isBandEnd(use) {
  return BAND_ENDS.some((end) => end === use?.shape);
}

/** What a condition tests, unless its cells are whole predicates. @param {any} condition */
function subjectOf(condition) {
  if (typeof condition === 'string') return condition;
  return condition?.predicates ? undefined : (condition?.expression ?? condition?.column);
}

/** @param {Section} section @param {{value: any, path: Path}} condition @returns {Use[]} */
function ofCondition({ types }, { value, path }) {
  const subject = subjectOf(value);
  const type = Object.hasOwn(types, subject) ? types[subject] : '';
  const use = { role: /** @type {const} */ ('condition'), path, subject, type };
  const ends = BAND_ENDS.filter((end) => value[end]);
  if (ends.length) return ends.map((shape) => ({ ...use, name: value[shape], shape }));
  return [{ ...use, name: value.column ?? value, shape: value.prefix ? 'prefix' : undefined }];
}

/** The columns that a section declares. @param {Section} section @returns {Use[]} */
export function declaredIn(section) {
  const at = (/** @type {Path} */ ...keys) => [...section.path, ...keys];
  const { conditions, matrix, actions, columns } = valueAt(section.path) ?? {};
  const isBanded = BAND_ENDS.some((end) => matrix?.rows?.[end]);
  const band = isBanded ? [{ value: matrix.rows, path: at('matrix', 'rows') }] : [];
  /** @param {'action' | 'data'} role @param {string} key @param {any} all @returns {Use[]} */
  const typed = (role, key, all) =>
    membersOf(all).map(([name, value]) => {
      const type = typeof value === 'string' ? value : (value.type ?? '');
      return { role, name: (role === 'action' && value.column) || name, path: at(key, name), type };
    });
  return [
    ...[...itemsOf(conditions, at('conditions')), ...band].flatMap((it) =>
      ofCondition(section, it),
    ),
    ...typed('action', 'actions', actions),
    ...typed('data', 'columns', columns),
  ];
}

/** @param {Section} section @param {Column[]} columns */
function findUses(section, columns) {
  /** @type {Map<number, Use>} */
  const uses = new Map();
  const free = () => columns.filter(({ key }) => !uses.has(key));
  const give = (/** @type {string} */ heading, /** @type {Use} */ use) => {
    const exact = free().find(({ name }) => name === heading);
    const column = exact ?? free().find(({ name }) => isSameName(name, heading));
    return column && uses.set(column.key, use);
  };
  const [{ matrix, ignore }, declared] = [valueAt(section.path) ?? {}, declaredIn(section)];
  for (const use of declared) if (!matrix || use.role !== 'action') give(use.name, use);
  if (matrix) {
    const path = [...section.path, 'matrix'];
    const isIgnored = (/** @type {Column} */ { name }) =>
      [ignore ?? []].flat().some((it) => isSameName(it, name));
    const type = declared.find(({ role }) => role === 'action')?.type ?? '';
    const rest = free().filter((column) => !isIgnored(column));
    for (const { key, name } of rest) {
      uses.set(key, { role: 'matrix', name, path, type, subject: subjectOf(matrix.columns) });
    }
    if (rest.length && !matrix.rows?.from) {
      const [side] = ofCondition(section, { value: matrix.rows ?? '', path });
      uses.set(rest[0].key, { ...side, role: 'matrix', name: rest[0].name, shape: 'side' });
    }
  } else if (section.kind === 'rules') {
    for (const role of BUILT_IN) {
      const use = { role, name: role, path: [], type: role === 'enabled' ? 'bool' : '' };
      if (!give(`rule ${role}`, use)) give(role, use);
    }
  } else if (section.kind !== 'match') {
    for (const { key, name } of columns) {
      const role = /^expect /i.test(name) ? 'action' : 'data';
      uses.set(key, { role, name, path: [], type: '' });
    }
  }
  return uses;
}

/** @type {WeakMap<Section, {columns: Column[], uses: Map<number, Use>}>} */
const known = new WeakMap();

/** By the key of the column. @param {Section} section @param {Table} table */
export function usesOf(section, { columns }) {
  let found = known.get(section);
  if (found?.columns !== columns) {
    found = { columns, uses: findUses(section, columns) };
    known.set(section, found);
  }
  return found.uses;
}
