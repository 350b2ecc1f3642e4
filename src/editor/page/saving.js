// Saving, exporting, and what keeps edits from being lost.

import { call, Refusal, request } from './api.js';
import { toTabbed } from './grid/clipboard.js';
import { finishTyping, typing } from './grid/typing.js';
import { check, problemCount } from './model/checker.js';
import { draft, inTurn, isDirty, open, outlineOf, store, tableIndex } from './model/store.js';
import { cellText } from './model/table.js';
import { button, counted, prose } from './ui/controls.js';
import { create, h, isTextField } from './ui/dom.js';
import { confirm, showDialog, toast } from './ui/overlays.js';

const CONFLICT = 409;

/** Makes what is being typed part of the model. A form's field reports it on losing the focus. */
function finishInput() {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  finishTyping();
  if (!(focused instanceof HTMLInputElement && isTextField(focused))) return;
  focused.blur();
  focused.focus();
}

export function save() {
  finishInput();
  return inTurn(async () => {
    const { state, workspace } = store;
    try {
      workspace.stamps = await call('save', { draft: draft(), stamps: workspace.stamps });
    } catch (error) {
      if (error instanceof Refusal && error.status) return void showNotSaved(error);
      throw error;
    }
    store.saved = state;
    const errors = check.state === state ? problemCount('error') : 0;
    if (errors)
      toast(`Saved with ${counted(errors, 'error')}, so the model will not run yet.`, 'warning');
    else toast('Saved');
    // The server reads only the tables that the saved model names. The state's own outline is
    // behind while the source that was last typed is being checked.
    const lacksTable = (await outlineOf(state)).sections.some(
      (section) => section.file && state.tables[tableIndex(section)]?.source.unreadable !== null,
    );
    if (lacksTable && state === store.state && !typing) await open();
  });
}

/** @param {Refusal} refusal */
function showNotSaved({ message, status }) {
  const isConflict = status === CONFLICT;
  const advice = isConflict
    ? 'Your edits are still here. Download a copy of them before you reload.'
    : 'Your edits are still here. Save again once this is put right.';
  showDialog(isConflict ? 'Not saved: a file was changed elsewhere' : 'Not saved', (close) => {
    const reload = async () => {
      close();
      if (
        await confirm(
          'Discard your edits?',
          'The files are read again as they are now.',
          'Discard and reload',
        )
      )
        inTurn(open);
    };
    return {
      body: [h('p', null, prose(message)), h('p', null, advice)],
      actions: [
        isConflict && button('Reload…', reload),
        button('Download my edits', downloadEdits),
        button('Keep editing', close, { class: 'primary', autofocus: true }),
      ],
    };
  });
}

/** @param {Blob} blob @param {string} ending */
function download(blob, ending) {
  const href = URL.createObjectURL(blob);
  create(h('a', { href, download: store.workspace.name.replace(/\.toml$/i, '') + ending })).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function exportWorkbook() {
  finishInput();
  return inTurn(async () => download(await (await request('export', draft())).blob(), '.xlsx'));
}

/** The model and its tables as text that can be pasted back. It needs no server. */
export function downloadEdits() {
  finishInput();
  const tables = store.state.tables.map(({ file, columns, rows }) => {
    const cells = rows.map((row) => columns.map((column) => cellText(row, column)));
    return `\n# ${file}\n${toTabbed([columns.map(({ name }) => name), ...cells])}`;
  });
  download(new Blob([store.state.text, ...tables]), '-edits.txt');
}

addEventListener('beforeunload', (event) => {
  finishInput();
  if (isDirty()) event.preventDefault();
});
