// What depends most on the browser, in Firefox: keys, focus, the clipboard, storage and the diagram.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { edit, example, FEES } from './support.js';
import { FILES, walk } from './walk.js';

const browser = 'firefox';

test('the saved files hold what was typed', async (t) => {
  await walk(await edit(t, FILES, { browser }), 101, 30);
});

test('edits outlast a restart of the command, and a page that is opened anew', async (t) => {
  const { page, gone, shows, start, stop, type, save, read } = await edit(t, FEES, { browser });
  await stop();
  await type(1, 3, '5');
  await shows('[role=alert]', 'does not answer');
  await start();
  await gone('[role=alert]');
  page.on('dialog', (dialog) => dialog.accept());
  await page.reload();
  await shows('.cell.edited', '5');
  await save();
  assert.equal(read('fees.csv'), FEES['fees.csv'].replace('4', '5'));
});

test('a formula is connected, completed and tried', async (t) => {
  const { button, connect, keys, shows, save, read } = await edit(t, example('motor'), { browser });
  await connect('age', 'risk');
  await keys(' * driver.Fa\n +');
  await button('Examples').click();
  await shows('.example.error', 'base rate');
  await save();
  assert.match(read('model.toml'), /claims\) \* driver.Factor \+ age"/);
});
