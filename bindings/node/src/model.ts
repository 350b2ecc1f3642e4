import { Handle } from './handle';
import { native } from './native';
import { type LoadOptions, loadRequest, pathOf, type Source } from './options';
import { type Result, Rules } from './rules';
import { Request } from './wire';
import { Writer } from './writer';

/** A compiled match table, rule table, filter, decision or flow. It never changes. */
export class Model<R = Result> extends Rules<R> {
  /** That of a live model is not its caller's to close. */
  readonly #isOwner: boolean;

  /** @internal */
  constructor(handle: Handle, isOwner = true) {
    super(handle);
    this.#isOwner = isOwner;
  }

  /** Reads, checks and compiles a model file and its tables, or a model from memory. */
  static load<R = Result>(from: string | URL | Source, options?: LoadOptions): Model<R> {
    const [name, text, all] = parts(from, options);
    return new Model(Handle.of(native.load(loadRequest(name, text, all)), name, all));
  }

  /** The same, off the event loop. */
  static async loadAsync<R = Result>(
    from: string | URL | Source,
    options?: LoadOptions,
  ): Promise<Model<R>> {
    const [name, text, all] = parts(from, options);
    return new Model(Handle.of(await native.loadAsync(loadRequest(name, text, all)), name, all));
  }

  /** All that it takes to load the same model elsewhere, which then reads no disk. */
  source(): Source {
    const reply = this.handle.serve(new Writer().tag(Request.Files));
    const text = reply.text();
    return { ...this.handle.schema.origin, text, tables: reply.value() as Source['tables'] };
  }

  override close(): void {
    if (this.#isOwner) this.handle.close();
  }
}

function parts(
  from: string | URL | Source,
  options: LoadOptions | undefined,
): [string, string | undefined, LoadOptions] {
  if (typeof from === 'string' || from instanceof URL)
    return [pathOf(from), undefined, { ...options }];
  if (typeof from?.text !== 'string') {
    throw new TypeError('a model comes from a path, a file URL, or an object with its `text`');
  }
  const { name = 'model.toml', text, ...own } = from;
  return [name, text, { ...own, ...options }];
}
