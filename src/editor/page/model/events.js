// A file of real events, and how often they reach each row.

import { call, callExactly, FORGOTTEN, Refusal } from '../api.js';
import { Query } from './query.js';
import { tableOf } from './sections.js';
import { redraw } from './store.js';
import { rowNumbered } from './table.js';

/** @import { Section } from '../types.js' */
/** @typedef {{step?: string, events: number, unmatched: number, rows: {row: number, sheet_row: number | null, events: number}[]}} TableUsage */
/** @typedef {{events: number, failed: number, first_failure: string | null, tables: TableUsage[]}} Usage */

/** The file, how many have been loaded so far, and what the server calls it.
 * @type {{file: File | null, number: number, id: string}} */
export const sample = { file: null, number: 0, id: '' };

/** @param {File | null} file */
export function loadEvents(file) {
  Object.assign(sample, { file, number: sample.number + 1, id: '' });
  redraw();
}

/** Asks about the events, which are sent first unless the server has them.
 * @param {string} name @param {object} question */
export async function callWithEvents(name, question) {
  const { file, id } = sample;
  const known =
    id &&
    (await callExactly(name, { ...question, events: id }).catch((error) => {
      if (error.status !== FORGOTTEN) throw error;
    }));
  if (known || !file) return known;
  const content = await file.arrayBuffer().catch(() => null);
  if (!content)
    throw new Refusal(`\`${file.name}\` has changed since it was loaded. Load it again.`, 422);
  const events = await call(`events/${encodeURIComponent(file.name)}`, new Blob([content]));
  if (file === sample.file) sample.id = events;
  return callExactly(name, { ...question, events });
}

/** @type {Query<Usage>} */
export const usage = new Query('usage', callWithEvents);

/** @param {Section | undefined} section */
export function usageOf(section) {
  const isTable = section && section.kind !== 'list' && section.kind !== 'examples';
  const tables = (sample.file && isTable && usage.current?.tables) || [];
  return tables.find(({ step = null }) => step === section?.name);
}

/** @type {WeakMap<TableUsage, {counts: Map<number, number>, most: number}>} */
const known = new WeakMap();

/** How many events reach each row or port, by its id. Those of a matrix's cells add up.
 * @param {Section | undefined} section */
export function rowCounts(section) {
  const [used, table] = [usageOf(section), tableOf(section)];
  if (used && !known.has(used)) {
    const counts = new Map();
    let most = 1;
    for (const { row, sheet_row: number, events } of used.rows) {
      const id = table && number ? rowNumbered(table, number)?.id : row;
      counts.set(id, (counts.get(id) ?? 0) + events);
      most = Math.max(most, counts.get(id));
    }
    known.set(used, { counts, most });
  }
  return used && known.get(used);
}
