// Puts the nodes of a graph in columns, each to the right of all that it reads.

/** @import { Graph, Node } from './graph.js' */
/** @typedef {{node?: Node, layer: number, x: number, y: number, width: number, height: number, feeders: {box: Box, port: number}[]}} Box */

/** As in style/diagram.css. */
const [HEAD_HEIGHT, PORT_HEIGHT] = [52, 22];
const [GAP_X, GAP_Y, MARGIN] = [56, 16, 24];

/** @param {Node} node */
function sizeOf({ name, detail, ports }) {
  const longest = Math.max(
    7.8 * name.length,
    6.2 * Math.min(detail.length, 20),
    ...ports.map((it) => 6.2 * it.length - 40),
  );
  const listed = ports.length > 1 || ports[0] ? ports.length : 0;
  return {
    width: Math.max(132, Math.ceil(longest) + 72),
    height: HEAD_HEIGHT + listed * PORT_HEIGHT + (listed && 4),
  };
}

/** How far below its top an edge leaves a box. @param {Box} box @param {number} port */
export function outletOffset({ node, height }, port) {
  if (!node) return 0;
  return height === HEAD_HEIGHT ? HEAD_HEIGHT / 2 : HEAD_HEIGHT + (port + 0.5) * PORT_HEIGHT;
}

const inletOffset = (/** @type {Box} */ { node }) => (node ? HEAD_HEIGHT / 2 : 0);

/** @param {Graph} graph */
function layersOf({ nodes, edges }) {
  const sources = Map.groupBy(edges, (edge) => edge.to);
  /** @type {Map<Node, number>} */
  const layers = new Map();
  /** @param {Node} node @returns {number} */
  const layerOf = (node) => {
    if (!layers.has(node)) {
      // It is known before its sources are, so a cycle ends here.
      layers.set(node, 0);
      const before = (sources.get(node) ?? []).map((edge) => layerOf(edge.from.node) + 1);
      layers.set(node, Math.max(node.isStart ? 0 : 1, ...before));
    }
    return layers.get(node) ?? 0;
  };
  const last = Math.max(0, ...nodes.map((node) => layerOf(node) + Number(!node.isEnd)));
  for (const node of nodes.filter(({ isEnd }) => isEnd)) layers.set(node, last);
  return layers;
}

/** Puts each box as near to the level of its feeders as those above it allow. @param {Box[]} boxes */
function stack(boxes) {
  const level = (/** @type {Box} */ box) =>
    box.feeders.reduce(
      (sum, it) =>
        sum + (it.box.y + outletOffset(it.box, it.port) - inletOffset(box)) / box.feeders.length,
      0,
    );
  const fed = boxes
    .filter((box) => box.feeders.length)
    .sort((a, b) => level(a) + inletOffset(a) - level(b) - inletOffset(b));
  let free = MARGIN;
  for (const box of [...fed, ...boxes.filter((box) => !box.feeders.length)]) {
    box.y = Math.max(free, level(box));
    free = box.y + box.height + (box.node ? GAP_Y : 10);
  }
}

/** An edge over several columns gets an empty box in each, so that it passes between the nodes there.
 * @param {Graph} graph */
export function layOut(graph) {
  /** @type {Box[][]} */
  const columns = [];
  const put = (/** @type {Omit<Box, 'x' | 'y'>} */ part) => {
    const box = { x: 0, y: 0, ...part };
    columns[box.layer] = [...(columns[box.layer] ?? []), box];
    return box;
  };
  const layers = layersOf(graph);
  const boxes = new Map(
    graph.nodes.map((node) => [
      node,
      put({ node, layer: layers.get(node) ?? 0, feeders: [], ...sizeOf(node) }),
    ]),
  );
  const ways = graph.edges.map((edge) => {
    const [from, to] = /** @type {Box[]} */ ([boxes.get(edge.from.node), boxes.get(edge.to)]);
    const way = [{ box: from, port: edge.from.port }];
    for (let layer = from.layer + 1; layer < to.layer; layer++) {
      const [feeder] = way.slice(-1);
      const isShared = (/** @type {Box} */ { node, feeders: [it] }) =>
        !node && it.box === feeder.box && it.port === feeder.port;
      way.push({
        box:
          columns[layer]?.find(isShared) ?? put({ layer, feeders: [feeder], width: 0, height: 0 }),
        port: 0,
      });
    }
    to.feeders.push(...way.slice(-1));
    return { edge, way, to };
  });
  let [x, height] = [MARGIN, 0];
  for (const column of columns.filter(Boolean)) {
    const width = Math.max(...column.map((box) => box.width));
    stack(column);
    for (const box of column) {
      Object.assign(box, { x, width });
      height = Math.max(height, box.y + box.height + MARGIN);
    }
    x += width + GAP_X;
  }
  const curves = ways.map(({ edge, way, to }) => ({ edge, curve: curveOf(way, to) }));
  return { boxes: [...boxes.values()], curves, width: x - GAP_X + MARGIN, height };
}

/** @param {Box['feeders']} way @param {Box} end */
function curveOf(way, end) {
  const parts = way.map(({ box, port }, at) => {
    const next = way[at + 1]?.box ?? end;
    const [x, y, level] = [
      box.x + box.width,
      box.y + outletOffset(box, port),
      next.y + inletOffset(next),
    ];
    return `${at ? 'L' : 'M'}${x} ${y}C${x + GAP_X / 2} ${y} ${next.x - GAP_X / 2} ${level} ${next.x - 6} ${level}`;
  });
  return `${parts.join('')}m0 -3l5 3l-5 3z`;
}
