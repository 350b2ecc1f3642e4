// Saves that do not get to their end. A limit on the size of files stops them at a known byte.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { edit, example } from './support.js';

/** The system kills a process that writes past the limit, unless it ignores the signal. */
const KILLED = 'ulimit -c 0; ulimit -f 8';
const DISK_FULL = `trap '' XFSZ; ${KILLED}`;

/** An editor with edits of both files, one of which is too large to be written.
 * @param {import('node:test').TestContext} t @param {string} large @param {string} limits */
async function aboutToSave(t, large, limits) {
  const files = example('credit');
  files[large] += '\n'.repeat(20_000);
  const editor = await edit(t, files, { limits });
  await editor.type(1, 8, 'too young');
  await editor.tab('Settings');
  await editor.page.getByLabel('Hit policy').selectOption('unique');
  const onDisk = () => fs.readdirSync(editor.at('.')).map((name) => [name, editor.read(name)]);
  return { ...editor, files, present: () => Object.fromEntries(onDisk()) };
}

for (const large of ['credit.csv', 'model.toml']) {
  test(`a disk that fills up in ${large} changes no file, and the edits stay`, async (t) => {
    const { page, button, shows, tab, files, present } = await aboutToSave(t, large, DISK_FULL);
    await button('Save').click();
    await shows('dialog', `Cannot write ${large}`);
    assert.deepEqual(present(), files);
    await page.keyboard.press('Escape');
    await tab('Table');
    await shows('.cell.edited', 'too young');
    await shows('.title', 'Unsaved changes');
  });

  test(`a server that is killed while it writes ${large} changes no file`, async (t) => {
    const { server, page, start, button, shows, files, present } = await aboutToSave(
      t,
      large,
      KILLED,
    );
    const ended = once(server, 'exit');
    await button('Save').click();
    assert.deepEqual(await ended, [null, 'SIGXFSZ']);
    await shows('[role=alert]', 'Download my edits');
    const left = present();
    assert.deepEqual({ ...left, ...files }, left);
    // The table is written first, and waits beside the old one once it is whole.
    if (large === 'model.toml') assert.notDeepEqual(left, files);

    await page.close();
    await fetch(`${(await start()).url}api/open`, { method: 'POST', body: '{}' });
    assert.deepEqual(present(), files);
  });
}
