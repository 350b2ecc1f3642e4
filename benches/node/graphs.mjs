// Imports each ZEN graph of a folder, checks every answer, and times it beside zen-engine.
//
//   npm install --prefix benches/node
//   node benches/node/graphs.mjs FOLDER [--program ROWMATCH]
//
// It runs after `cargo build --release` and `npm run build` in bindings/node, and needs a C compiler.
// The events of NAME.json are those of NAME.jsonl, or else the inputs of the graph's own `tests`.
// All figures are nanoseconds of processor time per event, the best of several passes.
//
//   Rust    `answer` of `rowmatch bench`
//   match   an object in, and objects out
//   floor   a Node-API call that builds the same objects, and neither reads the event nor decides
//   ZEN     the quicker of awaiting each event and awaiting all at once. ZEN works on other
//           threads, so it is given the lesser of processor time and time on the clock.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ZenEngine } from '@gorules/zen-engine';

const require = createRequire(import.meta.url);
const { Decimal, Model } = require('../../bindings/node');
const here = import.meta.dirname;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { program: { type: 'string', default: join(here, '../../target/release/rowmatch') } },
});
const run = (...args) => execFileSync(values.program, args, { encoding: 'utf8', stdio: 'pipe' });
const scratch = mkdtempSync(join(tmpdir(), 'rowmatch'));
const include = `-I${resolve(process.execPath, '../../include/node')}`;
execFileSync(
  'cc',
  ['-O2', '-shared', '-fPIC', include, join(here, 'floor.c'), '-o', 'floor.node'],
  { cwd: scratch },
);
const floor = require(join(scratch, 'floor.node'));

/** A result without the fields that are null or have only nulls in them, and with 11 digits. */
function plain(value) {
  if (typeof value === 'number' || value instanceof Decimal) return +(+value).toPrecision(11);
  if (Array.isArray(value)) return value.map(plain);
  if (value === null || typeof value !== 'object') return value;
  const fields = Object.entries(value).map(([key, part]) => [key, plain(part)]);
  const present = fields.filter(([, part]) => part !== null);
  return present.length > 0 ? Object.fromEntries(present) : null;
}

async function best(passes, count, pass) {
  let least = Number.POSITIVE_INFINITY;
  for (let i = 0; i < passes; i++) {
    const [used, start] = [process.cpuUsage(), performance.now()];
    await pass();
    const { user, system } = process.cpuUsage(used);
    least = Math.min(least, (user + system) * 1e3, (performance.now() - start) * 1e6);
  }
  return least / count;
}

/** Keeps the results alive, so that no compiler can leave them out. */
const kept = new Array(16);

function each(call, events) {
  return best(10, 20 * events.length, () => {
    for (let round = 0; round < 20; round++) {
      for (let i = 0; i < events.length; i++) kept[i & 15] = call(events[i]);
    }
  });
}

async function measure(path) {
  const [graph, own] = [JSON.parse(readFileSync(path, 'utf8')), `${path}l`];
  const distinct = existsSync(own)
    ? readFileSync(own, 'utf8').trim().split('\n')
    : graph.tests.map((test) => JSON.stringify(test.input));
  const lines = Array(Math.ceil(500 / distinct.length))
    .fill(distinct)
    .flat();
  const [sample, folder] = [join(scratch, 'events.jsonl'), join(scratch, basename(path, '.json'))];
  writeFileSync(sample, `${lines.join('\n')}\n`);
  run('import', path, '--out', folder, '--sample', sample);
  const events = lines.map((line) => JSON.parse(line));
  const model = Model.load(join(folder, 'model.toml'));
  const decision = new ZenEngine().createDecision(graph);
  for (const event of events) {
    const [ours, { result }] = [model.match(event), await decision.evaluate(event)];
    assert.deepEqual(
      plain(Array.isArray(result) ? ours : ours[0]),
      plain(result),
      'answers differ',
    );
  }
  const nearest = Model.load(join(folder, 'model.toml'), { decimals: 'number' });
  floor.prepare(events.map((event) => nearest.match(event)));
  const inTurn = async () => {
    for (const event of events) await decision.evaluate(event);
  };
  const atOnce = () => Promise.all(events.map((event) => decision.evaluate(event)));
  return {
    Rust: JSON.parse(run('bench', join(folder, 'model.toml'), sample, '--json')).ns_per_event
      .answer,
    match: await each((event) => model.match(event), events),
    floor: await each(floor.next, events),
    ZEN: Math.min(await best(3, events.length, inTurn), await best(3, events.length, atOnce)),
  };
}

function show(name, cells) {
  console.log(name.padEnd(44), ...cells.map((cell) => cell.padStart(11)));
}

function showTimes(name, times) {
  const ratios = [times.match / times.floor, times.ZEN / times.match].map((it) => it.toFixed(2));
  show(name, [...Object.values(times).map((time) => time.toFixed(0)), ...ratios]);
}

const all = [];
show('graph', ['Rust', 'match', 'floor', 'ZEN', 'match/floor', 'ZEN/match']);
for (const file of readdirSync(positionals[0]).filter((name) => name.endsWith('.json'))) {
  try {
    all.push(await measure(join(positionals[0], file)));
    showTimes(basename(file, '.json'), all.at(-1));
  } catch (error) {
    console.log(file.padEnd(44), 'left out:', error.message.replace(/\s+/g, ' ').slice(0, 200));
  }
}
rmSync(scratch, { recursive: true });
const mean = (way) => Math.exp(all.reduce((sum, it) => sum + Math.log(it[way]), 0) / all.length);
const means = Object.keys(all[0]).map((way) => [way, mean(way)]);
showTimes(`geometric mean of ${all.length}`, Object.fromEntries(means));
console.log('The targets are at most 1.5 for match/floor, and at least 10 for ZEN/match');
