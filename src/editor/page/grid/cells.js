// How headings and rows look.

import { problemsAt, problemsIn, problemsOfRow } from '../model/checker.js';
import { columnFor } from '../model/edits.js';
import { rowCounts } from '../model/events.js';
import {
  cellText,
  headerNumber,
  isMissing,
  rowNumbers,
  rowWithId,
  savedVersion,
  truth,
} from '../model/table.js';
import { isBandEnd } from '../model/uses.js';
import { currentSection, useOf, view } from '../model/view.js';
import { iconButton } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { edgesOf } from './geometry.js';
import { isFound } from './search.js';
import { selected } from './selection.js';
import { captionOf } from './wording.js';

/** @import { Problem, Table, Use } from '../types.js' */

/** No more of a cell than this can be seen without editing it. */
const MOST_SHOWN = 300;

/** @param {Problem[]} problems */
export function tipOf(problems) {
  return (
    problems.flatMap(({ message, help }) => (help ? [message, help] : [message])).join('\n') || null
  );
}

/** @param {Problem[]} problems */
export function worstOf(problems) {
  return (problems.find(({ severity }) => severity === 'error') ?? problems[0])?.severity;
}

/** Whether a click on this cell moves it on to true, false or unset.
 * @param {Use | undefined} use @param {string} text */
export function toggles(use, text) {
  return /^bool\??$/.test(use?.type ?? '') && (/^\s*[*-]?\s*$/.test(text) || truth(text) !== null);
}

/** What draws the columns from `first` up to `last` of a table.
 * @param {Table} table @param {number} first @param {number} last */
