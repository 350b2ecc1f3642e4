// The tables and filters that the model file has, and which table each of them reads.

import { isWithin, itemsOf, lookUp, membersOf } from './settings.js';
import { store } from './store.js';
import { isEdited, isMissing } from './table.js';

/** @import { Path, Scope, Section, State, Table } from '../types.js' */

const KINDS = /** @type {const} */ (['match', 'rules', 'filter']);

/** @returns {'flow' | 'decision' | 'table'} */
export function modelKind({ settings } = store.state) {
  if (settings.steps || settings.outputs) return 'flow';
  return settings.tables || settings.values || settings.result ? 'decision' : 'table';
}

/** What the engine last said of the input, section or step at `path`.
 * @param {Path} path @returns {Scope} */
export function scopeAt(path, { outline } = store.state) {
  const find = (/** @type {Path} */ path) =>
    outline.scopes.find((it) => it.path.length === path.length && isWithin(it.path, path));
  const [own, whole] = [find(path), find([])];
  const shared = (/** @type {'fields' | 'completions'} */ key) =>
    /** @type {any[]} */ (own?.[key] ?? whole?.[key] ?? []);
  const described = { source: null, form: [], types: {}, ...own };
  return { ...described, path, fields: shared('fields'), completions: shared('completions') };
}

/** @param {State} state @returns {Section[]} */
function findSections(state) {
  const under = (/** @type {Path} */ ...path) =>
    membersOf(lookUp(state.settings, path)).map(([name, value]) => ({
      value,
      path: [...path, name],
    }));
  /** @param {Section['kind']} kind @param {Path} path @returns {Section} */
  const section = (kind, path) => {
    const value = lookUp(state.settings, path);
    const isPart = path.length > 1 && kind !== 'examples' && kind !== 'list';
    const name = isPart ? path.filter((_, at) => at % 2).join('.') : null;
    return {
      ...scopeAt(path, state),
      kind,
      name,
      file: typeof value === 'string' ? value : value.table,
    };
  };
  /** @param {Path} owner @returns {Section[]} */
  const ofDecision = (owner) => [
    ...under(...owner, 'tables').map((it) =>
      section('when' in Object(it.value) ? 'match' : 'rules', it.path),
    ),
    ...under(...owner, 'functions').flatMap((it) => ofDecision(it.path)),
  ];
  const ofStep = (/** @type {{value: any, path: Path}} */ { value, path }) =>
    KINDS.includes(value.type) ? [section(value.type, path)] : ofDecision(path);
  const examples = itemsOf(state.settings.examples, ['examples']).map((it) =>
    section('examples', it.path),
  );
  return [
    ...KINDS.filter((kind) => state.settings[kind]).map((kind) => section(kind, [kind])),
    ...under('steps').flatMap(ofStep),
    ...ofDecision([]),
    ...under('constants')
      .map((it) => section('list', it.path))
      .filter((it) => it.source),
    ...examples.filter((it) => it.source),
  ];
}

/** @type {WeakMap<object, {outline: object, sections: Section[]}>} */
const known = new WeakMap();

export function sections(state = store.state) {
  let found = known.get(state.settings);
  if (found?.outline !== state.outline) {
    found = { outline: state.outline, sections: findSections(state) };
    known.set(state.settings, found);
  }
  return found.sections;
}

/** @param {Path | null} path */
export function sectionAt(path) {
  return sections().find((it) => it.path.length === path?.length && isWithin(it.path, path));
}

/** Only the server can tell on which sheet of a workbook a table is.
 * @param {Section | undefined} section @returns {Table | undefined} */
export function tableOf(section, state = store.state) {
  const named = state.tables.filter(({ file }) => file === section?.file);
  const told = named.find(({ source }) => source.id === section?.source);
  return told ?? (named.length === 1 ? named[0] : undefined);
}

/** The tables that the model reads. Saving writes no others. */
export function tablesInUse(state = store.state) {
  return [...new Set(sections(state).flatMap((section) => tableOf(section, state) ?? []))];
}

/** Whether saving would change nothing. */
export function isSaved(state = store.state) {
  const isAsOnDisk = (/** @type {Table} */ table) => !isEdited(table) && !isMissing(table);
  const isWritten = !state.changes.length && !state.renamings.length;
  return isWritten && state.text === store.disk.text && tablesInUse(state).every(isAsOnDisk);
}

/** The inputs of a flow, or else the only one. */
export function inputs() {
  const named = membersOf(store.state.settings.inputs).map(([name]) => ['inputs', name]);
  const paths = named.length ? named : [['input']];
  return paths.map((path) => ({ ...scopeAt(path), name: path[path.length - 1] }));
}
