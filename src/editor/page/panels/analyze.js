// The analysis of the open table: its findings, or its coverage as a picture.

import { Query } from '../model/query.js';
import { redraw } from '../model/store.js';
import { currentSection } from '../model/view.js';
import { counted, emptyState, hint } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { coverageView } from './coverage.js';
import { findingList } from './findings.js';
import { obstacle, openStep, staleNotice } from './parts.js';

/** @type {Query<import('./findings.js').Group[]>} */
const analysis = new Query('analyze');
let part = 'Findings';

function findingsView() {
  const question = { step: openStep() };
  analysis.follow(question);
  const groups = analysis.answer ?? [];
  const tally = (/** @type {boolean} */ isFault) =>
    groups.reduce(
      (sum, { findings, count }) =>
        sum + ((findings[0].severity !== 'info') === isFault ? count : 0),
      0,
    );
  const summary = () =>
    hint(
      `${tally(true) ? counted(tally(true), 'likely fault') : 'no faults'}${tally(false) ? `, and ${counted(tally(false), 'finding')} that may well be meant` : ''}.`,
    );
  const allClear = () =>
    emptyState(
      'ok',
      'Nothing found',
      'There is no gap, no conflict, and no row that can never win.',
    );
  return [
    staleNotice(analysis, question),
    obstacle(analysis) ?? (groups.length ? [summary(), findingList(analysis, groups)] : allClear()),
  ];
}

export function analyzePanel() {
  if (!currentSection())
    return emptyState('flow', 'Open a step', 'Tables and filters are analyzed one at a time.');
  const segments = ['Findings', 'Coverage'].map((name) => {
    const onclick = () => {
      part = name;
      redraw();
    };
    return h('button', { role: 'tab', 'aria-selected': `${part === name}`, onclick }, name);
  });
  return [
    h('div.segments', { role: 'tablist' }, segments),
    part === 'Findings' ? findingsView() : coverageView(),
  ];
}
