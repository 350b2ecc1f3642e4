// Has the engine settle and check each state, and holds the problems that it finds.
//
// A large table is checked twice: first only the rows that were edited, which takes the same short
// time at any size, and then whole.

import { call, Refusal } from '../api.js';
import { mergeTable } from './merge/table.js';
import { tablesInUse } from './sections.js';
import { isWithin } from './settings.js';
import { become, draft, isLoss, isOpen, onEdit, redraw, report, store } from './store.js';
import { isEdited, openTable, rowNumbered } from './table.js';

/** @import { Path, Problem, Row, State, Table } from '../types.js' */

const MOST_CELLS_CHECKED_AT_ONCE = 10_000;
const MOST_ROWS_PREVIEWED = 100;
/** The whole of a large table is checked once edits have paused for this long. */
const PAUSE_MS = 150;

export const check = {
  /** The first of them, and then any that are in view. @type {Problem[]} */ problems: [],
  errors: 0,
  warnings: 0,
  /** Whether the model loads, which it does in spite of some errors. */ runs: true,
  /** The state whose whole check this is. @type {State | null} */ state: null,
};

/** @type {Map<string, Problem[]>} */
let byRow = new Map();
let isRunning = false;
let timer = 0;

/** @param {Table} table @param {Row} row */
export function problemsOfRow({ source }, row) {
  return byRow.get(`${source.id} ${row.id}`) ?? [];
}

/** @param {Table | undefined} table */
export function problemsIn(table) {
  return check.problems.filter((problem) => table && problem.table === table.source.id);
}

/** The problems of a value of the model file, and of all within it. @param {Path} prefix */
export function problemsAt(prefix) {
  return check.problems.filter(({ path }) => path && isWithin(path, prefix));
}

export function isChecked() {
  return check.state === store.state && !store.state.renamings.length;
}

/** @param {Problem[]} problems */
function publish(problems) {
  check.problems = problems;
  byRow = new Map();
  for (const problem of problems.filter(({ id }) => id !== undefined)) {
    const key = `${problem.table} ${problem.id}`;
    byRow.set(key, [...(byRow.get(key) ?? []), problem]);
  }
  redraw();
}

/** A table that is now read in another way takes over the edits, if it has the same columns.
 * @param {Table[]} tables @param {Table} fresh */
function adopt(tables, fresh) {
  if (tables.some(({ source }) => source.id === fresh.source.id)) return tables;
  const isForerunner = (/** @type {Table} */ { file, source }) =>
    file === fresh.file && source.sheet === null && `${source.header}` === `${fresh.source.header}`;
  const old = tables.find((table) => isEdited(table) && isForerunner(table));
  if (!old) return [...tables, fresh];
  return tables.with(
    tables.indexOf(old),
    mergeTable(old.source.saved.table, old, fresh, () => true),
  );
}

/** Completes a state with what the server says of it, which changes nothing that it means.
 * @param {State} state @param {any} answer */
function settle(state, { text, settings, outline, sources }) {
  Object.assign(state, { text, changes: [], isSettled: true, isBroken: !settings });
  if (!settings) return;
  const tables = sources.map(openTable).reduce(adopt, state.tables);
  Object.assign(state, { settings, outline, tables });
  const isRead = (/** @type {Table} */ { source }) =>
    state.outline.scopes.some((it) => it.source === source.id);
  state.tables = state.tables.filter((table) => isRead(table) || isEdited(table));
  redraw();
}

/** Checks a state, or only some `rows` of each of its tables. Problems are tied to the ids of rows,
 * so that they follow rows that move.
 * @param {State} state @param {(table: Table) => Row[]} [rows]
 * @returns {Promise<Omit<typeof check, 'state'>>} */
export async function ask(state, rows) {
  const sent = state.tables.map((table) => (rows ? { ...table, rows: rows(table) } : table));
  const answer = await call('check', {
    draft: { ...draft({ ...state, tables: sent }), isPreview: !!rows },
  });
  if (!rows || !state.isSettled) settle(state, answer);
  const placed = (/** @type {Problem} */ problem) => {
    const table = [...sent, ...state.tables].find(({ source }) => source.id === problem.table);
    return table && problem.row ? { ...problem, id: rowNumbered(table, problem.row)?.id } : problem;
  };
  const { errors, warnings, runs } = answer;
  return { problems: answer.problems.map(placed), errors, warnings, runs };
}

/** Waits until the server has settled the present state. */
export async function settled() {
  while (!store.state.isSettled) await ask(store.state, () => []);
}

async function checkWhole() {
  if (isRunning) return;
  isRunning = true;
  const { state } = store;
  try {
    const found = await ask(state);
    if (state === store.state) publish(Object.assign(check, found, { state }).problems);
  } catch (error) {
    report(error);
    isRunning = false;
    const isRefused = error instanceof Refusal && !isLoss(error);
    // A change that the text cannot take must not hold up those after it.
    if (isRefused && state.changes.length) dropChanges(state.changes);
    return;
  }
  isRunning = false;
  if (check.state !== store.state && isOpen()) checkWhole();
}

/** @param {State['changes']} refused */
function dropChanges(refused) {
  const changes = store.state.changes.filter((change) => change !== refused.at(-1));
  become({ ...store.state, changes, isSettled: false });
}

/** Marks the problems of some rows. The counts are left to the whole check.
 * @param {(table: Table) => Row[]} rows */
async function preview(rows) {
  const { state } = store;
  const ids = new Set(
    state.tables.flatMap((it) => rows(it).map(({ id }) => `${it.source.id} ${id}`)),
  );
  const isPreviewed = (/** @type {Problem} */ { table, id }) => ids.has(`${table} ${id}`);
  const found = (await ask(state, rows)).problems.filter(isPreviewed);
  if (state !== store.state) return;
  if (check.state !== state)
    return publish([...check.problems.filter((it) => !isPreviewed(it)), ...found]);
  const added = found.filter(({ table, id }) => !byRow.has(`${table} ${id}`));
  if (added.length) publish([...check.problems, ...added]);
}

/** Marks the rows in view, if the whole check has left some problems out.
 * @param {Table} table @param {Row[]} rows */
export function checkInView(table, rows) {
  if (!isChecked() || store.isBehind || check.errors + check.warnings <= check.problems.length)
    return;
  preview((other) => (other === table ? rows : other.rows.slice(0, 1))).catch(report);
}

/** The first rows that differ from those in their place before.
 * @param {Row[]} rows @param {Row[]} before */
function editedRows(rows, before) {
  const edited = [];
  for (let at = 0; at < rows.length && edited.length < MOST_ROWS_PREVIEWED; at++) {
    if (rows[at] !== before[at]) edited.push(rows[at]);
  }
  return edited;
}

/** Checks the present state again, which came after another one. @param {State} [before] */
export function recheck(before) {
  const cells = tablesInUse().reduce((sum, it) => sum + it.rows.length * it.columns.length, 0);
  clearTimeout(timer);
  check.state = null;
  if (store.isBehind || !isOpen()) return;
  if (!before || cells <= MOST_CELLS_CHECKED_AT_ONCE) return void checkWhole();
  const earlier = (/** @type {Table} */ { source }) =>
    before.tables.find((it) => it.source === source);
  // The whole check says whatever this could not.
  preview((table) => editedRows(table.rows, (earlier(table) ?? table).rows)).catch(() => null);
  timer = window.setTimeout(checkWhole, PAUSE_MS);
}

onEdit(recheck);
