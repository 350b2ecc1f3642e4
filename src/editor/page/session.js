// Keeps the page in step with the server and the files, and says when it is not.

import { downloadEdits } from './download.js';
import { typing } from './grid/typing.js';
import { catchUp, look } from './model/catch-up.js';
import { findKept, isKeeping, keep } from './model/keeping.js';
import { isSaved, tablesInUse } from './model/sections.js';
import {
  BLANK,
  become,
  commit,
  inTurn,
  isLoss,
  isOpen,
  onRedraw,
  redraw,
  store,
} from './model/store.js';
import { isEdited, savedVersion } from './model/table.js';
import { banner, button, iconButton } from './ui/controls.js';
import { toast } from './ui/overlays.js';
import { resolveConflicts } from './views/conflicts.js';

const RETRY_MS = 1000;

let hasConflict = false;
let wasRestored = false;
let isRetrying = false;

const isIdle = () => !typing && !document.querySelector('dialog, [role=menu], .wire');

/** A merge moves rows, so it waits until no cell is half typed and no dialog is about one. */
async function idle() {
  while (!isIdle()) await new Promise((resolve) => setTimeout(resolve, 100));
}

/** Merges what has changed elsewhere. Gives the files that have, or null if a conflict is left.
 * @param {boolean} asks Whether to have the user settle conflicts now. */
export async function merge(asks) {
  try {
    const changed = await catchUp({ idle, resolve: asks ? resolveConflicts : async () => null });
    hasConflict = !changed;
    return changed;
  } catch (error) {
    if (isLoss(error)) store.hasStopped = true;
    throw error;
  }
}

/** @param {string[]} files */
export function mergedNotice(files) {
  return `${files.map((file) => `\`${file}\``).join(' and ')} changed elsewhere, which has been merged.`;
}

/** @param {boolean} [asks] */
export function refresh(asks = false) {
  return inTurn(async () => {
    const changed = await merge(asks);
    if (changed?.length) toast(mergedNotice(changed));
  });
}

/** The state that the files hold. */
function savedState() {
  const tables = store.state.tables.map(savedVersion);
  return {
    ...store.state,
    text: store.disk.text ?? '',
    changes: [],
    renamings: [],
    tables,
    isSettled: false,
  };
}

/** This is a step like any other, and can be undone. */
export function discardEdits() {
  wasRestored = false;
  commit(savedState());
  if (store.disk.text === null) become(BLANK);
}

export function begin() {
  inTurn(async () => {
    if ((await look([])).recovered)
      toast('The last save was cut off, and has now been finished.', 'warning');
    // A browser may refuse to store anything, which is no reason not to edit.
    const { state, disk, isElsewhere } = await findKept().catch(() => ({
      isElsewhere: false,
      state: undefined,
      disk: undefined,
    }));
    if (isElsewhere) toast('Another tab has unsaved edits of this model.', 'warning');
    if (!state || !disk) return;
    Object.assign(store, { disk, isBehind: true });
    become(state);
    wasRestored = true;
  });
  addEventListener('focus', () => refresh());
  return refresh();
}

export function sessionBanners() {
  const isDirty = isOpen() && !isSaved();
  const download = isDirty && button('Download my edits', downloadEdits);
  if (store.hasStopped) {
    const kept = isKeeping ? 'Your edits are kept in this browser. ' : '';
    const text = `The editor does not answer, so nothing is checked or saved. ${kept}Run it again, and this page goes on.`;
    return banner('error', text, download);
  }
  if (hasConflict) {
    const text = 'Something that you have edited was also changed elsewhere.';
    return banner(
      'warning',
      text,
      button('Review…', () => refresh(true)),
    );
  }
  const used = tablesInUse();
  const unread =
    store.state.isSettled &&
    store.state.tables.find((table) => isEdited(table) && !used.includes(table));
  if (unread)
    return banner(
      'warning',
      `the model no longer reads \`${unread.file}\`, so your edits to it are not saved.`,
    );
  if (!isDirty && store.state.isSettled) wasRestored = false;
  const dismiss = () => {
    wasRestored = false;
    redraw();
  };
  return (
    wasRestored &&
    banner(
      'undo',
      'Your unsaved edits have been restored.',
      button('Discard them', discardEdits),
      iconButton('close', 'Dismiss', dismiss),
    )
  );
}

onRedraw(async () => {
  keep();
  if (!store.isBehind || isRetrying || (hasConflict && !store.hasStopped)) return;
  isRetrying = true;
  await refresh();
  if (store.isBehind) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  isRetrying = false;
  redraw();
});
