// A list of findings, each of which jumps to its rows and loads its example.

import { redraw } from '../model/store.js';
import { currentSection, currentTable, show, useOf } from '../model/view.js';
import { button, hint, prose } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { revealRow } from '../views/navigation.js';
import { loadEvent } from './event-form.js';
import { jsonText, lightUp, recordView, rowId, rowLinks } from './parts.js';

/** @import { Query } from '../model/query.js' */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {'error' | 'warning' | 'info'} severity
 * @property {string} message
 * @property {number[]} rows
 * @property {number[]} sheet_rows
 * @property {string} [column]
 * @property {Record<string, string>} [region]
 * @property {Record<string, any>} [example]
 * @property {any} [before]
 * @property {any} [after]
 */

/** @typedef {{findings: Finding[], count: number}} Group The first findings of one kind and severity. */

const SHOWN_AT_FIRST = 4;
/** The groups that show all that they have. */
const opened = new Set();

/** @type {Finding | null} */
let chosen = null;

/** @param {Record<string, any> | undefined} event */
export function exampleLink(event) {
  const tryIt = () => {
    loadEvent(event);
    show({ panel: 'try' });
  };
  return event && button('Try example', tryIt, { class: 'link' });
}

/** @param {Query<any>} query @param {Finding} finding */
function idsOf(query, { sheet_rows, rows }) {
  return currentSection()?.kind === 'filter'
    ? rows
    : sheet_rows.map((number) => rowId(query, number));
}

/** @param {Record<string, string>} region A cell for each field that matters. */
function regionView(region) {
  const cells = Object.entries(region).map(([name, cell]) => [
    h('dt', null, name),
    h('dd', null, h('code', null, cell)),
  ]);
  return cells.length > 0 && h('dl.record.region', null, cells);
}

/** What an event gets, with the fields left out that it gets in `other` too.
 * @param {any} outcome @param {any} other */
function outcomeView(outcome, other) {
  if (!Array.isArray(outcome)) return h('span.null', null, prose(`fails: ${outcome.error}`));
  if (!outcome.length) return h('span.null', null, 'No match');
  const differs = (/** @type {[string, any]} */ [name, value]) =>
    outcome.length > 1 ||
    other.length !== 1 ||
    jsonText(other[0][name] ?? null) !== jsonText(value);
  return outcome
    .slice(0, 3)
    .map((record) => recordView(Object.fromEntries(Object.entries(record).filter(differs))));
}

/** @param {Query<any>} query @param {Finding} finding */
function card(query, finding) {
  const { kind, severity, message, column, example, before, after } = finding;
  const onclick = (/** @type {any} */ event) => {
    chosen = finding;
    const [id] = idsOf(query, finding);
    const blamed = currentTable()?.columns.find((it) => (useOf(it)?.name ?? it.name) === column);
    if (example) loadEvent(example);
    if (id !== undefined && !event.target.closest('.chip')) revealRow(id, blamed?.key);
    redraw();
  };
  return h(
    'div.item',
    { class: finding === chosen ? 'chosen' : '', onclick, role: 'listitem' },
    h(
      'span.row',
      null,
      h('span.pill', { class: kind === 'changed' ? 'info' : severity }, kind),
      exampleLink(example),
    ),
    !before && h('p', null, prose(message)),
    regionView(finding.region ?? {}),
    before &&
      after &&
      h(
        'div.versus',
        null,
        h('div', null, h('h3', null, 'Saved'), outcomeView(before, after)),
        h('div', null, h('h3', null, 'Now'), outcomeView(after, before)),
      ),
    before && hint(message),
    rowLinks(query, finding),
  );
}

/** @param {Query<any>} query @param {Group[]} groups */
export function findingList(query, groups) {
  if (chosen && groups.some(({ findings }) => chosen && findings.includes(chosen))) {
    for (const id of idsOf(query, chosen)) lightUp(id, 'noted');
  }
  const lists = groups.map(({ findings, count }) => {
    const name = `${findings[0].severity} ${findings[0].kind}`;
    const listed =
      opened.has(name) || groups.length === 1 ? findings : findings.slice(0, SHOWN_AT_FIRST);
    const open = () => opened.add(name) && redraw();
    const rest = `${(count - listed.length).toLocaleString('en')} more of this kind`;
    const more =
      listed.length < findings.length
        ? button(rest, open, { class: 'link' })
        : hint(`and ${rest}.`);
    return [listed.map((finding) => card(query, finding)), count > listed.length && more];
  });
  return h('div.stack.tight', { role: 'list' }, lists);
}
