// Merges two versions of a table, cell by cell.

import { cellText, newColumn, newRow, positionOf, rowNumbers } from '../table.js';
import { align, differences, mergeOrder } from './sequence.js';

/** @import { Column, Row, Table } from '../../types.js' */

/**
 * What both sides have changed, each in its own way. A side that has removed it has null.
 * @typedef {{file: string, place: string, base: string, mine: string | null, theirs: string | null}} Conflict
 */
/** @typedef {(conflict: Conflict) => boolean} Choose Tells whether mine is to be kept. */
/** @template T @typedef {{base?: T, mine?: T, theirs?: T}} Versions One row or column. */

/** How far apart two rows may be that are compared for their likeness. */
const REACH = 50;

/**
 * The versions of each row or column that any side has, and their order in each.
 * @template T
 * @param {T[][]} sides Base, mine and theirs.
 * @param {(item: T) => number} id What mine shares with the base.
 * @param {((item: T) => string)[]} contents What tells the same item in mine or the base, and in theirs.
 * @param {(old: T, their: T, isInPlace: boolean) => boolean} isAlike Whether theirs is an edit of it.
 */
function pair([base, mine, theirs], id, [ours, their], isAlike) {
  /** @type {Map<number, Versions<T>>} */
  const byId = new Map(base.map((item) => [id(item), { base: item }]));
  const old = [...byId.values()];
  const my = mine.map((item) => Object.assign(byId.get(id(item)) ?? {}, { mine: item }));
  /** @type {Versions<T>[]} */
  const found = new Array(theirs.length);
  const join = (/** @type {Versions<T>} */ versions, /** @type {number} */ at) => {
    found[at] = Object.assign(versions, { theirs: theirs[at] });
  };
  const keys = theirs.map(their);
  const positions = align(base.map(ours), keys);
  for (const [at, position] of positions.entries()) if (position >= 0) join(old[at], position);

  // What they have moved, or have added just as I have.
  const spare = Map.groupBy(
    [...keys.keys()].filter((at) => !found[at]),
    (at) => keys[at],
  );
  for (const versions of [...old, ...my.filter((it) => !('base' in it))]) {
    const { base: before, mine: now, theirs: known } = /** @type {Versions<T>} */ (versions);
    const at = known ? undefined : spare.get(ours(/** @type {T} */ (before ?? now)))?.shift();
    if (at !== undefined) join(versions, at);
  }
  for (const { from, to, start, end } of differences(positions, theirs.length)) {
    const left = old.slice(from, to).filter((it) => !it.theirs);
    const others = Array.from({ length: end - start }, (_, at) => start + at).filter(
      (at) => !found[at],
    );
    let next = 0;
    for (const [index, versions] of left.entries()) {
      const fits = (/** @type {number} */ at) =>
        isAlike(
          /** @type {T} */ (versions.base),
          theirs[at],
          left.length === others.length && at === others[index],
        );
      const offset = others.slice(next, next + REACH).findIndex(fits);
      if (offset < 0) continue;
      join(versions, others[next + offset]);
      next += offset + 1;
    }
  }
  return /** @type {Versions<T>[][]} */ ([
    old,
    my,
    theirs.map((item, at) => found[at] ?? { theirs: item }),
  ]);
}

/** @param {Versions<Column>[]} shared */
function rowComparison(shared) {
  const content = (/** @type {'base' | 'theirs'} */ side) => (/** @type {Row} */ row) =>
    shared.map((it) => cellText(row, it[side] ?? it.mine)).join('\0');
  const ids = shared.find(({ theirs }) => /^(rule )?id$/i.test(theirs?.name ?? ''));
  /** @param {Row} old @param {Row} row @param {boolean} isInPlace */
  const isAlike = (old, row, isInPlace) => {
    const isSame = (/** @type {Versions<Column>} */ it) =>
      cellText(old, it.base) === cellText(row, it.theirs);
    if (ids && cellText(old, ids.base) && isSame(ids)) return true;
    const same = shared.filter(isSame).length;
    // If nothing is the same, any edit of mine is a conflict, so none lands in a strange row.
    return isInPlace ? same === 0 || 2 * same >= shared.length : 2 * same > shared.length;
  };
  return { contents: [content('base'), content('theirs')], isAlike };
}

/**
 * `theirs` with the edits that lead from `base` to `mine`. Whatever I have not touched stays theirs,
 * to the byte.
 * @param {Table} base @param {Table} mine @param {Table} theirs @param {Choose} choose
 * @returns {Table}
 */
