// The status line. It says only what has been checked of the model as it is now.

import { check, isChecked } from '../model/checker.js';
import { loadEvents, sample, usage, usageOf } from '../model/events.js';
import { valueText } from '../model/settings.js';
import { store, valueAt } from '../model/store.js';
import { currentSection, currentTable, show, view } from '../model/view.js';
import { formInput } from '../panels/event-form.js';
import { examplesRun } from '../panels/examples.js';
import { chooseFile, counted } from '../ui/controls.js';
import { h } from '../ui/dom.js';
import { icon } from '../ui/icons.js';
import { showMenu } from '../ui/overlays.js';

/** The engine stops counting the bad cells of a column here. */
const MOST_COUNTED = 1_000_000;

/** Such as `3 errors`. @param {number} count @param {string} noun */
export function problemTally(count, noun) {
  return count > MOST_COUNTED ? `over ${counted(MOST_COUNTED, noun)}` : counted(count, noun);
}

function problems() {
  if (store.isBehind) return h('span.warning', null, icon('warning'), 'Not checked');
  if (!isChecked()) return h('span', null, icon('dots'), 'Checking…');
  if (!check.errors && !check.warnings) return h('span.ok', null, icon('ok'), 'No errors');
  const tally = (/** @type {'error' | 'warning'} */ severity, /** @type {number} */ count) =>
    count > 0 && h(`span.${severity}`, null, icon(severity), problemTally(count, severity));
  const toggle = {
    onclick: () => show({ showsProblems: !view.showsProblems }),
    'aria-expanded': `${view.showsProblems}`,
  };
  return h('button', toggle, tally('error', check.errors), tally('warning', check.warnings));
}

function examples() {
  const run = examplesRun()?.current;
  if (!run?.count) return null;
  const failed = run.count - run.passed;
  const text = failed
    ? `${failed} of ${counted(run.count, 'example')} ${failed > 1 ? 'fail' : 'fails'}`
    : `${counted(run.count, 'example')} ${run.count > 1 ? 'pass' : 'passes'}`;
  const tone = failed ? 'error' : 'ok';
  return h(
    'button',
    { onclick: () => show({ panel: 'examples' }) },
    h(`span.${tone}`, null, icon('examples'), text),
  );
}

function events() {
  const { file, number } = sample;
  if (!file)
    return h(
      'button',
      { onclick: () => chooseFile(loadEvents) },
      h('span', null, icon('file'), 'Load events…'),
    );
  usage.follow({ number, input: formInput()?.name });
  const [counts, own] = [usage.current, usageOf(currentSection())];
  const facts = counts
    ? [
        counted(counts.events, 'event'),
        counts.failed && `${counts.failed.toLocaleString('en')} failed`,
        own?.unmatched && `${own.unmatched.toLocaleString('en')} without a row`,
      ]
    : [
        usage.isCurrent
          ? 'not counted'
          : usage.isSlow && !usage.isBusy
            ? 'out of date'
            : 'counting…',
      ];
  const onclick = (/** @type {any} */ event) =>
    showMenu(event.currentTarget.getBoundingClientRect(), [
      { label: 'Count again', run: () => usage.ask() },
      { label: 'Load other events…', run: () => chooseFile(loadEvents) },
      { label: 'Close the events', run: () => loadEvents(null) },
    ]);
  const trouble = usage.isCurrent && (usage.refusal || counts?.first_failure);
  const text = `${file.name}: ${facts.filter(Boolean).join(', ')}`;
  return h(
    'button',
    { onclick, 'data-tip': trouble },
    h('span', { class: trouble ? 'warning' : '' }, icon('file'), text),
  );
}

function facts() {
  const [section, table] = [currentSection(), currentTable()];
  if (!section || !table) return null;
  const hasPolicy = section.kind === 'rules' || section.kind === 'match';
  const policy = hasPolicy
    ? ` · hit policy: ${valueText(valueAt([...section.path, 'hit']) ?? 'all')}`
    : '';
  return h('span.facts', null, `${table.file} · ${counted(table.rows.length, 'row')}${policy}`);
}

export function statusBar() {
  return h(
    'footer.status',
    { 'aria-busy': `${!isChecked()}` },
    h('div.verdicts', null, problems()),
    examples(),
    events(),
    facts(),
  );
}
