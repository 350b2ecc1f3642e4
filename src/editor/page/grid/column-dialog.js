// The dialog that adds a column or changes one.

import {
  addColumn,
  changeColumn,
  designOf,
  isBuiltIn,
  isInMatrix,
  ownsField,
} from '../model/columns.js';
import { store } from '../model/store.js';
import { currentSection, currentTable, useOf } from '../model/view.js';
import { button, checkbox, field, hint, note, select, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { showDialog } from '../ui/overlays.js';
import { typeInput } from '../ui/type-input.js';
import { select as selectCell, selected } from './selection.js';
import { focusGrid } from './surface.js';

/** @import { Column, Section, Table } from '../types.js' */
/** @import { Design } from '../model/columns.js' */

/** @type {Record<string, [string, string][]>} */
const ROLES = {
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

/** Conditions go before the first action, and others at the end.
 * @param {Table} table @param {Design['role']} role */
function usualPlace({ columns }, role) {
  const roles = columns.map((column) => useOf(column)?.role);
  if (role === 'condition' && roles.includes('action')) return roles.indexOf('action');
  return role === 'action' && roles.includes(role) ? roles.lastIndexOf(role) + 1 : roles.length;
}

/** @param {Section} section @param {Design} design @param {(part: Partial<Design>) => void} set */
function details(section, design, set) {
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

  return [
    field('Tests', select(design.subject, SUBJECTS, choose)),
    design.subject === 'expression' &&
      field(
        'Expression',
        textInput(design.expression, (expression) => set({ expression }), formula),
      ),
    design.subject === 'field' && ownsField(section, design.name) && types(true),
    design.subject === 'field' &&
      ownsField(section, design.name) &&
      hint(known ? 'this is the type of the input field.' : 'the field is added to the input.'),
  ];
}

/** @param {{column?: Column, at?: number, role?: Design['role']}} what */
export async function showColumnDialog({ column, at, role }) {
  const [section, table] = [currentSection(), currentTable()];
  if (!section || !table || isBuiltIn(column)) return;
  const design = designOf(column);
  if (!column) design.role = role ?? (section.kind === 'match' ? 'data' : 'condition');
  const set = (/** @type {Partial<Design>} */ part) => void Object.assign(design, part);
  const setName = (/** @type {string} */ text) => {
    const known =
      design.role === 'condition' && section.fields.find(({ name }) => name === text.trim());
    set({ name: text.trim(), type: known ? known.type : design.type });
  };
  const isTaken = () =>
    table.columns.some((other) => other !== column && other.name === design.name);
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
        isInMatrix(section, column)
          ? hint('in a matrix, each heading after the first is a test.')
          : [
              field('Role', select(design.role, ROLES[section.kind], setRole)),
              details(section, design, set),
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
  focusGrid();
  if (!isAccepted) return;
  if (column) return changeColumn(column, design);
  const position = at ?? usualPlace(table, design.role);
  await addColumn(design, position);
  selectCell({ row: selected().active.row, column: position });
  focusGrid();
}
