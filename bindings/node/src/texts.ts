// Most strings in results are cells of a table, and come again. Comparing their bytes with those of
// a string that has been made before takes a fraction of the time that making one does.

const SLOTS = 2048;
const MOST_WORDS = 32;

const strings: string[] = new Array(SLOTS).fill('');
const lengths = new Int32Array(SLOTS);
const words = new Int32Array(SLOTS * MOST_WORDS);

/** The string in `length` bytes from `start`, of which four come before it. */
export function textAt(bytes: Buffer, view: DataView, start: number, length: number): string {
  if (length === 0 || length > 4 * MOST_WORDS) return bytes.toString('utf8', start, start + length);
  // The last word overlaps the one before it, or in a short text the count that comes first.
  const last = view.getInt32(start + length - 4, true);
  const others = (length - 1) >> 2;
  let hash = last ^ length;
  if (others > 0) {
    hash = Math.imul(hash, 0x85ebca6b) ^ view.getInt32(start, true);
    hash = Math.imul(hash, 0xc2b2ae35) ^ view.getInt32(start + 4 * (others >> 1), true);
  }
  const slot = Math.imul(hash, 0x9e3779b1) >>> 21;
  const base = slot * MOST_WORDS;
  let difference = (lengths[slot] ^ length) | (words[base + others] ^ last);
  for (let i = 0; i < others; i++) {
    difference |= words[base + i] ^ view.getInt32(start + 4 * i, true);
  }
  return difference === 0 ? strings[slot] : keep(slot, bytes, view, start, length);
}

function keep(slot: number, bytes: Buffer, view: DataView, start: number, length: number): string {
  strings[slot] = bytes.toString('utf8', start, start + length);
  lengths[slot] = length;
  for (let at = 0; at < length; at += 4) {
    words[slot * MOST_WORDS + at / 4] = view.getInt32(start + Math.min(at, length - 4), true);
  }
  return strings[slot];
}
