// What the model file says of a column, and the changes that make it say something else.

import { editTable } from './edits.js';
import { modelKind } from './sections.js';
import { itemsOf, membersOf, pathKey, setting } from './settings.js';
import { valueAt } from './store.js';
import { newColumn } from './table.js';
import { isBandEnd, isSameName } from './uses.js';
import { currentSection, useOf } from './view.js';

/** @import { Change, Column, Path, Section, Table, Use } from '../types.js' */
/** @import { Edit } from './edits.js' */

/**
 * @typedef {object} Design
 * @property {string} name
 * @property {string[]} [headings] Those of its columns, if they are not made from the name.
 * @property {'condition' | 'action' | 'data' | 'note'} role
 * @property {string} type It is empty until the user has chosen one.
 * @property {'field' | 'expression' | 'predicates'} subject What a condition tests.
 * @property {string} expression
 * @property {'tests' | 'prefixes' | 'band'} cells What a condition's cells hold.
 * @property {boolean} calculates Whether an action's cells are expressions.
 */

/** @type {Record<string, Design['role']>} */
const DECLARED = { condition: 'condition', action: 'action', data: 'data' };

const open = () => /** @type {Section} */ (currentSection());

/** Whether it is the id, priority, state or description, which have no settings.
 * @param {Column | undefined} column */
export function isBuiltIn(column) {
  return open().kind === 'rules' && useOf(column)?.path.length === 0;
}

/** Whether the model says nothing of such a column, as of those of a matrix or of examples.
 * @param {Column | undefined} column */
export function isUndeclared(column) {
  const isMatrix = valueAt([...open().path, 'matrix']) !== undefined;
  return isMatrix
    ? !column || useOf(column)?.role === 'matrix'
    : !['rules', 'match'].includes(open().kind);
}

