// Has the engine check the model after each edit, and holds the problems that it finds.
//
// A large table is checked twice: first only the rows that were edited, which takes the same short
// time at any size, and then whole.

import { call } from '../api.js';
import { draft, isWithin, onEdit, redraw, report, store } from './store.js';
import { rowNumbered } from './table.js';

/** @import { Path, Problem, Row, State, Table } from '../types.js' */

const MOST_CELLS_CHECKED_AT_ONCE = 10_000;
const MOST_ROWS_PREVIEWED = 100;
/** The whole of a large table is checked once edits have paused for this long. */
const PAUSE_MS = 150;

export const check = {
  /** @type {Problem[]} */ problems: [],
  /** The state whose whole check this is. @type {State | null} */ state: null,
};

/** @type {Map<string, Problem[]>} */
let byRow = new Map();
let isRunning = false;
let timer = 0;

/** @param {number} table @param {Row} row */
export function problemsOfRow(table, row) {
  return byRow.get(`${table} ${row.id}`) ?? [];
}

/** The problems of a value of the model file, and of all within it. @param {Path} prefix */
export function problemsAt(prefix) {
  return check.problems.filter(({ path }) => path && isWithin(path, prefix));
}

/** @param {Problem['severity']} severity */
export function problemCount(severity) {
  return check.problems.filter((problem) => problem.severity === severity).length;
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

/** Problems are tied to the ids of rows, so that they follow rows that move.
 * @param {State} state @param {Table[]} tables @returns {Promise<Problem[]>} */
async function ask(state, tables) {
  const { problems, outline } = await call('check', draft({ text: state.text, tables }));
  // Text that is not TOML has no outline, and keeps the one that it had.
  state.outline = outline ?? state.outline;
  return problems.map((/** @type {Problem} */ problem) => {
    const { table, row } = problem;
    return table === undefined || !row
      ? problem
      : { ...problem, id: rowNumbered(tables[table], row)?.id };
  });
}

/** Settles once the present state has been checked, unless a check is under way. */
async function checkWhole() {
  if (isRunning) return;
  isRunning = true;
  try {
    while (check.state !== store.state) {
      const { state } = store;
      const problems = await ask(state, state.tables);
      if (state !== store.state) continue;
      check.state = state;
      publish(problems);
    }
  } catch (error) {
    report(error);
  }
  isRunning = false;
}

/** Checks the model file with only these rows of each table. @param {Row[][]} rows */
async function preview(rows) {
  const { state } = store;
  const tables = state.tables.map((table, at) => ({ ...table, rows: rows[at] ?? [] }));
  const found = await ask(state, tables);
  const ids = rows.map((some) => new Set(some.map((row) => row.id)));
  const isPreviewed = (/** @type {Problem} */ { table = -1, id = -1 }) => ids[table]?.has(id);
  if (check.state === store.state) {
    // The whole check stands, but it lists only so many problems of one column.
    const isNew = (/** @type {Problem} */ { table, id, column }) =>
      !byRow.get(`${table} ${id}`)?.some((known) => known.column === column);
    const added = found.filter((problem) => isPreviewed(problem) && isNew(problem));
    if (state === store.state && added.length) publish([...check.problems, ...added]);
    return;
  }
  const isReplaced = (/** @type {Problem} */ problem) =>
    problem.path ? state.text === store.state.text : isPreviewed(problem);
  publish([...check.problems.filter((old) => !isReplaced(old)), ...found.filter(isReplaced)]);
}

/** Marks the rows in view, if the whole check may have left some out.
 * @param {number} table @param {Row[]} rows */
export function checkInView(table, rows) {
  const isCut = check.problems.some((it) => it.table === table && it.id === undefined);
  if (!isCut || check.state !== store.state) return;
  preview(store.state.tables.map((_, at) => (at === table ? rows : []))).catch(report);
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

onEdit((before) => {
  const { tables } = store.state;
  const cells = tables.reduce((sum, { rows, columns }) => sum + rows.length * columns.length, 0);
  clearTimeout(timer);
  check.state = null;
  if (!before) publish([]);
  if (!before || cells <= MOST_CELLS_CHECKED_AT_ONCE) return void checkWhole();
  preview(tables.map(({ rows }, at) => editedRows(rows, before.tables[at].rows))).catch(report);
  timer = window.setTimeout(checkWhole, PAUSE_MS);
});
