// The grid as a spreadsheet.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { edit } from './support.js';

const MODEL = `[input]
age = "int"
tier = "string"

[rules]
table = "t.csv"
conditions = ["age", "tier"]

[rules.actions]
plan = "string"
`;
const TABLE = 'age,tier,plan\n< 18,"gold",Junior\n[18..65),,Adult\n>= 65,,Senior\n';
const FILES = { 'model.toml': MODEL, 't.csv': TABLE };

test('a range from Excel is pasted, adds rows, and is copied back the same', async (t) => {
  const { page, cell, paste, shows, save, read } = await edit(t, FILES);
  const copied = '"a, b"\t"two\nlines"\r\n\t=SUM(A1)\r\n';
  await cell(3, 2).click();
  await paste(copied);
  await shows('.status', '4 rows');
  await page.evaluate(() => navigator.clipboard.writeText(''));
  await page.keyboard.press('ControlOrMeta+c');
  await cell(1, 2).click();
  await page.keyboard.press('ControlOrMeta+v');
  await save();
  const [first, second] = ['"""a, b""","two\nlines"', ',=SUM(A1)'];
  assert.equal(
    read('t.csv'),
    `age,tier,plan\n< 18,${first}\n[18..65),${second}\n>= 65,${first}\n,${second}\n`,
  );
});

test('one value fills a range, and a paste that does not fit changes nothing', async (t) => {
  const { cell, paste, shows, texts } = await edit(t, FILES);
  await cell(1, 2).click();
  await cell(3, 2).click({ modifiers: ['Shift'] });
  await paste('basic');
  await shows('[aria-rowindex="3"]', 'basic');
  await paste('a\tb\tc');
  await shows('.toast', 'Nothing was pasted');
  assert.deepEqual(await texts(1), ['< 18', 'basic', 'Junior']);
});

test('undo takes back cells, rows and columns to the very bytes, also past a save', async (t) => {
  const { page, cell, menu, type, shows, headings, save, read } = await edit(t, FILES);
  await type(2, 3, 'Grown');
  await cell(1, 1).click();
  await page.keyboard.press('ControlOrMeta+Delete');
  await page.getByRole('columnheader').nth(1).click({ button: 'right' });
  await menu('Remove column');
  await save();
  assert.equal(read('t.csv'), 'age,plan\n[18..65),Grown\n>= 65,Senior\n');
  assert.equal(read('model.toml'), MODEL.replace(', "tier"]', ']').replace(/tier = .*\n/, ''));

  for (let step = 0; step < 3; step++) await page.keyboard.press('ControlOrMeta+z');
  await save();
  assert.deepEqual(await headings(), ['age', 'tier', 'plan']);
  assert.deepEqual([read('t.csv'), read('model.toml')], [TABLE, MODEL]);
  await page.keyboard.press('ControlOrMeta+Shift+z');
  await shows('.cell', 'Grown');
});

test('rows and columns move, and rules get a priority and a state', async (t) => {
  const { page, cell, shows, save, read, command } = await edit(t, FILES);
  await cell(3, 1).click();
  await page.keyboard.press('Alt+ArrowUp');
  await page.keyboard.press('Alt+Shift+ArrowRight');
  await shows('.heading[aria-colindex="1"]', 'tier');
  await page.getByLabel('Priority').selectOption('1');
  await shows('.heading', 'priority');
  await cell(3, 2).click();
  await page.getByLabel('Enabled', { exact: true }).click();
  await shows('.line.disabled', 'Adult');
  await save();
  const rows = ',,"gold",< 18,Junior\n,1,,>= 65,Senior\nfalse,,,[18..65),Adult\n';
  assert.equal(read('t.csv'), `enabled,priority,tier,age,plan\n${rows}`);
  assert.match(read('model.toml'), /conditions = \["tier", "age"\]/);
  assert.equal(command(['run', 'model.toml'], '{"age": 30, "tier": ""}\n'), '[]\n');
});

