// A list of findings, each of which jumps to its rows and loads its example.

import { redraw } from '../model/store.js';
import { currentTable, show, useOf } from '../model/view.js';
import { button, hint, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { focusOn } from '../ui/focus.js';
import { openSection, revealRow } from '../views/navigation.js';
import { loadEvent } from './event-form.js';
import { jsonText, lightUp, recordView, rowId, rowLinks, sectionNamed } from './parts.js';

/** @import { Query } from '../model/query.js' */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {'error' | 'warning' | 'info'} severity
 * @property {string} message
 * @property {number[]} rows
 * @property {number[]} sheet_rows
 * @property {string} [step] The part of the model that it is in.
 * @property {boolean} [local] Whether its example is an event as that part would get it.
 * @property {string} [stream]
 * @property {boolean} [partial] Whether it is known only of the example.
 * @property {string} [column]
 * @property {Record<string, string>} [region]
 * @property {Record<string, any>} [example]
 * @property {any} [before]
 * @property {any} [after]
 */

/** @typedef {{findings: Finding[], count: number}} Group The first findings of one kind and severity. */

const SHOWN_AT_FIRST = 4;
const PAGE = 50;
const MOST_RESULTS = 3;
const LONGEST_CELL = 120;
/** How many findings each group shows, once more have been asked for. @type {Map<string, number>} */
const opened = new Map();

/** How many findings of each group to ask for. */
export function findingsWanted() {
  return Math.max(PAGE, ...opened.values());
}

/** @type {Finding | null} */
let chosen = null;

/** @param {Pick<Finding, 'example' | 'step' | 'local' | 'stream'>} finding */
function loadExample({ example, step, local, stream }) {
  if (local) openSection(sectionNamed(step));
  loadEvent(example, { step: local ? step : null, input: stream });
}

/** @param {Parameters<typeof loadExample>[0]} finding */
export function exampleLink(finding) {
  const tryIt = (/** @type {Event} */ event) => {
    event.stopPropagation();
    loadExample(finding);
    show({ panel: 'try' });
    focusOn(() => document.querySelector('.event-form :is(input, select)'));
  };
  return finding.example && button('Try example', tryIt, { class: 'link' });
}

/** @param {Query<any>} query @param {Finding} finding */
function idsOf(query, { step, sheet_rows, rows }) {
  const section = sectionNamed(step);
  return section?.kind === 'filter'
    ? rows
    : sheet_rows.map((number) => rowId(query, section, number));
}

/** A long list of values is cut after a whole one. @param {string} cell */
function shortened(cell) {
  const end = cell.lastIndexOf(', ', LONGEST_CELL);
  if (cell.length <= LONGEST_CELL || end < 0) return h('code', null, cell);
  const more = cell.slice(end).split(', ').length - 1;
  return [
    h('code', null, `${cell.slice(0, end)}, …${cell.startsWith('not(') ? ')' : ''}`),
    ` ${more.toLocaleString('en')} more`,
  ];
}

/** @param {Record<string, string>} region A cell for each field that matters. */
function regionView(region) {
  const cells = Object.entries(region).map(([name, cell]) => [
    h('dt', null, name),
    h('dd', null, shortened(cell)),
  ]);
  return cells.length > 0 && h('dl.record.region', null, cells);
}

/** What an event gets, without the results or fields that it gets in `other` too.
 * @param {any} outcome @param {any} other */
function outcomeView(outcome, other) {
  if (!Array.isArray(outcome)) return h('span.null', null, prose(`fails: ${outcome.error}`));
  if (!outcome.length) return h('span.null', null, 'No match');
  if (outcome.length === 1 && other.length === 1) {
    const differs = (/** @type {[string, any]} */ [name, value]) =>
      jsonText(other[0][name] ?? null) !== jsonText(value);
    return recordView(Object.fromEntries(Object.entries(outcome[0]).filter(differs)));
  }
  const others = Array.isArray(other) ? other.map(jsonText) : [];
  const isShared = (/** @type {any} */ record) =>
    others.includes(jsonText(record)) && others.splice(others.indexOf(jsonText(record)), 1);
  const own = outcome.filter((record) => !isShared(record));
  // If both have the same results, it is their order that differs.
  const differing =
    own.length || others.length
      ? own
      : outcome.filter((it, at) => jsonText(it) !== jsonText(other[at]));
  const rest = outcome.length - Math.min(differing.length, MOST_RESULTS);
  return [
    differing.slice(0, MOST_RESULTS).map(recordView),
    rest > 0 && h('span.null', null, differing.length ? `and ${rest} more` : `the other ${rest}`),
  ];
}

/** @param {any} before @param {any} after */
export function versus(before, after) {
  const side = (
    /** @type {string} */ title,
    /** @type {any} */ outcome,
    /** @type {any} */ other,
  ) => h('div', null, h('h3', null, title), outcomeView(outcome, other));
  return h('div.versus', null, side('Saved', before, after), side('Now', after, before));
}

/** @param {Query<any>} query @param {Finding} finding */
function card(query, finding) {
  const { kind, severity, message, step, column, example, partial, before, after } = finding;
  const section = sectionNamed(step);
  const onclick = (/** @type {any} */ event) => {
    chosen = finding;
    const [id] = idsOf(query, finding);
    if (id !== undefined) openSection(section);
    const blamed = currentTable()?.columns.find((it) => (useOf(it)?.name ?? it.name) === column);
    if (example) loadExample(finding);
    if (id !== undefined && !event.target.closest('.chip')) revealRow(id, { key: blamed?.key });
    redraw();
  };
  const tone = kind === 'changed' ? 'info' : kind === 'unknown' ? '' : severity;
  const pill = h('span.pill', { class: tone }, kind === 'unknown' ? 'undecided' : kind);
  return h(
    'div.item',
    { class: finding === chosen ? 'chosen' : '', onclick, role: 'listitem' },
    h('span.row', null, pill, step && h('b', null, step), exampleLink(finding)),
    h('p', null, prose(message)),
    regionView(finding.region ?? {}),
    before && after && [partial && hint('for one example of these events:'), versus(before, after)],
    rowLinks(query, section, finding),
  );
}

/** @param {Query<any>} query @param {Group[]} groups */
export function findingList(query, groups) {
  if (
    chosen &&
    query.isCurrent &&
    groups.some(({ findings }) => chosen && findings.includes(chosen))
  ) {
    for (const id of idsOf(query, chosen)) lightUp(sectionNamed(chosen.step), id, 'noted');
  }
  const lists = groups.map(({ findings, count }) => {
    const name = `${findings[0].severity} ${findings[0].kind}`;
    const listed = findings.slice(
      0,
      opened.get(name) ?? (groups.length === 1 ? PAGE : SHOWN_AT_FIRST),
    );
    const open = () =>
      opened.set(name, listed.length < PAGE ? PAGE : 2 * listed.length) && redraw();
    const more = button(`${(count - listed.length).toLocaleString('en')} more of this kind`, open, {
      class: 'link',
    });
    return [listed.map((finding) => card(query, finding)), count > listed.length && more];
  });
  return h('div.stack.tight', { role: 'list' }, lists);
}
