// The analysis of the model or of the open table: its findings, or its coverage as a picture.

import { Query } from '../model/query.js';
import { redraw } from '../model/store.js';
import { currentSection, onlySection } from '../model/view.js';
import { counted, emptyState, hint, segments } from '../ui/controls.js';
import { coverageView } from './coverage.js';
import { findingList, findingsWanted } from './findings.js';
import { answerOf, openStep } from './parts.js';

/** @import { Finding, Group } from './findings.js' */

/** @type {Query<Group[]>} */
const analysis = new Query('analyze');
let part = 'Findings';

/** @param {Group[]} groups */
function summary(groups) {
  const tally = (/** @type {(finding: Finding) => boolean} */ isOne) =>
    groups.reduce((sum, { findings, count }) => sum + (isOne(findings[0]) ? count : 0), 0);
  const open = tally(({ kind }) => kind === 'unknown');
  const meant = tally(({ kind, severity }) => kind !== 'unknown' && severity === 'info');
  const faults = tally(() => true) - open - meant;
  const parts = [
    faults ? counted(faults, 'likely fault') : open ? 'no fault was found' : 'no faults',
    meant && `${counted(meant, 'finding')} that may well be meant`,
    open && `${counted(open, 'question')} that could not be decided`,
  ];
  return hint(`${parts.filter(Boolean).join(', and ')}.`);
}

function findingsView() {
  analysis.follow({ step: openStep(), most: findingsWanted() });
  const where = openStep() ? ` in \`${openStep()}\`` : '';
  const allClear = () =>
    emptyState(
      'ok',
      'Nothing found',
      `There is no gap, no conflict, and no row that can never win${where}.`,
    );
  return answerOf(analysis, (groups) =>
    groups.length ? [summary(groups), findingList(analysis, groups)] : allClear(),
  );
}

export function analyzePanel() {
  const choose = (/** @type {string} */ name) => {
    part = name;
    redraw();
  };
  const hasTable = openStep() || (onlySection() && currentSection() === onlySection());
  const noTable = () =>
    emptyState('rules', 'Open a table', 'Coverage is drawn for one table at a time.');
  return [
    segments(['Findings', 'Coverage'], part, choose),
    part === 'Findings' ? findingsView() : hasTable ? coverageView() : noTable(),
  ];
}
