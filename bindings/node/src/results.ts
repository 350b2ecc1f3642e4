// From replies to objects. Each result is a new object, which its caller may change.

import { generate, quoted } from './generate';
import type { Compiled } from './native';
import { Reader } from './reader';
import { type Description, isRecord, type RecordType, Request, Tag, type Type } from './wire';
import { Writer } from './writer';

type Read = (reader: Reader) => unknown;

/** Makes the results of one output. */
interface Layout {
  /** Reads the constants of a row, if it has any. */
  constants: Read[];
  /** Reads the rest. */
  withConstants: (reader: Reader, constants: unknown[]) => object;
  whole: (reader: Reader) => object;
}

/** Reads the results of one model, and keeps the constants of the rows that have matched. */
export class ResultReader {
  readonly #layouts: Layout[];
  readonly #kept: (unknown[] | undefined)[];

  constructor({ layouts, keptRows }: Description, longsAsBigints: boolean) {
    this.#kept = new Array(keptRows).fill(undefined);
    this.#layouts = layouts.map(({ type, constant }) => {
      const fields = type.fields.map((field) => readerOf(field, longsAsBigints));
      return {
        constants: fields.filter((_, at) => constant[at]),
        withConstants: objectReader(type, fields, constant),
        whole: objectReader(type, fields, []),
      };
    });
  }

  read(reader: Reader, model: Compiled): object[] {
    const count = reader.count();
    if (count === 1) return [this.#one(reader, model)];
    const results = [];
    for (let i = 0; i < count; i++) results.push(this.#one(reader, model));
    return results;
  }

  #one(reader: Reader, model: Compiled): object {
    const row = reader.count();
    const layout = this.#layouts[Math.min(row, this.#layouts.length) - 1];
    if (row > this.#kept.length) return layout.whole(reader);
    return layout.withConstants(reader, this.#kept[row - 1] ?? this.#keep(row, layout, model));
  }

  #keep(row: number, layout: Layout, model: Compiled): unknown[] {
    const request = new Writer().tag(Request.Constants).count(row).written();
    const reader = new Reader(model.serve(request)).checked();
    const constants = layout.constants.map((read) => read(reader));
    this.#kept[row - 1] = constants;
    return constants;
  }
}

const readValue: Read = (reader) => reader.value();

function readerOf(type: Type, longsAsBigints: boolean): Read {
  const orNull = (source: string, scope: Record<string, unknown>) =>
    generate<Read>(
      `(reader) => { if (reader.byte() === ${Tag.Null}) return null; ${source} }`,
      scope,
    );
  if (isRecord(type)) {
    const fields = type.fields.map((field) => readerOf(field, longsAsBigints));
    return orNull('return whole(reader);', { whole: objectReader(type, fields, []) });
  }
  if (type.element) {
    const element = readerOf(type.element, longsAsBigints);
    const list = `const items = [];
      for (let left = reader.count(); left > 0; left--) items.push(element(reader));
      return items;`;
    return orNull(type.kind === 'map' ? 'return reader.members(element);' : list, { element });
  }
  return type.kind === 'long' && longsAsBigints ? orNull('return reader.bigint();', {}) : readValue;
}

/** A function that makes an object, taking the fields that are `constant` from its second argument. */
function objectReader<F>({ names }: RecordType, fields: Read[], constant: boolean[]): F {
  let taken = 0;
  const members = names.map((name, at) => {
    // Without brackets, this name would set the prototype.
    const key = name === '__proto__' ? `[${quoted(name)}]` : quoted(name);
    const read = fields[at] === readValue ? 'reader.value()' : `fields[${at}](reader)`;
    return `${key}: ${constant[at] ? `constants[${taken++}]` : read}`;
  });
  return generate(`(reader, constants) => ({ ${members.join(', ')} })`, { fields });
}
