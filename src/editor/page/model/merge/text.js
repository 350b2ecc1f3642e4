// Merges two versions of the model file, line by line.

import { align, differences } from './sequence.js';

/** @import { Choose } from './table.js' */
/** @typedef {{from: number, to: number, lines: string[], isMine: boolean}} Hunk */

/** @param {string} text */
const linesOf = (text) => text.match(/.*\n|.+/g) ?? [];

/** @param {string[]} base @param {string} text @param {boolean} isMine @returns {Hunk[]} */
function hunksOf(base, text, isMine) {
  const lines = linesOf(text);
  return differences(align(base, lines), lines.length).map(({ from, to, start, end }) => ({
    from,
    to,
    lines: lines.slice(start, end),
    isMine,
  }));
}

/** Whether two additions in one place can both stay: they are sections, or have other keys.
 * @param {string} mine @param {string} theirs */
function getAlong(mine, theirs) {
  const keys = (/** @type {string} */ text) =>
    /** @type {string[]} */ (text.match(/^(\[[^[].*|[^[=\n]+(?==))/gm) ?? []);
  const areSections = [mine, theirs].map((text) => /^\[/m.test(text));
  const ownKeys = (/** @type {string} */ text) =>
    keys(text).filter((key) => !areSections[0] || key.startsWith('['));
  return (
    areSections[0] === areSections[1] && !ownKeys(mine).some((key) => ownKeys(theirs).includes(key))
  );
}

/** @param {string} file @param {string} old @param {string} mine @param {string} theirs
 * @param {Choose} choose */
export function mergeText(file, old, mine, theirs, choose) {
  const base = linesOf(old);
  const hunks = [...hunksOf(base, mine, true), ...hunksOf(base, theirs, false)];
  hunks.sort((a, b) => a.from - b.from || a.to - b.to);
  let [merged, done] = ['', 0];
  while (hunks.length) {
    const group = hunks.splice(0, 1);
    let { from, to } = group[0];
    while (hunks.length && (hunks[0].from < to || hunks[0].to === from)) {
      to = Math.max(to, hunks[0].to);
      group.push(...hunks.splice(0, 1));
    }
    const version = (/** @type {boolean} */ isMine) => {
      const lines = base.slice(from, to);
      for (const hunk of group.filter((it) => it.isMine === isMine).reverse()) {
        lines.splice(hunk.from - from, hunk.to - hunk.from, ...hunk.lines);
      }
      return lines.join('');
    };
    const [before, my, their] = [base.slice(from, to).join(''), version(true), version(false)];
    merged += base.slice(done, from).join('');
    if (my === before || my === their) merged += their;
    else if (their === before) merged += my;
    else if (!before && their.endsWith('\n') && getAlong(my, their)) merged += their + my;
    else
      merged += choose({ file, place: `Line ${from + 1}`, base: before, mine: my, theirs: their })
        ? my
        : their;
    done = to;
  }
  return merged + base.slice(done).join('');
}
