// Saving, exporting, and not losing anything.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { edit, example } from './support.js';

test('saving changes one cell, and no other byte', async (t) => {
  const model = `\ufeff${example('credit')['model.toml']}`.replaceAll('\n', '\r\n');
  const table = `\ufeffCredit rules;;\r\n\r\n"Age";score;income;status;limit;reason\r\n< 18;*;"";declined;00;"a;b"\r\n\r\n;;;"ok";1;`;
  const { page, at, tab, type, save, read } = await edit(t, {
    'model.toml': model,
    'credit.csv': table,
  });
  fs.chmodSync(at('credit.csv'), 0o640);
  await type(1, 2, '> 1');
  await save();
  assert.equal(read('credit.csv'), table.replace('*', '> 1'));
  assert.equal(read('model.toml'), model);
  assert.equal(fs.statSync(at('credit.csv')).mode & 0o777, 0o640);
  await tab('Settings');
  await page.getByLabel('Hit policy').selectOption('any');
  await save();
  assert.equal(read('model.toml'), model.replace('"first"', '"any"'));
  assert.deepEqual(fs.readdirSync(at('.')).sort(), ['credit.csv', 'model.toml']);
});

test('leaving with half-typed text asks first, and so does a server that has stopped', async (t) => {
  const { page, server, cell, shows, type } = await edit(t, example('credit'));
  await cell(1, 8).click();
  await page.keyboard.type('half');
  const asked = page.waitForEvent('dialog');
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  server.kill();
  await type(2, 8, 'more');
  await shows('[role=alert]', 'Download my edits');
  await shows('.cell', 'half');
});

const COLLECT = {
  'model.toml': `# Fees, all of which apply.
[input]
region = "string"
low = "int"

[rules]
table = "fees.csv"
conditions = ["region", "low"]
hit = "sum" # collected
ignore = ["note"]

[rules.actions]
fee = "decimal"
count = "long"
`,
  'fees.csv': `id,priority,enabled,region,low,fee,count,description,note
7,1,,NA,= low,1.50,9007199254740993,=1+1,"two\r\nlines"
3,,false,01234,-5,0.1,-0," padded ",_x0041_
12,10,,"""""",null,15%,1E5,2025-01-31,TRUE
`,
};

test('an export is read back with its policy, types, ids, priorities and notes', async (t) => {
  const editor = await edit(t, COLLECT);
  await editor.download('Export', editor.at('fees.xlsx'));
  editor.command(['import', 'fees.xlsx', '--out', 'back']);
  assert.equal(editor.read('back/model.toml'), COLLECT['model.toml']);
  assert.equal(editor.read('back/fees.csv'), `\ufeff${COLLECT['fees.csv']}`);
});

test('an export keeps title lines and examples', async (t) => {
  const files = example('credit');
  const table = `Credit rules\n\n${files['credit.csv']}`;
  const editor = await edit(t, { ...files, 'credit.csv': table });
  await editor.download('Export', editor.at('credit.xlsx'));
  editor.command(['import', 'credit.xlsx', '--out', 'back']);
  assert.equal(editor.read('back/credit.csv'), `\ufeff${table}`);
  editor.command(['test', 'back/model.toml']);
});

test('an export keeps a last row that is blank, and the empty string', async (t) => {
  const model = `[input]\nname = "string"\n\n[match]\ntable = "t.csv"\nblank_rows = "keep"\nempty_string = "<empty>"
when = "#ROW.Name == null or #ROW.Name == #name"\ncolumns.Name = "string"\n`;
  const editor = await edit(t, { 'model.toml': model, 't.csv': 'Name\n<empty>\n""\n' });
  await editor.download('Export', editor.at('t.xlsx'));
  editor.command(['import', 't.xlsx', '--out', 'back']);
  const events = '{"name": ""}\n{"name": "x"}\n';
  assert.equal(editor.command(['run', 'back/model.toml', '--emit', 'ids'], events), '[1,2]\n[2]\n');
});

