// Compares and merges sequences: lines, rows and columns.

/**
 * For each item of `a`, the position of the same one in `b`, or -1. The positions rise. Items that
 * both have just once anchor the rest, as in a patience diff.
 * @param {string[]} a @param {string[]} b
 */
export function align(a, b) {
  const positions = new Array(a.length).fill(-1);
  const pending = [[0, a.length, 0, b.length]];
  for (let part = pending.pop(); part; part = pending.pop()) {
    let [from, to, start, end] = part;
    while (from < to && start < end && a[from] === b[start]) positions[from++] = start++;
    while (from < to && start < end && a[to - 1] === b[end - 1]) positions[--to] = --end;
    const [inA, inB] = [onlyOnce(a, from, to), onlyOnce(b, start, end)];
    const shared = [...inA].flatMap(([item, at]) => {
      const other = inB.get(item) ?? -1;
      return at >= 0 && other >= 0 ? [[at, other]] : [];
    });
    const anchors = longestRising(shared);
    for (const [at, other] of anchors) {
      positions[at] = other;
      if (at > from && other > start) pending.push([from, at, start, other]);
      [from, start] = [at + 1, other + 1];
    }
    if (anchors.length) pending.push([from, to, start, end]);
  }
  return /** @type {number[]} */ (positions);
}

/** The position of each item, or -1 if it has several.
 * @param {string[]} items @param {number} from @param {number} to */
function onlyOnce(items, from, to) {
  /** @type {Map<string, number>} */
  const positions = new Map();
  for (let at = from; at < to; at++) positions.set(items[at], positions.has(items[at]) ? -1 : at);
  return positions;
}

/** The most pairs whose second numbers rise. @param {number[][]} pairs */
function longestRising(pairs) {
  /** @typedef {{pair: number[], before?: Chain}} Chain */
  /** @type {Chain[]} */
  const ends = [];
  for (const pair of pairs) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, before: ends[low - 1] };
  }
  const chain = [];
  for (let link = ends.at(-1); link; link = link.before) chain.push(link.pair);
  return chain.reverse();
}

/** The stretches in which two aligned sequences differ.
 * @param {number[]} positions @param {number} length That of the second sequence. */
export function differences(positions, length) {
  const found = [];
  let [from, start] = [0, 0];
  for (const [to, end] of [...positions, length].entries()) {
    if (end < 0) continue;
    if (to > from || end > start) found.push({ from, to, start, end });
    [from, start] = [to + 1, end + 1];
  }
  return found;
}

/**
 * All that either side has, in the order of the side that has moved any. What only the other side
 * has follows what it follows there.
 * @template T
 * @param {T[]} base @param {T[]} mine @param {T[]} theirs
 * @param {() => boolean} isMine Decides if both have moved some.
 */
export function mergeOrder(base, mine, theirs, isMine) {
  const sets = [base, mine, theirs].map((items) => new Set(items));
  const [old, my, their] = [base, mine, theirs].map((items) =>
    items.filter((it) => sets.every((set) => set.has(it))),
  );
  const differs = (/** @type {T[]} */ a, /** @type {T[]} */ b) => a.some((it, at) => it !== b[at]);
  const leads = differs(my, old) && differs(my, their) && (!differs(their, old) || isMine());
  const [first, second, inFirst] = leads ? [mine, theirs, sets[1]] : [theirs, mine, sets[2]];
  /** @type {Map<T | null, T[]>} */
  const following = new Map();
  /** @type {T | null} */
  let last = null;
  for (const item of second) {
    if (inFirst.has(item)) last = item;
    else if (!following.get(last)?.push(item)) following.set(last, [item]);
  }
  return [
    ...(following.get(null) ?? []),
    ...first.flatMap((it) => [it, ...(following.get(it) ?? [])]),
  ];
}
