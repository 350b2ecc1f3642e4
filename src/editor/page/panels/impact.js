// What the edits do to a file of real events: who changes, by how much, and by which edit.

import { callWithEvents, loadEvents, sample } from '../model/events.js';
import { Query } from '../model/query.js';
import { modelKind, scopeAt } from '../model/sections.js';
import { redraw } from '../model/store.js';
import { show } from '../model/view.js';
import { button, chooseFile, counted, field, hint, note, prose, select } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { formInput, loadEvent } from './event-form.js';
import { versus } from './findings.js';
import { answerOf } from './parts.js';
import { brief } from './trial.js';

/** @import { Content } from '../ui/dom.js' */
/** @typedef {{change: any, up: number, down: number, gained: number, lost: number, gained_sum: any, lost_sum: any, histogram?: number[], largest?: any[]}} Moves */
/** @typedef {{events: number, changed: number, totals: Record<string, {before: any, after: any}>, moves: Record<string, Moves>}} Sums */
/**
 * The members are those of `diff --events --json`.
 * @typedef {Sums & {failed: number, newly_failed: number, no_longer_failed: number, first_failure: string | null,
 *   shifts: any[], causes: any[], by: string | null, segments: (Sums & {value?: any})[]}} Tally
 */

/** The percentages at which the histogram is cut, from its left to its right. */
const BOUNDS = [-50, -20, -10, -5, -2, 0, 2, 5, 10, 20, 50];
const MOST_BARS = 12;

/** @type {Query<Tally>} */
const replay = new Query('replay', callWithEvents);
let by = '';

const number = (/** @type {any} */ amount) => Number(amount?.$raw ?? amount);
/** With every digit, and commas between the thousands. */
const grouped = (/** @type {any} */ amount) =>
  brief(amount).replace(/^-?\d+/, (/** @type {string} */ whole) =>
    whole.replace(/\B(?=(\d{3})+$)/g, ','),
  );
const signed = (/** @type {any} */ amount) => `${number(amount) > 0 ? '+' : ''}${grouped(amount)}`;

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  return whole ? `${((100 * part) / Math.abs(whole)).toFixed(2)}%` : '';
}

/** @param {string} label @param {string} figure @param {string} detail */
function figureCard(label, figure, detail) {
  return h(
    'div.figure',
    null,
    h('small', null, label),
    h('b', null, figure),
    h('small', null, detail),
  );
}

/** @param {{before: any, after: any}} total @param {Moves} moves @param {string} name */
function totalCards({ before, after }, { change, gained, lost, gained_sum, lost_sum }, name) {
  const share = percent(number(change), number(before));
  const kept = number(before) - number(lost_sum);
  const alike = percent(number(after) - number(gained_sum) - kept, kept);
  return [
    figureCard(
      `Total ${name}`,
      `${signed(change)}${share && ` (${share})`}`,
      `from ${grouped(before)} to ${grouped(after)}`,
    ),
    gained + lost > 0 &&
      alike &&
      figureCard(
        `Like for like, ${name}`,
        alike,
        `without ${gained} events that gain one and ${lost} that lose it`,
      ),
  ];
}

/** @param {number[]} counts */
function histogram(counts) {
  const most = Math.max(...counts, 1);
  const bars = counts.map((count, at) => {
    const ends = [BOUNDS[at - 1], BOUNDS[at]]
      .map((bound) => Math.abs(bound ?? Infinity))
      .sort((a, b) => a - b);
    const way = at < counts.length / 2 ? 'down' : 'up';
    const tip = `${counted(count, 'event')} ${way} by ${ends[1] === Infinity ? `over ${ends[0]}` : ends.join(' to ')}%`;
    const bar = h(`i.${way}`, { style: { height: `${(64 * count) / most}px` } });
    return h(
      'div',
      { 'data-tip': tip },
      count > 0 && count.toLocaleString('en', { notation: 'compact' }),
      bar,
      h('small', null, BOUNDS[at]),
    );
  });
  return h('div.histogram', null, bars);
}

/** A bar to the left or the right of zero for each label. @param {[Content, number, string][]} lines */
function bars(lines) {
  const lengths = lines.map(([, length]) => length || 0);
  const [least, most] = [Math.min(0, ...lengths), Math.max(0, ...lengths)];
  const share = (/** @type {number} */ length) => `${(100 * length) / (most - least || 1)}%`;
  const drawn = lines.map(([label, length, figure]) => {
    const style = {
      marginLeft: share(Math.min(length, 0) - least),
      width: share(Math.abs(length)),
    };
    return [
      h('span', null, label),
      h('div', null, h(length < 0 ? 'i.down' : 'i.up', { style })),
      h('b', null, figure),
    ];
  });
  return h('div.bars', null, drawn);
}