/** @param {Column} [column] @returns {Design} */
export function designOf(column) {
  const use = useOf(column);
  const {
    expression = '',
    predicates,
    expressions = false,
  } = (use?.path.length && valueAt(use.path)) || {};
  return {
    name: column?.name ?? '',
    role: DECLARED[use?.role ?? ''] ?? 'note',
    type: use?.type ?? '',
    subject: predicates ? 'predicates' : expression ? 'expression' : 'field',
    expression,
    cells: !use?.shape ? 'tests' : use.shape === 'prefix' ? 'prefixes' : 'band',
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
 * @param {string} name */
export function ownsField(name) {
  const { path, fields } = open();
  const [root] = name.split('.');
  const isDefined = ['input', 'constants', 'tables', 'values'].some(
    (key) => valueAt([key, root]) !== undefined,
  );
  const isKnown = isDefined || fields.some((field) => field.name === name);
  const type = valueAt(typePath(['input', name]));
  const readsInput = path.length === 1 || path[0] === 'tables';
  return readsInput && (type === undefined ? !isKnown : typeof type === 'string');
}

/** Takes one name out of `ignore`, and puts another in.
 * @param {string | undefined} old @param {string} [name] @returns {Change[]} */
function ignoring(old, name) {
  const path = [...open().path, 'ignore'];
  const before = itemsOf(valueAt(path), path).map(({ value }) => value);
  const at = before.findIndex((other) => old && isSameName(other, old));
  if (open().kind !== 'rules' || (at < 0 && !name)) return [];
  const after = before.toSpliced(at < 0 ? before.length : at, 1, ...(name ? [name] : []));
  return [setting(path, after.length ? after : null)];
}

/** A field that nothing tests any more would still be required of every event.
 * @param {Use | undefined} use @returns {Edit['renamings']} */
function droppingField(use) {
  const path = ['input', use?.subject ?? ''];
  const isOwn = modelKind() === 'table' && use?.role === 'condition' && valueAt(path) !== undefined;
  return isOwn ? [{ path, to: null, unlessUsed: true }] : [];
}

/** @param {Column} column @returns {Change[]} */
function undeclare(column) {
  const use = useOf(column);
  if (isUndeclared(column)) return [];
  if (!use || !DECLARED[use.role]) return ignoring(column.name);
  const [defaults, name] = [[...open().path, 'default'], use.path.at(-1) ?? ''];
  if (use.role !== 'action' || valueAt([...defaults, name]) === undefined)
    return [setting(use.path, null)];
  const isLast = membersOf(valueAt(defaults)).length === 1;
  return [setting(use.path, null), setting(isLast ? defaults : [...defaults, name], null)];
}

/** The headings of the columns that a new design needs. @param {Design} design */
export function headingsOf({ name, headings, role, cells }) {
  if (headings) return headings;
  return role === 'condition' && cells === 'band' ? [`${name} from`, `${name} to`] : [name];
}

/** @param {Design} design @param {Use | undefined} use @param {number} earlier How many are added before it.
 * @returns {Change[]} */
function declareCondition(design, use, earlier) {
  const { name, type, subject, cells } = design;
  const list = [...open().path, 'conditions'];
  const path = use?.path ?? [...list, (valueAt(list)?.length ?? 0) + earlier];
  const expression = subject === 'expression' ? design.expression : name;
  if (use?.shape && isBandEnd(use)) {
    return [setting([...path, use.shape], name), setting([...path, 'expression'], expression)];
  }
  if (subject === 'predicates') return [setting(path, { column: name, predicates: true })];
  const [from, to] = headingsOf(design);
  const written = {
    ...(to ? { from, to } : { column: name }),
    ...(to || subject === 'expression' ? { expression } : {}),
    ...(cells === 'prefixes' ? { prefix: true } : {}),
    ...(use && valueAt(use.path).ignore_case ? { ignore_case: true } : {}),
  };
  const declaresField = subject === 'field' && type && ownsField(name);
  return [
    setting(path, Object.keys(written).length > 1 ? written : name),
    ...(declaresField ? [setting(typePath(['input', name]), type)] : []),
  ];
}

/** @param {Design} design @param {Use | undefined} use @returns {Change[]} */
function declareTyped({ name, role, type, calculates }, use) {
  const path = use?.path ?? [...open().path, role === 'action' ? 'actions' : 'columns', name];
  // A record that is written as a section has no type in words, and keeps its fields.
  if (!type) return [];
  const options = role === 'action' && typeof valueAt(path) === 'object' && valueAt(path);
  if (!options) return [setting(path, calculates ? { type, expressions: true } : type)];
  return [
    setting([...path, 'type'], type),
    setting([...path, 'expressions'], calculates || null),
    ...(options.column ? [setting([...path, 'column'], name)] : []),
  ];
}

/** @param {Design} design @param {Use} [use] @returns {Change[]} */
function declare(design, use, earlier = 0) {
  if (design.role === 'condition') return declareCondition(design, use, earlier);
  if (design.role !== 'note') return declareTyped(design, use);
  return /^(rule )?(id|priority|enabled|description)$/i.test(design.name)
    ? []
    : ignoring(undefined, design.name);
}

/** @param {Design[]} designs @param {number} at
 * @param {(table: Table, added: Column[]) => Table['rows']} [fill] */
export function addColumns(designs, at, fill) {
  return editTable((table) => {
    const added = designs.flatMap(headingsOf).map((name) => newColumn(table, name));
    const earlier = (/** @type {number} */ end) =>
      designs.slice(0, end).filter((it) => it.role === 'condition').length;
    const changes = isUndeclared(undefined)
      ? []
      : designs.flatMap((it, end) => declare(it, undefined, earlier(end)));
    const columns = table.columns.toSpliced(at, 0, ...added);
    return {
      changes,
      table: { columns, rows: fill?.({ ...table, columns }, added) ?? table.rows },
    };
  });
}

/** What has to follow if a column gets another name: its action, or the field that it tests.
 * @param {Use} use @param {Design} design @returns {Path | undefined} */
function namesake(use, { name, subject }) {
  if (use.role !== 'condition') return valueAt(use.path).column ? undefined : use.path;
  const isNew = ownsField(name) && valueAt(['input', name]) === undefined;
  const testsOwnField = use.subject === use.name && valueAt(['input', use.name]) !== undefined;
  return subject === 'field' && testsOwnField && isNew ? ['input', use.name] : undefined;
}

/** @param {Column} column @param {Design} design */
export function changeColumn(column, design) {
  return editTable(({ columns }) => {
    const [use, isRenamed] = [useOf(column), design.name !== column.name];
    const renamed = columns.map((it) =>
      it.key === column.key ? { ...it, name: design.name } : it,
    );
    const table = isRenamed ? { columns: renamed } : undefined;
    if (isUndeclared(column)) return { table };
    if (!use && design.role === 'note')
      return { table, changes: ignoring(column.name, design.name) };
    if (use?.role !== design.role) {
      return {
        table,
        changes: [...undeclare(column), ...declare(design)],
        renamings: droppingField(use),
      };
    }
    // A heading may differ from the model's name in case or spacing, and that is no renaming.
    const path = isRenamed && namesake(use, design);
    const changes = declare(isRenamed && !path ? design : { ...design, name: use.name }, use);
    return path
      ? { changes, renamings: [{ path, to: design.name }] }
      : { table, changes, renamings: droppingField(use) };
  });
}

/** The two ends of a band go together. @param {Column[]} removed */
export function removeColumns(removed) {
  return editTable(({ columns }) => {
    const place = (/** @type {Column} */ it) =>
      useOf(it)?.role === 'condition' ? pathKey(useOf(it)?.path ?? []) : it.key;
    const byPlace = new Map(removed.map((it) => [place(it), it]));
    const position = (/** @type {Column} */ it) => Number(useOf(it)?.path.at(-1)) || 0;
    const lastFirst = [...byPlace.values()].sort((a, b) => position(b) - position(a));
    return {
      changes: lastFirst.flatMap(undeclare),
      table: { columns: columns.filter((it) => !byPlace.has(place(it))) },
      renamings: lastFirst.flatMap((it) => droppingField(useOf(it)) ?? []),
    };
  });
}

/** Two columns of one role also change places in the model, which orders tests and results.
 * @param {Column} a @param {Column} b */
export function swapColumns(a, b) {
  return editTable(({ columns }) => {
    const [first, second] = [useOf(a), useOf(b)];
    const owner = (/** @type {Use} */ { path }) => pathKey(path.slice(0, -1));
    // The ends of a band, and the columns of a matrix, are declared together.
    const swaps =
      first && second && owner(first) === owner(second) && first.path.at(-1) !== second.path.at(-1);
    return {
      changes: swaps ? [{ op: 'swap', path: first.path, with: second.path.at(-1) ?? '' }] : [],
      table: { columns: columns.map((it) => (it === a ? b : it === b ? a : it)) },
    };
  });
}
