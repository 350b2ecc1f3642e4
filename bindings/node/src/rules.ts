/// <reference lib="esnext.disposable" preserve="true" />

import { matchBatch } from './batch';
import type { Decimal } from './decimal';
import type { EventError } from './errors';
import type { Handle } from './handle';
import { type RecordType, Request } from './wire';
import { Writer } from './writer';

/** A value of a result. Times and addresses are strings, spelt as in JSON. */
export type Value = null | boolean | number | bigint | Decimal | string | Value[] | Result;

export interface Result {
  [field: string]: Value;
}

export interface CallOptions {
  /** The time that rules see as now. */
  asOf?: Date;
}

export interface BatchOptions extends CallOptions {
  /** Puts the error of an event that fails in the place of its results, and goes on. */
  keepErrors?: boolean;
}

type Id = number | bigint;

/** The results of one event, and where they come from. */
export interface Decision<R = Result> {
  results: R[];
  /** The row numbers, rule ids, port number or output numbers. Defaults have none. */
  ids: Id[];
  /** For a filter or a flow, the name of the port or output of each result. */
  outputs: string[];
  /** Whether a row matched, a rule fired, a port took the event or it reached an output. */
  isMatch: boolean;
  /** Whether no rule fired, and the result holds a rule table's default actions. */
  isDefault: boolean;
  /** For each result of a flow, the row of each table on the way to it. */
  tableRows: Record<string, Id | null>[];
  /** The rows that counted in each table, if the model was loaded with `trail`. */
  trail: Record<string, Id[]> | null;
  /** Which version of a `LiveModel` decided, from 1. */
  version: number;
  hash: string;
}

/** Why an event gets its results, gets none or fails. It prints as `rowmatch why` does. */
export interface Explanation {
  outcome: 'matched' | 'default' | 'no_match' | 'failed';
  summary: string;
  /** How the hit policy, the order of rows, defaults and the period led to it. */
  reasons: string[];
  error: string | null;
  ids: Id[];
  text: string;
  /** The report with every list whole. */
  fullText: string;
  /** All of it, as `rowmatch why --json` writes it. */
  json: string;
}

/**
 * What answers events: a `Model`, or a `LiveModel` whose rules can be replaced. An event is an
 * object, a `Map` or JSON text. `R` is the type that you know its results to have.
 */
export abstract class Rules<R = Result> {
  /** @internal The version that serves. */
  declare handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    Object.defineProperty(this, 'handle', { value: handle, writable: true });
  }

  /**
   * The results of an event: the rows that it matches, the actions of the rules that it fires, its
   * `port`, a decision's one result, or what leaves a flow. An empty array is no match.
   */
  match(event: object | string, options?: CallOptions): R[] {
    const model = this.handle;
    const reply = model.ask(Request.Match, event, options?.asOf);
    return model.schema.results.read(reply, model.compiled) as R[];
  }

  /** The results of an event, and where they come from. */
  decide(event: object | string, options?: CallOptions): Decision<R> {
    const model = this.handle;
    const reply = model.ask(Request.Decide, event, options?.asOf);
    const results = model.schema.results.read(reply, model.compiled) as R[];
    const { hash, outputs, ports } = model.schema.description;
    const ids = reply.value() as Id[];
    const name = (id: Id) => ports[Number(id) - 1] ?? outputs[Number(id) - 1].name;
    return {
      results,
      ids,
      outputs: ports.length + outputs.length > 0 ? ids.map(name) : [],
      isMatch: ids.length > 0,
      isDefault: reply.value() as boolean,
      tableRows: reply.value() as Decision['tableRows'],
      trail: reply.value() as Decision['trail'],
      version: model.version,
      hash,
    };
  }

  /** The results of each event, decided off the event loop by one version at one time. */
  matchBatch(
    events: Iterable<object | string>,
    options?: BatchOptions & { keepErrors?: false },
  ): Promise<R[][]>;
  matchBatch(
    events: Iterable<object | string>,
    options: BatchOptions,
  ): Promise<(R[] | EventError)[]>;
  matchBatch(events: Iterable<object | string>, options?: BatchOptions): Promise<unknown[]> {
    return matchBatch(this.handle, events, options?.asOf, options?.keepErrors ?? false);
  }

  /** Why an event gets its results, gets none or fails. It throws no `EventError`. */
  why(event: object | string, options?: CallOptions): Explanation {
    const model = this.handle;
    const keys = typeof event === 'object' ? Object.keys(event ?? {}) : [];
    const out = new Writer().tag(Request.Why).asOf(options?.asOf).texts(keys);
    model.schema.writeEvent(out, event);
    const why = model.serve(out).value() as Explanation;
    return Object.defineProperty(why, 'toString', { value: () => why.text });
  }

  /** The SHA-256 of the model and its tables, as 64 hexadecimal digits. */
  get hash(): string {
    return this.handle.schema.description.hash;
  }

  /** Which version of a `LiveModel` this is, from 1. */
  get version(): number {
    return this.handle.version;
  }

  /** The type of each field of an event, as a model spells it. */
  get input(): Record<string, string> {
    return spelling(this.handle.schema.description.input);
  }

  /** The type of each field of a result. A flow has those of all its outputs. */
  get output(): Record<string, string> {
    return spelling(this.handle.schema.description.output);
  }

  /** For each output of a flow, the type of each of its fields. Any other model has none. */
  get outputs(): Record<string, Record<string, string>> {
    const { outputs } = this.handle.schema.description;
    return Object.fromEntries(outputs.map(({ name, type }) => [name, spelling(type)]));
  }

  /** The names of a filter's ports. Any other model has none. */
  get ports(): string[] {
    return [...this.handle.schema.description.ports];
  }

  /** What is probably a mistake although the model is valid, or the empty string. */
  get warnings(): string {
    return this.handle.schema.description.warnings;
  }

  /** Frees the native code and the tables now, and not when they are collected. */
  abstract close(): void;

  [Symbol.dispose](): void {
    this.close();
  }
}

function spelling({ names, fields }: RecordType): Record<string, string> {
  return Object.fromEntries(names.map((name, at) => [name, fields[at].text]));
}