/** The change of a number for each of some parts, or else how many of their events change.
 * @param {string} title @param {{label: Content, events: number, change: any}[]} parts */
function breakdown(title, parts) {
  const size = (/** @type {typeof parts[0]} */ it) => Math.abs(number(it.change ?? it.events));
  const shown =
    parts.length > MOST_BARS
      ? parts.toSorted((a, b) => size(b) - size(a)).slice(0, MOST_BARS)
      : parts;
  return (
    parts.length > 0 && [
      h('h3', null, title),
      bars(
        shown.map(({ label, events, change }) => [
          label,
          number(change ?? events),
          change === undefined ? counted(events, 'event') : signed(change),
        ]),
      ),
      parts.length > shown.length &&
        hint(`and ${counted(parts.length - shown.length, 'smaller one')}.`),
    ]
  );
}

/** @param {any} move */
function moveLine({ place, before, after, change, event }) {
  const onclick = () => {
    loadEvent(event);
    show({ panel: 'try' });
  };
  return h(
    'button.step',
    { onclick },
    h('b', null, signed(change)),
    h('span', null, `${grouped(before)} → ${grouped(after)}, at ${place}`),
  );
}

/** @param {Tally} tally */
function tallyView({ events, changed, totals, moves, causes, segments, shifts, ...tally }) {
  const moved = Object.entries(moves).filter(([, it]) => it.up + it.down + it.gained + it.lost > 0);
  const failures = /** @type {const} */ ([
    ['Events that now fail', tally.newly_failed],
    ['Events that no longer fail', tally.no_longer_failed],
  ]);
  const edits = causes.flatMap((cause) =>
    cause.rows?.length
      ? cause.rows.map((/** @type {any} */ row) => ({
          ...row,
          edit: causes.length > 1 ? `${cause.edit}, ${row.edit}` : row.edit,
        }))
      : [cause],
  );
  /** @param {string} [name] */
  const parts = (name) => [
    breakdown(
      name ? `${name} by edit` : 'By edit',
      edits.map((it) => ({
        label: prose(it.edit),
        events: it.events,
        change: name && it.changes[name],
      })),
    ),
    breakdown(
      `${name ?? 'Changed events'} by ${tally.by}`,
      segments.map((it) => ({
        label: 'value' in it ? brief(it.value) : 'all others',
        events: it.changed,
        change: name && it.moves[name].change,
      })),
    ),
  ];
  return [
    h(
      'div.figures',
      null,
      figureCard(
        'Events that change',
        grouped(changed),
        `${percent(changed, events)} of ${grouped(events)}`,
      ),
      moved.map(([name, it]) => totalCards(totals[name], it, name)),
      failures.map(
        ([label, count]) => count > 0 && figureCard(label, grouped(count), 'not in the totals'),
      ),
    ),
    tally.failed > 0 &&
      note({
        severity: 'warning',
        message: `${counted(tally.failed, 'event')} could not be compared, failing in both versions.`,
        help: tally.first_failure,
      }),
    moved.map(([name, it]) => [
      it.histogram && [h('h3', null, `How far ${name} moves, in %`), histogram(it.histogram)],
      parts(name),
      it.largest && [
        h('h3', null, `The largest moves of ${name}`),
        h('div.steps', null, it.largest.slice(0, 5).map(moveLine)),
      ],
    ]),
    !moved.length &&
      changed > 0 && [
        parts(),
        h('h3', null, 'The commonest changes'),
        shifts.map((it) => [
          hint(`${counted(it.events, 'event')}, first at ${it.first}`),
          versus(it.before, it.after),
        ]),
      ],
  ];
}

export function impactView() {
  if (!sample.file) {
    const load = button('Load events…', () => chooseFile(loadEvents), { icon: 'file' });
    return h(
      'div.offer',
      null,
      hint('with a file of real events, this shows who is affected, and by how much.'),
      load,
    );
  }
  const fields = modelKind() === 'decision' ? scopeAt([]).fields : formInput().form;
  const names = fields.filter(({ type }) => !type.startsWith('list')).map(({ name }) => name);
  const choose = (/** @type {string} */ name) => {
    by = name;
    redraw();
  };
  replay.follow({ number: sample.number, input: formInput().name, by: by || null });
  return [
    field(`Divide ${sample.file.name} by`, select(by, [['', 'Nothing'], ...names], choose)),
    answerOf(replay, tallyView),
  ];
}
