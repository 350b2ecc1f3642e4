// A flow as a diagram, from its inputs on the left to its outputs on the right.

import { tipOf, worstOf } from '../grid/cells.js';
import { select } from '../grid/selection.js';
import { check, problemsAt } from '../model/checker.js';
import { isWithin, store, tableIndex } from '../model/store.js';
import { show, view } from '../model/view.js';
import { reachedOutputs } from '../panels/try.js';
import { hint } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { revealSource } from './navigation.js';
import { placeOf, worstFirst } from './problems.js';

/** @import { FlowNode } from '../types.js' */
/** @import { IconName } from '../ui/icons.js' */
/** @typedef {{node: FlowNode | null, layer: number, y: number, feeders: Box[]}} Box */

const [WIDTH, HEIGHT, GAP_X, GAP_Y, MARGIN] = [140, 52, 76, 36, 24];
/** As in style/panels.css. */
const PANEL_WIDTH = 381;

/** @type {Record<string, IconName>} */
const ICONS = {
  input: 'play',
  output: 'export',
  filter: 'filter',
  match: 'match',
  rules: 'rules',
  map: 'code',
};

/** Puts each node one layer after its last source. An edge over several layers gets an empty box in
 * each, so that it passes between the nodes there.
 * @param {FlowNode[]} nodes */
function layOut(nodes) {
  /** @type {Map<FlowNode, Box>} */
  const placed = new Map();
  /** @type {Box[][]} */
  const layers = [];
  /** @type {{label: string, boxes: Box[]}[]} */
  const edges = [];
  const put = (/** @type {Box} */ box) => {
    layers[box.layer] = [...(layers[box.layer] ?? []), box];
    return box;
  };
  /** @param {FlowNode} node @returns {Box} */
  const place = (node) => {
    const known = placed.get(node);
    if (known) return known;
    /** @type {Box} */
    const box = { node, layer: 0, y: 0, feeders: [] };
    // It is known before its sources are placed, so a cycle ends here.
    placed.set(node, box);
    const sources = node.sources.flatMap((source) => {
      const [owner, label = ''] = source.split('.');
      const from = nodes.find(({ name, kind }) => name === owner && kind !== 'output');
      return from ? [{ label, from: place(from) }] : [];
    });
    box.layer = Math.max(0, ...sources.map(({ from }) => from.layer + 1));
    for (const { label, from } of sources) {
      const boxes = [from];
      for (let layer = from.layer + 1; layer < box.layer; layer++) {
        boxes.push(put({ node: null, layer, y: 0, feeders: boxes.slice(-1) }));
      }
      box.feeders.push(...boxes.slice(-1));
      edges.push({ label, boxes: [...boxes, box] });
    }
    return put(box);
  };
  nodes.forEach(place);
  for (const layer of layers.filter(Boolean)) {
    const level = (/** @type {Box} */ { feeders }) =>
      feeders.reduce((sum, { y }) => sum + y / feeders.length, 0);
    let free = 0;
    for (const box of layer.toSorted((a, b) => level(a) - level(b))) {
      box.y = Math.max(free, level(box));
      free = box.y + HEIGHT + GAP_Y;
    }
  }
  return { boxes: [...placed.values()], edges };
}

const leftOf = (/** @type {Box} */ box) => MARGIN + box.layer * (WIDTH + GAP_X);
const middleOf = (/** @type {Box} */ box) => MARGIN + box.y + HEIGHT / 2;

/** @param {{label: string, boxes: Box[]}} edge */
function drawEdge({ label, boxes }) {
  const curves = boxes.slice(1).map((to, at) => {
    const [x, y, bend] = [leftOf(to), middleOf(to), leftOf(boxes[at]) + WIDTH + GAP_X / 2];
    return `C${bend} ${middleOf(boxes[at])} ${bend} ${y} ${x - 6} ${y}${to.node ? 'm0 -3l5 3l-5 3z' : `h${WIDTH + 6}`}`;
  });
  const [x, y] = [leftOf(boxes[0]) + WIDTH, middleOf(boxes[0])];
  return {
    line: h('path', { d: `M${x} ${y}${curves.join('')}` }),
    label: label && h('text', { x: x + GAP_X / 2 - 2, y: (y + middleOf(boxes[1])) / 2 + 4 }, label),
  };
}

/** @param {Box} box */
function drawNode(box) {
  const { name, kind, path, offset } = /** @type {FlowNode} */ (box.node);
  const section = store.state.outline.sections.find((it) => isWithin(it.path, path));
  const inTable = worstFirst(check.problems.filter(({ table }) => table === tableIndex(section)));
  const placed = inTable
    .slice(0, 3)
    .map((it) => ({ ...it, message: `${placeOf(it)}: ${it.message}` }));
  const problems = [...problemsAt(path), ...placed];
  const onclick = () => {
    if (!section) return revealSource([offset, offset]);
    show({ tab: 'rules', step: path });
    select({ row: 0, column: 0 });
  };
  const tone =
    worstOf(problems) ?? (kind === 'output' && reachedOutputs().includes(name) ? 'hit' : '');
  const style = {
    left: `${leftOf(box)}px`,
    top: `${MARGIN + box.y}px`,
    width: `${WIDTH}px`,
    height: `${HEIGHT}px`,
  };
  return h(
    'button.node',
    {
      class: `${tone} ${kind === 'input' || kind === 'output' ? 'stream' : ''}`,
      style,
      onclick,
      'data-tip': tipOf(problems.slice(0, 3)),
    },
    icon(worstOf(problems) ?? ICONS[kind] ?? 'flow'),
    h('span', null, h('b', null, name), h('small', null, kind)),
  );
}

export function flowView() {
  const { boxes, edges } = layOut(store.state.outline.nodes);
  const width = Math.max(0, ...boxes.map(leftOf)) + WIDTH + MARGIN;
  const height = Math.max(0, ...boxes.map(middleOf)) + HEIGHT / 2 + MARGIN;
  const drawn = edges.map(drawEdge);
  const lines = h(
    'svg.edges',
    { width, height },
    drawn.map(({ line }) => line),
    drawn.map(({ label }) => label),
  );
  const room = innerWidth - (view.panel ? PANEL_WIDTH : 0);
  const style = {
    width: `${width}px`,
    height: `${height}px`,
    zoom: Math.max(0.7, Math.min(1, room / width)),
  };
  return [
    h('div.flow', null, h('div.diagram', { style }, lines, boxes.map(drawNode))),
    h('div.cell-bar', null, hint('click a step to edit it. Add and connect steps under Source.')),
  ];
}
