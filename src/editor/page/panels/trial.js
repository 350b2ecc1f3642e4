// What becomes of the event in Try, for that panel and for the diagram.

import { Query } from '../model/query.js';
import { view } from '../model/view.js';
import { formInput, formSection, typedEvent } from './event-form.js';
import { jsonText } from './parts.js';

/**
 * @typedef {object} Test
 * @property {string} test
 * @property {'passed' | 'failed' | 'error'} verdict
 * @property {{column: string, text: string}[]} cells
 * @property {{name: string, value: any}[]} values
 * @property {string} [error]
 */
/** @typedef {{label: string, id: number, sheet_row?: number, status: string, tests: Test[]}} Tried */
/**
 * @typedef {object} Explanation
 * @property {'matched' | 'default' | 'no_match' | 'failed'} outcome
 * @property {string} summary
 * @property {string[]} reasons
 * @property {string} [error]
 * @property {Record<string, any>[]} results
 * @property {number} result_count
 * @property {number[]} chosen
 * @property {Tried[]} matched
 * @property {Tried[]} nearest
 * @property {Step[]} [steps] Those of a decision or a flow.
 */
/**
 * @typedef {object} Step
 * @property {string} name
 * @property {string} kind
 * @property {string | null} from
 * @property {Explanation | null} table
 * @property {{name: string, value: any}[]} values
 * @property {string | null} working Its formula, with values in place of names.
 * @property {any} result
 * @property {string | null} error
 */

/** @type {Query<{misfits?: Record<string, string>, why?: Explanation}>} */
export const trial = new Query('try');

export function trialQuestion() {
  return { step: formSection()?.name, input: formInput().name, entries: typedEvent() };
}

function currentSteps() {
  return view.panel === 'try' ? trial.current?.why?.steps : undefined;
}

/** A value in a few characters. Exact arithmetic leaves zeros after the cents. @param {any} value */
export function brief(value) {
  const text = typeof value === 'string' && value ? value : jsonText(value);
  return value?.$raw ? text.replace(/(\.\d\d\d*?)0+$/, '$1') : text;
}

/** The rows that count, and what they give. @param {Explanation} table */
function rowsOf({ outcome, matched, results }) {
  const rows = matched
    .filter(({ status }) => status === 'chosen')
    .map((row) => row.sheet_row ?? row.label);
  const place = !rows.length
    ? outcome === 'default'
      ? 'Default'
      : 'No row'
    : typeof rows[0] === 'string'
      ? rows[0]
      : `Row ${rows.join(', ')}`;
  const values = results.flatMap((result) => Object.values(result).map(brief));
  return typeof rows[0] === 'string' || !values.length ? place : `${place} → ${values.join(', ')}`;
}

/** A step in one line. @param {Step} step */
export function summaryOf({ error, table, kind, values, result }) {
  if (error) return 'fails';
  if (table) return rowsOf(table);
  if (kind === 'output') return 'reached';
  return ['value', 'result', 'function'].includes(kind)
    ? brief(result)
    : values.map((it) => `${it.name} = ${brief(it.value)}`).join(', ') || 'passed';
}

/** What the diagram shows of a node. @param {string} kind @param {string} name */
export function outcomeOf(kind, name) {
  const steps = currentSteps();
  if (!steps || kind === 'constant') return undefined;
  if (kind === 'input') {
    const typed = Object.entries(typedEvent()).filter(([field]) =>
      `${field}.`.startsWith(`${name}.`),
    );
    return typed.length
      ? { tone: 'given', text: typed.map(([, text]) => text || 'null').join(', ') }
      : undefined;
  }
  const isEnd = (/** @type {string} */ kind) => kind === 'result' || kind === 'output';
  const step = steps.findLast((it) => it.name === name && isEnd(it.kind) === isEnd(kind));
  if (!step) return { tone: 'unneeded', text: 'not needed' };
  return { tone: step.error ? 'error' : 'hit', text: summaryOf(step) };
}

/** The streams of a flow that the event has gone along. */
export function streamsTaken() {
  return currentSteps()?.map(({ from }) => from) ?? [];
}
