// A decision as a graph of its inputs, constants, tables, formulas and results.

import { showColumnDialog } from '../../grid/column-dialog.js';
import { problemsAt, settled } from '../../model/checker.js';
import { removeColumns } from '../../model/columns.js';
import { usageOf } from '../../model/events.js';
import { rename } from '../../model/renaming.js';
import { scopeAt, sectionAt, sections, tableOf } from '../../model/sections.js';
import { membersOf, pathKey, setting, valueText } from '../../model/settings.js';
import { amend, amendWhileTyping, report, setValue, store, valueAt } from '../../model/store.js';
import { currentTable, show, useOf } from '../../model/view.js';
import { outcomeOf } from '../../panels/trial.js';
import { button, counted, field, hint, note, select, textInput } from '../../ui/controls.js';
import { h } from '../../ui/dom.js';
import { confirm, toast } from '../../ui/overlays.js';
import { typeInput } from '../../ui/type-input.js';
import { expressionInput, focusExpression } from '../expression.js';
import { openSection, revealPart } from '../navigation.js';
import { fieldLine } from '../schema.js';
import { askName } from './naming.js';

/** @import { Path } from '../../types.js' */
/** @import { IconName } from '../../ui/icons.js' */
/** @import { Edge, Graph, Node, Outlet } from './graph.js' */

/** The kind and the icon of the members of each key. @type {Record<string, [string, IconName]>} */
const GROUPS = {
  input: ['input', 'input'],
  constants: ['constant', 'constant'],
  tables: ['table', 'rules'],
  functions: ['function', 'code'],
  values: ['formula', 'formula'],
  result: ['result', 'result'],
};

const namesIn = (/** @type {string[]} */ ...keys) =>
  keys.flatMap((key) => membersOf(valueAt([key])).map(([name]) => name));
const takenNames = () => namesIn('input', 'constants', 'tables', 'functions', 'values');

/** A formula stands alone, or beside its type. @param {Path} path */
const formulaPath = (path) => (typeof valueAt(path) === 'object' ? [...path, 'value'] : path);

/** What a formula or a condition writes to read a node. Of a table, that is its first action.
 * @param {Node} node */
function reference({ name, path, kind }) {
  const { actions, columns } = valueAt(path) ?? {};
  const [first] = kind === 'table' ? membersOf(actions ?? columns) : [];
  return first ? `${name}.${first[0]}` : name;
}

