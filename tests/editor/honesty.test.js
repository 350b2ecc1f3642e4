// The page claims no more than has been checked.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { edit, example, FEES } from './support.js';

test('coverage shows a gap in a third field, tells defaults from gaps, and outlives an axis', async (t) => {
  const model = `input = { age = "int", score = "int", tier = { type = "string", values = ["basic", "gold"] } }
[rules]\ntable = "t.csv"\nconditions = ["age", "score", "tier"]\nactions.fee = "int"\n`;
  const table =
    'age,score,tier,fee\n,,gold,1\n< 18,,basic,2\n>= 18,< 5,basic,3\n>= 18,>= 5,basic,4\n';
  const { page, button, cell, choose, press, retype, shows, tab } = await edit(t, {
    'model.toml': model,
    't.csv': table,
  });
  const legend = (/** @type {RegExp} */ text) => shows('.answer:not(.stale) .legend', text);
  await button('Analyze').click();
  await tab('Coverage');
  await choose('Across', 'age');
  await legend(/^Covered$/);
  await choose('Up', 'score');
  await cell(1, 1).click();
  await press('Mod+Delete');
  await legend(/^Partly covered$/);
  await tab('Settings');
  await retype(page.locator('main').getByLabel('fee'), '0');
  await legend(/^Partly default$/);
  await tab('Table');
  await cell(2, 2).click();
  await press('Shift+ArrowDown');
  await press('Delete');
  await shows('.answer:not(.stale) .bands', 'gold');
});

test('Changes sees a tested price, a period, another step, and results past the third', async (t) => {
  const model = `input.budget = "int"\n[match]\ntable = "t.csv"\nwhen = "#ROW.Price <= #budget"\ncolumns.Price = "int"\n`;
  const prices = await edit(t, { 'model.toml': model, 't.csv': 'Price\n1\n2\n3\n4\n10\n' });
  await prices.type(5, 1, '9');
  await prices.button('Changes').click();
  await prices.shows('.versus', /SavedPrice10and 4 moreNowPrice9/);

  const { button, node, retype, shows, tab, type, press } = await edit(t, example('loans'));
  await node('risk').locator('.face').click();
  await button('Changes').click();
  await tab('Settings');
  await retype('Effective', '2999-01-01');
  await shows('.answer:not(.stale)', 'now applies from 2999');
  await press('Mod+z');
  await tab('risk');
  await type(1, 1, '>= 700');
  await tab('Flow');
  await node('offer').locator('.face').click();
  await shows('.answer:not(.stale) .item', /changed.*risk/);
});

test('Changes says when totals are only those of an example', async (t) => {
  const rows = Array.from({ length: 30 }, (_, at) => `> ${at},,1\n`).join('');
  const { button, shows, type } = await edit(t, {
    'model.toml': FEES['model.toml'].replace('first', 'sum'),
    'fees.csv': `age,tier,fee\n,,5\n${rows}`,
  });
  await type(1, 3, '6');
  await button('Changes').click();
  await shows('.item', /totals of all these events change.*For one example/);
});

test('a save says how many errors the saved files have, however many and however soon', async (t) => {
  const table = `age,tier,fee\n${'x,,1\n'.repeat(5000)}`;
  const { page, cell, checked, keys, press, shows } = await edit(t, { ...FEES, 'fees.csv': table });
  await shows('.status', '5,000 errors');
  await cell(1, 3).click();
  await keys('bad');
  await press('Mod+s');
  await shows('.toast', 'Saved with 5,001 errors');
  await press('Mod+ArrowDown');
  await press('Home');
  await shows('[aria-rowindex="5000"] [aria-invalid]', 'x');
  await checked();
  await page.locator('.verdicts button', { hasText: '5,001 errors' }).click();
  const places = await page.locator('.problems .where').allTextContents();
  assert.deepEqual(places.slice(0, 3), ['Row 2, age', 'Row 2, fee', 'Row 3, age']);
});

test('a mistake in an example is an error, as it is for check', async (t) => {
  const { rewrite, shows, save } = await edit(t, example('credit'));
  await rewrite('reason = "under', 'cause = "under');
  await save();
  await shows('.toast', 'Saved with 1 error.');
});

test('an answer is marked as old while the next is awaited, and once the editor has stopped', async (t) => {
  const { page, button, fill, gone, shows, stop, type } = await edit(t, FEES);
  await button('Try').click();
  await fill({ age: '5', tier: 'gold' });
  await shows('.line.hit', '< 18');
  /** @type {Promise<import('playwright-core').Route>} */
  const held = new Promise((resolve) => page.route('**/api/try', resolve, { times: 1 }));
  await fill({ age: '70' });
  await shows('.answer.stale', 'Working…');
  await gone('.line.hit');
  await (await held).continue();
  await shows('.line.hit', '>= 18');
  await stop();
  await type(3, 3, '10');
  await shows('.answer.stale', 'Out of date');
  await shows('.status', 'Not checked');
  await gone('.line.hit');
});

test('Try reads null alike in every field, and shows what text really is', async (t) => {
  const model = `[input]\na = "string?"\nb = "int?"\nc = "list<int>?"\nd = { type = "string", values = ["", "x"] }\ne = "string"
[result]\nnulls = "a = null and b = null and c = null"\ntext = "d + e"\n`;
  const { page, button, fill, shows } = await edit(t, { 'model.toml': model });
  await button('Try').click();
  await page.locator('.event-form [aria-label=e][aria-invalid]').waitFor();
  await fill({ a: 'null', b: 'null', c: 'null', d: '""', e: '"1\\n2"' });
  await shows('.answer:not(.stale) .record', /nullstrue/);
  assert.equal(await page.locator('.record dd').last().innerText(), '1\n2');
  await fill({ a: '"null"' });
  await shows('.answer:not(.stale) .record', /nullsfalse/);
});

test('every finding can be opened, long lists are cut, and Try example takes the focus along', async (t) => {
  const values = Array.from({ length: 1000 }, (_, at) => `v${at}`);
  const model = FEES['model.toml'].replace(
    '"string"',
    `{ type = "string", values = ${JSON.stringify(values)} }`,
  );
  const rows = Array.from({ length: 60 }, (_, at) => `${at},v0,1\n${at},v0,2\n`).join('');
  const { page, button, shows } = await edit(t, {
    'model.toml': model,
    'fees.csv': `age,tier,fee\n${rows},v1,3\n`.replace(
      ',v1,',
      `,"${values.slice(1, 500).join(', ')}",`,
    ),
  });
  await button('Analyze').click();
  await button('56 more of this kind').click();
  await button('10 more of this kind').click();
  await shows('.item', 'Rule 120 ');
  const longest = Math.max(
    ...(await page.locator('.region dd').allTextContents()).map((it) => it.length),
  );
  assert.ok(longest < 200, `${longest}`);
  await button('Try example').first().press('Enter');
  await page.locator('.event-form [aria-label=age]:focus').waitFor();
});

test('what could not be decided is no likely fault', async (t) => {
  const model = `input.n = "int"\n[filter]\npredicates = ["n * n % 7 == 3", "n * n % 7 != 3"]\n`;
  const { button, shows } = await edit(t, { 'model.toml': model });
  await button('Analyze').click();
  await shows('aside', 'could not be decided');
  await shows('aside', 'No fault was found');
});
