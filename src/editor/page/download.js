// What leaves the page as a file.

import { request } from './api.js';
import { toTabbed } from './grid/clipboard.js';
import { finishInput } from './grid/typing.js';
import { followRenamings } from './model/renaming.js';
import { valueText } from './model/settings.js';
import { draft, inTurn, store } from './model/store.js';
import { cellText } from './model/table.js';
import { merge } from './session.js';
import { create, h } from './ui/dom.js';

/** @param {Blob} blob @param {string} ending */
function download(blob, ending) {
  const href = URL.createObjectURL(blob);
  create(h('a', { href, download: store.workspace.name.replace(/\.toml$/i, '') + ending })).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function exportWorkbook() {
  finishInput();
  return inTurn(async () => {
    await merge(false);
    await followRenamings();
    download(await request('export', { draft: draft() }), '.xlsx');
  });
}

/** @param {import('./types.js').Change} change */
function inWords(change) {
  const key = change.path.join('.');
  if (change.op === 'set') return `${key} = ${valueText([change.value]).slice(1, -1)}`;
  if (change.op === 'rename') return `${key} is renamed to ${change.to}`;
  return change.op === 'swap' ? `${key} changes places with ${change.with}` : `${key} is removed`;
}

/** The model and its tables as text that can be pasted back. It needs no server. */
export function downloadEdits() {
  finishInput();
  const { text, changes, renamings } = store.state;
  const named = renamings.map(({ path, to }) =>
    inWords(to ? { op: 'rename', path, to } : { op: 'clear', path }),
  );
  const unwritten = [...changes.map(inWords), ...named].map(
    (line) => `\n# Not yet in the text above: ${line}\n`,
  );
  const tables = store.state.tables.map(({ file, columns, rows }) => {
    const cells = rows.map((row) => columns.map((column) => cellText(row, column)));
    return `\n# ${file}\n${toTabbed([columns.map(({ name }) => name), ...cells])}`;
  });
  download(new Blob([text, ...unwritten, ...tables]), '-edits.txt');
}
