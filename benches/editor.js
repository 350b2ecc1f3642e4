// Times the editor on large tables: opening, scrolling, and how soon an edit shows its check.
//
//     cargo build --release && ROWMATCH=target/release/rowmatch npm run bench

import { test } from 'node:test';
import { edit } from '../tests/editor/support.js';

const EDITS = 20;
const FRAMES = 120;

/** A table whose number cells nearly all differ, which is the most work to check.
 * @param {'rules' | 'match'} kind @param {number} rows @param {number} width */
function workload(kind, rows, width) {
  const names = Array.from({ length: width - 1 }, (_, at) => `f${at}`);
  const cell = (/** @type {number} */ low) => (kind === 'rules' ? `[${low}..${low + 50})` : low);
  const line = (/** @type {unknown} */ _, /** @type {number} */ row) =>
    [
      ...names.map((_, at) => cell((row * 7919 + at * 104_729) % 1_000_003)),
      `plan ${row % 97}`,
    ].join();
  const typed = names.map((name) => `${name} = "int"`).join('\n');
  const when = names.map((name) => `#${name} >= #ROW.${name}`).join(' and ');
  const rules = {
    rules: `conditions = ${JSON.stringify(names)}\n[rules.actions]`,
    match: `when = "${when}"\n[match.columns]\n${typed}`,
  };
  return {
    'model.toml': `[input]\n${typed}\n[${kind}]\ntable = "t.csv"\n${rules[kind]}\nplan = "string"\n`,
    't.csv': [[...names, 'plan'].join(), ...Array.from({ length: rows }, line), ''].join('\n'),
  };
}

/** Runs in the page: the time between frames while the grid scrolls.
 * @param {{frames: number, step: number}} how */
async function scroll({ frames, step }) {
  const grid = /** @type {Element} */ (document.querySelector('.grid'));
  /** @type {number[]} */
  const times = [];
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    grid.scrollTop += step;
  }
  return times.slice(1).map((time, at) => time - times[at]);
}

/** Runs in the page: the time from the next Enter until the frame that shows the cell's check,
 * and until the whole table has been checked.
 * @param {number} row @returns {Promise<number>[]} */
function watch(row) {
  const cell = /** @type {Element} */ (document.querySelector(`[aria-rowindex="${row}"] .cell`));
  const status = /** @type {Element} */ (document.querySelector('.status'));
  let start = 0;
  const begin = (/** @type {Event} */ event) => {
    start = event.timeStamp;
  };
  addEventListener('keydown', begin, { once: true, capture: true });
  return [
    [cell, 'aria-invalid'],
    [status, 'aria-busy'],
  ].map(
    ([element, name]) =>
      new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (element === status && status.ariaBusy === 'true') return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        });
        observer.observe(/** @type {Element} */ (element), { attributeFilter: [`${name}`] });
      }),
  );
}

/** Reads the CPU time of the page's main thread, which a busy machine distorts little.
 * @param {import('playwright-core').Page} page */
async function cpuClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  return async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    return 1000 * (metrics.find(({ name }) => name === 'TaskDuration')?.value ?? Number.NaN);
  };
}

/** @param {number[]} times */
function spread(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (/** @type {number} */ share) =>
    sorted[Math.floor((sorted.length - 1) * share)].toFixed(0);
  return `${at(0.5)} / ${at(0.95)} / ${at(1)}`;
}

for (const kind of /** @type {const} */ (['rules', 'match'])) {
  for (const [rows, width] of [
    [100_000, 6],
    [2000, 30],
  ]) {
    test(`${kind}, ${rows} rows by ${width} columns (ms; median / 95% / worst)`, async (t) => {
      const { page, cell, checked } = await edit(t, workload(kind, rows, width));
      t.diagnostic(`open: ${(await page.evaluate(() => performance.now())).toFixed(0)}`);
      await checked();
      const [marks, wholes] = [[], []].map((list) => /** @type {number[]} */ (list));
      for (let count = 0; count < EDITS; count++) {
        const row = 1 + (Math.floor(count / 2) % 10);
        await cell(row, 1).click();
        await page.keyboard.type(count % 2 ? `${count}` : 'bad');
        const watched = await page.evaluateHandle(watch, row);
        await page.keyboard.press('Enter');
        const [mark, whole] = await watched.evaluate((times) => Promise.all(times));
        marks.push(mark);
        wholes.push(whole);
      }
      t.diagnostic(`edit to mark: ${spread(marks)}; to whole check: ${spread(wholes)}`);
      const busyMs = await cpuClock(page);
      for (const step of [40, 200]) {
        const before = await busyMs();
        const times = await page.evaluate(scroll, { frames: FRAMES, step });
        const busy = (((await busyMs()) - before) / FRAMES).toFixed(1);
        t.diagnostic(`frame at ${step} px: ${spread(times)}; CPU of the page's thread: ${busy}`);
      }
    });
  }
}
