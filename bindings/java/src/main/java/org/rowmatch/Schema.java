package org.rowmatch;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The Java side of a compiled model, which all its handles share. */
final class Schema {
  /** The fields of the results of one output, and which of them are the same for a whole row. */
  static final class Layout {
    final Type type;
    final int[] constant;
    final int[] computed;

    private Layout(Map<String, Object> described) {
      type = new Type(Reader.member(described, "type"));
      List<Boolean> flags = Reader.member(described, "constant");
      constant = IntStream.range(0, flags.size()).filter(flags::get).toArray();
      computed = IntStream.range(0, flags.size()).filter(i -> !flags.get(i)).toArray();
    }
  }

  final String hash;
  final String warnings;
  final List<String> ports;
  final Map<String, Map<String, String>> outputs;
  final List<String> outputNames;
  final ValueWriter input;
  final Type output;
  final Layout[] layouts;

  /** The rows up to this number come without their constants. */
  final int keptRows;

  final ClassCache<ResultReader<?>> readers;

  Schema(long model) {
    Map<String, Object> described =
        new Reader(Native.serve(model, new byte[] {Wire.DESCRIBE})).checked().data();
    hash = Reader.member(described, "hash");
    warnings = Reader.member(described, "warnings");
    ports = Reader.member(described, "ports");
    input = new ValueWriter(new Type(Reader.member(described, "input")));
    output = new Type(Reader.member(described, "output"));
    keptRows = Reader.<Long>member(described, "keptRows").intValue();
    List<Map<String, Object>> each = Reader.member(described, "layouts");
    layouts = each.stream().map(Layout::new).toArray(Layout[]::new);
    Map<String, Map<String, String>> named = new LinkedHashMap<>();
    for (Map<String, Object> it : Reader.<List<Map<String, Object>>>member(described, "outputs")) {
      named.put(Reader.member(it, "name"), new Type(Reader.member(it, "type")).spelling());
    }
    outputs = Collections.unmodifiableMap(named);
    outputNames = named.isEmpty() ? ports : List.copyOf(named.keySet());
    readers = new ClassCache<>(target -> new ResultReader<>(this, target));
  }

  /** The reader of results as records of a class, or as maps for {@code Map.class}. */
  @SuppressWarnings("unchecked")
  <R> ResultReader<R> reader(Class<?> target) {
    return (ResultReader<R>) readers.get(target);
  }
}
