// Starts the editor on a folder of its own, and drives its page as a user does.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { after } from 'node:test';
import { chromium } from 'playwright-core';

/** @import { TestContext } from 'node:test' */
/** @import { Browser, Locator, Page } from 'playwright-core' */
/** @typedef {Record<string, string | Buffer>} Files */

const ROOT = path.join(import.meta.dirname, '../..');
const TARGET = process.env.CARGO_TARGET_DIR ?? path.join(ROOT, 'target');
const ROWMATCH = path.resolve(process.env.ROWMATCH ?? path.join(TARGET, 'debug/rowmatch'));

/** @type {Promise<Browser> | undefined} */
let browser;
after(async () => (await browser)?.close());

function launch() {
  const folders = process.env.PATH?.split(path.delimiter) ?? [];
  const onPath = folders.map((folder) => path.join(folder, 'chromium')).find(fs.existsSync);
  const executablePath = process.env.CHROMIUM ?? onPath;
  assert.ok(executablePath, 'put chromium on PATH, or name a browser in CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** The files of one of the project's examples. @param {string} name @returns {Files} */
export function example(name) {
  const folder = path.join(ROOT, 'examples', name);
  const names = fs.readdirSync(folder);
  return Object.fromEntries(
    names.map((it) => [it, fs.readFileSync(path.join(folder, it), 'utf8')]),
  );
}

/** @typedef {{model?: string, limits?: string}} Options `limits` are commands for the server's shell. */

/** A server on these files. @param {TestContext} t @param {Files} files @param {Options} [options] */
export async function serve(t, files, { model = 'model.toml', limits = ':' } = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rowmatch-editor-'));
  const at = (/** @type {string} */ name) => path.join(folder, name);
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(at(name), content);
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const start = async () => {
    const args = ['-c', `${limits}; exec "$0" edit "$1" --no-open`, ROWMATCH, model];
    const server = spawn('sh', args, { cwd: folder });
    t.after(() => server.kill());
    const [url] = await once(createInterface(server.stdout), 'line');
    return { url: String(url), server };
  };
  return {
    ...(await start()),
    start,
    at,
    read: (/** @type {string} */ name) => fs.readFileSync(at(name), 'utf8'),
    /** What `check` says of a model with errors. */
    complaints: () =>
      spawnSync(ROWMATCH, ['check', model], { cwd: folder, encoding: 'utf8' }).stderr,
    /** What the command prints. @param {string[]} args */
    command(args, input = '') {
      const { status, stdout, stderr } = spawnSync(ROWMATCH, args, {
        cwd: folder,
        input,
        encoding: 'utf8',
      });
      assert.equal(status, 0, stderr);
      return stdout;
    },
  };
}

/** The page of an editor on these files. Any error in it fails the test.
 * @param {TestContext} t @param {Files} files @param {Options} [options] */
export async function edit(t, files, options) {
  const served = await serve(t, files, options);
  browser ??= launch();
  const viewport = { width: 1440, height: 900 };
  const context = await (await browser).newContext({
    viewport,
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const page = await context.newPage();
  /** @type {Error[]} */
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(served.url);
  await page.locator('.status, .start').waitFor();
  return { ...served, page, ...actions(page) };
}

/** Rows and columns count from 1, and the header is no row. @param {Page} page */
function actions(page) {
  const line = (/** @type {number} */ row) => page.locator(`[aria-rowindex="${row}"]`);
  const cell = (/** @type {number} */ row, /** @type {number} */ column) =>
    line(row).locator(`[aria-colindex="${column}"]`);
  const button = (/** @type {string} */ name) => page.getByRole('button', { name, exact: true });
  /** Waits until the last edit has been checked. */
  const checked = () => page.locator('.status[aria-busy="false"]').waitFor();
  return {
    line,
    cell,
    button,
    checked,
    texts: (/** @type {number} */ row) => line(row).getByRole('gridcell').allTextContents(),
    headings: () => page.locator('.heading .name').allTextContents(),
    tab: (/** @type {string} */ name) => page.getByRole('tab', { name, exact: true }).click(),
    menu: (/** @type {string} */ name) => page.getByRole('menuitem', { name, exact: true }).click(),
    /** Waits for an element to have a text. @param {string} selector @param {string | RegExp} hasText */
    shows: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
    /** Rests the pointer on `owner` once it has a tip, and waits for a tooltip with `text`.
     * @param {Locator} owner @param {string} text */
    async tip(owner, text) {
      await owner.and(page.locator('[data-tip]')).waitFor();
      await checked();
      await owner.hover();
      await page.locator('[role=tooltip]', { hasText: text }).waitFor();
    },
    /** @param {number} row @param {number} column @param {string} text */
    async type(row, column, text) {
      await cell(row, column).click();
      await page.keyboard.insertText(text);
      await page.keyboard.press('Enter');
    },
    /** @param {string} text */
    async paste(text) {
      await page.evaluate((text) => navigator.clipboard.writeText(text), text);
      await page.keyboard.press('ControlOrMeta+v');
    },
    /** @param {Record<string, string>} event */
    async fill(event) {
      for (const [name, text] of Object.entries(event)) {
        const field = page.locator('.event-form').getByLabel(name, { exact: true });
        const isList = await field.evaluate((element) => element.tagName === 'SELECT');
        await (isList ? field.selectOption(text) : field.fill(text));
      }
    },
    async save() {
      const saved = page.waitForResponse(/api\/save/);
      await page.keyboard.press('ControlOrMeta+s');
      assert.equal((await saved).status(), 200);
      await page.locator('.title', { hasText: /Saved$/ }).waitFor();
    },
  };
}
