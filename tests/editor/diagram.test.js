// Decisions and flows, built and changed in their diagrams.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { edit, example, FEES } from './support.js';

test('a decision is built from an empty folder, tried, given an example and saved', async (t) => {
  const {
    page,
    button,
    choose,
    connect,
    fill,
    keys,
    menu,
    node,
    paste,
    press,
    shows,
    tab,
    type,
    save,
    read,
    command,
  } = await edit(t, {});
  await page.getByRole('button', { name: /^Decision/ }).click();
  for (const [name, kind] of [
    ['age', 'int'],
    ['value', 'decimal'],
  ]) {
    await button('Add input').click();
    await keys(name);
    await choose('Type', kind);
    await button('Add').click();
  }
  await button('Add table').click();
  await keys('driver\n');
  await shows('.empty', 'No columns yet');
  await paste('age\tFactor\n< 25\t1.5\n>= 25\t1\n');
  await button('Paste').click();
  await tab('Diagram');

  await button('Add formula').click();
  await keys('risk\nvalu\n * driver.Fctor');
  await shows('.inspector .mark.error', 'Fctor');
  for (const _ of 'ctor') await press('Backspace');
  await keys('\n * ');
  await connect('age', 'risk');
  await keys(' / 100');
  await node('risk').locator('.outlet').click();
  await menu('Add result…');
  await keys('premium\n');
  await press('Home');
  await keys('round half u\n');
  await press('End');
  await keys(', 2)');
  await shows('.status', 'No errors');

  await button('Try').click();
  await fill({ age: '20', value: '1000' });
  await shows('.node.hit', 'driverRow 2 → 1.5');
  await shows('.node.hit', /risk300/);
  await button('Keep as example').click();
  await shows('.status', '1 example passes');
  await button('Examples').click();
  await node('driver').locator('.face').click();
  await type(1, 3, '2');
  await shows('.example.error', /300.*400/);
  await press('Mod+z');
  await shows('.example.ok', 'age 20');
  await save();
  assert.equal(read('driver.csv'), 'id,age,Factor\n1,< 25,1.5\n2,>= 25,1\n');
  assert.match(
    read('model.toml'),
    /\[tables.driver\][^[]*\["age"\][^[]*\[values\]\nrisk = "value \* driver.Factor \* age \/ 100"\n\n\[result\]/,
  );
  assert.match(command(['run', 'model.toml'], '{"age": 30, "value": 100}'), /"premium":30/);
  command(['test', 'model.toml']);
});

/** @param {Awaited<ReturnType<typeof edit>>} editor @param {string} name @param {string} to */
async function rename({ keys, menu, node }, name, to) {
  await node(name).first().click({ button: 'right' });
  await menu('Rename…');
  await keys(`${to}\n`);
}

test('a new name follows every use, and nothing that only looks like one', async (t) => {
  const model = `[input]
price = "decimal" # net
items = "list<{price: decimal}>"
tier = "string"

[tables.fees]
table = "fees.csv"
conditions = ["price", "tier"]
actions.Fee = { type = "decimal", expressions = true }

[values]
dear = 'count(items[price > 5]) + price + string length("price")'
total = "sum(for price in fees return price.Fee) + count(fees[Fee > price])"

[result]
price = "price + dear + total"

[[examples]]
input = { price = 10, items = [{ price = 6 }], tier = "price" }
output = { price = 46 }
`;
  const table = 'price,tier,Fee\n<= price * 2,price,price + 0\n> 0,,"min(price, 10)"\n';
  const editor = await edit(t, { 'model.toml': model, 'fees.csv': table });
  const { button, heading, node, retype, shows, save, read, command } = editor;
  await button('Try').click();
  await editor.fill({ price: '12' });
  await rename(editor, 'price', 'net price');
  await shows('.node', 'net price');
  const entry = editor.page.locator('aside').getByLabel('net price', { exact: true });
  assert.equal(await entry.inputValue(), '12');
  await rename(editor, 'fees', 'charges');
  await node('charges').locator('.face').click();
  await heading(3).dblclick();
  await retype('Name', 'Due');
  await button('Apply').click();
  await save();
  assert.equal(
    read('fees.csv'),
    'net price,tier,Due\n<= net price * 2,price,net price + 0\n> 0,,"min(net price, 10)"\n',
  );
  for (const line of [
    '"net price" = "decimal" # net',
    'count(items[price > 5]) + net price + string length(',
    'sum(for price in charges return price.Due) + count(charges[Due > net price])',
    'price = "net price + dear + total"',
    'input = { "net price" = 10, items = [{ price = 6 }], tier = "price" }\noutput = { price = 46 }',
  ]) {
    assert.ok(read('model.toml').includes(line), `${line} in ${read('model.toml')}`);
  }
  command(['test', 'model.toml']);
});

test('a name that would change a meaning is refused, and a workbook keeps its headings', async (t) => {
  const fraud = await edit(t, example('fraud'));
  await rename(fraud, 'resale', 'i');
  await fraud.shows('.toast', 'would change the meaning');
  await rename(fraud, 'served_countries', 'served');
  await fraud.save();
  assert.match(fraud.read('rules.csv'), /in served\b/);
  fraud.command(['test', 'model.toml']);

  const motor = await edit(t, example('motor'));
  await rename(motor, 'age', 'years');
  await rename(motor, 'area', 'zone');
  await motor.save();
  assert.match(
    motor.read('model.toml'),
    /\[\{ column = "age", expression = "years" \}, "vehicle_group"/,
  );
  motor.command(['test', 'model.toml']);
});

test('a table is connected and disconnected, and a part is removed', async (t) => {
  const model = FEES['model.toml']
    .replace('[rules]', '[tables.fees]')
    .replace('"age", "tier"', '"age"');
  const files = {
    'model.toml': `${model}\n[result]\nfee = "fees.fee"\n`,
    'fees.csv': 'age,fee\n< 18,4\n',
  };
  const { button, connect, gone, menu, node, tab, type, save, read } = await edit(t, files);
  await connect('tier', 'fees');
  await button('Add column').last().click();
  await type(1, 2, 'gold');
  await tab('Diagram');
  await node('fees').click({ button: 'right' });
  await menu('Disconnect age');
  await tab('Diagram');
  await gone('.edges g:nth-child(3)');
  await node('age').locator('.face').press('Delete');
  await save();
  assert.equal(
    read('model.toml'),
    files['model.toml'].replace('age = "int"\n', '').replace('"age"', '"tier"'),
  );
  assert.equal(read('fees.csv'), 'tier,fee\ngold,4\n');
});

test('a flow is rewired, and a renamed step keeps its readers', async (t) => {
  const editor = await edit(t, example('trades'), { model: 'flow.toml' });
  const { connect, keys, menu, node, shows, save, read, command } = editor;
  await rename(editor, 'quote', 'lookup');
  await shows('.node', 'lookup');
  await connect('size', 'Unpriced', 1);
  await node('lookup').locator('.outlet').nth(1).click();
  await menu('Add output…');
  await keys('Unknown\n');
  await node('AllTheRest').locator('.face').press('Delete');
  await save();
  assert.match(read('flow.toml'), /drop = \["lookup"\]\nadd.value = "lookup.Price \* quantity"/);
  const streams = command(['run', 'flow.toml', 'events.csv', '--to', 'csv', '--select', 'stream']);
  assert.equal(streams, 'stream\nBigTrades\nUnpriced\nBigTrades\nUnpriced\nUnknown\n');
});

test('matrices, bands and prefixes say what they are, and events show in rows and in money', async (t) => {
  const files = example('motor');
  const { page, button, choose, node, shows, tab, type, upload } = await edit(t, files);
  const open = async (/** @type {string} */ name) => {
    await tab('Diagram');
    await node(name).locator('.face').click();
    return page.locator('.heading .kind').allTextContents();
  };
  assert.deepEqual((await open('driver')).slice(0, 2), ['Whenage from', 'Whenage up to']);
  assert.equal((await open('area'))[0], 'Whenpostcode starts with');
  assert.deepEqual((await open('base')).slice(0, 2), ['Whenvehicle_group ↓', 'Whenarea.Area →']);
  await upload('Load events', 'events.jsonl', files['events.jsonl']);
  await shows('[aria-rowindex="1"] .events', '1');
  await type(1, 2, '264');
  await button('Edit as CSV').click();
  await button('Changes').click();
  await shows('.figure', /Total premium\+24.00 \(0.80%\)from 2,988.41 to 3,012.41/);
  await choose('Divide events.jsonl by', 'area.Area');
  await shows('.bars', /Rural\+24.00/);
  await shows('.histogram', '1');
});

test('the start screen takes a workbook, a CSV file and whatever import reads', async (t) => {
  const { 'tariff.xlsx': workbook } = example('motor');
  const given = { 'tariff.xlsx': workbook, 'fees.csv': FEES['fees.csv'], ...example('import') };
  for (const [name, content] of Object.entries(given).filter(
    ([name]) => !name.endsWith('.jsonl'),
  )) {
    const { page, shows, upload, command } = await edit(t, {});
    await upload('Start from a file', name, content);
    await shows('.title', /Saved$/);
    await page.locator('.node, .cell').first().waitFor();
    command(['check', 'model.toml']);
  }
  const { at, shows, upload } = await edit(t, { 'fees.csv': 'other' });
  await upload('Start from a file', 'fees.csv', FEES['fees.csv']);
  await shows('.note', 'already has another fees.csv');
  assert.deepEqual(fs.readdirSync(at('.')), ['fees.csv']);
});
