// A decision or a flow as a diagram, from its inputs on the left to its results on the right.

import { tipOf, worstOf } from '../../grid/cells.js';
import { problemsAt, problemsIn } from '../../model/checker.js';
import { nameAt, rename } from '../../model/renaming.js';
import { modelKind, tableOf } from '../../model/sections.js';
import { pathKey } from '../../model/settings.js';
import { show, view } from '../../model/view.js';
import { button, emptyState, hint, iconButton, note } from '../../ui/controls.js';
import { create, h } from '../../ui/dom.js';
import { finishField, focusHome, stopTyping } from '../../ui/focus.js';
import { icon } from '../../ui/icons.js';
import { showMenu } from '../../ui/overlays.js';
import { openSection, revealPart } from '../navigation.js';
import { placeOf } from '../problems.js';
import { decisionGraph } from './decision.js';
import { flowGraph } from './flow.js';
import { layOut, outletOffset } from './layout.js';
import { askName } from './naming.js';

/** @import { Anchor } from '../../ui/overlays.js' */
/** @import { Edge, Graph, Node, Outlet } from './graph.js' */
/** @import { Box } from './layout.js' */

/** As in style/panels.css and style/narrow.css. */
const [PANEL_WIDTH, NARROW] = [381, 760];
const LEAST_ZOOM = 0.64;

const isSelected = (/** @type {Node} */ { path }) =>
  view.node !== null && pathKey(view.node) === pathKey(path);
const anchorAt = (/** @type {MouseEvent} */ { clientX, clientY }) => ({
  left: clientX,
  top: clientY,
  bottom: clientY,
});

/** @param {Outlet} outlet */
function outletName({ node, port }) {
  return node.ports[port] ? `${node.name}.${node.ports[port]}` : node.name;
}

/** @param {Node} node */
function open(node) {
  show({ node: node.path });
  if (!node.section) return;
  openSection(node.section);
  focusHome();
}

/** @param {Graph} graph @param {Node} node */
async function askToRename(graph, { path, name, isEnd }) {
  // A result or an output has names of its own.
  const taken = graph.nodes.filter((other) => other.isEnd === isEnd).map((other) => other.name);
  const more = () => hint('every formula, cell and example that uses it follows.');
  const to = await askName(`Rename ${name}`, {
    name: `${path.at(-1)}`,
    action: 'Rename',
    taken,
    more,
  });
  if (to) rename(path, to);
}

/** @param {Graph} graph @param {Outlet} from @param {Anchor} anchor */
function showTargets(graph, from, anchor) {
  const others = graph.nodes.filter((node) => !node.isStart && node !== from.node);
  const targets = others.map((node) => ({
    label: node.name,
    keys: node.kind,
    run: () => graph.connect(from, node),
  }));
  showMenu(anchor, [...targets, targets.length > 0 && '-', ...graph.additions(from)]);
}

/** @param {Graph} graph @param {Node} node @param {Anchor} anchor */
function showNodeMenu(graph, node, anchor) {
  const connections = node.ports.map((name, port) => ({
    label: name ? `Connect ${name} to…` : 'Connect to…',
    run: () => showTargets(graph, { node, port }, anchor),
  }));
  const cuts = graph.edges
    .filter(({ to }) => to === node)
    .map(({ from, cut }) => ({ label: `Disconnect ${outletName(from)}`, run: cut }));
  showMenu(anchor, [
    { label: node.section ? 'Open' : 'Edit', keys: 'Enter', run: () => open(node) },
    {
      label: 'Rename…',
      keys: 'F2',
      run: () => askToRename(graph, node),
      disabled: node.path.length < 2,
    },
    { label: 'Show in the source', run: () => revealPart(node.path) },
    '-',
    ...connections,
    ...cuts,
    '-',
    {
      label: 'Remove',
      keys: 'Delete',
      run: () => graph.remove(node),
      disabled: node.path.length < 2,
    },
  ]);
}

/** Draws a wire after the pointer, and connects what it is dropped on. Anywhere else, that is asked.
 * @param {Graph} graph @param {Outlet} from @param {PointerEvent} start */
function dragWire(graph, from, start) {
  const wire = document.body.appendChild(create(h('svg.wire', null, h('path'))));
  const stop = new AbortController();
  const follow = (/** @type {PointerEvent} */ { clientX: x, clientY: y }) => {
    const bend = (start.clientX + x) / 2;
    wire.firstElementChild?.setAttribute(
      'd',
      `M${start.clientX} ${start.clientY}C${bend} ${start.clientY} ${bend} ${y} ${x} ${y}`,
    );
  };
  const drop = (/** @type {PointerEvent} */ event) => {
    wire.remove();
    stop.abort();
    if (event.type === 'pointercancel') return;
    const key = document
      .elementFromPoint(event.clientX, event.clientY)
      ?.closest('.node')
      ?.getAttribute('data-path');
    const to = graph.nodes.find((node) => pathKey(node.path) === key && node !== from.node);
    if (to && !to.isStart) graph.connect(from, to);
    else if (!to) showTargets(graph, from, anchorAt(event));
  };
  // The focus stays where it is, but what is dropped must show in the formula that has it.
  start.preventDefault();
  finishField();
  stopTyping();
  addEventListener('pointermove', follow, stop);
  addEventListener('pointerup', drop, stop);
  addEventListener('pointercancel', drop, stop);
}

