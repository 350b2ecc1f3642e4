// Puts the page together, and draws it again after each change.

import { chord, listenToKeys } from './grid/keyboard.js';
import { listenToPointer } from './grid/pointer.js';
import { select, selected } from './grid/selection.js';
import { drawGrid, entry, focusGrid } from './grid/surface.js';
import { typing } from './grid/typing.js';
import {
  inTurn,
  isDirty,
  isOpen,
  onEdit,
  onRedraw,
  open,
  redo,
  redraw,
  store,
  undo,
} from './model/store.js';
import { currentSection, currentTab, currentTable, show, view } from './model/view.js';
import { analyzePanel } from './panels/analyze.js';
import { changesPanel } from './panels/changes.js';
import { tryPanel } from './panels/try.js';
import { downloadEdits, exportWorkbook, save } from './saving.js';
import { button, iconButton, MOD } from './ui/controls.js';
import { h, isTextField, render } from './ui/dom.js';
import { icon } from './ui/icons.js';
import { filterView } from './views/filter.js';
import { flowView } from './views/flow.js';
import { problemList, statusBar } from './views/problems.js';
import { settingsView } from './views/settings.js';
import { sourceView } from './views/source.js';
import { startView } from './views/start.js';
import { tableView } from './views/table.js';

/** @import { Panel, Tab } from './model/view.js' */
/** @import { Content } from './ui/dom.js' */
/** @import { IconName } from './ui/icons.js' */

/** @type {Record<Panel, {label: string, title: string, icon: IconName, draw: () => Content}>} */
const PANELS = {
  try: { label: 'Try', title: 'Try an event', icon: 'play', draw: tryPanel },
  analyze: { label: 'Analyze', title: 'Analysis', icon: 'analyze', draw: analyzePanel },
  changes: {
    label: 'Changes',
    title: 'Changes since the last save',
    icon: 'changes',
    draw: changesPanel,
  },
};

/** @type {Record<Tab, () => Content>} */
const VIEWS = {
  flow: flowView,
  settings: settingsView,
  source: sourceView,
  rules() {
    const section = currentSection();
    return section && (section.kind === 'filter' ? filterView(section) : tableView(section));
  },
};

function tabs() {
  const [section, { isFlow }] = [currentSection(), store.state.outline];
  const tab = (/** @type {Tab} */ tab, /** @type {string} */ label) => {
    const onclick = () => {
      show(tab === 'flow' ? { tab, step: null } : { tab });
      if (tab === 'rules') focusGrid();
    };
    return h('button', { role: 'tab', 'aria-selected': `${currentTab() === tab}`, onclick }, label);
  };
  const name = isFlow ? `${section?.path[1]}` : section?.kind === 'filter' ? 'Filter' : 'Table';
  const all = [
    isFlow && tab('flow', 'Flow'),
    section && tab('rules', name),
    tab('settings', 'Settings'),
    tab('source', 'Source'),
  ];
  return h('nav.tabs', { role: 'tablist' }, all);
}

function actions() {
  const toggles = Object.entries(PANELS).map(([panel, { label, icon }]) => {
    const isShown = view.panel === panel;
    const toggle = () => show({ panel: isShown ? null : /** @type {Panel} */ (panel) });
    return button(label, toggle, { icon, class: 'quiet', 'aria-pressed': `${isShown}` });
  });
  return h(
    'div.actions',
    null,
    iconButton('undo', 'Undo', () => travel(undo), {
      disabled: !store.past.length,
      keys: `${MOD}Z`,
    }),
    iconButton('redo', 'Redo', () => travel(redo), {
      disabled: !store.future.length,
      keys: `${MOD}Shift+Z`,
    }),
    h('span.divider'),
    toggles,
    h('span.divider'),
    button('Export', exportWorkbook, {
      icon: 'export',
      class: 'quiet',
      'data-tip': 'Download as an Excel workbook',
      disabled: !store.state.tables.length,
    }),
    button('Save', save, {
      class: store.state === store.saved ? '' : 'primary',
      'data-tip': `Save (${MOD}S)`,
    }),
  );
}

