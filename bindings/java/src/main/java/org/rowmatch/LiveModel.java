package org.rowmatch;

import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Rules that can be replaced while other threads match. Each call sees one version throughout, and
 * never waits. A version is freed when the last call that uses it ends.
 */
public final class LiveModel extends Rules {
  private static final System.Logger LOG = System.getLogger("org.rowmatch");

  private volatile Handle serving;
  private volatile ModelException error;
  private ModelSource origin;
  private Cleaner.Cleanable watching;
  private boolean isClosed;

  /** What {@link #current} gives. Its callers have their own share, which is collected. */
  private volatile Model current;

  /** Starts with {@code model} as version 1. The caller may close {@code model} afterwards. */
  public LiveModel(Model model) {
    serving = model.call((handle, session) -> handle.share(1));
    origin = model.origin;
  }

  /**
   * Loads a model file, and loads it again whenever it or a table has changed. Files that are
   * invalid or half written leave the old version serving. Each change is logged as {@code
   * org.rowmatch}.
   */
  public static LiveModel watch(Path path) {
    return watch(ModelSource.of(path));
  }

  /** {@link #watch(Path)} with options. */
  public static LiveModel watch(ModelSource source) {
    if (source.text().isPresent()) {
      throw new IllegalArgumentException("only a model file can be watched");
    }
    try (Model first = Model.load(source)) {
      LiveModel live = new LiveModel(first);
      Reader in = first.call((model, session) -> new Reader(Native.watch(model.address)).checked());
      long watch = in.int64();
      long changes = in.int64();
      live.watching = Handle.CLEANER.register(live, () -> Native.unwatch(watch));
      WeakReference<LiveModel> owner = new WeakReference<>(live);
      ModelSource origin = first.origin;
      Thread thread = new Thread(() -> follow(changes, owner, origin), "rowmatch reload");
      thread.setDaemon(true);
      thread.start();
      return live;
    }
  }

  private static void follow(long changes, WeakReference<LiveModel> owner, ModelSource origin) {
    for (byte[] change; (change = Native.nextChange(changes)) != null; ) {
      install(change, owner.get(), origin);
    }
  }

  private static void install(byte[] change, LiveModel live, ModelSource origin) {
    try (Model model = new Model(new Handle(new Reader(change)), origin, true)) {
      if (live != null && live.replaceUnlessClosed(model)) {
        LOG.log(Level.INFO, () -> origin.name() + ": version " + live.version() + " serves");
        if (!model.warnings().isEmpty()) {
          LOG.log(Level.WARNING, model::warnings);
        }
      }
    } catch (ModelException refused) {
      if (live != null) {
        live.error = refused;
        LOG.log(Level.ERROR, () -> "the old version goes on serving: " + refused.getMessage());
      }
    }
  }

  /**
   * Makes {@code model} the version that serves, and gives its number. The caller may close {@code
   * model} afterwards.
   *
   * @throws ModelException unless the input is the same, and the results and a flow's outputs start
   *     as before. The old version then goes on serving.
   */
  public synchronized long replace(Model model) {
    if (!replaceUnlessClosed(model)) {
      throw new IllegalStateException("the model is closed");
    }
    return serving.version;
  }

  private synchronized boolean replaceUnlessClosed(Model model) {
    if (isClosed) {
      return false;
    }
    Handle old = serving;
    serving =
        model.call(
            (next, session) -> {
              byte[] request = new Writer().int64(old.address).toArray();
              new Reader(Native.checkReplaces(next.address, request)).checked();
              return next.share(old.version + 1);
            });
    origin = model.origin;
    current = null;
    error = null;
    old.close();
    return true;
  }

  /**
   * The version that serves now, for several calls that must agree. It stays usable for as long as
   * it is held, and closing it does nothing.
   */
  public Model current() {
    Model known = current;
    return known != null ? known : shareCurrent();
  }

  private synchronized Model shareCurrent() {
    if (current == null) {
      current = new Model(call((model, session) -> model.share(model.version)), origin, false);
    }
    return current;
  }

  /** Why the last change to the watched files was refused, until a later one is taken. */
  public Optional<ModelException> error() {
    return Optional.ofNullable(error);
  }

  @Override
  Handle serving() {
    return serving;
  }

  /** Ends the watching, and frees the version that serves. */
  @Override
  public synchronized void close() {
    isClosed = true;
    current = null;
    serving.close();
    if (watching != null) {
      watching.clean();
    }
  }
}
