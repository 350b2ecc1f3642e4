// A seeded random walk over the grid, held to a simple model of what was typed.

import assert from 'node:assert/strict';

/** @typedef {{id: number, cells: Record<string, string>}} Row */
/** @typedef {{columns: string[], rows: Row[], hit: string}} Sheet */

const MODEL = `# Notes on orders.

[input]
size = "string"   # as it is typed

[rules]
table = "t.csv"
# The only test.
conditions = ['size']
hit = "first" # or any other

[rules.actions]
# What to do.
step = "string" # in a word
note = "string"
`;
/** Each cell as it is written, in ways that the editor would not choose. */
const WRITTEN = [
  ['"s"', 'pack', '"a;b"'],
  ['m', '"007"', ''],
  ['"l"', 'ship', '"say ""x"""'],
  ['xl', '""', 'é'],
];
const COLUMNS = ['size', 'step', 'note'];
const WORDS = ['5', '48', 'gold', 'a;b', 'x y', '"q"', '< 7', 'Zed'];

export const FILES = {
  'model.toml': MODEL,
  't.csv': `Orders;;\r\n\r\n${[COLUMNS, ...WRITTEN].map((cells) => `${cells.join(';')}\r\n`).join('')}`,
};

/** @param {string} written */
const unquoted = (written) =>
  written.startsWith('"') ? written.slice(1, -1).replaceAll('""', '"') : written;

/** @param {number} seed */
function random(seed) {
  let state = seed;
  return (/** @type {number} */ below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** @param {Sheet} sheet @param {(name: string) => string} read */
function checkFiles({ columns, rows, hit }, read) {
  const [title, gap, header, ...lines] = read('t.csv').split('\r\n');
  assert.deepEqual([title, gap, header, lines.pop()], ['Orders;;', '', columns.join(';'), '']);
  const written = lines.map((line) =>
    [...`${line};`.matchAll(/("(?:[^"]|"")*"|[^;]*);/g)].map((it) => it[1]),
  );
  assert.deepEqual(
    written.map((cells) => cells.map(unquoted)),
    rows.map(({ cells }) => columns.map((name) => cells[name] ?? '')),
  );
  for (const [at, { id, cells }] of rows.entries()) {
    for (const [key, old] of (WRITTEN[id] ?? []).entries()) {
      if (cells[COLUMNS[key]] === unquoted(old))
        assert.equal(written[at][columns.indexOf(COLUMNS[key])], old);
    }
  }
  const notes = columns.filter((name) => !COLUMNS.includes(name)).sort();
  const [ignored = '[]'] = read('model.toml').match(/(?<=^ignore = ).*/m) ?? [];
  assert.deepEqual(JSON.parse(ignored).sort(), notes);
  assert.equal(read('model.toml').replace(/^ignore = .*\n/m, ''), MODEL.replace('first', hit));
}

/** @param {Awaited<ReturnType<typeof import('./support.js').edit>>} editor
 * @param {number} seed @param {number} steps */
export async function walk(editor, seed, steps) {
  const { button, cell, choose, heading, keys, menu, paste, press, shows, tab, save, read } =
    editor;
  const pick = random(seed);
  const word = () => `${WORDS[pick(WORDS.length)]}${pick(1000)}`;
  const rows = WRITTEN.map((cells, id) => ({
    id,
    cells: Object.fromEntries(cells.map((it, at) => [COLUMNS[at], unquoted(it)])),
  }));
  /** @type {Sheet[]} */
  let history = [{ columns: COLUMNS, rows, hit: 'first' }];
  let [now, ids] = [0, 100];

  /** Makes a step of the history. @param {(sheet: Sheet) => unknown} change */
  const edit = (change) => {
    const sheet = structuredClone(history[now]);
    change(sheet);
    history = [...history.slice(0, ++now), sheet];
  };
  /** @param {Sheet} sheet @param {number} row @param {number} column @param {string} text */
  const write = (sheet, row, column, text) => {
    sheet.rows[row] ??= { id: ids++, cells: {} };
    sheet.rows[row].cells[sheet.columns[column]] = text;
  };

  /** Each starts with the cursor in a cell. @type {Record<string, (row: number, column: number, sheet: Sheet) => Promise<unknown>>} */
  const moves = {
    async 'type downwards'(row, column) {
      for (const down of [0, 1]) {
        const text = word();
        await keys(`${text}\n`);
        edit((sheet) => write(sheet, row + down, column, text));
      }
    },
    async 'type across'(row, column, { columns: { length } }) {
      for (const at of [column, column + 1]) {
        const text = word();
        await keys(`${text}\t`);
        edit((sheet) => write(sheet, row + Math.floor(at / length), at % length, text));
      }
    },
    'drop what is typed': () => keys(word()).then(() => press('Escape')),
    async 'cancel a dialog, and type'(row, column) {
      await heading(column + 1).dblclick();
      await (pick(2) ? button('Cancel').click() : press('Escape'));
      await cell(row + 1, column + 1).click();
      await moves['type downwards'](row, column, history[now]);
    },
    async paste(row, column) {
      const texts = [word(), word()];
      await paste(`${texts.join('\r\n')}\r\n`);
      await shows('.cell', texts[1]);
      edit((sheet) => texts.map((text, down) => write(sheet, row + down, column, text)));
    },
    async 'insert a row'(row) {
      await press('Mod+Enter');
      edit(({ rows }) => rows.splice(row + 1, 0, { id: ids++, cells: {} }));
    },
    async 'remove a row'(row, _, { rows }) {
      if (rows.length < 3) return;
      await press('Mod+Delete');
      edit(({ rows }) => rows.splice(row, 1));
    },
    async 'move a row'(row) {
      await press('Alt+ArrowUp');
      if (row) edit(({ rows }) => rows.splice(row - 1, 2, rows[row], rows[row - 1]));
    },
    async 'add or remove a note'(_, column, { columns }) {
      await heading(column + 1).click({ button: 'right' });
      if (!COLUMNS.includes(columns[column])) {
        await menu('Remove column');
        return edit((sheet) => sheet.columns.splice(column, 1));
      }
      const name = `n${ids++}`;
      await menu('Insert column right…');
      await keys(name);
      await choose('Role', 'note');
      await button('Add column').last().click();
      edit((sheet) => sheet.columns.splice(column + 1, 0, name));
    },
    async 'change a setting'(_row, _column, sheet) {
      const hit = sheet.hit === 'first' ? 'unique' : 'first';
      await tab('Settings');
      await choose('Hit policy', hit);
      await tab('Table');
      edit((sheet) => Object.assign(sheet, { hit }));
      // Two choices in a row would be one step.
      await moves['insert a row'](_row, _column, sheet);
    },
    async undo() {
      for (let count = 1 + pick(3); count > 0; count--)
        await press('Mod+z').then(() => (now = Math.max(0, now - 1)));
      await press('Mod+Shift+z');
      now = Math.min(now + 1, history.length - 1);
    },
    save: () => save().then(() => checkFiles(history[now], read)),
  };

  const taken = [];
  try {
    for (let step = 0; step <= steps; step++) {
      const [sheet, names] = [history[now], Object.keys(moves)];
      const [row, column] = [
        pick(Math.min(sheet.rows.length, 15)),
        pick(Math.min(sheet.columns.length, 8)),
      ];
      const name = step === steps ? 'save' : names[pick(names.length)];
      taken.push(`${name} at ${row + 1}, ${column + 1}`);
      await cell(row + 1, column + 1).click();
      await moves[name](row, column, sheet);
    }
  } catch (cause) {
    throw new Error(`with the seed ${seed}: ${taken.join('; ')}`, { cause });
  }
}