export function mergeTable(base, mine, theirs, choose) {
  const { file } = mine;
  /** @param {() => string} place @param {string} old @param {string} my @param {string} their */
  const merged = (place, old, my, their) => {
    if (my === old || my === their) return their;
    return their === old || choose({ file, place: place(), base: old, mine: my, theirs: their })
      ? my
      : their;
  };
  /** Whether what one side has removed stays, which it can only if the other has edited it.
   * @param {Versions<unknown>} versions @param {() => string} place
   * @param {(side: 'base' | 'mine' | 'theirs') => string} content */
  const stays = (versions, place, content) => {
    if (!versions.base || (versions.mine && versions.theirs)) return true;
    const side = versions.mine ? 'mine' : 'theirs';
    if (!versions[side] || content(side) === content('base')) return false;
    const conflict = { file, place: place(), base: content('base'), mine: null, theirs: null };
    return choose({ ...conflict, [side]: content(side) }) === (side === 'mine');
  };
  /** @template T @param {Versions<T>[][]} sides @param {string} place */
  const ordered = ([old, my, their], place) =>
    mergeOrder(old, my, their, () =>
      choose({ file, place, base: '', mine: 'My order', theirs: 'Their order' }),
    );

  const sides = [base, mine, theirs];
  const name = (/** @type {Column} */ column) => column.name;
  const allColumns = ordered(
    pair(
      sides.map((it) => it.columns),
      ({ key }) => key,
      [name, name],
      (_a, _b, isInPlace) => isInPlace,
    ),
    'The order of the columns',
  );
  const shared = allColumns.filter((it) => it.theirs && (it.base ?? it.mine));
  const { contents, isAlike } = rowComparison(shared);
  const allRows = ordered(
    pair(
      sides.map((it) => it.rows),
      ({ id }) => id,
      contents,
      isAlike,
    ),
    'The order of the rows',
  );

  const columns = allColumns.flatMap((it) => {
    const title = (it.theirs ?? it.mine ?? it.base)?.name;
    const cells = (/** @type {'base' | 'mine' | 'theirs'} */ side) =>
      allRows
        .filter((row) => row.base && row.mine && row.theirs)
        .map((row) => cellText(row[side], it[side]))
        .join(', ');
    if (!stays(it, () => `Column ${title}`, cells)) return [];
    const [old, own] = [it.base?.name ?? '', it.theirs ?? newColumn(theirs, '')];
    const name = merged(
      () => `The heading ${title}`,
      old,
      it.mine?.name ?? old,
      it.theirs?.name ?? old,
    );
    return [{ ...it, merged: name === own.name ? own : { ...own, name } }];
  });
  const rows = allRows.flatMap((row) => {
    if (row.theirs && row.mine === row.base && columns.every((it) => it.theirs))
      return [row.theirs];
    const [table, { id }] = row.theirs
      ? [theirs, row.theirs]
      : [mine, /** @type {Row} */ (row.mine)];
    const place = () => `Row ${rowNumbers(table)[positionOf(table, id)]}`;
    const cells = (/** @type {'base' | 'mine' | 'theirs'} */ side) =>
      columns
        .filter((it) => it.base || cellText(row[side], it[side]))
        .map((it) => (it[side] ? cellText(row[side], it[side]) : cellText(row.base, it.base)))
        .join(' | ');
    if (!stays(row, () => (row.theirs ? place() : `${place()} of yours`), cells)) return [];
    const own = row.theirs ?? newRow();
    const result = own.cells.slice();
    for (const column of columns) {
      const old = cellText(row.base, column.base);
      const text = (/** @type {'mine' | 'theirs'} */ side) =>
        row[side] && column[side] ? cellText(row[side], column[side]) : old;
      const cell = merged(
        () => `${place()}, ${column.merged.name}`,
        old,
        text('mine'),
        text('theirs'),
      );
      if (cell !== cellText(own, column.merged)) result[column.merged.key] = cell;
    }
    return [isSame(result, own.cells) ? own : { id: own.id, cells: result }];
  });
  const table = { source: theirs.source, file, columns: columns.map((it) => it.merged), rows };
  return file === theirs.file && isSame(table.columns, theirs.columns) && isSame(rows, theirs.rows)
    ? theirs
    : table;
}

/** @param {unknown[]} a @param {unknown[]} b */
function isSame(a, b) {
  return a.length === b.length && a.every((item, at) => item === b[at]);
}
