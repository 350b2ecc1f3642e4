// The model that is being edited, and its history.

import { call, Refusal } from '../api.js';
import { toast } from '../ui/overlays.js';
import { tableOf, toWire } from './table.js';

/** @import { Change, Path, Section, Source, State, Table, Workspace } from '../types.js' */

/** History is cut where its steps hold this many rows in all. */
const MOST_ROWS_REMEMBERED = 30_000_000;
const NO_OUTLINE = { isFlow: false, settings: {}, sections: [], inputs: [], nodes: [] };

export const store = {
  workspace: /** @type {Workspace} */ ({}),
  state: /** @type {State} */ ({}),
  /** The state that the files hold, unless there are none yet. @type {State | null} */
  saved: null,
  /** @type {State[]} */ past: [],
  /** @type {State[]} */ future: [],
  hasStopped: false,
};

/** @type {(() => void)[]} */ const viewers = [];
/** @type {((before: State | null) => void)[]} */ const editListeners = [];
let isRedrawDue = false;
let lastTyping = { place: '', time: 0 };
let queue = Promise.resolve();
let queued = 0;

/** @param {() => void} viewer */
export function onRedraw(viewer) {
  viewers.push(viewer);
}

/** @param {(before: State | null) => void} listener Gets null for a model that was just opened. */
export function onEdit(listener) {
  editListeners.push(listener);
}

export function redraw() {
  if (isRedrawDue) return;
  isRedrawDue = true;
  queueMicrotask(() => {
    isRedrawDue = false;
    for (const viewer of viewers) viewer();
  });
}

/** Reads the model's files, or starts a model of a kind. @param {string} [start] */
export async function open(start) {
  const { text, sources, recovered, ...workspace } = await call('open', { start });
  /** @type {Table[]} */
  const tables = sources.map((/** @type {any} */ source) => tableOf(withRowIds(source)));
  const outline = text !== null && (await outlineOf({ text, tables }));
  store.workspace = workspace;
  if (outline) {
    const state = { text, outline, tables };
    const saved = start || tables.some(isMissing) ? null : state;
    Object.assign(store, { state, saved, past: [], future: [] });
    for (const listener of editListeners) listener(null);
  }
  if (recovered) toast('The last save was cut off, and has now been finished.', 'warning');
  redraw();
}

/** @param {Pick<State, 'text' | 'tables'>} state @returns {Promise<State['outline']>} */
export async function outlineOf({ text, tables }) {
  return (await call('check', withoutRows(text, tables))).outline ?? NO_OUTLINE;
}

/** Whether saving would create the table's file. @param {Table} table */
export function isMissing({ source }) {
  return source.unreadable === null && store.workspace.stamps[source.file] === null;
}

/** @param {Omit<Source, 'rows'> & {rows: string[][]}} source @returns {Source} */
function withRowIds(source) {
  return { ...source, rows: source.rows.map((cells, id) => ({ id, cells })) };
}

export function isOpen() {
  return store.state.text !== undefined;
}

export function isDirty() {
  return isOpen() && (queued > 0 || store.state !== store.saved);
}

/** A state as the server takes it. @param {Pick<State, 'text' | 'tables'>} [state] */
export function draft({ text, tables } = store.state) {
  return { text, tables: tables.map(toWire) };
}

/** All that an outline depends on. @param {string} text @param {Table[]} tables */
function withoutRows(text, tables) {
  return draft({ text, tables: tables.map((table) => ({ ...table, rows: [] })) });
}

/** @param {State} state */
function become(state) {
  const before = store.state;
  store.state = state;
  for (const listener of editListeners) listener(before);
  redraw();
}

/** @param {Partial<State>} part @param {string} [place] Typing in one place is undone at once. */
export function commit(part, place = '') {
  const { state, past } = store;
  const goesOn = place && place === lastTyping.place && Date.now() - lastTyping.time < 2000;
  if (!goesOn || state === store.saved) past.push(state);
  const rows = state.tables.reduce((sum, table) => sum + table.rows.length, 1000);
  if (past.length * rows > MOST_ROWS_REMEMBERED) past.shift();
  lastTyping = { place, time: Date.now() };
  store.future = [];
  become({ ...state, ...part });
}

/** @param {'past' | 'future'} from @param {'past' | 'future'} to */
function travel(from, to) {
  return inTurn(() => {
    const state = store[from].pop();
    if (!state) return;
    store[to].push(store.state);
    lastTyping.place = '';
    become(state);
  });
}

export const undo = () => travel('past', 'future');
export const redo = () => travel('future', 'past');

/** Runs `task` once the earlier ones are done, and shows its failure. @param {() => unknown} task */
export function inTurn(task) {
  queued++;
  const done = () => {
    queued--;
    redraw();
  };
  queue = queue.then(task).catch(report).then(done);
  return queue;
}

/** @param {unknown} error */
export function report(error) {
  if (!(error instanceof Refusal)) reportError(error);
  else if (error.status === 0) store.hasStopped = true;
  else toast(error.message, 'error');
  redraw();
}

/**
 * Changes values of the model file, which keeps its comments, and the tables in the same step.
 * @param {() => {changes: Change[], tables?: (tables: Table[]) => Table[]}} plan
 * @param {string} [place] As for `commit`.
 */
export function amend(plan, place) {
  return inTurn(async () => {
    const { changes, tables: change } = plan();
    if (!changes.length && !change) return;
    const tables = change ?? ((same) => same);
    const before = withoutRows(store.state.text, tables(store.state.tables));
    const { text, outline } = await call('amend', { draft: before, changes });
    commit(
      { text, outline: outline ?? store.state.outline, tables: tables(store.state.tables) },
      place,
    );
  });
}

/** @param {Path} path @param {unknown} value Null removes the key. @returns {Change} */
export function setting(path, value) {
  return value === null ? { op: 'remove', path } : { op: 'set', path, value };
}

/** @param {Path} path @param {unknown} value Null removes the key. @param {string} [place] */
export function setValue(path, value, place) {
  return amend(() => ({ changes: [setting(path, value)] }), place);
}

/** The value at `path` in the model file. @param {Path} path @returns {any} */
export function valueAt(path) {
  const member = (/** @type {any} */ owner, /** @type {string | number} */ key) =>
    typeof owner === 'object' && Object.hasOwn(owner, key) ? owner[key] : undefined;
  return path.reduce(member, store.state.outline.settings);
}

/** A value of the model file as a text field shows it. @param {any} value @returns {string} */
export function valueText(value) {
  if (typeof value !== 'object') return String(value ?? '');
  const nested = (/** @type {any} */ item) =>
    typeof item === 'string' ? JSON.stringify(item) : valueText(item);
  if (Array.isArray(value)) return `[${value.map(nested).join(', ')}]`;
  const members = Object.entries(value).map(([key, item]) => `${nested(key)} = ${nested(item)}`);
  return value.$raw ?? `{ ${members.join(', ')} }`;
}

/** The position of a section's table, or -1. @param {Section | undefined} section */
export function tableIndex(section) {
  const isIts = (/** @type {Table} */ { file, source }) =>
    file === section?.file && (file !== source.file || source.sheet === section.sheet);
  return store.state.tables.findIndex(isIts);
}

/** @param {Path} path @param {Path} prefix */
export function isWithin(path, prefix) {
  return prefix.every((key, position) => path[position] === key);
}