/** @param {Node} node */
function problemsOf({ path, section }) {
  const inTable = problemsIn(tableOf(section)).slice(0, 3);
  return [
    ...problemsAt(path),
    ...inTable.map((it) => ({ ...it, message: `${placeOf(it)}: ${it.message}` })),
  ];
}

/** @param {Graph} graph @param {Box} box */
function drawNode(graph, box) {
  const node = /** @type {Node} */ (box.node);
  const [problems, { outcome }] = [problemsOf(node), node];
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
    if (key === 'F2' && node.path.length > 1) askToRename(graph, node);
    if (key === 'Delete' && node.path.length > 1) graph.remove(node);
  };
  const oncontextmenu = (/** @type {MouseEvent} */ event) => {
    event.preventDefault();
    showNodeMenu(graph, node, anchorAt(event));
  };
  const outlets = node.ports.map((_, port) =>
    h('span.outlet', {
      style: { top: `${outletOffset(box, port)}px` },
      'data-tip': `Drag to connect \`${outletName({ node, port })}\``,
      onpointerdown: (/** @type {PointerEvent} */ event) => dragWire(graph, { node, port }, event),
    }),
  );
  const text = outcome?.text ?? node.detail;
  const label = h(
    'span',
    null,
    h('b', null, nameAt(node.path)),
    h('small', { class: outcome ? 'outcome' : '' }, text),
  );
  const tip =
    tipOf(problems.slice(0, 3)) ?? (text.length > 20 && `\`${text.replaceAll('`', '')}\``);
  const { x, y, width, height } = box;
  return h(
    'div.node',
    {
      class: [`is-${node.kind}`, worstOf(problems) ?? outcome?.tone, isSelected(node) && 'selected']
        .filter(Boolean)
        .join(' '),
      style: { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` },
      key: pathKey(node.path),
      'data-path': pathKey(node.path),
      'data-tip': tip,
      oncontextmenu,
    },
    h(
      'button.face',
      { onclick: () => open(node), onkeydown },
      icon(worstOf(problems) ?? node.icon),
      label,
    ),
    iconButton(
      'more',
      `Options of ${node.name}`,
      (event) => showNodeMenu(graph, node, event.currentTarget.getBoundingClientRect()),
      { 'data-tip': null },
    ),
    (node.ports.length > 1 || node.ports[0]) &&
      node.ports.map((name) => h('span.port-name', null, name || 'matched')),
    outlets,
  );
}

/** @param {{edge: Edge, curve: string}} drawn */
function drawEdge({ edge: { from, to, isTaken, cut }, curve }) {
  const onclick = (/** @type {MouseEvent} */ event) =>
    showMenu(anchorAt(event), [
      { label: `Disconnect ${outletName(from)} from ${to.name}`, run: cut },
    ]);
  const tone = isTaken ? 'taken' : isSelected(from.node) || isSelected(to) ? 'selected' : '';
  return h('g', { class: tone, onclick }, h('path.reach', { d: curve }), h('path', { d: curve }));
}

/** @param {Graph} graph @param {Node} node */
function inspector(graph, node) {
  const isNamed = node.path.length > 1;
  const header = h(
    'header',
    null,
    icon(node.icon),
    h('h2', null, nameAt(node.path)),
    h('span.hint', null, node.kind),
    isNamed && button('Rename…', () => askToRename(graph, node), { class: 'quiet' }),
    isNamed && button('Remove', () => graph.remove(node), { class: 'quiet' }),
    iconButton('close', 'Close', () => show({ node: null })),
  );
  const ofWhole = problemsAt(node.path).filter(
    ({ path, inner }) => path?.length === node.path.length && !inner && !node.isStart,
  );
  return h(
    'section.inspector',
    { key: pathKey(node.path), 'aria-label': node.name },
    header,
    graph.inspect(node),
    ofWhole.map(note),
  );
}

export function diagramView() {
  const graph = modelKind() === 'flow' ? flowGraph() : decisionGraph();
  const { boxes, curves, width, height } = layOut(graph);
  const room = innerWidth - (view.panel && innerWidth > NARROW ? PANEL_WIDTH : 0);
  const style = {
    width: `${width}px`,
    height: `${height}px`,
    zoom: Math.max(LEAST_ZOOM, Math.min(1, room / width)),
  };
  const edges = h('svg.edges', { width, height }, curves.map(drawEdge));
  const adders = graph
    .additions()
    .map(({ label, icon, run }) => button(label.replace('…', ''), run, { icon, class: 'quiet' }));
  const selected = graph.nodes.find((node) => isSelected(node) && !node.section);
  // The end of a drag from one node to another is a click on the board.
  const onpointerdown = (/** @type {any} */ { target }) =>
    target.closest('.node, g') || show({ node: null });
  const advice =
    'click a part to edit it. Drag from its dot to connect it, and click a line to disconnect it.';
  return [
    h('div.toolbar', { role: 'toolbar', 'aria-label': 'Diagram' }, adders),
    boxes.length
      ? h(
          'div.board',
          { onpointerdown },
          h(
            'div.diagram',
            { style },
            edges,
            boxes.map((box) => drawNode(graph, box)),
          ),
        )
      : emptyState('decision', 'Nothing here yet', graph.advice),
    selected
      ? inspector(graph, selected)
      : h('div.cell-bar', null, hint(boxes.length > 1 ? advice : graph.advice)),
  ];
}