/** The same in the decision's language. @param {Node} node */
function spelt(node) {
  const plain = reference(node);
  const offered = scopeAt([]).completions.find(
    ({ text }) => text.replace(/^#(input\.|MODEL\.)?|[`"(]/g, '') === plain,
  );
  return offered?.text ?? plain;
}

/** @param {Path} path @param {string | null | undefined} type @returns {Node} */
function nodeAt(path, type) {
  const [[kind, icon], value, section] = [
    GROUPS[path.at(-2) ?? ''],
    valueAt(path),
    sectionAt(path),
  ];
  const name = section?.name ?? `${path.at(-1)}`;
  const [rows, used] = [tableOf(section)?.rows.length, usageOf(section)];
  const detail = section
    ? [
        rows !== undefined && counted(rows, 'row'),
        used ? counted(used.events, 'lookup') : section.name && (value.hit ?? 'all'),
      ]
        .filter(Boolean)
        .join(' · ')
    : kind === 'input'
      ? (type ?? 'input')
      : valueText(value.value ?? value) || 'no formula yet';
  const [isStart, isEnd] = [kind === 'input' || kind === 'constant', kind === 'result'];
  return {
    path,
    name,
    kind,
    icon,
    detail,
    section,
    isStart,
    isEnd,
    ports: isEnd ? [] : [''],
    outcome: outcomeOf(kind, name),
  };
}

/** @param {Outlet} from @param {Node} to */
async function connect({ node }, to) {
  if (to.section?.kind === 'rules') {
    openSection(to.section);
    if (valueAt([...to.path, 'matrix']))
      return toast('What a matrix tests is set in the source.', 'warning');
    return showColumnDialog({ role: 'condition', name: reference(node) });
  }
  const path = to.section ? [...to.path, 'when'] : formulaPath(to.path);
  const [old, name] = [
    `${valueAt(path) ?? ''}`.trimEnd(),
    to.section ? `#${reference(node)}` : spelt(node),
  ];
  amend([setting(path, old ? `${old} ${name}` : name)]);
  if (to.section) openSection(to.section);
  else show({ node: to.path });
  // Unless the formula ends in an operator, one is still to be typed before the name.
  focusExpression(path, /[\w)\]"']$/.test(old) ? [old.length, old.length] : undefined);
}

/** A table loses the columns that test the name. A formula cannot do without it, and is opened there.
 * @param {Node} from @param {Node} to */
function disconnect({ name }, to) {
  if (!to.section) {
    const path = formulaPath(to.path);
    const start = Math.max(0, `${valueAt(path)}`.indexOf(name));
    show({ node: to.path });
    return focusExpression(path, [start, start + name.length]);
  }
  openSection(to.section);
  const columns = currentTable()?.columns.filter((column) => {
    const use = useOf(column);
    return use?.path.at(-2) === 'conditions' && `${use.subject}.`.startsWith(`${name}.`);
  });
  if (columns?.length) removeColumns(columns);
  else
    toast(
      `\`${name}\` is named in an expression or a cell of this table, so edit that.`,
      'warning',
    );
}

/** @param {Node} node @param {Edge[]} edges */
async function remove(node, edges) {
  const readers = edges.filter(({ from }) => from.node === node).map(({ to }) => `\`${to.name}\``);
  const text = `It is read by ${readers.join(', ')}, which will have an error until you edit that.`;
  if (!readers.length || (await confirm(`Remove ${node.name}?`, text, 'Remove')))
    rename(node.path, null);
}

async function addInput() {
  let type = '';
  const choose = (/** @type {string} */ chosen) => {
    type = chosen;
  };
  const more = () =>
    h(
      'div.field',
      null,
      h('span.label', null, 'Type'),
      typeInput(type, store.workspace.types, choose, { optional: true }),
    );
  const name = await askName('Add an input', { taken: takenNames(), more });
  if (name) amend([setting(['input', name], type)]);
}

/** @param {Outlet} [from] */
async function addTable(from) {
  const fields = scopeAt([]).fields.map(({ name }) => name);
  const design = {
    shape: 'rules',
    rows: from ? reference(from.node) : (fields[0] ?? ''),
    columns: fields[1] ?? '',
    action: 'value',
    type: 'decimal',
  };
  const set = (/** @type {keyof typeof design} */ key) => (/** @type {string} */ value) =>
    Object.assign(design, { [key]: value });
  /** @type {[string, string][]} */
  const shapes = [
    ['rules', 'A rule in each row'],
    ['matrix', 'A matrix of two fields'],
  ];
  const more = () => [
    field('Shape', select(design.shape, shapes, set('shape'))),
    design.shape === 'matrix' && [
      field('Down the side', select(design.rows, fields, set('rows'), { required: true })),
      field('Across the top', select(design.columns, fields, set('columns'), { required: true })),
      field('The cells are called', textInput(design.action, set('action'), { required: true })),
      field('Their type', select(design.type, store.workspace.types, set('type'))),
    ],
  ];
  const name = await askName('Add a table', { taken: takenNames(), more });
  if (!name) return;
  const [path, { rows, columns, action, type }] = [['tables', name], design];
  const isMatrix = design.shape === 'matrix';
  const keys = isMatrix
    ? { matrix: { rows, columns }, hit: 'unique' }
    : { conditions: [], hit: 'first' };
  amend([
    setting(path, { table: freeFile(name), ...keys }),
    ...(isMatrix ? [setting([...path, 'actions', action.trim()], type)] : []),
  ]);
  openSection(sectionAt(path));
  if (from && !isMatrix)
    await settled().then(
      () => showColumnDialog({ role: 'condition', name: reference(from.node) }),
      report,
    );
}

/** A name that no other table of the model has for its file. @param {string} stem */
export function freeFile(stem) {
  let file = `${stem}.csv`;
  for (let number = 2; sections().some((it) => it.file === file); number++)
    file = `${stem}-${number}.csv`;
  return file;
}

/** @param {'values' | 'result'} group @param {Outlet} [from] */
async function addFormula(group, from) {
  const isResult = group === 'result';
  const name = await askName(isResult ? 'Add a result' : 'Add a formula', {
    taken: isResult ? namesIn(group) : takenNames(),
  });
  if (!name) return;
  amend([setting([group, name], from ? spelt(from.node) : '')]);
  show({ node: [group, name] });
  focusExpression([group, name]);
}

async function addConstant() {
  let value = '';
  const more = () =>
    field(
      'Value',
      textInput(value, (text) => (value = text), {
        required: true,
        placeholder: '0.19, or ["DE", "PL"]',
      }),
    );
  const name = await askName('Add a constant', { taken: takenNames(), more });
  if (name) amend([setting(['constants', name], { $raw: value })]);
}

/** @param {Node} node @param {string | null | undefined} inferred */
function formulaFields({ path, kind, name }, inferred) {
  const stated = valueAt([...path, 'type']) ?? '';
  const state = (/** @type {string} */ type) =>
    amendWhileTyping([...path, 'type'], () => {
      const value = valueAt(formulaPath(path));
      return [
        kind === 'function'
          ? setting([...path, 'type'], type || null)
          : setting(path, type ? { type, value } : value),
      ];
    });
  const types = store.workspace.types.flatMap((type) => [type, `${type}?`]);
  const usual = /** @type {[string, string]} */ ([
    '',
    !stated && inferred ? `Inferred: ${inferred}` : 'Inferred',
  ]);
  const advice = hint('names are completed as you type, and Ctrl+Space lists them.');
  return h(
    'div.formula-fields',
    null,
    h(
      'div.field',
      null,
      h('span.label', null, 'Formula'),
      expressionInput(
        scopeAt([]).completions,
        formulaPath(path),
        `Formula of ${name}`,
        'base.Rate * 1.2',
        advice,
      ),
    ),
    field(
      'Type',
      select(stated, [usual, ...types], state),
      problemsAt([...path, 'type']).map(note),
    ),
  );
}

/** @param {Node} node */
function constantFields({ path }) {
  const at = valueAt([...path, 'value']) === undefined ? path : [...path, 'value'];
  const change = (/** @type {string} */ text) => setValue(at, { $raw: text });
  const input = textInput(valueText([valueAt(at)]).slice(1, -1), change, { class: 'mono' });
  return field('Value', input, problemsAt(path).map(note));
}

/** @returns {Graph} */
export function decisionGraph() {
  const parts = new Map(store.state.outline.parts.map((part) => [pathKey(part.path), part]));
  const partOf = (/** @type {{path: Path}} */ { path }) => parts.get(pathKey(path));
  const own = Object.keys(GROUPS).flatMap((key) => namesIn(key).map((name) => [key, name]));
  const inner = sections()
    .filter(({ path }) => path[0] === 'functions')
    .map(({ path }) => path);
  const nodes = [...own, ...inner].map((path) => nodeAt(path, partOf({ path })?.type));
  const byName = new Map(nodes.filter(({ isEnd }) => !isEnd).map((node) => [node.name, node]));
  const edges = nodes.flatMap((to) => {
    const tables = to.kind === 'function' ? namesUnder(to).map((name) => `${to.name}.${name}`) : [];
    const read = [...(partOf(to)?.reads ?? []), ...tables].flatMap(
      (name) => byName.get(name) ?? [],
    );
    const isTaken = (/** @type {Node} */ it) => it.outcome && it.outcome.tone !== 'unneeded';
    return read.map((node) => ({
      from: { node, port: 0 },
      to,
      isTaken: isTaken(node) && isTaken(to),
      cut: () => disconnect(node, to),
    }));
  });
  return {
    nodes,
    edges,
    connect,
    remove: (node) => remove(node, edges),
    additions: (from) => [
      ...(from ? [] : [{ label: 'Add input…', icon: GROUPS.input[1], run: addInput }]),
      { label: 'Add table…', icon: 'rules', run: () => addTable(from) },
      { label: 'Add formula…', icon: 'formula', run: () => addFormula('values', from) },
      { label: 'Add result…', icon: 'result', run: () => addFormula('result', from) },
      ...(from ? [] : [{ label: 'Add constant…', icon: GROUPS.constants[1], run: addConstant }]),
    ],
    inspect(node) {
      if (node.kind === 'input') return h('div.field-lines', null, fieldLine(node.path));
      if (node.kind === 'constant') return constantFields(node);
      const source =
        node.kind === 'function' &&
        h(
          'div.row',
          null,
          button('Edit its parameters in the source', () => revealPart(node.path)),
        );
      return [formulaFields(node, partOf(node)?.type), source];
    },
    advice:
      'Add the fields of an event as inputs, then tables and formulas, and at last each result.',
  };
}

/** The tables of a function. @param {Node} node */
function namesUnder({ path }) {
  return membersOf(valueAt([...path, 'tables'])).map(([name]) => name);
}
