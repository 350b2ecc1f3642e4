import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Decimal, Model } from 'rowmatch';
import { echo, echoModel, example, fares } from './support.mjs';

test('a long is a bigint where a number would lose digits', () => {
  const longs = [2 ** 53 - 1, 1 - 2 ** 53, -1, 2n ** 53n, -(2n ** 53n) - 1n, -(2n ** 63n)];
  assert.deepEqual(echo('list<long>', longs), longs);
  assert.deepEqual(echo('list<long?>', [1, null], { longs: 'bigint' }), [1n, null]);
});

test('a decimal is a Decimal where a number would lose digits', () => {
  const numbers = [0.1, -19.99, 0.1 + 0.2, 1e21, 1e-30];
  assert.deepEqual(echo('list<decimal>', numbers), numbers);
  assert.equal(echo('decimal', '2.500000000000000000'), 2.5);
  for (const text of ['0.333333333333333333', '9007199254740993', `-0.00${'7'.repeat(38)}`]) {
    const exact = echo('decimal', text);
    assert.ok(exact instanceof Decimal);
    assert.deepEqual([String(exact), JSON.stringify(exact), +exact], [text, `"${text}"`, +text]);
    assert.deepEqual(echo('decimal', exact), exact);
    assert.equal(echo('decimal', text, { decimals: 'number' }), +text);
  }
  assert.equal(echo('decimal', '1.50', { decimals: 'string' }), '1.50');
  assert.equal(String(echo('decimal', 10n ** 30n + 1n)), String(10n ** 30n + 1n));
});

test('other values come back whole', () => {
  const doubles = [-0, Number.NaN, Number.MIN_VALUE];
  assert.deepEqual(echo('list<double>', new Float64Array(doubles)), doubles);
  const texts = ['', 'a', 'Kraków', '😀\0', '\uFEFFa', 'x'.repeat(65_520), 'é'.repeat(100_000)];
  for (const text of texts) assert.equal(echo('string', text), text);
  assert.equal(echo('instant', new Date(-1)), '1969-12-31T23:59:59.999Z');
  assert.equal(echo('date', { toJSON: () => '2025-01-02' }), '2025-01-02');
});

test('strings that are alike are not mixed up', () => {
  const model = echoModel('string');
  for (let length = 1; length < 140; length++) {
    for (let at = 0; at < length; at++) {
      const x = `${'a'.repeat(at)}b`.padEnd(length, 'a');
      assert.equal(model.match({ x })[0].y, x);
    }
  }
});

test('a value that does not fit fails its event', () => {
  const samples = {
    int: [2 ** 31, 1.5, '1', true, null, undefined, {}, [], Symbol('x'), () => 1],
    long: [2 ** 53 + 2, 2n ** 64n],
    decimal: [Number.NaN],
    string: [1, 1n, '\uD83D', new Date(0), {}],
    instant: [new Date(Number.NaN), new Date(8.64e15)],
    'list<int>': ['12', new Set()],
    '{a: int?}': [1, 'text', [], new Date(0), Promise.resolve({})],
  };
  for (const [type, values] of Object.entries(samples)) {
    const model = echoModel(type);
    for (const x of values) assert.throws(() => model.match({ x }), { kind: 'input', field: 'x' });
  }
  assert.throws(() => echo('list<{a: int}>', [{ a: 1 }, {}]), { field: 'x[1].a' });
  for (const event of [null, undefined, 1, [], '[', Promise.resolve({})]) {
    assert.throws(() => echoModel('int?').match(event), { name: 'EventError' });
  }
});

test('names may be spelt otherwise', () => {
  const model = echoModel('{big_one: int?}?');
  assert.deepEqual(model.match({ X: { bigOne: 1, other: model } }), [{ y: { big_one: 1 } }]);
  assert.deepEqual(model.match({ X: 1, x: null }), [{ y: null }]);
  assert.deepEqual(model.match({ x: undefined }), [{ y: null }]);
  assert.throws(() => model.match({ X: {}, x_: {} }), { name: 'EventError' });
});

test('any name stays a name', () => {
  const names = ['__proto__', 'constructor', 'toString', '"]; throw 1; //\\'];
  const input = names.map((name) => `inputs.in.${JSON.stringify(name)} = "int?"`);
  const model = Model.load({ text: `${input.join('\n')}\noutputs.out = "in"` });
  const all = (value) => Object.fromEntries(names.map((name) => [name, value]));
  assert.deepEqual(model.match(all(1)), [all(1)]);
  assert.deepEqual(model.match({}), [all(null)]);
});

test('a caller may change a result', () => {
  const model = fares('>= 18,2');
  model.match({ age: 30 })[0].fare = 0;
  assert.deepEqual(model.match({ age: 30 }), [{ fare: 2 }]);
});

test('rows beyond those that are kept are right too', () => {
  const names = Array.from({ length: 256 }, (_, at) => `c${at}`);
  const rows = Array.from({ length: 2 ** 13 + 2 }, (_, at) => `${at}${','.repeat(255)}${-at}\n`);
  const columns = names.map((name) => `columns.${name} = 'int'`).join('\n');
  const text = `input.x = 'int'\n[match]\ntable = 't.csv'\nwhen = '#x == #ROW.c0'\n${columns}`;
  const model = Model.load({ text, tables: { 't.csv': `${names}\n${rows.join('')}` } });
  for (let x = rows.length - 4; x < rows.length; x++) assert.equal(model.match({ x })[0].c255, -x);
});

test('a decision names its ports, outputs and rows', () => {
  const trade = { symbol: 'IBM', quantity: 25_000 };
  const filter = Model.load(example('trades/model.toml'));
  assert.deepEqual(filter.ports, ['BigTrades', 'AllTheRest']);
  assert.deepEqual(
    [filter.decide(trade).outputs, filter.decide(trade).trail],
    [['BigTrades'], null],
  );
  const flow = Model.load(example('trades/flow.toml'), { trail: true });
  const { outputs, tableRows, trail, hash } = flow.decide(trade);
  assert.deepEqual(
    [outputs, tableRows[0].quote, trail.quote, hash],
    [['BigTrades'], 1, [1], flow.hash],
  );
  assert.equal(flow.outputs.BigTrades.value, 'double');
  assert.match(`${fares('< 18,1').why({ age: 30 })}`, /< 18/);
});

test('asOf fixes now', async () => {
  const model = Model.load({ text: "input.x = 'int?'\nresult.y = 'now()'", asOf: new Date(0) });
  assert.equal(model.match({}, { asOf: new Date(60_000) })[0].y, '1970-01-01T00:01:00Z');
  assert.deepEqual(await model.matchBatch([{}]), [[{ y: '1970-01-01T00:00:00Z' }]]);
  assert.throws(() => model.match({}, { asOf: '2025' }), TypeError);
});

test('a model or an option that is invalid says why', async () => {
  assert.throws(() => fares('<,1'), { name: 'ModelError', message: /fares\.csv/ });
  await assert.rejects(Model.loadAsync('missing.toml'), { name: 'ModelError' });
  assert.throws(() => echoModel('int', { as_of: new Date() }), /as_of/);
  assert.throws(() => echoModel('int', { tables: { 'a.csv': '' } }), /names no table `a.csv`/);
});
