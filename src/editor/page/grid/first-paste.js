// A paste into a table that has no columns yet. Its first row names them.

import { addColumns, designOf, isUndeclared, ownsField } from '../model/columns.js';
import { freshRows } from '../model/edits.js';
import { store } from '../model/store.js';
import { withCell } from '../model/table.js';
import { isSameName } from '../model/uses.js';
import { currentSection, currentTable } from '../model/view.js';
import { button, counted, hint, select } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { showDialog } from '../ui/overlays.js';
import { pastedBlock } from './clipboard.js';
import { ROLES } from './column-dialog.js';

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
  /** @type {Design[]} */
  const all = header.map((name, at) => ({
    ...designOf(),
    name: name.trim(),
    role:
      section.kind === 'match'
        ? 'data'
        : /^(id|priority|enabled|description|)$/i.test(name.trim())
          ? 'note'
          : at + 1 < header.length
            ? 'condition'
            : 'action',
    type: likelyType(block.map((cells) => cells[at] ?? '')),
  }));
  const designs = all.filter(({ name }) => !present(name));
  /** @param {Design} design */
  const line = (design) => {
    const set = (/** @type {'role' | 'type'} */ key) => (/** @type {any} */ value) =>
      Object.assign(design, { [key]: value });
    const hasType = design.role === 'condition' ? ownsField(design.name) : design.role !== 'note';
    return [
      h('b', null, design.name),
      select(design.role, ROLES[section.kind], set('role'), {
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
    const columns = all.map((design) => present(design.name) ?? added[designs.indexOf(design)]);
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
