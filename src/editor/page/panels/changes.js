// What saving would change: the events that get another answer than from the saved version.

import { Query } from '../model/query.js';
import { isSaved } from '../model/sections.js';
import { store } from '../model/store.js';
import { discardEdits } from '../session.js';
import { button, emptyState } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { findingList, findingsWanted } from './findings.js';
import { impactView } from './impact.js';
import { answerOf } from './parts.js';

/** @type {Query<import('./findings.js').Group[]>} */
const diff = new Query('diff');

export function changesPanel() {
  if (store.disk.text === null) {
    return emptyState(
      'changes',
      'Not saved yet',
      'Once it is, this shows which events your edits give another answer.',
    );
  }
  if (isSaved())
    return emptyState(
      'changes',
      'No edits',
      'After an edit, this shows which events get another answer.',
    );
  diff.follow({ most: findingsWanted() });
  const same = () =>
    emptyState(
      'ok',
      'The same behaviour',
      'Every event gets the answer that the saved version gives it.',
    );
  return [
    impactView(),
    answerOf(diff, (groups) =>
      groups.length ? [h('h3', null, 'Changes to the rules'), findingList(diff, groups)] : same(),
    ),
    h('div.row', null, button('Discard all edits', discardEdits, { icon: 'undo', class: 'quiet' })),
  ];
}
