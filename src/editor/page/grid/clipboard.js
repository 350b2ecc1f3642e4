// Copies and pastes ranges as spreadsheets do: tabs between cells, and quotes around some.

import { writeCells } from '../model/edits.js';
import { currentTable } from '../model/view.js';
import { counted } from '../ui/controls.js';
import { toast } from '../ui/overlays.js';
import { selectedTexts } from './commands.js';
import { select, selected } from './selection.js';

/** @param {string[][]} block */
export function toTabbed(block) {
  const quoted = (/** @type {string} */ text) =>
    /^"|[\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  return block.map((texts) => `${texts.map(quoted).join('\t')}\r\n`).join('');
}

/** What is within quotes, from the most likely reading to the least. A `"` alone is a ditto mark,
 * and at last no quote is more than text. */
const QUOTED = [/(?![\t\r\n])(?:[^"\r]|""|\r(?!\n))*/, /[^"]*(?:""[^"]*)*/, /(?!)/];

/** Excel quotes a cell only if it has a tab or a line break, and others also if it has a quote.
 * So `"gold"` keeps its quotes, which mean something in a rule.
 * @param {string} text @param {RegExp} quoted */
function fromTabbed(text, quoted) {
  const cell = new RegExp(`(?:"(${quoted.source})"|([^\\t\\r\\n]*))(\\t|\\r\\n?|\\n|$)`, 'y');
  /** @type {string[][]} */
  const block = [[]];
  while (true) {
    const [, inside, bare, end] = /** @type {RegExpExecArray} */ (cell.exec(text));
    const wasQuoted = inside !== undefined && /["\t\r\n]/.test(inside);
    block[block.length - 1].push(
      bare ?? (wasQuoted ? inside.replaceAll('""', '"') : `"${inside}"`),
    );
    if (end !== '\t' && cell.lastIndex === text.length) return block;
    if (end !== '\t') block.push([]);
  }
}

/** The text alone can be read in several ways. A spreadsheet also writes a table in HTML, whose
 * number of rows tells which is meant.
 * @param {DataTransfer} clipboard */
export function pastedBlock(clipboard) {
  const text = clipboard.getData('text/plain');
  const rows = clipboard.getData('text/html').match(/<tr[\s>]/gi)?.length;
  if (!text) return null;
  const readings = (rows ? QUOTED : QUOTED.slice(0, 1)).map((quoted) => fromTabbed(text, quoted));
  return readings.find((block) => block.length === rows) ?? readings[0];
}

/** Marks all but plain numbers as text, or a spreadsheet would make a formula of `= low` and a
 * number of `01234`.
 * @param {string[][]} block */
function toHtml(block) {
  const cell = (/** @type {string} */ text) => {
    if (/^(-?(0|[1-9]\d{0,10}))?$/.test(text)) return `<td>${text}</td>`;
    const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replace(/\r?\n/g, '<br>');
    return `<td class=t>${escaped}</td>`;
  };
  const style = '.t{mso-number-format:"\\@";white-space:pre}br{mso-data-placement:same-cell}';
  const rows = block.map((texts) => `<tr>${texts.map(cell).join('')}</tr>`);
  return `<meta charset=utf-8><style>${style}</style><table>${rows.join('')}</table>`;
}

/** @param {DataTransfer} clipboard */
export function copy(clipboard) {
  const block = selectedTexts();
  clipboard.setData('text/plain', toTabbed(block));
  clipboard.setData('text/html', toHtml(block));
}

/** A block repeats over a selection that is a multiple of it. @param {DataTransfer} clipboard */
export async function paste(clipboard) {
  const [block, { top, bottom, left, right }] = [pastedBlock(clipboard), selected()];
  if (!block) return;
  const width = block.reduce((most, texts) => Math.max(most, texts.length), 0);
  const repeats = (bottom - top + 1) % block.length === 0 && (right - left + 1) % width === 0;
  const [down, across] = repeats ? [bottom - top + 1, right - left + 1] : [block.length, width];
  const room = (currentTable()?.columns.length ?? 0) - left;
  if (block.some((texts) => texts.slice(room).some(Boolean))) {
    const sizes = `${counted(width, 'column')}, and there is room for ${room}`;
    return toast(
      `Nothing was pasted: the copy has ${sizes}. Add columns, or paste further left.`,
      'warning',
    );
  }
  const line = (/** @type {string[]} */ texts) =>
    Array.from({ length: across }, (_, at) => texts[at % width] ?? '');
  await writeCells(
    top,
    left,
    Array.from({ length: down }, (_, at) => line(block[at % block.length])),
  );
  select({ row: top, column: left }, { row: top + down - 1, column: left + across - 1 }, null);
}
