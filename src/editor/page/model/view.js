// What the user is looking at. None of it is saved or undone.

import { isWithin, redraw, store, tableIndex } from './store.js';

/** @import { Column, Path, Section, Table } from '../types.js' */
/** @typedef {'flow' | 'rules' | 'settings' | 'source'} Tab */
/** @typedef {'try' | 'analyze' | 'changes'} Panel */

/**
 * How a panel lights up a row, and the columns that it blames.
 * @typedef {{tone: 'hit' | 'outranked' | 'near' | 'noted', failed: string[]}} Light
 */

export const view = {
  /** @type {Tab} */ tab: 'flow',
  /** @type {Panel | null} */ panel: null,
  /** The step of a flow that is open. @type {Path | null} */ step: null,
  /** By the id of the row. @type {Map<number, Light>} */ lights: new Map(),
  showsProblems: false,
};

/** @param {Partial<typeof view>} part */
export function show(part) {
  Object.assign(view, part);
  redraw();
}

/** The table or filter that is open. @returns {Section | undefined} */
export function currentSection() {
  const { isFlow, sections } = store.state.outline;
  const { step } = view;
  return isFlow ? sections.find(({ path }) => step && isWithin(path, step)) : sections[0];
}

/** @returns {Table | undefined} */
export function currentTable() {
  return store.state.tables[tableIndex(currentSection())];
}

/** What the open section makes of a column. @param {Column | undefined} column */
export function useOf(column) {
  return column && currentSection()?.uses[column.key];
}

/** The tab that is shown, which is the chosen one if the model has it. @returns {Tab} */
export function currentTab() {
  if (view.tab === 'settings' || view.tab === 'source') return view.tab;
  if (store.state.outline.isFlow) return currentSection() ? view.tab : 'flow';
  return currentSection() ? 'rules' : 'source';
}
