// What the model file says of a column, and the changes that make it say something else.

import { editColumns } from './edits.js';
import { setting, valueAt } from './store.js';
import { newColumn } from './table.js';
import { currentSection, currentTable, useOf } from './view.js';

/** @import { Change, Column, Path, Section, Use } from '../types.js' */

/**
 * @typedef {object} Design
 * @property {string} name
 * @property {'condition' | 'action' | 'data' | 'note'} role
 * @property {string} type
 * @property {'field' | 'expression' | 'predicates'} subject What a condition tests.
 * @property {string} expression
 * @property {boolean} calculates Whether an action's cells are expressions.
 */

/** @type {Record<string, Design['role']>} */
const DECLARED = { condition: 'condition', action: 'action', data: 'data' };

/** Whether it is the id, priority, state or description, which have no settings.
 * @param {Column | undefined} column */
export function isBuiltIn(column) {
  return useOf(column)?.path.length === 0;
}

/** Whether it is a column of a matrix, or would be. The model says nothing of those one by one.
 * @param {Section} section @param {Column | undefined} column */
export function isInMatrix(section, column) {
  const isMatrix = valueAt([...section.path, 'matrix']) !== undefined;
  return isMatrix && (!column || useOf(column)?.role === 'matrix');
}

/** @param {Column | undefined} column @returns {Design} */
export function designOf(column) {
  const use = useOf(column);
  const declared = (use && DECLARED[use.role] && valueAt(use.path)) || {};
  const { expression = '', predicates, expressions = false } = declared;
  return {
    name: column?.name ?? '',
    role: DECLARED[use?.role ?? ''] ?? 'note',
    type: use?.type || 'string',
    subject: predicates ? 'predicates' : expression ? 'expression' : 'field',
    expression,
    calculates: expressions,
  };
}

/** Where a field of `[input]` has its type, which is beside its allowed values if it has such.
 * @param {Path} path */
export function typePath(path) {
  const { type, values, range } = valueAt(path) ?? {};
  return type !== undefined && (values ?? range) !== undefined ? [...path, 'type'] : path;
}

/** Whether a condition's dialog may declare this field. A flow's step gets its fields from upstream.
 * @param {Section} section @param {string} name */
export function ownsField(section, name) {
  const isKnown = section.fields.some((field) => field.name === name);
  const type = valueAt(typePath(['input', name]));
  return section.path.length === 1 && (type === undefined ? !isKnown : typeof type === 'string');
}

/** @param {Section} section @param {string} name @param {boolean} isIgnored @returns {Change[]} */
function ignoring(section, name, isIgnored) {
  const path = [...section.path, 'ignore'];
  const before = [valueAt(path) ?? []].flat();
  if (section.kind !== 'rules' || before.includes(name) === isIgnored) return [];
  const after = isIgnored ? [...before, name] : before.filter((other) => other !== name);
  return [setting(path, after.length ? after : null)];
}

/** @param {Section} section @param {Column} column @returns {Change[]} */
function undeclare(section, column) {
  const use = section.uses[column.key];
  if (!use || !DECLARED[use.role]) return ignoring(section, column.name, false);
  const defaults = [...section.path, 'default'];
  if (use.role !== 'action' || valueAt([...defaults, use.path.at(-1) ?? '']) === undefined) {
    return [setting(use.path, null)];
  }
  const isLast = Object.keys(valueAt(defaults)).length === 1;
  return [
    setting(use.path, null),
    setting(isLast ? defaults : [...defaults, use.path.at(-1) ?? ''], null),
  ];
}

/** @param {Section} section @param {Design} design @param {Use | undefined} use @returns {Change[]} */
function declareCondition(section, { name, type, subject, expression }, use) {
  const list = [...section.path, 'conditions'];
  const path = use?.path ?? [...list, valueAt(list)?.length ?? 0];
  const old = use && valueAt(use.path);
  const end = ['from', 'to', 'below'].find((key) => use && old?.[key] === use.name);
  if (end) return [setting([...path, end], name), setting([...path, 'expression'], expression)];
  if (subject === 'predicates') return [setting(path, { column: name, predicates: true })];
  const written = { column: name, ...(subject === 'expression' ? { expression } : {}) };
  const manner = ['prefix', 'ignore_case'].filter((key) => old?.[key]).map((key) => [key, true]);
  if (subject === 'expression' || manner.length) {
    return [setting(path, { ...written, ...Object.fromEntries(manner) })];
  }
  if (!ownsField(section, name)) return [setting(path, name)];
  const isRenamed = valueAt(['input', name]) === undefined && valueAt(['input', old]) !== undefined;
  /** @type {Change[]} */
  const renaming = isRenamed ? [{ op: 'rename', path: ['input', old], to: name }] : [];
  return [
    setting(path, name),
    setting(typePath(['input', isRenamed ? old : name]), type),
    ...renaming,
  ];
}

