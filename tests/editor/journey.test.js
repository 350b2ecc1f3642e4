// Whole tasks, each of which ends with `rowmatch run` giving what the page showed.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { edit, example } from './support.js';

/** @param {Awaited<ReturnType<typeof edit>>} editor @param {string} name @param {string} type */
async function describeColumn({ page, retype, shows }, name, type) {
  const dialog = page.getByRole('dialog');
  await retype(dialog.getByLabel('Name', { exact: true }), name);
  await dialog.getByLabel('Type', { exact: true }).selectOption(type);
  await dialog.getByRole('button', { name: 'Add column' }).click();
  await shows('.heading', name);
}

test('a rule table is built from nothing, fixed, tried, analyzed and saved', async (t) => {
  const editor = await edit(t, {}, { model: 'loans.toml' });
  const { page, button, cell, menu, shows, tip, tab, type, fill, save, read, command } = editor;
  await page.getByRole('button', { name: 'Rule table' }).click();
  await button('Add a condition').click();
  await describeColumn(editor, 'age', 'int');
  for (const [role, name, type] of [
    ['condition', 'tier', 'string'],
    ['action', 'status', 'string'],
    ['action', 'rate', 'decimal'],
    ['action', 'review', 'bool'],
  ]) {
    await button('Add column').click();
    await menu(`Add ${role}`);
    await describeColumn(editor, name, type);
  }

  await button('Add row').click();
  for (const rule of [
    '< 18\t*\tdeclined\t0',
    '[18..30)\tgold\tapproved\t4.50',
    '[18..30)\tnot(gold)\tapproved\t6.25',
    '[31..65)\t*\tapproved\t3.9',
    '>= 6S\t*\treferred\t5',
  ]) {
    for (const key of `${rule}\n`)
      await (key === '\t' ? page.keyboard.press('Tab') : page.keyboard.type(key));
  }
  await cell(5, 6).click();
  await cell(2, 6).click();
  await cell(2, 6).click();

  await shows('[aria-invalid]', '>= 6S');
  await shows('.status', '1 error');
  await tip(cell(5, 2), '6S');
  await type(5, 2, '>= 65');
  await shows('.status', 'No errors');
  await tab('Settings');
  await page.getByLabel('Single row execution').check();
  await tab('Table');

  await button('Try').click();
  await fill({ age: '25', tier: 'gold' });
  await shows('.line.hit', '4.50');
  assert.deepEqual(await page.locator('.record dd').allTextContents(), [
    'approved',
    '4.50',
    'false',
  ]);

  await button('Analyze').click();
  await page.getByRole('listitem').filter({ hasText: /gap/i }).getByText('Try example').click();
  await shows('.verdict', 'No match');
  assert.equal(await page.getByLabel('age', { exact: true }).inputValue(), '30');
  await shows('.line.near .cell.failed', '[31..65)');
  await type(4, 2, '[30..65)');
  await shows('.line.hit', '3.9');
  await button('Analyze').click();
  await shows('aside', 'Nothing found');

  await save();
  assert.equal(
    read('loans.csv'),
    `id,age,tier,status,rate,review
1,< 18,*,declined,0,
2,[18..30),gold,approved,4.50,false
3,[18..30),not(gold),approved,6.25,
4,[30..65),*,approved,3.9,
5,>= 65,*,referred,5,true
`,
  );
  assert.match(read('loans.toml'), /^hit = "first"$/m);
  const answer = command(['run', 'loans.toml'], '{"age": 25, "tier": "gold"}\n');
  assert.equal(answer, '[{"status":"approved","rate":4.50,"review":false}]\n');
});

test('a match table is built, with its condition completed and checked while typed', async (t) => {
  const editor = await edit(t, {});
  const { page, button, shows, tab, paste, save, command } = editor;
  await page.getByRole('button', { name: 'Match table' }).click();
  await tab('Settings');
  await button('Add field').click();
  await page.locator('input[value="field1"]:focus').waitFor();
  await editor.keys('weight\t');
  await page.getByLabel('Type', { exact: true }).selectOption('double');
  await tab('Table');
  await button('Add a column').click();
  await describeColumn(editor, 'Up to', 'double');
  await paste('2\n10\n');

  const condition = page.getByLabel('Match condition');
  await condition.pressSequentially('#input.wieght');
  await shows('.mark.error', 'wieght');
  await shows('.expression .note', 'weight');
  await editor.retype(condition, '');
  await condition.pressSequentially('#we');
  await shows('[role=option]', '#input.weight');
  await condition.pressSequentially('\n <= #ROW.u\n');
  assert.equal(await condition.inputValue(), "#input.weight <= #ROW['Up to']");
  await shows('.status', 'No errors');
  await save();
  assert.equal(command(['run', 'model.toml', '--emit', 'ids'], '{"weight": 5}\n'), '[2]\n');
});

