// Edits outlast a stopped command, a cut connection, a reload and changes made elsewhere.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { edit, example, FEES } from './support.js';

test('what is typed while the command is stopped is downloaded, and saved once it is back', async (t) => {
  const { at, download, gone, retype, shows, start, stop, save, read } = await edit(
    t,
    example('trades'),
  );
  await stop();
  await retype('Predicate 1', 'quantity > 77');
  await shows('[role=alert]', 'does not answer');
  await download('Download my edits', at('edits.txt'));
  assert.match(read('edits.txt'), /quantity > 77/);
  await start();
  await gone('[role=alert]');
  await shows('.status', 'No errors');
  await save();
  assert.match(read('model.toml'), /"quantity > 77"/);
});

test('edits and their history outlast a restart that comes after a save', async (t) => {
  const { gone, press, shows, start, stop, type, save, read } = await edit(t, FEES);
  await type(1, 3, '5');
  await save();
  await stop();
  await type(2, 3, '8');
  await shows('[role=alert]', 'does not answer');
  await start();
  await gone('[role=alert]');
  await save();
  assert.equal(read('fees.csv'), FEES['fees.csv'].replace('4', '5').replace('7', '8'));
  await press('Mod+z');
  await press('Mod+z');
  await save();
  assert.equal(read('fees.csv'), FEES['fees.csv']);
});

test('after a cut connection, saving writes what was typed meanwhile', async (t) => {
  const { page, press, retype, shows, save, read } = await edit(t, example('trades'));
  await page.route('**/api/*', (route) => route.abort());
  await retype('Predicate 1', 'quantity > 77');
  await press('Mod+s');
  await shows('.toast', 'Not saved');
  await page.unroute('**/api/*');
  await save();
  assert.match(read('model.toml'), /"quantity > 77"/);
});

test('a reload keeps the edits, half-typed ones too, and merges what has changed since', async (t) => {
  const { page, button, cell, choose, keys, press, shows, tab, type, save, read, write } =
    await edit(t, FEES);
  page.on('dialog', (dialog) => dialog.accept());
  await tab('Settings');
  await choose('Hit policy', 'all');
  await tab('Table');
  await type(4, 1, '< 0');
  await cell(1, 3).click();
  await keys('5');
  write('fees.csv', FEES['fees.csv'].replace('9', '90'));
  await page.reload();
  await shows('.banner', 'restored');
  await shows('.cell', '90');
  await button('Discard them').click();
  await shows('.title', /Saved$/);
  await press('Mod+z');
  await type(5, 1, '< -5');
  await save();
  assert.equal(
    read('fees.csv'),
    'age,tier,fee\n< 18,,5\n[18..65),gold,7\n>= 18,,90\n< 0,,\n< -5,,\n',
  );
  assert.equal(read('model.toml'), FEES['model.toml'].replace('first', 'all'));
  await page.reload();
  await shows('.title', /Saved$/);
});

test('changes made elsewhere to other files, lines, rows and cells are merged', async (t) => {
  const { choose, press, shows, tab, type, save, read, write } = await edit(t, FEES);
  await type(2, 3, '8');
  await type(3, 3, '10');
  await tab('Settings');
  await choose('Hit policy', 'unique');
  const model = `# Theirs.\n${FEES['model.toml'].replace('"decimal"', '"int"')}`;
  const table =
    'age;tier;fee;description\r\n< 0;;0;new\r\n< 18;;4;\r\n[18..65);gold;7;\r\n>= 65;;9;"old"\r\n';
  write('model.toml', model);
  write('fees.csv', table);
  await save();
  await shows('.toast', 'changed elsewhere');
  assert.equal(read('model.toml'), model.replace('first', 'unique'));
  assert.equal(read('fees.csv'), table.replace(';7', ';8').replace(';9', ';10'));
  for (let step = 0; step < 3; step++) await press('Mod+z');
  await save();
  assert.deepEqual([read('model.toml'), read('fees.csv')], [model, table]);
});

test('a real conflict is shown cell by cell, and nothing is written until it is settled', async (t) => {
  const { page, button, press, shows, type, read, write } = await edit(t, FEES);
  for (const row of [1, 2, 3]) await type(row, 3, `${row}00`);
  const theirs = 'age,tier,fee\n< 18,,41\n[18..65),gold,71\n';
  write('fees.csv', theirs);
  await press('Mod+s');
  await shows('.conflict', /Row 2, fee.*was 4Mine100Theirs41/);
  await button('Later').click();
  assert.equal(read('fees.csv'), theirs);
  await shows('.banner', 'also changed elsewhere');
  await press('Mod+s');
  for (const [at, side] of ['Mine', 'Theirs', 'Mine'].entries()) {
    await page.getByRole('radiogroup').nth(at).getByText(side, { exact: true }).click();
  }
  await button('Merge').click();
  await shows('.title', /Saved$/);
  assert.equal(read('fees.csv'), 'age,tier,fee\n< 18,,100\n[18..65),gold,71\n>= 18,,300\n');
});

test('files that were removed come back with the edits, and without any the start screen does', async (t) => {
  const { page, at, shows, type, save, read } = await edit(t, FEES);
  await type(1, 3, '5');
  for (const name of Object.keys(FEES)) fs.rmSync(at(name));
  await save();
  assert.deepEqual(
    [read('model.toml'), read('fees.csv')],
    [FEES['model.toml'], FEES['fees.csv'].replace('4', '5')],
  );
  fs.rmSync(at('model.toml'));
  await page.reload();
  await shows('.start', 'Start a new model');
});
