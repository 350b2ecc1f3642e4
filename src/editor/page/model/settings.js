// The model file as plain values, and changes to those.

/** @import { Change, Path } from '../types.js' */

/** @param {any} owner @param {string | number} key */
function member(owner, key) {
  return typeof owner === 'object' && Object.hasOwn(owner, key) ? owner[key] : undefined;
}

/** @param {any} settings @param {Path} path @returns {any} */
export function lookUp(settings, path) {
  return path.reduce(member, settings);
}

/** @param {Path} path @param {unknown} value Null clears the key. @returns {Change} */
export function setting(path, value) {
  return value === null ? { op: 'clear', path } : { op: 'set', path, value };
}

/** What the server will make of a change, without waiting for it.
 * @param {any} owner @param {Change} change @param {Path} path @returns {any} */
export function changed(owner, change, [key, ...rest] = change.path) {
  if (member(owner, key) === undefined && change.op !== 'set') return owner;
  const isList = typeof key === 'number';
  /** @type {[string | number, any][]} */
  const entries = Array.isArray(owner) ? [...owner.entries()] : Object.entries(owner ?? {});
  let at = entries.findIndex(([name]) => name === key);
  if (at < 0) at = entries.push([key, undefined]) - 1;
  if (rest.length) entries[at][1] = changed(entries[at][1], change, rest);
  else if (change.op === 'set') entries[at][1] = change.value;
  else if (change.op === 'rename') entries[at][0] = change.to;
  else if (change.op === 'swap') {
    const other = entries.findIndex(([name]) => name === change.with);
    [entries[at], entries[other]] = [entries[other], entries[at]];
  } else entries.splice(at, 1);
  return isList ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

/** The members of a table, if the value is one. @param {any} value @returns {[string, any][]} */
export function membersOf(value) {
  const isTable = typeof value === 'object' && !Array.isArray(value) && !('$raw' in value);
  return isTable ? Object.entries(value) : [];
}

/** The items of a list, or else the value itself, each with its path.
 * @param {any} value @param {Path} path @returns {{value: any, path: Path}[]} */
export function itemsOf(value, path) {
  if (Array.isArray(value)) return value.map((value, at) => ({ value, path: [...path, at] }));
  return value === undefined ? [] : [{ value, path }];
}

/** A value as a text field shows it. @param {any} value @returns {string} */
export function valueText(value) {
  if (typeof value !== 'object') return String(value ?? '');
  const nested = (/** @type {any} */ item) =>
    typeof item === 'string' ? JSON.stringify(item) : valueText(item);
  if (Array.isArray(value)) return `[${value.map(nested).join(', ')}]`;
  const members = Object.entries(value).map(([key, item]) => `${nested(key)} = ${nested(item)}`);
  return value.$raw ?? `{ ${members.join(', ')} }`;
}

/** @param {Path} path @param {Path} prefix */
export function isWithin(path, prefix) {
  return prefix.every((key, position) => path[position] === key);
}

/** A text that stands for a path, and for no other. @param {Path} path */
export function pathKey(path) {
  return JSON.stringify(path);
}
