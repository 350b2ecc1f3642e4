import { fileURLToPath } from 'node:url';
import { Writer } from './writer';

export interface LoadOptions {
  /** The content of table files, by the names that the model gives them. A string is CSV. */
  tables?: Record<string, string | Uint8Array>;
  /** The input on which events arrive. A flow with several inputs needs it. */
  stream?: string;
  /** Fixes the time that rules see as now. A table may have expired since. */
  asOf?: Date;
  /** Gives each decision a trail. */
  trail?: boolean;
  /**
   * By default a decimal is a number if that prints the same value, and otherwise a `Decimal`.
   * `string` always gives its digits, and `number` always the nearest number.
   */
  decimals?: 'exact' | 'string' | 'number';
  /** By default a long is a number if it is a safe integer, and otherwise a bigint. */
  longs?: 'exact' | 'bigint';
}

/** All that it takes to make a model without a disk. A worker thread can be sent it. */
export interface Source extends LoadOptions {
  text: string;
  /** What messages call the model. */
  name?: string;
}

const DECIMALS = ['exact', 'string', 'number'];
const OPTIONS = ['tables', 'stream', 'asOf', 'trail', 'decimals', 'longs'];

export function pathOf(path: string | URL): string {
  return typeof path === 'string' ? path : fileURLToPath(path);
}

/** The request to load the model `name`, from the disk unless its `text` is given. */
export function loadRequest(
  name: string,
  text: string | undefined,
  options: LoadOptions,
): Uint8Array {
  const { tables = {}, stream, asOf, trail, decimals = 'exact', longs = 'exact' } = options;
  // A misspelt option would change answers in silence.
  for (const key of Object.keys(options)) expectOneOf('an option', key, OPTIONS);
  expectOneOf('`decimals`', decimals, DECIMALS);
  expectOneOf('`longs`', longs, ['exact', 'bigint']);
  const out = new Writer().text(name).optionalText(text).count(Object.keys(tables).length);
  for (const [file, content] of Object.entries(tables)) {
    if (typeof content !== 'string' && !ArrayBuffer.isView(content)) {
      throw new TypeError(`the table \`${file}\` is neither a string nor bytes`);
    }
    out.text(file).blob(typeof content === 'string' ? Buffer.from(content) : content);
  }
  out.optionalText(stream).asOf(asOf);
  out.tag(trail ? 1 : 0).tag(1 + DECIMALS.indexOf(decimals));
  return out.written();
}

function expectOneOf(what: string, given: string, choices: string[]): void {
  if (!choices.includes(given)) {
    throw new TypeError(`${what} is one of ${choices.join(', ')}, and not \`${given}\``);
  }
}