test('a filter gets a predicate, which is checked and tried', async (t) => {
  const { page, retype, button, shows, fill, save, command } = await edit(t, example('trades'));
  await button('Add predicate').click();
  const predicate = page.getByLabel('Predicate 2', { exact: true });
  await retype(predicate, "symbl == 'IBM'");
  await shows('.mark.error', 'symbl');
  await retype(predicate, "symbol == 'IBM'");
  await button('Try').click();
  await fill({ symbol: 'IBM', quantity: '5' });
  await shows('.port.hit', 'IBM');
  await fill({ symbol: 'SAP' });
  await shows('.port.hit', 'Any other event');
  await save();
  assert.equal(
    command(['run', 'model.toml', '--emit', 'ids'], '{"symbol":"IBM","quantity":5}\n'),
    '[2]\n',
  );
});

test('a flow marks its failing step, and its tables are edited', async (t) => {
  const files = example('loans');
  const broken = { ...files, 'grades.csv': `${files['grades.csv']}`.replace('680', '68O') };
  const { page, button, shows, tip, tab, type, fill, save, read } = await edit(t, broken);
  await tip(page.locator('.node.error', { hasText: 'risk' }), '68O');
  await page.locator('.node.error .face').click();
  await type(2, 1, '>= 680');
  await button('Try').click();
  await fill({ score: '700', debt: '1', income: '10', amount: '1000' });
  await shows('.line.hit', '680');
  await tab('Only risk');
  await shows('.record', 'grade');
  await tab('Flow');
  await shows('.node.hit', 'Offers');
  await save();
  assert.equal(read('grades.csv'), files['grades.csv']);
});

test('the changes in behaviour and the coverage are shown before saving', async (t) => {
  const { page, retype, button, shows, tab, type } = await edit(t, example('credit'));
  await type(4, 7, '2000');
  await button('Changes').click();
  await shows('.versus', /1500.*2000/);
  await button('Rule 40 sheet row 5').click();
  await shows('.line.noted', 'starter card');

  await button('Analyze').click();
  await tab('Coverage');
  await page.locator('aside').getByLabel('Up').selectOption('age');
  await retype(page.getByLabel('income', { exact: true }), '30000');
  await page.keyboard.press('Enter');
  await page.locator('button.tile.default').first().click();
  await button('Try example').click();
  await shows('.verdict', 'Default actions');
});

test('settings are written beside the comments, which stay', async (t) => {
  const files = example('credit');
  const { page, retype, shows, tab, save, read } = await edit(t, files);
  await tab('Settings');
  await page.getByLabel('Hit policy').selectOption('unique');
  await page.getByLabel('Time zone').selectOption('Europe/Warsaw');
  await retype(page.getByLabel('Effective'), '2020-03-01 08:00');
  await retype(page.getByLabel('Expires'), '2020-01-01T00:00');
  await shows('.field .note', 'never apply');
  await retype(page.getByLabel('Expires'), '2999-01-01T00:00');
  await retype(page.getByLabel('Allowed values of age'), '[0..120]');
  await save();
  const period = 'effective = 2020-03-01T08:00:00\nexpires = 2999-01-01T00:00:00';
  const expected = `${files['model.toml']}`
    .replace('[input]', 'timezone = "Europe/Warsaw"\n\n[input]')
    .replace('hit = "first"', `hit = "unique"\n${period}`)
    .replace('age = "int"', 'age = { type = "int", range = "[0..120]" }');
  assert.equal(read('model.toml'), expected);
});

test('pasted headings find the inputs that are there, and two of them make a band', async (t) => {
  const model = `input = { value = "decimal", age = "long" }
result.rate = "rates.Rate"
tables.rates = { table = "rates.csv", hit = "first" }
`;
  const editor = await edit(t, { 'model.toml': model, 'rates.csv': 'id\n' });
  const { page, shows, paste, save, command } = editor;
  await page.getByRole('button', { name: 'rates 0 rows' }).click();
  await shows('.empty', 'No columns yet');
  await paste('Value from\tValue to\tAge\tRate\n0\t500\t< 30\t7\n501\t\t< 30\t9\n');
  await page.getByRole('dialog').getByRole('button', { name: 'Paste' }).click();
  await shows('.status', 'No errors');
  await save();
  assert.equal(command(['run', 'model.toml'], '{"value": 600.5, "age": 20}\n'), '[{"rate":9}]\n');
});
