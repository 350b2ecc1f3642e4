// Starts the editor on a folder of its own, and drives its page as a user does.

import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { after } from 'node:test';
import { chromium, firefox } from 'playwright-core';

/** @import { TestContext } from 'node:test' */
/** @import { Browser, Locator, Page } from 'playwright-core' */
/** @typedef {Record<string, string | Buffer>} Files */

const ROOT = path.join(import.meta.dirname, '../..');
const TARGET = process.env.CARGO_TARGET_DIR ?? path.join(ROOT, 'target');
const ROWMATCH = path.resolve(process.env.ROWMATCH ?? path.join(TARGET, 'debug/rowmatch'));

/** @type {Partial<Record<keyof typeof BROWSERS, Promise<Browser>>>} */
const browsers = {};
after(() => Promise.all(Object.values(browsers).map(async (it) => (await it).close())));

/** The first of these programs that is installed, unless a variable names another.
 * @param {string} variable @param {...string} names */
export function program(variable, ...names) {
  const folders = process.env.PATH?.split(path.delimiter) ?? [];
  const paths = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env[variable] ?? paths.find(fs.existsSync);
  assert.ok(found, `put ${names[0]} on PATH, or name it in ${variable}`);
  return found;
}

const BROWSERS = {
  chromium: () =>
    chromium.launch({
      executablePath: program('CHROMIUM', 'chromium'),
      args: ['--disable-gpu', '--disable-quic'],
    }),
  // This channel drives an ordinary Firefox, by WebDriver BiDi. Playwright is pinned, as 1.66 sends a
  // command that Firefox 153 does not have.
  firefox: () =>
    firefox.launch({
      channel: 'moz-firefox',
      executablePath: program('FIREFOX', 'firefox-esr', 'firefox'),
      firefoxUserPrefs: { 'dom.events.testing.asyncClipboard': true },
    }),
};

/** Three fees, by age and tier. */
export const FEES = {
  'model.toml': `[input]
age = "int"
tier = "string"

[rules]
table = "fees.csv"
conditions = ["age", "tier"]
hit = "first"
actions.fee = "decimal"
`,
  'fees.csv': 'age,tier,fee\n< 18,,4\n[18..65),gold,7\n>= 18,,9\n',
};

/** The files of one of the project's examples. @param {string} name @returns {Files} */
export function example(name) {
  const folder = path.join(ROOT, 'examples', name);
  const read = (/** @type {string} */ name) =>
    fs.readFileSync(path.join(folder, name), name.endsWith('.xlsx') ? null : 'utf8');
  return Object.fromEntries(fs.readdirSync(folder).map((name) => [name, read(name)]));
}

/** @typedef {{model?: string, limits?: string, browser?: keyof typeof BROWSERS}} Options `limits` are commands for the server's shell. */

