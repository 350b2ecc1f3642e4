package org.rowmatch;

import java.io.Serializable;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What to load: a model file or a model's text, tables from memory, and options. It never changes,
 * and holds nothing native.
 */
public final class ModelSource implements Serializable {
  private static final long serialVersionUID = 1;

  private final String name;
  private final String text;
  private final TreeMap<String, byte[]> tables;
  private final String stream;
  private final Instant asOf;
  private final boolean keepsTrail;
  private final Instant loadTime;
  private final boolean allowsSpareTables;

  private ModelSource(
      String name,
      String text,
      Map<String, byte[]> tables,
      String stream,
      Instant asOf,
      boolean keepsTrail,
      Instant loadTime,
      boolean allowsSpareTables) {
    this.name = Objects.requireNonNull(name);
    this.text = text;
    this.tables = new TreeMap<>(tables);
    this.stream = stream;
    this.asOf = asOf;
    this.keepsTrail = keepsTrail;
    this.loadTime = loadTime;
    this.allowsSpareTables = allowsSpareTables;
  }

  /** A model file. Its tables are read from beside it. */
  public static ModelSource of(Path path) {
    if (path.getFileSystem() != FileSystems.getDefault()) {
      throw new IllegalArgumentException(path.toUri() + " is not on a disk; give its text instead");
    }
    return new ModelSource(path.toString(), null, Map.of(), null, null, false, null, false);
  }

  /** The text of a model, which reads no disk. Messages call it {@code name}. */
  public static ModelSource of(String name, String text) {
    return new ModelSource(
        name, Objects.requireNonNull(text), Map.of(), null, null, false, null, false);
  }

  /** The same, with the content of the table file that the model calls {@code file}. */
  public ModelSource withTable(String file, byte[] content) {
    ModelSource copy = withFiles(text, tables);
    copy.tables.put(file, content.clone());
    return copy;
  }

  /** The same, for events on this input of a flow. A flow with several inputs needs it. */
  public ModelSource withStream(String input) {
    return new ModelSource(
        name, text, tables, input, asOf, keepsTrail, loadTime, allowsSpareTables);
  }

  /** The same, with a fixed time that the rules see as now. A table may have expired since. */
  public ModelSource withAsOf(Instant time) {
    return new ModelSource(
        name, text, tables, stream, time, keepsTrail, loadTime, allowsSpareTables);
  }

  /** The same, with a {@link Decision#trail} in each decision. */
  public ModelSource withTrail() {
    return new ModelSource(name, text, tables, stream, asOf, true, loadTime, allowsSpareTables);
  }

  /**
   * The same, loaded as it was at {@code time}. A table that has expired since then still loads,
   * and fails each event. {@link Model#source} has the time of the first load.
   */
  public ModelSource withLoadTime(Instant time) {
    return new ModelSource(name, text, tables, stream, asOf, keepsTrail, time, allowsSpareTables);
  }

  /** The same, but ignoring the tables that the model does not name, instead of refusing them. */
  public ModelSource withSpareTables() {
    return new ModelSource(name, text, tables, stream, asOf, keepsTrail, loadTime, true);
  }

  /** The same options, for the model of this text and these tables. It reads no disk. */
  public ModelSource withContent(String newText, Map<String, byte[]> newTables) {
    ModelSource copy = withFiles(Objects.requireNonNull(newText), newTables);
    copy.tables.replaceAll((file, content) -> content.clone());
    return copy;
  }

  /** The path of the model file, or what messages call it. */
  public String name() {
    return name;
  }

  /** The text of the model, unless it is to be read from the disk. */
  public Optional<String> text() {
    return Optional.ofNullable(text);
  }

  /** A copy of the tables that it holds, by their names. */
  public Map<String, byte[]> tables() {
    Map<String, byte[]> copy = new TreeMap<>(tables);
    copy.replaceAll((file, content) -> content.clone());
    return copy;
  }

  /** What {@link #withStream} has set. */
  public Optional<String> stream() {
    return Optional.ofNullable(stream);
  }

  /** What {@link #withAsOf} has set. */
  public Optional<Instant> asOf() {
    return Optional.ofNullable(asOf);
  }

  /** Whether {@link #withTrail} has been called. */
  public boolean keepsTrail() {
    return keepsTrail;
  }

  ModelSource withFiles(String newText, Map<String, byte[]> newTables) {
    return new ModelSource(
        name, newText, newTables, stream, asOf, keepsTrail, loadTime, allowsSpareTables);
  }

  ModelSource loadedNow() {
    return loadTime == null ? withLoadTime(Instant.now()) : this;
  }

  byte[] request() {
    Writer out = new Writer().text(name).optionalText(text).int32(tables.size());
    tables.forEach((file, content) -> out.text(file).blob(content));
    out.optionalText(stream).asOf(asOf).tag((byte) (keepsTrail ? 1 : 0));
    out.tag(Wire.TYPED_FORMS).asOf(loadTime);
    return out.tag((byte) (allowsSpareTables ? 1 : 0)).toArray();
  }
}
