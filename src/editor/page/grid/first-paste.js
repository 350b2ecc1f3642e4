// A paste into a table that has no columns yet. Its first row names them.

import {
  addColumns,
  designOf,
  headingsOf,
  isUndeclared,
  ownsField,
  typePath,
} from '../model/columns.js';
import { freshRows } from '../model/edits.js';
import { store, valueAt } from '../model/store.js';
import { withCell } from '../model/table.js';
import { isSameName } from '../model/uses.js';
import { currentSection, currentTable } from '../model/view.js';
import { button, counted, hint, select } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { showDialog } from '../ui/overlays.js';
import { pastedBlock } from './clipboard.js';
import { ROLES } from './column-dialog.js';

/** @import { Section } from '../types.js' */
/** @import { Design } from '../model/columns.js' */

/** @type {[string, RegExp][]} */
const TYPES = [
  ['bool', /^(true|false)$/i],
  ['int', /^-?(0|[1-9]\d{0,8})$/],
  ['decimal', /^-?(0|[1-9]\d*)([.,]\d+)?%?$/],
  ['date', /^\d{4}-\d\d-\d\d$/],
];

/** The type that all the values in these cells look like. @param {string[]} cells */
function likelyType(cells) {
  const values = cells
    .flatMap((cell) => cell.split(/\.\.|, |[<>=!&|*()[\]\s]|^not|^-$|^null$/))
    .filter(Boolean);
  return (
    TYPES.find(([, pattern]) => values.length && values.every((it) => pattern.test(it)))?.[0] ??
    'string'
  );
}

/** What two headings such as `Value from` and `Value to` are the ends of. @param {string[]} pair */
function bandSubject([lower = '', upper = '']) {
  const subject = (/** @type {string} */ heading, /** @type {string} */ ends) =>
    heading
      .match(new RegExp(`^(?:(?:${ends})[ _](.+)|(.+)[ _](?:${ends}))$`, 'i'))
      ?.findLast(Boolean);
  const [from, to] = [subject(lower, 'from|min'), subject(upper, 'to|max')];
  return from && to && isSameName(from, to) ? from : undefined;
}

/** @param {Section} section @param {string[]} headings @param {string[][]} block */
function likelyDesigns(section, headings, block) {
  const names = ['input', 'values'].flatMap((key) => Object.keys(valueAt([key]) ?? {}));
  const typeOf = (/** @type {number} */ start, /** @type {number} */ end) =>
    likelyType(block.flatMap((cells) => cells.slice(start, end)));
  /** @type {Design[]} */
  const designs = [];
  for (let at = 0; at < headings.length; at += headingsOf(designs[designs.length - 1]).length) {
    const role =
      section.kind === 'match'
        ? 'data'
        : /^(id|priority|enabled|description|)$/i.test(headings[at])
          ? 'note'
          : at + 1 < headings.length
            ? 'condition'
            : 'action';
    const isOrdered = !['string', 'bool'].includes(typeOf(at, at + 2));
    const mayBeBand = role === 'condition' && at + 2 < headings.length && isOrdered;
    const band = mayBeBand && !isUndeclared(undefined) && bandSubject(headings.slice(at));
    const [name, end] = band ? [band, at + 2] : [headings[at], at + 1];
    const mayTest = role === 'condition' && !names.includes(name);
    const known = mayTest ? names.find((it) => isSameName(it, name)) : undefined;
    const declared = role === 'condition' && valueAt(typePath(['input', known ?? name]));
    designs.push({
      ...designOf(),
      name: known ?? name,
      headings: headings.slice(at, end),
      role,
      cells: band ? 'band' : 'tests',
      type: typeof declared === 'string' ? declared : typeOf(at, end),
    });
  }
  return designs;
}

/** @param {DataTransfer} clipboard */
export async function pasteFirstColumns(clipboard) {
  const [section, table, [header, ...block] = []] = [
    currentSection(),
    currentTable(),
    pastedBlock(clipboard) ?? undefined,
  ];
  if (!section || !table || !header) return;
  const present = (/** @type {string} */ name) =>
    table.columns.find((it) => isSameName(it.name, name));
  const headings = header.map((name) => name.trim());
  const all = likelyDesigns(section, headings, block);
  const designs = all.filter(({ name, cells }) => cells === 'band' || !present(name));
  /** @param {Design} design */
  const line = (design) => {
    const set = (/** @type {'role' | 'type'} */ key) => (/** @type {any} */ value) =>
      Object.assign(design, { [key]: value });
    const hasType = design.role === 'condition' ? ownsField(design.name) : design.role !== 'note';
    return [
      h('b', null, design.name),
      design.cells === 'band'
        ? h('span', null, 'A band, with both its ends')
        : select(design.role, ROLES[section.kind], set('role'), {
            'aria-label': `Role of ${design.name}`,
          }),
      hasType
        ? select(design.type, store.workspace.types, set('type'), {
            'aria-label': `Type of ${design.name}`,
          })
        : h('span'),
    ];
  };
  /** @type {Parameters<typeof addColumns>[2]} */
  const fill = (table, added) => {
    const fresh = added.values();
    const columns = all.flatMap((design) =>
      headingsOf(design).flatMap(
        () => (designs.includes(design) ? fresh.next().value : present(design.name)) ?? [],
      ),
    );
    const rows = freshRows(
      table,
      block.map(() => []),
    );
    return rows.map((row, at) =>
      columns.reduce((row, column, across) => withCell(row, column, block[at][across] ?? ''), row),
    );
  };
  const add = () => addColumns(designs, table.columns.length, fill);
  if (isUndeclared(undefined)) return add();
  showDialog(`Paste ${counted(block.length, 'row')}`, (close) => ({
    body: [
      hint('the first row names the columns. Check what each of them is.'),
      h('div.designs', null, designs.map(line)),
    ],
    actions: [button('Cancel', close), h('button.button.primary', { autofocus: true }, 'Paste')],
    submit() {
      close();
      add();
    },
  }));
}
