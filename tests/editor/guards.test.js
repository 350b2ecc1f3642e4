// Who the server answers, which files it reaches, and text that stays text.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { edit, example, serve } from './support.js';

/** Unlike `fetch`, this can set `Host`. @param {string} url @param {http.RequestOptions} [options] */
async function status(url, options = {}) {
  const request = http.request(url, options).end(options.method === 'POST' ? '{}' : undefined);
  const [response] = await once(request, 'response');
  return response.resume().statusCode;
}

test('requests without the token, or from elsewhere, are refused', async (t) => {
  const { url } = await serve(t, example('credit'));
  const { origin, port } = new URL(url);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  const [open, method] = [`${url}api/open`, 'POST'];
  assert.equal(await status(url), 200);
  assert.equal(await status(open, { method, headers: { origin } }), 200);

  for (const start of [`${origin}/`, `${origin}/${'0'.repeat(32)}/`, `${url.slice(0, -2)}/`]) {
    assert.equal(await status(start), 403);
    assert.equal(await status(`${start}main.js`), 403);
    assert.equal(await status(`${start}api/open`, { method }), 403);
  }
  assert.equal(await status(url, { headers: { host: `other.example:${port}` } }), 403);
  for (const other of ['http://other.example', 'http://127.0.0.1:1', 'null']) {
    assert.equal(await status(open, { method, headers: { origin: other } }), 403);
  }
  assert.equal(await status(open), 405);
  assert.equal(await status(`${url}model.toml`), 404);
});

test("no file is read or written but the model's own", async (t) => {
  const files = {
    ...example('credit'),
    'other.csv': 'other,words\n',
    '../outside.csv': 'private,words\n',
  };
  const { url, at, read } = await serve(t, files);
  fs.symlinkSync(at('../outside.csv'), at('link.csv'));
  const post = (/** @type {string} */ name, /** @type {object} */ body) =>
    fetch(`${url}api/${name}`, { method: 'POST', body: JSON.stringify(body) });
  const { text, stamp } = await (await post('open', {})).json();
  const { sources } = await (await post('check', { draft: { text } })).json();

  for (const file of ['../outside.csv', at('../outside.csv'), 'link.csv']) {
    const named = await post('check', { draft: { text: text.replaceAll('credit.csv', file) } });
    assert.match(await named.clone().text(), /outside the model's folder/);
    assert.doesNotMatch(await named.text(), /private/);
  }
  for (const file of ['other.csv', 'new.csv']) {
    const tables = [{ source: sources[0].id, file, columns: [], rows: [] }];
    assert.equal((await post('save', { draft: { text, tables }, stamp })).status, 422);
  }
  assert.equal(read('other.csv'), files['other.csv']);
  assert.ok(!fs.existsSync(at('new.csv')));
});

test('each run has a token of its own, and a secret that only its user can read', async (t) => {
  const { url, at, stop, start } = await serve(t, example('credit'));
  await stop();
  const next = await start();
  assert.notEqual(new URL(next.url).pathname, new URL(url).pathname);
  assert.equal(await status(new URL(new URL(url).pathname, next.url).href), 403);
  assert.equal(fs.statSync(at('../rowmatch/editor-secret')).mode & 0o777, 0o600);
});

test('markup in cells, names and messages is shown as text', async (t) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const model = `input.a = "int"\n[rules]\ntable = "t.csv"\nconditions = ["a"]\nactions."${markup}" = "string"\n`;
  const table = `a,${markup}\n${markup},${markup}\n`;
  const { page, button, cell, headings, shows, tip, texts, type, fill } = await edit(t, {
    'model.toml': model,
    't.csv': table,
  });
  const injected = page.locator('img:not(.logo), b:text-is("bold")');
  assert.deepEqual(await texts(1), [markup, markup]);
  assert.deepEqual(await headings(), ['a', markup]);
  await page.locator('.verdicts button').click();
  await tip(cell(1, 1), markup);
  await shows('.problems', markup);
  assert.equal(await injected.count(), 0);

  await type(1, 1, '1');
  await button('Try').click();
  await fill({ a: '1' });
  await shows('.record dd', markup);
  assert.equal(await injected.count(), 0);
});
