// Forms and dialogs amend the model file, and say what they mean.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { edit, example, FEES } from './support.js';

const COMMENTED = `# Fees.

[input]
# In years.
age = { type = "int", range = ">= 0" } # at the start

# What they have bought.
[input.tier]
type = "string" # as the shop spells it
values = [
  "basic", # the default
  # The dear one.
  "gold",
]

[rules]
table = "fees.csv"
conditions = ["age", "tier"]
# One fee each.
hit = "first" # in table order
# Until the next review.
expires = 2999-01-01 # agreed
actions.fee = "decimal"

[rules.default]
# If all else fails.
fee = 1 # nominal
`;

test('settings keep every comment, and read ranges, dates and percentages', async (t) => {
  const { choose, retype, shows, tab, save, read } = await edit(t, {
    ...FEES,
    'model.toml': COMMENTED,
  });
  await tab('Settings');
  await retype('Allowed values of age', '>= 1');
  await retype('Allowed values of tier', '');
  await retype('Allowed values of tier', 'basic, gold, silver');
  await choose('Hit policy', 'all');
  await retype('Expires', '2998-06-30');
  await retype('fee', '15%');
  await shows('.status', 'No errors');
  await save();
  const expected = COMMENTED.replace('>= 0', '>= 1')
    .replace('"gold",\n', '"gold",\n  "silver",\n')
    .replace('"first"', '"all"')
    .replace('2999-01-01', '2998-06-30')
    .replace('= 1 #', '= "15%" #');
  assert.equal(read('model.toml'), expected);

  await retype('Allowed values of tier', '[A..N)');
  await retype('Expires', '');
  await retype('fee', '');
  await save();
  assert.match(read('model.toml'), /^range = "\[A..N\)"$/m);
  assert.doesNotMatch(read('model.toml'), /expires|values|rules.default/);
  assert.deepEqual(read('model.toml').match(/#.*/g)?.sort(), COMMENTED.match(/#.*/g)?.sort());
});

test('a hit policy that does not suit the actions says why', async (t) => {
  const { choose, shows, tab } = await edit(t, example('credit'));
  await tab('Settings');
  await choose('Hit policy', 'sum');
  await shows('.field .note', 'cannot combine values of the type string');
});

test('a field goes with its last condition, unless a cell still reads it', async (t) => {
  const files = example('credit');
  const { button, choose, heading, menu, press, save, read, command } = await edit(t, files);
  await heading(5).click({ button: 'right' });
  await menu('Remove column');
  await heading(4).dblclick();
  await choose('Role', 'note');
  await button('Apply').click();
  await save();
  assert.match(read('model.toml'), /\[input\]\nage = "int"\nincome = "decimal\?"\n/);
  assert.equal(command(['run', 'model.toml', '--emit', 'ids'], '{"age": 17}'), '[10]\n');
  command(['check', 'model.toml']);
  await press('Mod+z');
  await press('Mod+z');
  await save();
  for (const name of Object.keys(files)) assert.equal(read(name), files[name]);
});

test('a new condition has no type until one is chosen', async (t) => {
  const { button, choose, keys, menu, type, save, command } = await edit(t, FEES);
  await button('Add column').click();
  await menu('Add condition');
  await keys('claims\n');
  await choose('Type', 'int');
  await button('Add column').last().click();
  await type(3, 3, '<= 2');
  await save();
  assert.equal(command(['run', 'model.toml'], '{"age": 70, "tier": "", "claims": 10}'), '[]\n');
});

test('a renamed action or field is followed by cells, defaults and examples', async (t) => {
  const files = example('credit');
  const { button, heading, keys, retype, shows, tab, save, read, command } = await edit(t, files);
  await heading(6).dblclick();
  await retype('Name', 'verdict');
  await button('Apply').click();
  await shows('.heading', 'verdict');
  await tab('Settings');
  await retype(button('Remove income').locator('..').getByLabel('Field name'), 'pay');
  await keys('\n');
  await save();
  const renamed = (/** @type {string} */ name) =>
    `${files[name]}`.replaceAll('status', 'verdict').replace(/income(?! unknown| matters)/g, 'pay');
  for (const name of ['model.toml', 'credit.csv', 'examples.csv'])
    assert.equal(read(name), renamed(name));
  command(['test', 'model.toml']);
});

const FLOW = `[input]
n = "int"

[steps.size]
type = "filter"
predicates = [
  "n > 100", # big
  "n > 10",
  "n > 1",
]

[outputs]
Big = "size.1"
Middle = "size.2"
Small = "size.3"
`;

test('connections follow their predicate when it moves, is named or is removed', async (t) => {
  const { page, button, keys, node, retype, shows, save, read } = await edit(t, {
    'model.toml': FLOW,
  });
  const outputs = () => save().then(() => read('model.toml').match(/size\.\w+/g));
  await node('size').locator('.face').click();
  await button('Move down').first().click();
  assert.deepEqual(await outputs(), ['size.2', 'size.1', 'size.3']);
  await retype('Name of port 2', 'large');
  await button('Move up').last().click();
  await button('Add predicate').click();
  await keys('n < 0');
  assert.deepEqual(await outputs(), ['size.large', 'size.1', 'size.2']);
  assert.match(read('model.toml'), /"n > 100", # big\n.*\n\]\nports = \["1", "2", "large", "4"\]/);
  assert.equal(await page.getByLabel('Name of port 2').inputValue(), '');
  await retype('Name of port 3', 'huge');
  await button('Remove predicate').first().dblclick();
  assert.deepEqual(await outputs(), ['size.huge', 'size.removed', 'size.1']);
  await shows('.status', '1 error');
});

test('another table under Source gets no edits of the old one, and Undo brings those back', async (t) => {
  const other = FEES['fees.csv'].replace('9', '99');
  const { page, press, rewrite, shows, tab, type, save, read } = await edit(t, {
    ...FEES,
    'other.csv': other,
  });
  await type(1, 3, '5');
  await rewrite('fees', 'other');
  await shows('.banner', 'no longer reads fees.csv');
  await save();
  await shows('.toast', /^Saved$/);
  assert.deepEqual([read('fees.csv'), read('other.csv')], [FEES['fees.csv'], other]);
  await tab('Table');
  await shows('.cell', '99');
  // Typing that pauses, as it may on a busy machine, is more than one step.
  while (!(await page.locator('.facts').allTextContents()).join().startsWith('fees.csv'))
    await press('Mod+z');
  await shows('.cell.edited', '5');
});

test('a delimiter under Source reaches the grid', async (t) => {
  const { rewrite, shows, tab, headings } = await edit(t, {
    ...FEES,
    'fees.csv': FEES['fees.csv'].replaceAll(',', '!'),
  });
  await rewrite('hit', 'delimiter = "!"\nhit');
  await shows('.status', 'No errors');
  await tab('Table');
  assert.deepEqual(await headings(), ['age', 'tier', 'fee']);
});
