// The dialog that adds a column or changes one.

import {
  addColumns,
  changeColumn,
  designOf,
  isBuiltIn,
  isUndeclared,
  ownsField,
} from '../model/columns.js';
import { store } from '../model/store.js';
import { isBandEnd, isSameName } from '../model/uses.js';
import { currentSection, currentTable, useOf } from '../model/view.js';
import { button, checkbox, field, hint, note, select, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { focusHome } from '../ui/focus.js';
import { showDialog } from '../ui/overlays.js';
import { typeInput } from '../ui/type-input.js';
import { select as selectCell, selected } from './selection.js';

/** @import { Column, Section, Table } from '../types.js' */
/** @import { Design } from '../model/columns.js' */

/** @type {Record<string, [string, string][]>} */
export const ROLES = {
  rules: [
    ['condition', 'Condition'],
    ['action', 'Action'],
    ['note', 'Note, which the rules ignore'],
  ],
  match: [
    ['data', 'Typed column'],
    ['note', 'Note, which the condition ignores'],
  ],
};

/** @type {[string, string][]} */
const SUBJECTS = [
  ['field', 'The field of this name'],
  ['expression', 'An expression'],
  ['predicates', 'A whole predicate in each cell'],
];

/** @type {[string, string][]} */
const CELLS = [
  ['tests', 'Tests, such as >= 18 or gold'],
  ['prefixes', 'Prefixes, such as SW1'],
  ['band', 'The two ends of a band'],
];

/** Conditions go before the first action, and others at the end.
 * @param {Table} table @param {Design['role']} role */
function usualPlace({ columns }, role) {
  const roles = columns.map((column) => useOf(column)?.role);
  if (role === 'condition' && roles.includes('action')) return roles.indexOf('action');
  return role === 'action' && roles.includes(role) ? roles.lastIndexOf(role) + 1 : roles.length;
}

/** @param {Section} section @param {Design} design @param {(part: Partial<Design>) => void} set
 * @param {Column} [column] */
function details(section, design, set, column) {
  const types = (optional = false) =>
    h(
      'div.field',
      null,
      h('span.label', null, 'Type'),
      typeInput(design.type, store.workspace.types, (type) => set({ type }), { optional }),
    );
  if (design.role === 'note') return null;
  if (design.role === 'data') return types();
  if (design.role === 'action') {
    const label = 'Cells are expressions, such as income * 0.1';
    return [types(), checkbox(label, design.calculates, (calculates) => set({ calculates }))];
  }
  const known = section.fields.find(({ name }) => name === design.name);
  const choose = (/** @type {any} */ subject) => set({ subject, type: known?.type ?? design.type });
  const formula = { class: 'mono', placeholder: 'debt / income', required: true };
  const ownsIt = design.subject === 'field' && ownsField(design.name);
  const isBand = isBandEnd(useOf(column));
  const cells = column && !isBand ? CELLS.slice(0, -1) : CELLS;
  return [
    field('Tests', select(design.subject, SUBJECTS, choose)),
    design.subject === 'expression' &&
      field(
        'Expression',
        textInput(design.expression, (expression) => set({ expression }), formula),
      ),
    ownsIt && types(true),
    ownsIt &&
      hint(known ? 'this is the type of the input field.' : 'the field is added to the input.'),
    design.subject !== 'predicates' &&
      field(
        'Cells hold',
        select(design.cells, cells, (/** @type {any} */ cells) => set({ cells }), {
          disabled: isBand,
        }),
      ),
    design.cells === 'band' && !column && hint('a band includes both its ends.'),
    design.cells === 'prefixes' &&
      hint('for SW1 to win over SW, set the hit policy in Settings to the longest prefix.'),
  ];
}

/** @param {{column?: Column, at?: number, role?: Design['role'], name?: string}} what */
export async function showColumnDialog({ column, at, role, name }) {
  const [section, table] = [currentSection(), currentTable()];
  if (!section || !table || isBuiltIn(column)) return;
  const design = designOf(column);
  let chosenType = design.type;
  if (!column) design.role = role ?? (section.kind === 'match' ? 'data' : 'condition');
  const set = (/** @type {Partial<Design>} */ part) => {
    if (!('name' in part)) chosenType = part.type ?? chosenType;
    Object.assign(design, part);
  };
  const setName = (/** @type {string} */ text) => {
    const known =
      design.role === 'condition' && section.fields.find(({ name }) => name === text.trim());
    // A name that was known on the way to this one has not chosen its type.
    set({ name: text.trim(), type: known ? known.type : chosenType });
  };
  const isTaken = () =>
    table.columns.some((other) => other !== column && isSameName(other.name, design.name));
  if (name) setName(name);
  const unused = section.fields.filter(({ name }) => !table.columns.some((it) => it.name === name));
  let isAccepted = false;

  await showDialog(column ? 'Column settings' : 'Add a column', (close) => {
    const list = design.role === 'condition' ? 'fields' : null;
    const name = textInput(design.name, setName, {
      autofocus: true,
      required: true,
      pattern: '.*\\S.*',
      list,
    });
    const setRole = (/** @type {any} */ role) => {
      set({ role });
      setName(design.name);
    };
    return {
      body: [
        field(
          'Name',
          name,
          isTaken() && note({ severity: 'error', message: 'another column has this name' }),
        ),
        h(
          'datalist',
          { id: 'fields' },
          unused.map(({ name }) => h('option', { value: name })),
        ),
        isUndeclared(column)
          ? section.kind === 'rules' && hint('in a matrix, each heading after the first is a test.')
          : [
              field('Role', select(design.role, ROLES[section.kind], setRole)),
              details(section, design, set, column),
            ],
      ],
      actions: [
        button('Cancel', close),
        h('button.button.primary', null, column ? 'Apply' : 'Add column'),
      ],
      submit() {
        isAccepted = !isTaken();
        if (isAccepted) close();
      },
    };
  });
  if (!isAccepted) return;
  if (column) return changeColumn(column, design);
  const position = at ?? usualPlace(table, design.role);
  if (await addColumns([design], position))
    selectCell({ row: selected().active.row, column: position });
  focusHome();
}
