package org.rowmatch;

import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Map;

/**
 * A compiled match table, rule table, filter, decision or flow. It never changes. It is serialized
 * together with its tables, and compiled again where it is read.
 *
 * <pre>{@code
 * try (Model model = Model.load(Path.of("examples/offers/model.toml"))) {
 *   var offers = model.match(Map.of("age", 45, "gender", "Male", "isBigSpender", true));
 * }
 * }</pre>
 */
public final class Model extends Rules implements Serializable {
  private static final long serialVersionUID = 1;

  private final transient Handle handle;

  /** Where it came from and with which options, without its text and tables. */
  final transient ModelSource origin;

  /** That of a live model is not its caller's to close. */
  private final transient boolean isOwner;

  Model(Handle handle, ModelSource origin, boolean isOwner) {
    this.handle = handle;
    this.origin = origin;
    this.isOwner = isOwner;
  }

  /**
   * Reads, checks and compiles a model file and its tables.
   *
   * @throws ModelException with every reason, if it is invalid or cannot be read
   */
  public static Model load(Path path) {
    return load(ModelSource.of(path));
  }

  /** {@link #load(Path)} with options, or from memory. */
  public static Model load(ModelSource source) {
    ModelSource timed = source.loadedNow();
    Handle handle = new Handle(new Reader(Native.load(timed.request())));
    return new Model(handle, timed.withFiles(null, Map.of()), true);
  }

  /** All that it takes to load the same model in another process, which then reads no disk. */
  public ModelSource source() {
    return call(
        (model, session) -> {
          Reader in = model.serve(new Writer().tag(Wire.FILES));
          return origin.withFiles(in.text(), in.data());
        });
  }

  @Override
  Handle serving() {
    return handle;
  }

  @Override
  public void close() {
    if (isOwner) {
      handle.close();
    }
  }

  @Override
  public String toString() {
    return "Model[" + origin.name() + ", " + hash() + "]";
  }

  private record Stored(ModelSource source) implements Serializable {
    private Object readResolve() {
      return load(source);
    }
  }

  private Object writeReplace() {
    return new Stored(source());
  }

  private void readObject(ObjectInputStream in) throws InvalidObjectException {
    throw new InvalidObjectException("a model is stored as its source");
  }
}