/** A server on these files. @param {TestContext} t @param {Files} files @param {Options} [options] */
export async function serve(t, files, { model = 'model.toml', limits = ':' } = {}) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'rowmatch-editor-'));
  const folder = path.join(home, 'rules');
  const at = (/** @type {string} */ name) => path.join(folder, name);
  const write = (/** @type {string} */ name, /** @type {string | Buffer} */ content) => {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
  };
  fs.mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) write(name, content);
  t.after(() => fs.rmSync(home, { recursive: true }));
  /** @type {import('node:child_process').ChildProcess} */
  let running;
  const start = async () => {
    const args = ['-c', `${limits}; exec "$0" edit "$1" --no-open`, ROWMATCH, model];
    const server = spawn('sh', args, {
      cwd: folder,
      env: { ...process.env, XDG_STATE_HOME: home },
    });
    running = server;
    t.after(() => server.kill());
    const [url] = await once(createInterface(server.stdout), 'line');
    return { url: String(url), server };
  };
  return {
    ...(await start()),
    start,
    stop: () => running.kill() && once(running, 'exit'),
    at,
    write,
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
  const name = options?.browser ?? 'chromium';
  browsers[name] ??= BROWSERS[name]();
  const viewport = { width: 1440, height: 900 };
  const context = await (await browsers[name]).newContext({
    viewport,
    permissions: name === 'chromium' ? ['clipboard-read', 'clipboard-write'] : undefined,
  });
  const page = await context.newPage();
  /** @type {Error[]} */
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  // A loaded machine is slow, and nothing here waits for a time.
  page.setDefaultTimeout(60_000);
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
  /** Presses a key for each character. @param {string} text */
  const keys = async (text) => {
    for (const [at, part] of text.split('\t').entries()) {
      if (at) await page.keyboard.press('Tab');
      await page.keyboard.type(part);
    }
  };
  /** Types over the text of a field. @param {Locator | string} field Or its label. @param {string} text */
  const retype = async (field, text) => {
    await (typeof field === 'string' ? page.getByLabel(field, { exact: true }) : field).click();
    await page.keyboard.press('ControlOrMeta+a');
    await (text ? keys(text) : page.keyboard.press('Backspace'));
  };
  const node = (/** @type {string} */ name) =>
    page.locator('.node', { has: page.locator(`b:text-is("${name}")`) });
  return {
    keys,
    /** Puts `text` in place of `old` under Source. @param {string} old @param {string} text */
    async rewrite(old, text) {
      await page.getByRole('tab', { name: 'Source' }).click();
      await checked();
      const source = page.getByLabel('Model source');
      await source.click();
      const select = (/** @type {HTMLTextAreaElement} */ area, /** @type {string} */ old) =>
        area.setSelectionRange(area.value.indexOf(old), area.value.indexOf(old) + old.length);
      await source.evaluate(select, old);
      await keys(text);
    },
    retype,
    node,
    press: (/** @type {string} */ chord) =>
      page.keyboard.press(chord.replace('Mod', 'ControlOrMeta')),
    heading: (/** @type {number} */ column) => page.locator(`.heading[aria-colindex="${column}"]`),
    /** Chooses from a list. @param {string} label @param {string} value */
    choose: (label, value) =>
      page.getByRole('combobox', { name: label, exact: true }).last().selectOption(value),
    /** Drags a line from a port of one node to another. @param {string} from @param {string} to */
    async connect(from, to, port = 0) {
      await checked();
      await node(from).locator('.outlet').nth(port).hover();
      await page.mouse.down();
      await node(to).hover();
      await page.mouse.up();
    },
    /** Clicks what asks for a file, and gives it one. @param {string} label @param {string} name @param {string | Buffer} content */
    async upload(label, name, content) {
      const asked = page.waitForEvent('filechooser');
      await page.getByRole('button', { name: label }).first().click();
      await (await asked).setFiles({
        name,
        mimeType: 'application/octet-stream',
        buffer: Buffer.from(content),
      });
    },
    /** Clicks a button, and saves what it downloads. @param {string} label @param {string} path */
    async download(label, path) {
      const started = page.waitForEvent('download');
      await button(label).click();
      await (await started).saveAs(path);
    },
    /** Waits until nothing is shown that has this selector. @param {string} selector */
    gone: (selector) => page.locator(selector).first().waitFor({ state: 'detached' }),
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
      await keys(`${text}\n`);
    },
    /** @param {string} text @param {string} [html] What a spreadsheet puts beside the text. */
    async paste(text, html) {
      const forms = { 'text/plain': text, ...(html && { 'text/html': html }) };
      await page.evaluate((forms) => navigator.clipboard.write([new ClipboardItem(forms)]), forms);
      await page.keyboard.press('ControlOrMeta+v');
    },
    /** @param {Record<string, string>} event */
    async fill(event) {
      for (const [name, text] of Object.entries(event)) {
        const field = page.locator('.event-form').getByLabel(name, { exact: true });
        const isList = await field.evaluate((element) => element.tagName === 'SELECT');
        await (isList ? field.selectOption(text) : retype(field, text));
      }
    },
    async save() {
      const saved = page.waitForResponse((it) => it.url().endsWith('api/save') && it.ok());
      await page.keyboard.press('ControlOrMeta+s');
      await saved;
      await page.locator('.title', { hasText: /Saved$/ }).waitFor();
    },
  };
}
