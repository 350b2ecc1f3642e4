// Keys go where the user sees the cursor.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { edit, example, FEES } from './support.js';

test('the grid takes typing after every dialog, menu and button', async (t) => {
  const { page, button, cell, heading, keys, menu, press, texts, tab } = await edit(t, FEES);
  const detours = [
    () =>
      heading(3)
        .dblclick()
        .then(() => button('Cancel').click()),
    () =>
      heading(3)
        .dblclick()
        .then(() => button('Apply').click()),
    () =>
      heading(3)
        .dblclick()
        .then(() => press('Escape')),
    async () => {
      await heading(1).click({ button: 'right' });
      await menu('Insert column left…');
      await button('Cancel').click();
    },
    () => tab('Settings').then(() => tab('Table')),
    () =>
      button('Try')
        .click()
        .then(() => page.getByLabel('age', { exact: true }).click()),
  ];
  for (const [at, detour] of detours.entries()) {
    await detour();
    await cell(1, 3).click();
    await keys(`5${at}\n8\n10\n`);
    assert.deepEqual(
      [await texts(1), await texts(2), await texts(3)].map((it) => it[2]),
      [`5${at}`, '8', '10'],
    );
  }
  await cell(1, 3).click();
  await button('Save').click();
  await keys('6 \n');
  assert.equal((await texts(1))[2], '6 ');
});

test('Tab in the last column goes on in the next row', async (t) => {
  const { cell, keys, save, read } = await edit(t, FEES);
  await cell(3, 3).click();
  await keys('11\t< 0\tx\t12\t');
  await save();
  assert.equal(read('fees.csv'), FEES['fees.csv'].replace('9\n', '11\n< 0,x,12\n'));
});

test('undo during a slow save takes back the edit before it, and no later one', async (t) => {
  const { page, press, type, texts, save, shows, read } = await edit(t, FEES);
  /** @type {Promise<import('playwright-core').Route>} */
  const held = new Promise((resolve) => page.route('**/api/save', resolve, { times: 1 }));
  await type(1, 3, '5');
  await press('Mod+s');
  const route = await held;
  await press('Mod+z');
  await type(2, 3, '8');
  await route.continue();
  await shows('.toast', 'Saved');
  await shows('.title', 'Unsaved changes');
  assert.deepEqual([(await texts(1))[2], (await texts(2))[2]], ['4', '8']);
  await save();
  assert.equal(read('fees.csv'), FEES['fees.csv'].replace('7', '8'));
});

test('the cursor stays in its cell when Priority or Enabled adds a column', async (t) => {
  const { page, cell, choose, keys, save, read } = await edit(t, FEES);
  await cell(2, 3).click();
  await choose('Priority', '2');
  await page.getByLabel('Enabled', { exact: true }).click();
  await keys('8\n');
  await save();
  assert.match(read('fees.csv'), /^false,2,\[18..65\),gold,8$/m);
});

test('Shift and a click select a boolean, and leave it as it is', async (t) => {
  const table = 'enabled,age,tier,fee\ntrue,1,,4\ntrue,2,,7\n';
  const { cell, shows, texts } = await edit(t, { ...FEES, 'fees.csv': table });
  await cell(1, 2).click();
  await cell(2, 1).click({ modifiers: ['Shift'] });
  assert.equal((await texts(2))[0], 'true');
  await shows('.title', /Saved$/);
});

test('a short row is mended with an empty cell, and a removed row leaves the line above it', async (t) => {
  const table = 'age,tier,fee\n1,a\n\n2,b,7\n3,c,x\n';
  const { cell, press, shows, save, read } = await edit(t, { ...FEES, 'fees.csv': table });
  await cell(1, 3).click();
  await press('Delete');
  await cell(2, 1).click();
  await press('Mod+Delete');
  await shows('.cell-bar', /Row 4/);
  await shows('[aria-rowindex="2"] [aria-invalid]', 'x');
  await save();
  assert.equal(read('fees.csv'), 'age,tier,fee\n1,a,\n\n3,c,x\n');
});

test('long ids are shown whole, and a long cell stays on the screen', async (t) => {
  const rows = Array.from({ length: 900 }, (_, at) => `${at === 500 ? 54_321_000 : at},1,,4\n`);
  const { page, cell, keys, press } = await edit(t, {
    ...FEES,
    'fees.csv': `id,age,tier,fee\n${rows.join('')}`,
  });
  await press('Mod+f');
  await keys('54321000');
  assert.ok(await cell(501, 1).evaluate((it) => it.scrollWidth <= it.clientWidth));
  await page.setViewportSize({ width: 600, height: 700 });
  await cell(501, 4).click();
  await keys('long '.repeat(20));
  const box = await page.locator('.entry').boundingBox();
  assert.ok(box && box.x >= 0 && box.x + box.width <= 600);
});

test('no view scrolls sideways on a phone', async (t) => {
  for (const name of ['motor', 'trades', 'credit']) {
    const { page, button } = await edit(t, example(name));
    await page.setViewportSize({ width: 375, height: 700 });
    await button('Try').click();
    for (const tab of await page.locator('.tabs [role=tab]').all()) {
      await tab.click();
      const wide = () =>
        [...document.querySelectorAll('html, .page, aside > .stack')].filter(
          (it) => it.scrollWidth > it.clientWidth,
        ).length;
      assert.equal(await page.evaluate(wide), 0, `${name}: ${await tab.textContent()}`);
    }
  }
});