test('a column is renamed and becomes a list', async (t) => {
  const { page, retype, button, shows, save, read } = await edit(t, FILES);
  await page.getByRole('columnheader').nth(2).dblclick();
  await retype(page.getByLabel('Name'), 'plans');
  await page.getByLabel('List of').check();
  await button('Apply').click();
  await shows('.status', '3 errors');
  await save();
  assert.equal(read('model.toml'), MODEL.replace('plan = "string"', 'plans = "list<string>"'));
  assert.equal(read('t.csv'), TABLE.replace('plan', 'plans'));
});

test('Escape drops what is typed, and saving keeps it', async (t) => {
  const { page, cell, save, read } = await edit(t, FILES);
  await cell(1, 3).click();
  await page.keyboard.type('dropped');
  await page.keyboard.press('Escape');
  await page.keyboard.press('F2');
  await page.keyboard.type(' plus');
  await save();
  assert.equal(read('t.csv'), TABLE.replace('Junior', 'Junior plus'));
});

test('in a long table, search and problems lead to their rows', async (t) => {
  const rows = Array.from({ length: 20_000 }, (_, at) => `${at},,plan ${at}\n`);
  const files = {
    ...FILES,
    't.csv': `Title\n\nage,tier,plan\n\n${rows.with(12_344, 'x,,odd\n').join('')}`,
  };
  const { page, shows, type } = await edit(t, files);
  assert.ok((await page.getByRole('row').count()) < 100);
  await page.locator('.verdicts button').click();
  await page.getByRole('button', { name: 'Row 12349, age' }).click();
  await shows('[aria-rowindex="12345"] [aria-invalid]', 'x');
  await type(12_345, 1, '1');
  await shows('.status', 'No errors');
  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('PLAN 19999');
  await shows('.cell.found', 'plan 19999');
  await shows('.search', '1 of 1');
});

test('a bad cell is marked when it is scrolled to, however many there are', async (t) => {
  const { page, checked, shows } = await edit(t, {
    ...FILES,
    't.csv': `age,tier,plan\n${'x,,a\n'.repeat(3000)}`,
  });
  await checked();
  await page.keyboard.press('ControlOrMeta+ArrowDown');
  await shows('[aria-rowindex="3000"] [aria-invalid]', 'x');
});

test('in 2,000 rows by 30 columns, the page refuses just the cells that the engine does', async (t) => {
  const good = ['5', '>= 1', '[1..5)', '1, 2', 'not(3)', 'null', '*', '', '> 1 and < 9', '[10..1]'];
  const bad = ['>= 1O', '[1..5', '=> 5', '> 1,000', '1-5', '“5”', 'gold', '>', '1..', '5 5'];
  const names = Array.from({ length: 29 }, (_, at) => `f${at}`);
  const model = `[input]\n${names.map((name) => `${name} = "int"\n`).join('')}
[rules]\ntable = "t.csv"\nconditions = ${JSON.stringify(names)}\nactions.plan = "string"\n`;
  const table = `${names},plan\n${`${'1,'.repeat(29)}a\n`.repeat(2000)}`;
  const { page, paste, shows, checked, save, complaints } = await edit(t, {
    'model.toml': model,
    't.csv': table,
  });
  await paste([...good, ...bad].join('\t'));
  await shows('.status', /\d errors/);
  await checked();
  await page.locator('.verdicts button').click();
  const marked = await page.locator('.problems button:has(.error) .where').allTextContents();
  await save();
  const refused = [...complaints().matchAll(/^error.*\n.*row 2, column `(\w+)`/gm)];
  const expected = names.slice(good.length, good.length + bad.length);
  assert.deepEqual(
    refused.map(([, name]) => name),
    expected,
  );
  assert.deepEqual(
    marked,
    expected.map((name) => `Row 2, ${name}`),
  );
});
