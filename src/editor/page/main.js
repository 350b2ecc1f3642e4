// Puts the page together, and draws it again after each change.

import { exportWorkbook } from './download.js';
import { pasteFirstColumns } from './grid/first-paste.js';
import { chord, listenToKeys } from './grid/keyboard.js';
import { listenToPointer } from './grid/pointer.js';
import { select, selected } from './grid/selection.js';
import { drawGrid, entry } from './grid/surface.js';
import { finishInput, typing } from './grid/typing.js';
import { isSaved, modelKind } from './model/sections.js';
import { BLANK, isOpen, onRedraw, redo, redraw, store, undo } from './model/store.js';
import { currentSection, currentTab, currentTable, onlySection, show, view } from './model/view.js';
import { analyzePanel } from './panels/analyze.js';
import { changesPanel } from './panels/changes.js';
import { examplesPanel } from './panels/examples.js';
import { tryPanel } from './panels/try.js';
import { save } from './saving.js';
import { begin, sessionBanners } from './session.js';
import { button, emptyState, iconButton, MOD } from './ui/controls.js';
import { h, render } from './ui/dom.js';
import { focusHome, focusOn, rescueFocus, setHome } from './ui/focus.js';
import { diagramView } from './views/diagram/view.js';
import { filterView } from './views/filter.js';
import { openSection } from './views/navigation.js';
import { problemList } from './views/problems.js';
import { settingsView } from './views/settings.js';
import { sourceView } from './views/source.js';
import { startView } from './views/start.js';
import { statusBar } from './views/status.js';
import { isBlank, tableView } from './views/table.js';

/** @import { Panel, Tab } from './model/view.js' */
/** @import { Content } from './ui/dom.js' */
/** @import { IconName } from './ui/icons.js' */

/** @type {Record<Panel, {label: string, title: string, icon: IconName, draw: () => Content}>} */
const PANELS = {
  try: { label: 'Try', title: 'Try an event', icon: 'play', draw: tryPanel },
  examples: { label: 'Examples', title: 'Examples', icon: 'examples', draw: examplesPanel },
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
  diagram: diagramView,
  settings: settingsView,
  source: sourceView,
  rules() {
    const section = currentSection();
    return section && (section.kind === 'filter' ? filterView(section) : tableView(section));
  },
};

function tabs() {
  const [open, only, now] = [currentSection(), onlySection(), currentTab()];
  /** @param {string} label @param {boolean} isShown @param {() => void} go */
  const tab = (label, isShown, go) => {
    const onclick = () => {
      go();
      focusHome();
    };
    return h('button', { role: 'tab', 'aria-selected': `${isShown}`, onclick }, label);
  };
  /** @param {import('./types.js').Section} section */
  const sectionTab = (section) => {
    const label =
      section === only
        ? section.kind === 'filter'
          ? 'Filter'
          : 'Table'
        : (section.name ?? section.file ?? '');
    return tab(label, now === 'rules' && section === open, () => openSection(section));
  };
  const diagram = modelKind() === 'flow' ? 'Flow' : 'Diagram';
  return h(
    'nav.tabs',
    { role: 'tablist' },
    modelKind() !== 'table' &&
      tab(diagram, now === 'diagram', () => show({ tab: 'diagram', step: null })),
    only && sectionTab(only),
    open && open !== only && sectionTab(open),
    tab('Settings', now === 'settings', () => show({ tab: 'settings' })),
    tab('Source', now === 'source', () => show({ tab: 'source' })),
  );
}

function actions() {
  const toggles = Object.entries(PANELS).map(([panel, { label, icon }]) => {
    const isShown = view.panel === panel;
    const toggle = () => show({ panel: isShown ? null : /** @type {Panel} */ (panel) });
    return button(label, toggle, {
      icon,
      class: 'quiet',
      'aria-label': label,
      'aria-pressed': `${isShown}`,
    });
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
      'aria-label': 'Export',
      'data-tip': 'Download as an Excel workbook',
      disabled: !store.state.tables.length,
    }),
    button('Save', save, {
      class: isSaved() ? '' : 'primary',
      'data-tip': `Save (${MOD}S)`,
    }),
  );
}

function topBar() {
  const { name, folder } = store.workspace;
  return h(
    'header.top',
    null,
    h('img.logo', { src: 'logo.svg', alt: 'rowmatch' }),
    h(
      'div.title',
      { 'data-tip': folder && `\`${folder}\`` },
      h('b', null, folder && h('i', null, `${folder.split(/[\\/]/).at(-1)} / `), name),
      isOpen() &&
        h('span', { class: isSaved() ? '' : 'unsaved' }, isSaved() ? 'Saved' : 'Unsaved changes'),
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

function workArea() {
  // The panel comes first, since it says which rows light up.
  const [panel, tab] = [sidePanel(), currentTab()];
  const mend = button('Show the source', () => show({ tab: 'source' }));
  const isBlocked = store.state.isBroken && tab !== 'source';
  const content = isBlocked
    ? emptyState('error', 'The source has a syntax error', 'Mend it there, or undo.', mend)
    : VIEWS[tab]();
  return [h('div.work', null, h('main', { key: tab }, content, problemList()), panel), statusBar()];
}

let hasBegun = false;

onRedraw(() => {
  const { name } = store.workspace;
  const isNew = name && store.disk.text === null && hasBegun;
  const content = isOpen()
    ? store.state.outline !== BLANK.outline || store.state.isBroken
      ? workArea()
      : null
    : isNew && startView();
  render(
    /** @type {Element} */ (document.getElementById('app')),
    topBar(),
    sessionBanners(),
    content,
  );
  document.title = `${isOpen() && !isSaved() ? '• ' : ''}${name ?? ''} – rowmatch`;
  drawGrid();
  rescueFocus();
});

/** Undoes or redoes, and shows the first cell that this changed. @param {() => void} step */
function travel(step) {
  finishInput();
  const before = currentTable()?.rows;
  step();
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
  const undoesText = focused === entry ? typing : focused?.matches('aside input, #search');
  const search = /** @type {HTMLInputElement | null} */ (document.getElementById('search'));
  const history = {
    'Mod+z': () => travel(undo),
    'Mod+y': () => travel(redo),
    'Mod+Shift+z': () => travel(redo),
  };
  /** @type {Record<string, (() => unknown) | null>} */
  const commands = {
    'Mod+s': save,
    'Mod+f':
      search &&
      (() =>
        focusOn(
          () => search,
          () => search.select(),
        )),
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
addEventListener('paste', ({ clipboardData, target }) => {
  const table = isOpen() && currentTab() === 'rules' && currentTable();
  const isInField = target instanceof Element && target.closest('input, textarea, dialog');
  if (table && isBlank(table) && clipboardData && !isInField) pasteFirstColumns(clipboardData);
});
setHome(() => (entry.isConnected ? entry : null));
begin().then(() => {
  hasBegun = true;
  redraw();
});
