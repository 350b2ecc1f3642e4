// The model that is being edited, and its history. Every edit comes through here, and none waits
// for the server, so none is lost when that does not answer.

import { FORGOTTEN, NO_ANSWER, Refusal } from '../api.js';
import { stopTyping } from '../ui/focus.js';
import { toast } from '../ui/overlays.js';
import { changed, lookUp, pathKey, setting } from './settings.js';
import { toWire } from './table.js';

/** @import { Change, Path, State, Workspace } from '../types.js' */
/** @typedef {State | (() => State)} Remembered After a merge, a state is worked out on its return. */

/** History is cut where its steps hold this many rows in all. */
const MOST_ROWS_REMEMBERED = 30_000_000;

/** @type {State} */
export const BLANK = {
  text: '',
  changes: [],
  renamings: [],
  settings: {},
  tables: [],
  outline: { scopes: [], parts: [] },
  isSettled: false,
  isBroken: false,
};

export const store = {
  workspace: /** @type {Workspace} */ ({}),
  state: BLANK,
  /** The model file as it is on the disk. It is a new object whenever any file may have changed.
   * @type {{text: string | null, stamp: string | null}} */
  disk: { text: null, stamp: null },
  /** @type {Remembered[]} */ past: [],
  /** @type {Remembered[]} */ future: [],
  /** Whether the page has to catch up with the server before it can ask anything. */
  isBehind: false,
  /** Whether it has tried that in vain. */
  hasStopped: false,
};

/** @type {(() => void)[]} */ const viewers = [];
/** @type {((before: State) => void)[]} */ const editListeners = [];
let isRedrawDue = false;
/** The typing in one place: the state before its first key, and that after its last.
 * @type {{place: string, before: State, after: State} | null} */
let run = null;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @param {() => void} viewer */
export function onRedraw(viewer) {
  viewers.push(viewer);
}

/** @param {(before: State) => void} listener */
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

export function isOpen() {
  return store.state !== BLANK;
}

/** A state as the server takes it. @param {Pick<State, 'text' | 'changes' | 'tables'>} [state] */
export function draft({ text, changes, tables } = store.state) {
  return { text, changes, tables: tables.map(toWire) };
}

/** Makes `state` the present one, without a step in the history. @param {State} state */
export function become(state) {
  const before = store.state;
  store.state = state;
  for (const listener of editListeners) listener(before);
  redraw();
}

/** @param {string} place */
function runAt(place) {
  return place && run?.place === place && run.after === store.state ? run : null;
}

/** @param {Partial<State>} part @param {string} [place] Typing in one place is undone at once. */
export function commit(part, place = '') {
  const [{ state, past, disk }, goesOn] = [store, runAt(place)];
  if (!goesOn || (state.text === disk.text && !state.changes.length)) past.push(state);
  const rows = state.tables.reduce((sum, table) => sum + table.rows.length, 1000);
  if (past.length * rows > MOST_ROWS_REMEMBERED) past.shift();
  run = { place, before: goesOn?.before ?? state, after: { ...state, ...part } };
  store.future = [];
  become(run.after);
}

/** The part of a state that these changes of its model file make.
 * @param {State} state @param {Change[]} changes */
export function withChanges({ text, changes: earlier, settings }, changes) {
  return {
    text,
    changes: [...earlier, ...changes],
    settings: changes.reduce((settings, change) => changed(settings, change), settings),
    isSettled: false,
  };
}

/** Changes values of the model file, and any other `part` of the state in the same step.
 * @param {Change[]} changes @param {Partial<State>} [part] */
export function amend(changes, part) {
  if (store.state.isBroken && changes.length) {
    return toast('The source has a syntax error. Mend that first.', 'error');
  }
  commit({ ...withChanges(store.state, changes), ...part });
}

/**
 * Changes the model file for a key that is typed. Each key starts again from the state before the
 * first, so what is typed on the way, such as nothing at all, leaves no trace in the file.
 * @param {Path} path The place of the typing.
 * @param {() => Change[]} plan It sees that earlier state.
 */
export function amendWhileTyping(path, plan) {
  const [now, place] = [store.state, pathKey(path)];
  store.state = runAt(place)?.before ?? now;
  const part = withChanges(store.state, plan());
  store.state = now;
  commit(part, place);
}

/** @param {Path} path @param {unknown} value Null clears the key. */
export function setValue(path, value) {
  amendWhileTyping(path, () => [setting(path, value)]);
}

/** The value at `path` in the model file. @param {Path} path */
export function valueAt(path) {
  return lookUp(store.state.settings, path);
}

/** @param {Remembered} entry */
export function recall(entry) {
  return typeof entry === 'function' ? entry() : entry;
}

/** @param {'past' | 'future'} from @param {'past' | 'future'} to */
function travel(from, to) {
  const entry = store[from].pop();
  if (!entry) return;
  store[to].push(store.state);
  run = null;
  stopTyping();
  become(recall(entry));
}

export const undo = () => travel('past', 'future');
export const redo = () => travel('future', 'past');

/** Runs what reads or writes the files, one task at a time, and shows its failure.
 * @param {() => unknown} task */
export function inTurn(task) {
  queue = queue.then(task).catch(report).then(redraw);
  return queue;
}

/** Whether the server has to be found again, or told of the page's tables. @param {unknown} error */
export function isLoss(error) {
  return error instanceof Refusal && [NO_ANSWER, FORGOTTEN].includes(error.status);
}

/** @param {unknown} error */
export function report(error) {
  if (isLoss(error)) store.isBehind = true;
  else if (error instanceof Refusal) toast(error.message, 'error');
  else reportError(error);
  redraw();
}
