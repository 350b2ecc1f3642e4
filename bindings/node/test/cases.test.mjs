// Every way in gives the interpreter's answers on the shared cases.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { EventError, Model } from 'rowmatch';
import { checkout } from './support.mjs';

const command = process.env.ROWMATCH ?? join(checkout, 'target/debug/rowmatch');
const cases = join(checkout, 'tests/cases');
const linesOf = (text) => text.trim().split('\n');

/** Keeps the numbers that are too long for a double as text, on both sides of a comparison. */
function parse(line) {
  const long = /("(?:[^"\\]|\\.)*")|-?[\d.]+(?:e[-+]?\d+)?/gi;
  const isExact = (text) => String(Number(text)) === text.replace(/\.0+$|(\.\d*?)0+$/, '$1');
  const keep = (text, string) => string ?? (text.length < 16 || isExact(text) ? text : `"${text}"`);
  return JSON.parse(line.replace(long, keep));
}

const spelt = (value) =>
  JSON.parse(JSON.stringify(value, (_, it) => (typeof it === 'bigint' ? String(it) : it)));

function interpret(folder, emit) {
  const options = ['model.toml', 'events.jsonl', '--engine', 'interpreter', '--emit', emit];
  const ran = spawnSync(command, ['run', ...options], { cwd: folder, encoding: 'utf8' });
  assert.ok(ran.status === 0 || ran.status === 1, ran.stderr);
  return linesOf(ran.stdout).map(parse);
}

function objectOf(line, types) {
  const typed = ([name, it]) => [name, /^long/.test(types[name]) && it !== null ? BigInt(it) : it];
  return Object.fromEntries(Object.entries(parse(line)).map(typed));
}

for (const name of readdirSync(cases).filter((name) => name !== 'README.md')) {
  test(name, async () => {
    const folder = join(cases, name);
    const model = await Model.loadAsync(join(folder, 'model.toml'));
    const copy = Model.load(structuredClone(model.source()));
    assert.equal(copy.hash, model.hash);
    const lines = linesOf(readFileSync(join(folder, 'events.jsonl'), 'utf8'));
    const objects = lines.map((line) => objectOf(line, model.input));
    const batch = await model.matchBatch(objects, { keepErrors: true });
    const [rows, ids] = [interpret(folder, 'rows'), interpret(folder, 'ids')];
    // The command writes the name of a port that has only a number as that number.
    for (const row of model.ports.length > 0 ? rows.flat() : []) row.port &&= String(row.port);
    assert.equal(rows.length, lines.length);

    for (const [at, line] of lines.entries()) {
      const message = ids[at].error?.replace(/^.*?: /, '');
      for (const event of [line, objects[at], new Map(Object.entries(objects[at]))]) {
        assert.equal(model.why(event).error, message ?? null);
        if (message) {
          assert.throws(() => model.match(event), { name: 'EventError', message });
          assert.ok(batch[at] instanceof EventError && batch[at].position === at);
          continue;
        }
        const decision = copy.decide(event);
        assert.deepEqual(
          spelt([model.match(event), decision.results, batch[at]]),
          Array(3).fill(rows[at]),
        );
        assert.deepEqual(decision.isDefault ? ['default'] : decision.ids, ids[at]);
      }
    }
  });
}