/** @param {Section} section @param {Design} design @param {Use | undefined} use @returns {Change[]} */
function declareTyped(section, { name, role, type, calculates }, use) {
  const path = use?.path ?? [...section.path, role === 'action' ? 'actions' : 'columns', name];
  const options = typeof valueAt(path) === 'object' && role === 'action' ? valueAt(path) : null;
  const changes = options
    ? [setting([...path, 'type'], type), setting([...path, 'expressions'], calculates || null)]
    : [setting(path, calculates ? { type, expressions: true } : type)];
  // A record that is written as a section has no type in words, and keeps its fields.
  if (use?.type === '' && role === 'data' && type === 'string') changes.pop();
  if (!use || use.name === name) return changes;
  if (options?.column) return [...changes, setting([...path, 'column'], name)];
  const renamed = [path, [...section.path, 'default', use.name]].filter(
    (at) => valueAt(at) !== undefined,
  );
  return [
    ...changes,
    ...renamed.map((path) => /** @type {Change} */ ({ op: 'rename', path, to: name })),
  ];
}

/** @param {Column | undefined} column @param {Design} design @returns {Change[]} */
function redeclare(column, design) {
  const section = /** @type {Section} */ (currentSection());
  if (isInMatrix(section, column)) return [];
  const old = useOf(column);
  const use = old?.role === design.role ? old : undefined;
  const removal = column && !use ? undeclare(section, column) : [];
  if (design.role === 'note') {
    const becomesBuiltIn = /^(rule )?(id|priority|enabled|description)$/i.test(design.name);
    const others = [valueAt([...section.path, 'ignore']) ?? []]
      .flat()
      .filter((it) => it !== column?.name);
    if (section.kind !== 'rules' || becomesBuiltIn) return removal;
    return [...removal, setting([...section.path, 'ignore'], [...others, design.name])];
  }
  // A heading may differ from the model's name in case or spacing, and that is no renaming.
  const named = { ...design, name: use && design.name === column?.name ? use.name : design.name };
  const declare = design.role === 'condition' ? declareCondition : declareTyped;
  return [...removal, ...declare(section, named, use)];
}

/** @param {Design} design @param {number} at */
export function addColumn(design, at) {
  const table = currentTable();
  const column = table && newColumn(table, design.name);
  if (!column) return;
  return editColumns(
    () => redeclare(undefined, design),
    (table) => ({ ...table, columns: table.columns.toSpliced(at, 0, column) }),
  );
}

/** @param {Column} column @param {Design} design */
export function changeColumn(column, design) {
  const rename = (/** @type {Column} */ it) => (it === column ? { ...it, name: design.name } : it);
  return editColumns(
    () => redeclare(column, design),
    design.name === column.name
      ? null
      : (table) => ({ ...table, columns: table.columns.map(rename) }),
  );
}

/** @param {Column} column */
export function removeColumn(column) {
  return editColumns(
    () => undeclare(/** @type {Section} */ (currentSection()), column),
    (table) => ({ ...table, columns: table.columns.filter((it) => it !== column) }),
  );
}

/** Two columns of one role also change places in the model, which orders tests and results.
 * @param {Column} a @param {Column} b */
export function swapColumns(a, b) {
  /** @returns {Change[]} */
  const changes = () => {
    const [first, second] = [useOf(a), useOf(b)];
    if (!first || first.role !== second?.role) return [];
    // The ends of a band, and the columns of a matrix, are declared together.
    if (`${first.path}` === `${second.path}`) return [];
    return [{ op: 'swap', path: first.path, with: second.path.at(-1) ?? '' }];
  };
  const other = (/** @type {Column} */ it) => (it === a ? b : it === b ? a : it);
  return editColumns(changes, (table) => ({ ...table, columns: table.columns.map(other) }));
}
