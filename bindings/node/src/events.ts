// From objects to requests. The library converts each value, or says why it cannot.

import { types } from 'node:util';
import { generate, quoted } from './generate';
import { native } from './native';
import { isRecord, type RecordType, Tag, type Type } from './wire';
import { Writer } from './writer';

export type Write = (out: Writer, value: unknown) => void;
type Members = Record<string, unknown>;

const MOST_KEYS_KEPT = 4096;

/** What writes a whole event, which may also be JSON text. */
export function eventWriter(type: RecordType): Write {
  return recordWriter(type, (out, event) =>
    typeof event === 'string' ? out.unicode(Tag.Json, event) : writeScalar(out, event, type),
  );
}

function writerOf(type: Type): Write {
  const scalar: Write = (out, value) => writeScalar(out, value, type);
  if (isRecord(type)) return recordWriter(type, scalar);
  if (!type.element) return scalar;
  const source = `(out, items) => {
    if (!isArray(items) && !isTypedArray(items)) return scalar(out, items);
    const count = items.length;
    out.tag(${Tag.List}).count(count);
    for (let i = 0; i < count; i++) {
      const value = items[i];
      ${usually(type.element)} element(out, value);
    }
  }`;
  const [isArray, isTypedArray] = [Array.isArray, types.isTypedArray];
  return generate(source, { isArray, isTypedArray, scalar, element: writerOf(type.element) });
}

/** Code that writes `value` if it has the usual form for `type`, and ends in `else`. */
function usually(type: Type): string {
  switch (type.kind) {
    case 'list':
    case 'record':
      return '';
    case 'bool':
      return `if (typeof value === 'boolean') out.tag(value ? ${Tag.True} : ${Tag.False}); else`;
    case 'double':
      return "if (typeof value === 'number') out.double(value); else";
    case 'int':
    case 'long':
    case 'decimal':
      return "if (typeof value === 'number') out.number(value); else";
    default:
      return "if (typeof value === 'string') out.string(value); else";
  }
}

function recordWriter(type: RecordType, other: Write): Write {
  const fields = type.fields.map(writerOf);
  const steps = type.names.map((name, at) => {
    const member = `record[${quoted(name)}]`;
    const isOwn = name in Object.prototype ? `!Object.hasOwn(record, ${quoted(name)})` : 'false';
    return `value = ${isOwn} ? undefined : ${member};
      ${usually(type.fields[at])} if (value !== undefined) field${at}(out, value);
      else { found--; out.tag(${Tag.Absent}); }`;
  });
  const source = `(out, given) => {
    const record = given?.constructor === Object ? given : asRecord(given);
    if (record === undefined) return other(out, given);
    const start = out.at;
    let value, found = ${fields.length};
    out.tag(${Tag.Record});
    ${steps.join('\n')}
    if (found === ${fields.length}) return;
    out.view.setUint8(start, ${Tag.Partial});
    for (const key in record) found--;
    if (found === 0 && record.constructor === Object) out.count(0);
    else writeOthers(out, record);
  }`;
  const scope = Object.fromEntries(fields.map((write, at) => [`field${at}`, write]));
  return generate(source, { ...scope, asRecord, other, writeOthers: otherSpellings(type, fields) });
}

/** The members of an instance of a class, or of a Map. A promise or an array is no record. */
function asRecord(value: unknown): unknown {
  if (types.isMap(value)) return Object.fromEntries(value);
  return Object.prototype.toString.call(value) === '[object Object]' ? value : undefined;
}

/** What writes the members whose keys only nearly are the names of fields. */
function otherSpellings(
  { names }: RecordType,
  fields: Write[],
): (out: Writer, it: Members) => void {
  const meanings = new Map<string, number>();
  const meant = (key: string) => {
    const at = native.fieldMeant(new Writer().texts(names).text(key).written());
    if (meanings.size < MOST_KEYS_KEPT) meanings.set(key, at);
    return at;
  };
  return (out, record) => {
    const position = out.reserve(4);
    let count = 0;
    for (const key in record) {
      const at = meanings.get(key) ?? meant(key);
      if (at >= 0 && record[key] !== undefined) {
        const start = out.text(key).reserve(4);
        fields[at](out, record[key]);
        out.endBlob(start);
        count++;
      }
    }
    out.setCount(position, count);
  };
}

function writeScalar(out: Writer, value: unknown, type: Type): void {
  if (value === null || value === undefined) out.tag(Tag.Null);
  else if (typeof value === 'string') out.string(value);
  else if (typeof value === 'number') out.double(value);
  else if (typeof value === 'boolean') out.tag(value ? Tag.True : Tag.False);
  else if (typeof value === 'bigint') out.bigint(value);
  else if (!types.isDate(value)) writeObject(out, value, type);
  else if (Number.isNaN(value.getTime())) out.refusal('the Date is invalid');
  else out.instant(value.getTime());
}

/** The classes for decimals and times, ours and those of other packages, spell themselves in JSON. */
function writeObject(out: Writer, value: { toJSON?: unknown }, type: Type): void {
  const isSpelt = type.kind !== 'string' && typeof value.toJSON === 'function';
  const spelling = isSpelt ? (value as { toJSON(): unknown }).toJSON() : undefined;
  if (typeof spelling === 'string') out.string(spelling);
  else out.refusal(`expected ${type.text}, but got ${Object.prototype.toString.call(value)}`);
}
