// Batches, hot swap, and misuse that must neither crash nor leak.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { LiveModel, Model } from 'rowmatch';
import { echoModel, FARES, fares, until } from './support.mjs';

const require = createRequire(import.meta.url);
const timeout = 120_000;
const adult = { age: 30 };

/** An event that runs code in the middle of a call. */
class Meddler {
  constructor(meanwhile) {
    this.meanwhile = meanwhile;
  }
  get age() {
    this.meanwhile();
    return 30;
  }
}

test('CommonJS gets the same classes', () => assert.equal(require('rowmatch').Model, Model));

test('a getter may call the model, throw or close it', () => {
  const model = fares('< 18,1\n>= 18,2');
  const inner = () => assert.deepEqual(model.match({ age: 1 }), [{ fare: 1 }]);
  assert.deepEqual(model.match(new Meddler(inner)), [{ fare: 2 }]);
  assert.throws(() => model.match(new Meddler(() => assert.fail('mine'))), /mine/);
  inner();
  const closed = { name: 'RowmatchError', message: 'the model is closed' };
  assert.throws(() => model.match(new Meddler(() => model.close())), closed);
  model[Symbol.dispose]();
  assert.throws(() => model.why(adult), closed);
});

test('a batch keeps its order and its version', async () => {
  const live = new LiveModel(echoModel('int'));
  const events = Array.from({ length: 3 * 4096 + 1 }, (_, x) => ({ x }));
  const batch = live.matchBatch(events);
  live.replace(
    Model.load({ text: "input.x = 'int'\nresult.y = { type = 'int', value = '0 - x' }" }),
  );
  live.close();
  assert.deepEqual(
    await batch,
    events.map(({ x }) => [{ y: x }]),
  );
  await assert.rejects(echoModel('int').matchBatch([...events, {}]), { position: events.length });
  assert.deepEqual(await echoModel('int').matchBatch([]), []);
});

test('a replacement must fit', () => {
  const live = new LiveModel(fares('>= 18,1'));
  const held = live.current;
  assert.throws(() => live.replace(echoModel('int')), { name: 'ModelError' });
  assert.equal(live.replace(fares('>= 18,2')), 2);
  held.close();
  assert.deepEqual([held.match(adult), live.match(adult)], [[{ fare: 1 }], [{ fare: 2 }]]);
  assert.equal(live.decide(adult).version, 2);
});

test('watched files are loaded again, until the model is collected', { timeout }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'rowmatch'));
  t.after(() => rmSync(folder, { recursive: true }));
  const save = (rows) => {
    writeFileSync(join(folder, 'draft'), `age,fare\n${rows}\n`);
    renameSync(join(folder, 'draft'), join(folder, 'fares.csv'));
  };
  writeFileSync(join(folder, 'model.toml'), FARES);
  save('>= 18,1');
  const told = [];
  const tell = (news) => told.push(news);
  let live = LiveModel.watch(join(folder, 'model.toml'), { onChange: tell, onError: tell });
  save('>=,2');
  await until(() => live.error);
  assert.deepEqual([live.match(adult), told.at(-1)], [[{ fare: 1 }], live.error]);
  save('>= 18,3');
  await until(() => told.at(-1) === 2);
  assert.deepEqual([live.match(adult), live.error], [[{ fare: 3 }], null]);

  let isCollected = false;
  const registry = new FinalizationRegistry(() => {
    isCollected = true;
  });
  registry.register(live, 'live');
  live = null;
  // The stack trace of an error holds the model.
  told.length = 0;
  await until(() => {
    globalThis.gc();
    return registry && isCollected;
  });
});

test('a worker may be ended in the middle of its work', { timeout }, async () => {
  const code = `const { parentPort, workerData } = require('node:worker_threads');
    const model = require(${JSON.stringify(require.resolve('rowmatch'))}).Model.load(workerData);
    parentPort.postMessage(model.match({ age: 30 }));
    (async () => { for (;;) await model.matchBatch(Array(10000).fill({ age: 30 })); })();`;
  const model = fares('>= 18,2');
  const worker = new Worker(code, { eval: true, workerData: model.source() });
  assert.deepEqual(await once(worker, 'message'), [[{ fare: 2 }]]);
  await worker.terminate();
  assert.deepEqual(model.match(adult), [{ fare: 2 }]);
});