function topBar() {
  const { name, folder } = store.workspace;
  const isSaved = store.state === store.saved;
  return h(
    'header.top',
    null,
    h('img.logo', { src: 'logo.svg', alt: 'rowmatch' }),
    h(
      'div.title',
      { 'data-tip': folder && `\`${folder}\`` },
      h('b', null, folder && h('i', null, `${folder.split(/[\\/]/).at(-1)} / `), name),
      isOpen() &&
        h('span', { class: isSaved ? '' : 'unsaved' }, isSaved ? 'Saved' : 'Unsaved changes'),
    ),
    isOpen() && [tabs(), actions()],
  );
}

function sidePanel() {
  view.lights = new Map();
  if (!view.panel) return null;
  const { title, draw } = PANELS[view.panel];
  const close = iconButton('close', 'Close the panel', () => show({ panel: null }));
  return h(
    'aside',
    { key: view.panel, 'aria-label': title },
    h('header', null, h('h2', null, title), close),
    h('div.stack', null, draw()),
  );
}

function stoppedBanner() {
  const text = 'The editor has stopped, so nothing can be checked or saved. Run it again to go on.';
  return h(
    'div.banner.error',
    { role: 'alert' },
    icon('error'),
    h('span', null, text),
    isDirty() && button('Download my edits', downloadEdits),
  );
}

function workArea() {
  // The panel comes first, since it says which rows light up.
  const [panel, tab] = [sidePanel(), currentTab()];
  return [
    h('div.work', null, h('main', { key: tab }, VIEWS[tab](), problemList()), panel),
    statusBar(),
  ];
}

onRedraw(() => {
  const { name } = store.workspace;
  const content = isOpen() ? workArea() : name && startView();
  render(
    /** @type {Element} */ (document.getElementById('app')),
    topBar(),
    store.hasStopped && stoppedBanner(),
    content,
  );
  document.title = `${isOpen() && store.state !== store.saved ? '• ' : ''}${name ?? ''} – rowmatch`;
  drawGrid();
});

onEdit((before) => before || focusGrid());

/** Undoes or redoes, and shows the first cell that this changed. @param {() => Promise<void>} step */
async function travel(step) {
  const before = currentTable()?.rows;
  await step();
  const { rows, columns = [] } = currentTable() ?? {};
  if (!before || !rows || rows === before) return;
  const changed = rows.findIndex((it, at) => it !== before[at]);
  const row = changed < 0 ? rows.length : changed;
  const column = columns.findIndex(({ key }) => rows[row]?.cells[key] !== before[row]?.cells[key]);
  select({
    row,
    column: rows.length === before.length && column >= 0 ? column : selected().active.column,
  });
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const focused = document.activeElement;
  // A field that reports each key to the model has no history of its own.
  const undoesText =
    focused === entry ? typing : isTextField(focused) && !focused?.closest('.code');
  const search = /** @type {HTMLInputElement | null} */ (document.getElementById('search'));
  const history = {
    'Mod+z': () => travel(undo),
    'Mod+y': () => travel(redo),
    'Mod+Shift+z': () => travel(redo),
  };
  /** @type {Record<string, (() => unknown) | null>} */
  const commands = {
    'Mod+s': save,
    'Mod+f': search && (() => search.select()),
    ...(undoesText ? {} : history),
  };
  return commands[chord(event)];
}

addEventListener('keydown', (event) => {
  const command = isOpen() && shortcut(event);
  const inDialog = document.querySelector('dialog');
  if (!command || (inDialog && command !== save)) return;
  event.preventDefault();
  if (!inDialog) command();
});

addEventListener('resize', redraw);
listenToKeys();
listenToPointer();
inTurn(open);
