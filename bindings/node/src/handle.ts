import { ModelError, RowmatchError } from './errors';
import { eventWriter, type Write } from './events';
import type { Compiled, Loading } from './native';
import type { LoadOptions } from './options';
import { Reader } from './reader';
import { ResultReader } from './results';
import { type Description, Request } from './wire';
import { Writer } from './writer';

/** Where a model came from and with which options, without its text and tables. */
export type Origin = Omit<LoadOptions, 'tables'> & { name: string };

/** The JavaScript side of a compiled model, which all its handles share. */
interface Schema {
  description: Description;
  origin: Origin;
  writeEvent: Write;
  results: ResultReader;
}

// A request and its reply lie in this buffer, so the call between them needs no arguments.
const shared = Buffer.alloc(1 << 16);
const sharedReader = new Reader(shared);
let sharedWriter = new Writer(shared);
/** A getter of an event may itself call a model, which must then keep out of the buffer. */
let isWriting = false;

/** One owner's share of a native model. */
export class Handle {
  readonly #shortcut: () => Buffer | undefined;
  #isClosed = false;

  private constructor(
    readonly compiled: Compiled,
    readonly schema: Schema,
    readonly version: number,
  ) {
    this.#shortcut = compiled.shortcut(shared);
  }

  static of(loading: Loading, name: string, { tables: _, ...options }: LoadOptions): Handle {
    if (typeof loading === 'string') throw new ModelError(loading);
    const reply = new Reader(loading.serve(Uint8Array.of(Request.Describe))).checked();
    const description = reply.value() as Description;
    const results = new ResultReader(description, options.longs === 'bigint');
    const writeEvent = eventWriter(description.input);
    return new Handle(
      loading,
      { description, origin: { ...options, name }, writeEvent, results },
      1,
    );
  }

  /** The native model, unless it has been closed. */
  open(): Compiled {
    if (this.#isClosed) throw new RowmatchError('the model is closed');
    return this.compiled;
  }

  share(version: number): Handle {
    return new Handle(this.open().share(), this.schema, version);
  }

  close(): void {
    this.#isClosed = true;
    this.compiled.close();
  }

  /** The reply to a request that need not be quick. */
  serve(request: Writer): Reader {
    return new Reader(this.open().serve(request.written())).checked();
  }

  /** The reply to a request about one event. It is valid until the next one. */
  ask(request: Request, event: unknown, asOf: Date | undefined): Reader {
    const wasWriting = isWriting;
    const out = wasWriting ? new Writer() : sharedWriter;
    out.at = 0;
    isWriting = true;
    try {
      this.schema.writeEvent(out.tag(request).asOf(asOf), event);
    } finally {
      isWriting = wasWriting;
    }
    if (out.bytes !== shared || this.#isClosed) {
      if (!wasWriting) sharedWriter = new Writer(shared);
      return this.serve(out);
    }
    const tooLong = this.#shortcut();
    if (tooLong !== undefined) return new Reader(tooLong).checked();
    sharedReader.at = 4;
    return sharedReader.checked();
  }
}
