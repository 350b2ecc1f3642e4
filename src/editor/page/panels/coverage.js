// A picture of which values of two fields the rows cover, with the gaps and the overlaps.

import { Query } from '../model/query.js';
import { redraw } from '../model/store.js';
import { currentSection } from '../model/view.js';
import { field, hint, prose, select, textInput } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { revealRow } from '../views/navigation.js';
import { exampleLink } from './findings.js';
import { answerOf, lightUp, openStep, rowId, rowLinks } from './parts.js';

/** @typedef {{state: keyof typeof STATES, rows: number[], sheet_rows: number[], example?: Record<string, any>}} Tile */
/** @typedef {{field: string, bands: string[]}} Axis */
/** @typedef {{fields: string[], x: Axis, y: Axis, tiles: Tile[][]}} Coverage */

const STATES = {
  covered: 'Covered',
  overlap: 'Overlap',
  default: 'Default',
  partlydefault: 'Partly default',
  partial: 'Partly covered',
  gap: 'Gap',
  unknown: 'Unknown',
};
const MOST_LABELS = 14;
/** About how many letters fit side by side below the picture. */
const LETTERS_ACROSS = 42;

/** @type {Query<Coverage>} */
const coverage = new Query('coverage');
let axes = { x: '', y: '' };
/** What other fields are held at, by their names. @type {Map<string, string>} */
const held = new Map();
/** The last picture of a step. Its controls stay while a held value is wrong.
 * @type {{step: unknown, picture: Coverage} | null} */
let last = null;
/** @type {{tile: Tile, region: string} | null} */
let chosen = null;

/** @param {Coverage} picture @param {'x' | 'y'} axis @param {string} label */
function axisChoice({ fields, x, y }, axis, label) {
  const now = { x: x.field, y: y.field };
  const choose = (/** @type {string} */ name) => {
    // Choosing the other axis's field makes them change places.
    const swaps = name === now[axis === 'x' ? 'y' : 'x'];
    axes = swaps ? { x: now.y, y: now.x } : { ...now, [axis]: name };
    held.delete(name);
    redraw();
  };
  return field(label, select(now[axis], fields, choose, { disabled: fields.length < 2 }));
}

/** @param {Axis} axis @param {string} side */
function labels({ bands }, side) {
  const every = Math.ceil(bands.length / MOST_LABELS);
  const texts = bands.map((band, at) =>
    h('div', null, at % every === 0 && h('span', { 'data-tip': `\`${band}\`` }, band)),
  );
  const isCrowded = bands.some((band) => band.length * bands.length > LETTERS_ACROSS);
  return h(`div.bands.${side}`, { class: isCrowded ? 'crowded' : '' }, texts);
}

/** @param {Coverage} picture */
function plot({ x, y, tiles }) {
  const squares = tiles.map((line, down) =>
    line.map((tile, across) => {
      const parts = [
        `\`${x.field}\` is \`${x.bands[across]}\``,
        y.field && `\`${y.field}\` is \`${y.bands[down]}\``,
      ];
      const region = parts.filter(Boolean).join(' and ');
      const tip = `${STATES[tile.state]} where ${region}`;
      const onclick = () => {
        chosen = { tile, region };
        if (tile.sheet_rows.length)
          revealRow(rowId(coverage, currentSection(), tile.sheet_rows[0]), { selects: false });
        redraw();
      };
      const props = { onclick, 'data-tip': tip, 'aria-label': tip.replaceAll('`', '') };
      return h(`button.tile.${tile.state}`, {
        ...props,
        'aria-pressed': `${tile === chosen?.tile}`,
      });
    }),
  );
  const style = {
    gridTemplateColumns: `repeat(${x.bands.length}, 1fr)`,
    height: `${Math.min(300, 44 * tiles.length)}px`,
  };
  return h(
    'div.plot',
    null,
    labels(y, 'left'),
    h('div.tiles', { style }, squares.toReversed()),
    labels(x, 'below'),
  );
}

/** @param {Coverage} picture */
function chosenTile({ tiles }) {
  if (!chosen || !tiles.flat().includes(chosen.tile))
    return hint('click a tile for its rows and an example.');
  const { sheet_rows, example } = chosen.tile;
  const [section, step] = [currentSection(), openStep() ?? undefined];
  for (const number of coverage.isCurrent ? sheet_rows : [])
    lightUp(section, rowId(coverage, section, number), 'noted');
  const { tile, region } = chosen;
  const title = h(
    'span.row',
    null,
    h('b', null, STATES[tile.state]),
    exampleLink({ example, step, local: !!step }),
  );
  return h(
    'div.item.chosen',
    null,
    title,
    h('p', null, prose(region)),
    rowLinks(coverage, section, tile),
  );
}

/** @param {Coverage} picture */
function otherFields({ fields, x, y }) {
  return fields.filter((name) => name !== x.field && name !== y.field);
}

/** @param {Coverage} picture */
function controls(picture) {
  const holders = otherFields(picture).map((name) => {
    const change = (/** @type {string} */ text) => {
      held.set(name, text);
      // The axes were chosen among the fields that are not held, and must stay so.
      axes = { x: picture.x.field, y: picture.y.field };
      redraw();
    };
    return field(name, textInput(held.get(name) ?? '', change, { placeholder: 'Any value' }));
  });
  const choices = [
    axisChoice(picture, 'x', 'Across'),
    picture.y.field && axisChoice(picture, 'y', 'Up'),
  ];
  return {
    above: h('div.event-form', null, choices),
    below: holders.length > 0 && [
      h('h3', null, 'Hold other fields at one value'),
      h('div.event-form', null, holders),
    ],
  };
}

/** @param {Coverage} picture */
function legend({ tiles }) {
  const shown = new Set(tiles.flat().map(({ state }) => `${state}`));
  const keys = Object.entries(STATES).filter(([state]) => shown.has(state));
  return h(
    'div.legend',
    null,
    keys.map(([state, name]) => h('span', null, h(`i.tile.${state}`), name)),
  );
}

export function coverageView() {
  const step = openStep();
  if (last && last.step !== step) {
    [last, axes] = [null, { x: '', y: '' }];
    held.clear();
  }
  const entries = Object.fromEntries([...held].filter(([, text]) => text));
  coverage.follow({ step, axes: [axes.x, axes.y], entries });
  const picture = coverage.current;
  if (picture) {
    last = { step, picture };
    // An edit may have taken away the last test of a field, and the engine has then chosen anew.
    if (axes.x && (axes.x !== picture.x.field || axes.y !== picture.y.field)) {
      axes = { x: '', y: '' };
      held.clear();
      redraw();
    }
  }
  const { above = null, below = null } = last ? controls(last.picture) : {};
  return [
    above,
    answerOf(coverage, (picture) => [plot(picture), legend(picture), chosenTile(picture)]),
    below,
  ];
}
