// What the user is looking at. None of it is saved or undone.

import { modelKind, sectionAt, sections, tableOf } from './sections.js';
import { redraw } from './store.js';
import { usesOf } from './uses.js';

/** @import { Column, Path, Section } from '../types.js' */
/** @typedef {'diagram' | 'rules' | 'settings' | 'source'} Tab */
/** @typedef {'try' | 'examples' | 'analyze' | 'changes'} Panel */

/**
 * How a panel lights up a row, the columns that it blames, and in a matrix the cells that count.
 * @typedef {{tone: 'hit' | 'outranked' | 'near' | 'noted', failed: string[], chosen: string[]}} Light
 */

export const view = {
  /** @type {Tab} */ tab: 'diagram',
  /** @type {Panel | null} */ panel: null,
  /** The section that is open, if the model has several. @type {Path | null} */ step: null,
  /** The part of the diagram that is selected. @type {Path | null} */ node: null,
  /** By the id of the row. @type {Map<number, Light>} */ lights: new Map(),
  /** What is typed into Try, by the name of its field. @type {Map<string, string>} */
  entries: new Map(),
  showsProblems: false,
};

/** @param {Partial<typeof view>} part */
export function show(part) {
  Object.assign(view, part);
  redraw();
}

/** The table or filter that is all of the model, if one is. @returns {Section | undefined} */
export function onlySection() {
  return modelKind() === 'table' ? sections().find(({ path }) => path.length === 1) : undefined;
}

/** The table or filter that is open. */
export function currentSection() {
  return sectionAt(view.step) ?? onlySection();
}

export function currentTable() {
  return tableOf(currentSection());
}

/** What the open section makes of a column. @param {Column | undefined} column */
export function useOf(column) {
  const section = currentSection();
  const table = tableOf(section);
  return section && table && column && usesOf(section, table).get(column.key);
}

/** The tab that is shown, which is the chosen one if the model has it. @returns {Tab} */
export function currentTab() {
  if (view.tab === 'settings' || view.tab === 'source') return view.tab;
  if (modelKind() !== 'table') return currentSection() ? view.tab : 'diagram';
  return currentSection() ? 'rules' : 'source';
}
