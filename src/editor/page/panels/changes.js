// What saving would change: the events that get another answer than from the saved version.

import { Query } from '../model/query.js';
import { store } from '../model/store.js';
import { currentSection } from '../model/view.js';
import { emptyState, hint } from '../ui/controls.js';
import { findingList } from './findings.js';
import { obstacle, openStep, staleNotice } from './parts.js';

/** @type {Query<import('./findings.js').Group[]>} */
const diff = new Query('diff');

export function changesPanel() {
  if (!store.saved)
    return emptyState(
      'changes',
      'Not saved yet',
      'Once it is, this shows which events your edits give another answer.',
    );
  if (store.saved === store.state)
    return emptyState(
      'changes',
      'No edits',
      'After an edit, this shows which events get another answer.',
    );
  if (!currentSection())
    return emptyState('flow', 'Open a step', 'Tables and filters are compared one at a time.');
  // The stamps make it another question after each save.
  const question = { step: openStep(), stamps: store.workspace.stamps };
  diff.follow(question);
  const groups = diff.answer ?? [];
  const same = () =>
    emptyState(
      'ok',
      'The same behaviour',
      'Every event gets the answer that the saved version gives it.',
    );
  const list = () => [hint('saving changes the following.'), findingList(diff, groups)];
  return [staleNotice(diff, question), obstacle(diff) ?? (groups.length ? list() : same())];
}
