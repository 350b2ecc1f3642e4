// What spreadsheets write: their clipboards, and workbooks that LibreOffice has saved.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { edit, example, FEES, program } from './support.js';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rowmatch-office-'));
after(() => fs.rmSync(folder, { recursive: true }));

/** What LibreOffice saves of some files. @param {Record<string, string | Buffer>} files @param {string} format */
function convert(files, format) {
  const paths = Object.keys(files).map((name) => path.join(folder, name));
  for (const [at, content] of Object.values(files).entries()) fs.writeFileSync(paths[at], content);
  const [profile, out] = [
    `-env:UserInstallation=${pathToFileURL(folder)}/profile`,
    path.join(folder, 'out'),
  ];
  execFileSync(
    program('SOFFICE', 'soffice'),
    [profile, '--headless', '--convert-to', format, '--outdir', out, ...paths],
    { stdio: 'ignore' },
  );
  return paths.map((file) =>
    fs.readFileSync(path.join(out, `${path.parse(file).name}.${format.split(':')[0]}`)),
  );
}

/** A spreadsheet in flat OpenDocument. @param {Record<string, (string | number)[][]>} sheets */
function spreadsheet(sheets) {
  const cell = (/** @type {string | number} */ value) => {
    const lines = `${value}`
      .replaceAll('<', '&lt;')
      .split('\n')
      .map((line) => `<text:p>${line}</text:p>`);
    const type = typeof value === 'number' ? `"float" office:value="${value}"` : '"string"';
    return `<table:table-cell office:value-type=${type}>${lines.join('')}</table:table-cell>`;
  };
  const tables = Object.entries(sheets).map(
    ([name, rows]) =>
      `<table:table table:name="${name}">${rows.map((row) => `<table:table-row>${row.map(cell).join('')}</table:table-row>`).join('')}</table:table>`,
  );
  const spaces = ['office', 'table', 'text'].map(
    (it) => `xmlns:${it}="urn:oasis:names:tc:opendocument:xmlns:${it}:1.0"`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?><office:document ${spaces.join(' ')} office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet>${tables.join('')}</office:spreadsheet></office:body></office:document>`;
}

const book = (/** @type {number} */ fee) =>
  spreadsheet({
    Grades: [
      ['score', 'grade'],
      ['< 500', 'B'],
      ['>= 500', 'A'],
    ],
    Prices: [
      ['risk.grade', 'fee'],
      ['A', 4.5],
      ['B', fee],
    ],
    Cases: [
      ['score', 'expect offer.fee'],
      [600, 4.5],
    ],
  });
const [BOOK, THEIRS] = convert({ 'book.fods': book(7), 'theirs.fods': book(70) }, 'xlsx');
const FLOW = `input.score = "int"

[steps.risk]
type = "rules"
table = "book.xlsx"
conditions = ["score"]
actions.grade = "string"

[steps.offer]
type = "rules"
table = "book.xlsx"
conditions = ["risk.grade"]
actions.fee = "decimal"

[outputs]
Offers = "offer"

[[examples]]
table = "book.xlsx"
sheet = "Cases"
`;

test("each step has its own sheet, and a colleague's change to the workbook is not dropped", async (t) => {
  const { button, node, shows, texts, type, save, read, write, command } = await edit(t, {
    'model.toml': FLOW,
    'book.xlsx': BOOK,
  });
  await node('offer').locator('.face').click();
  assert.deepEqual(await texts(2), ['B', '7']);
  write('book.xlsx', THEIRS);
  await type(1, 2, '5');
  await button('Edit as CSV').click();
  await type(3, 1, 'C');
  await save();
  await shows('.toast', 'book.xlsx changed elsewhere');
  assert.equal(read('book-Prices.csv'), '\ufeffrisk.grade,fee\nA,5\nB,70\nC,\n');
  assert.match(command(['run', 'model.toml'], '{"score": 1}'), /"grade":"B".*"fee":70/);
});

test('an export has every example as it is now, and is read back after LibreOffice has saved it', async (t) => {
  const files = {
    'model.toml': FLOW,
    'book.xlsx': BOOK,
    'more/cases.csv': 'score,expect offer.fee\n1,0\n',
  };
  const { at, checked, download, rewrite, write, command } = await edit(t, files);
  await rewrite(
    '[[examples]]',
    '[[examples]]\ntable = "more/cases.csv"\n[[examples]]\ntable = "more/a.jsonl"\n[[examples]]',
  );
  await checked();
  write('more/cases.csv', 'score,expect offer.fee\n1,7\n');
  write('more/a.jsonl', '{"input": {"score": 2}, "outputs": ["Offers"]}\n');
  await download('Export', at('all.xlsx'));
  write('saved.xlsx', convert({ 'all.xlsx': fs.readFileSync(at('all.xlsx')) }, 'xlsx')[0]);
  command(['import', 'saved.xlsx', '--out', 'back']);
  assert.match(command(['test', 'back/model.toml']), /3 of 3 examples passed/);
});

test('text in an old encoding outlasts an export, and the copy of a compressed file', async (t) => {
  const table = Buffer.from('age,tier,fee\n,M\u00fcller,4\n', 'latin1');
  const model = FEES['model.toml'].replace('fees.csv"', 'fees.csv.gz"\nencoding = "windows-1252"');
  const { at, button, download, type, save, command } = await edit(t, {
    'model.toml': model,
    'fees.csv.gz': gzipSync(table),
  });
  const fee = (/** @type {string} */ file) =>
    command(['run', file], '{"age": 1, "tier": "M\u00fcller"}');
  await download('Export', at('all.xlsx'));
  command(['import', 'all.xlsx', '--out', 'back']);
  assert.equal(fee('back/model.toml'), '[{"fee":4}]\n');
  await type(1, 3, '5');
  await button('Edit as CSV').click();
  await save();
  assert.equal(fee('model.toml'), '[{"fee":5}]\n');
});

test('a range is pasted the same from the clipboard of each spreadsheet', async (t) => {
  const block = [
    ['"', 'two\nlines'],
    ['"a', ''],
    ['"', 'b"'],
  ];
  const [page] = convert({ 'range.fods': spreadsheet({ Range: block }) }, 'html');
  const html = `<table>${'<tr><td></td></tr>'.repeat(3)}</table>`;
  const clipboards = [
    // Excel quotes only a cell that has a line break, and ends rows as Windows does.
    ['"\t"two\nlines"\r\n"a\t\r\n"\tb"\r\n', html],
    ['"\t"two\nlines"\r\n"a\t\r\n"\tb"\r\n', undefined],
    // Others quote whatever has a quote, and may not end the last row.
    ['""""\t"two\nlines"\n"""a"\t\n""""\t"b"""', html],
    ['""""\t"two\nlines"\n"""a"\t\n""""\t"b"""\n', `${page}`],
  ];
  const { cell, paste, press, shows, texts } = await edit(t, example('credit'));
  for (const [text, html] of clipboards) {
    await cell(1, 7).click();
    await paste(`${text}`, html);
    await shows('.cell', 'b"');
    const pasted = [await texts(1), await texts(2), await texts(3)].map((row) => row.slice(6));
    assert.deepEqual(
      pasted,
      block.map((row) => row.map((it) => it.replace('\n', ' ↵ '))),
    );
    await press('Mod+z');
  }
});