export function painter(table, first, last) {
  const [edges, numbers, range] = [edgesOf(table), rowNumbers(table), selected()];
  const usage = rowCounts(currentSection());
  const enabled = columnFor(table, 'enabled');
  const saved = !isMissing(table) && savedVersion(table);
  const shown = table.columns.slice(first, last).map((column, offset) => {
    const at = first + offset;
    const skipped = offset ? 0 : edges[first] - edges[0];
    const style = { marginLeft: `${skipped}px`, width: `${edges[at + 1] - edges[at]}px` };
    const use = useOf(column);
    const opensActions = use?.role === 'action' && useOf(table.columns[at - 1])?.role !== 'action';
    return { at, column, use, style, edge: opensActions ? 'opens' : (use?.shape ?? '') };
  });
  const gutter = { width: `${edges[0]}px` };
  const layout = JSON.stringify([shown, gutter, table.columns, enabled, !saved]);

  /** @param {typeof shown[0]} place @param {(anchor: DOMRect) => void} openMenu */
  const heading = ({ at, column, use, style, edge }, openMenu) => {
    const ofColumn = (/** @type {Problem} */ it) => it.column === column.key && it.id === undefined;
    const problems = [
      ...(use?.path.length ? problemsAt(use.path) : []),
      ...problemsIn(table).filter(ofColumn),
    ];
    const [role, kind] = captionOf(use);
    const isSelected = at >= range.left && at <= range.right;
    const classes = [
      use?.role ?? 'unused',
      edge,
      isNumeric(use) && 'numeric',
      isSelected && 'selected',
      worstOf(problems),
    ];
    const props = {
      role: 'columnheader',
      'aria-colindex': at + 1,
      'data-tip': tipOf(problems),
      style,
    };
    const onclick = (/** @type {any} */ event) =>
      openMenu(event.currentTarget.getBoundingClientRect());
    return h(
      'div.heading',
      { ...props, class: classes.filter(Boolean).join(' ') },
      h('span.kind', null, role && h('b', null, role), kind),
      h('span.name', null, column.name),
      iconButton('more', `Options of ${column.name}`, onclick, { tabindex: -1, 'data-tip': null }),
      h('div.resizer'),
    );
  };

  return {
    /** @param {(column: number, anchor: DOMRect) => void} openMenu */
    head: (openMenu) => [
      h(
        'div.number',
        { style: gutter },
        headerNumber(table) || '',
        usage && h('span.events', null, 'Events'),
      ),
      shown.map((place) => heading(place, (anchor) => openMenu(place.at, anchor))),
    ],

    /** All that `row` depends on, so that a row is only drawn again if this differs.
     * @param {number} at */
    look(at) {
      const row = table.rows[at];
      const facts = row && [
        row.cells,
        row.cells.map((text) => isFound(text ?? '')),
        saved && rowWithId(saved, row.id)?.cells,
        problemsOfRow(table, row),
        usage && [usage.counts.get(row.id), usage.most],
        view.lights.get(row.id),
        numbers[at],
        at >= range.top && at <= range.bottom,
      ];
      return layout + JSON.stringify(facts);
    },

    /** @param {number} at */
    row(at) {
      const row = table.rows[at];
      if (!row) {
        const cells = shown.map(({ at, style, edge }) =>
          h('div.cell', { 'aria-colindex': at + 1, style, class: edge }),
        );
        const plus = h('div.number', { style: gutter, 'data-tip': 'Add a row' }, icon('plus'));
        return { tone: 'spare', content: [plus, cells] };
      }
      const [problems, light] = [problemsOfRow(table, row), view.lights.get(row.id)];
      const before = saved ? rowWithId(saved, row.id) : row;
      const isBlank = table.columns.every((column) => !cellText(row, column));
      const cells = shown.map(({ at, column, use, style, edge }) => {
        const [text, old] = [cellText(row, column), cellText(before ?? row, column)];
        const was = text !== old && `was ${old ? `\`${old.slice(0, MOST_SHOWN)}\`` : 'empty'}`;
        const own = problems.filter((problem) => problem.column === column.key);
        const isBlamed = light?.failed.includes(use?.name ?? column.name);
        const classes = [
          edge,
          alignment(use),
          text !== old && 'edited',
          worstOf(own),
          isBlamed && 'failed',
          use?.role === 'matrix' && light?.chosen.includes(column.name) && 'chosen',
          isFound(text) && 'found',
        ];
        const invalid = worstOf(own) === 'error' && 'true';
        const props = { role: 'gridcell', 'aria-colindex': at + 1, 'aria-invalid': invalid, style };
        return h(
          'div.cell',
          { ...props, class: classes.filter(Boolean).join(' '), 'data-tip': tipOf(own) ?? was },
          // A blank row is a spacer, and must not look like a rule for any event.
          content(isBlank && !toggles(use, text) ? undefined : use, text),
        );
      });
      const isSelected = at >= range.top && at <= range.bottom;
      const tip = tipOf(problems.filter(({ column }) => column === undefined));
      const classes = `${worstOf(problems) ?? ''} ${isSelected ? 'selected' : ''} ${before ? '' : 'edited'}`;
      const number = h(
        'div.number',
        { role: 'rowheader', class: classes, style: gutter, 'data-tip': tip },
        numbers[at],
        usage && tally(usage.counts.get(row.id) ?? 0, usage.most),
      );
      const isOff = truth(cellText(row, enabled)) === false;
      return { tone: light?.tone ?? (isOff ? 'disabled' : ''), content: [number, cells] };
    },
  };
}

/** How many events reach a row, beside the most that reach any.
 * @param {number} count @param {number} most */
export function tally(count, most) {
  const bar = h('i', { style: { width: `${(100 * count) / most}%` } });
  return h('span.events', { class: count ? '' : 'none' }, bar, count.toLocaleString('en'));
}

/** @param {Use | undefined} use */
function alignment(use) {
  if (!use || ['id', 'priority', 'description'].includes(use.role)) return 'aside';
  return isNumeric(use) && 'numeric';
}

/** @param {Use | undefined} use */
function isNumeric(use) {
  const holdsValues = use?.shape ? isBandEnd(use) : use?.role !== 'condition';
  return holdsValues && /^(int|long|double|decimal)\??$/.test(use?.type ?? '');
}

/** @param {Use | undefined} use @param {string} text */
function content(use, text) {
  const unset = isBandEnd(use)
    ? 'no limit'
    : use?.role === 'condition'
      ? 'any'
      : use?.role === 'enabled'
        ? 'true'
        : '';
  if (toggles(use, text)) {
    const value = truth(text);
    const box = h(
      `span.toggle.is-${value}`,
      null,
      value !== null && icon(value ? 'check' : 'close'),
    );
    return [box, h('span', { 'data-unset': text ? null : unset }, text)];
  }
  if (!text) return h('span', { 'data-unset': use?.role === 'priority' ? '5' : unset });
  if (use?.role === 'condition' && text === '*') return h('span.wildcard', null, text);
  const line = text.slice(0, MOST_SHOWN).replace(/\r\n?|\n/g, ' ↵ ');
  return use?.shape === 'prefix' && !text.endsWith(')') ? h('span.goes-on', null, line) : line;
}