test('a workbook is never rewritten: its edits go to a copy', async (t) => {
  const exporter = await edit(t, COLLECT);
  await exporter.download('Export', exporter.at('fees.xlsx'));
  const workbook = fs.readFileSync(exporter.at('fees.xlsx'));
  const model = COLLECT['model.toml'].replace('fees.csv', 'fees.xlsx');
  const { at, button, shows, type, save, read } = await edit(t, {
    'model.toml': model,
    'fees.xlsx': workbook,
  });
  await type(1, 6, '2.50');
  await button('Edit as CSV').click();
  await shows('.cell', '2.50');
  await save();
  assert.deepEqual(fs.readFileSync(at('fees.xlsx')), workbook);
  assert.equal(read('fees.csv'), `\ufeff${COLLECT['fees.csv'].replace('1.50', '2.50')}`);
  assert.equal(read('model.toml'), COLLECT['model.toml']);
});

test('a model that is not even TOML opens, and is mended in its source', async (t) => {
  const files = example('credit');
  const { paste, retype, shows, tab, save } = await edit(t, { ...files, 'model.toml': '[input\n' });
  await shows('.problems', 'Source, line 1');
  await retype('Model source', '');
  await paste(`${files['model.toml']}`);
  await save();
  await tab('Table');
  await shows('.cell', 'under age');
});

test('a table that does not exist is not shown as saved, and saving creates it', async (t) => {
  const { 'credit.csv': _, ...files } = example('credit');
  const { page, shows, save, read } = await edit(t, files);
  await shows('.banner', 'credit.csv does not exist');
  await shows('.title', 'Unsaved changes');
  await save();
  assert.equal(read('credit.csv'), 'id,age,score,income,status,limit,reason\n');
  assert.equal(await page.locator('.banner').count(), 0);
});

test('a table with decimal commas is edited in them, and an event is typed with a point', async (t) => {
  const model = `input.kg = "double"\n[rules]\ntable = "t.csv"\ndecimal = ","\nconditions = ["kg"]\nactions.price = "decimal"\n`;
  const table = '\ufeffKg;Price\r\n<= 2,5;4,90\r\n> 2,5;12\r\n';
  const { button, cell, shows, tip, type, fill, save, read } = await edit(t, {
    'model.toml': model,
    't.csv': table,
  });
  await type(2, 2, '13,75');
  await tip(cell(2, 2), 'Was 12');
  await button('Try').click();
  await fill({ kg: '2,6' });
  await shows('.event-form .note', 'with a point');
  await fill({ kg: '2.6' });
  await shows('.record dd', '13.75');
  await save();
  assert.equal(read('t.csv'), table.replace('12', '13,75'));
});

test('tables as people keep them survive their dialogs, saving and an export', async (t) => {
  const model = `[input]
code = "string"
age = "int"

[constants]
blocked = { type = "list<string>", table = "lists.csv", column = "Code" }

[rules]
table = "t.csv"
conditions = [
  { column = "Prefix", expression = "code", ignore_case = true, prefix = true },
  { from = "From", to = "To", expression = "age" },
]
matrix = { rows = "age", columns = "code" }
actions.rate = "decimal"
hit = "longest"
`;
  const table = 'Prefix,From,To,,in blocked,ab1\nA,1,9,< 5,1,\nAB,1,,*,3,4\n';
  const editor = await edit(t, { 'model.toml': model, 't.csv': table, 'lists.csv': 'Code\nab2\n' });
  const { page, at, button, checked, type, save, read, command } = editor;
  for (const [column, name] of [
    [0, 'Start'],
    [2, 'Until'],
    [5, 'ab3'],
  ]) {
    await page.getByRole('columnheader').nth(Number(column)).dblclick();
    await editor.retype(page.getByLabel('Name', { exact: true }), String(name));
    await button('Apply').click();
    await checked();
  }
  await type(1, 6, '2');
  await save();
  assert.equal(read('model.toml'), model.replace('"Prefix"', '"Start"').replace('"To"', '"Until"'));
  assert.equal(read('t.csv'), 'Start,From,Until,,in blocked,ab3\nA,1,9,< 5,1,2\nAB,1,,*,3,4\n');

  await editor.download('Export', editor.at('book.xlsx'));
  command(['import', at('book.xlsx'), '--out', 'again']);
  const event = '{"code": "ab2", "age": 3}';
  assert.equal(command(['run', 'again/model.toml'], event), '[{"rate":3}]\n');
});
