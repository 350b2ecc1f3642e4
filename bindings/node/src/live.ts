import { resolve } from 'node:path';
import { ModelError } from './errors';
import { Handle } from './handle';
import { Model } from './model';
import type { Loading } from './native';
import { type LoadOptions, pathOf } from './options';
import { type Result, Rules } from './rules';

export interface WatchOptions extends LoadOptions {
  /** Is told the number of each version that the files have given. */
  onChange?: (version: number) => void;
  /** Is told why the old version goes on serving. By default the process emits a warning. */
  onError?: (error: ModelError) => void;
}

/** Rules that can be replaced. A call or a batch sees one version throughout. */
export class LiveModel<R = Result> extends Rules<R> {
  #current: Model<R> | undefined;
  #error: ModelError | null = null;
  #watching: { close(): void; take(change: Loading): void } | undefined;

  /** Starts with `model` as version 1. The caller may close `model` afterwards. */
  constructor(model: Model<R>) {
    super(model.handle.share(1));
  }

  /**
   * Loads a model file, and loads it again off the event loop whenever it or a table has changed.
   * Files that are invalid or half written leave the old version serving.
   */
  static watch<R = Result>(path: string | URL, options: WatchOptions = {}): LiveModel<R> {
    const { onChange, onError = (error: Error) => process.emitWarning(error), ...rest } = options;
    const name = resolve(pathOf(path));
    const first = Model.load<R>(name, rest);
    const live = new LiveModel(first);
    first.close();
    const watch = live.handle.open().watch(LiveModel.#follower(new WeakRef(live)));
    const take = (change: Loading) => {
      const outcome = live.#install(change, name, rest);
      if (typeof outcome === 'number') onChange?.(outcome);
      else onError(outcome);
    };
    live.#watching = { close: () => watch.close(), take };
    return live;
  }

  /** The native side holds this function, which therefore must not keep the model alive. */
  static #follower<R>(owner: WeakRef<LiveModel<R>>): (change: Loading) => void {
    return (change) => {
      const live = owner.deref();
      if (live) live.#watching?.take(change);
    };
  }

  #install(change: Loading, name: string, options: LoadOptions): number | ModelError {
    try {
      return this.replace(new Model(Handle.of(change, name, options)));
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      this.#error = error;
      return error;
    } finally {
      if (typeof change !== 'string') change.close();
    }
  }

  /**
   * Makes `model` the version that serves, and gives its number. It throws a `ModelError` unless the
   * input is the same, and the results and a flow's outputs start as before.
   */
  replace(model: Model<R>): number {
    const old = this.handle;
    const objection = model.handle.open().objectionToReplacing(old.open());
    if (objection !== null) throw new ModelError(objection);
    this.handle = model.handle.share(old.version + 1);
    this.#current = undefined;
    this.#error = null;
    old.close();
    return this.version;
  }

  /** The version that serves now. It stays usable for as long as it is held. */
  get current(): Model<R> {
    this.#current ??= new Model(this.handle.share(this.version), false);
    return this.#current;
  }

  /** Why the last change to the watched files was refused, until a later one is taken. */
  get error(): ModelError | null {
    return this.#error;
  }

  /** Ends the watching, and frees the version that serves. */
  override close(): void {
    this.#watching?.close();
    this.#watching = this.#current = undefined;
    this.handle.close();
  }
}
