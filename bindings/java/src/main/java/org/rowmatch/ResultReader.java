package org.rowmatch;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Reads results as maps, or as records of one class. A row that has only constants is made once,
 * and then shared. Threads that race to keep a row keep equal ones, which final fields publish
 * safely.
 */
final class ResultReader<R> {
  private record Constants(Object[] values) {}

  private final Schema schema;
  private final List<Function<Object[], Object>> makers;

  /** For each kept row that has matched and has only constants, a list of its one result. */
  private final List<R>[] whole;

  /** For the other kept rows, their constants. */
  private final Constants[] partial;

  @SuppressWarnings("unchecked")
  ResultReader(Schema schema, Class<?> target) {
    this.schema = schema;
    makers = Arrays.stream(schema.layouts).map(it -> maker(target, it.type)).toList();
    whole = (List<R>[]) new List<?>[schema.keptRows];
    boolean computes = Arrays.stream(schema.layouts).anyMatch(it -> it.computed.length > 0);
    partial = new Constants[computes ? schema.keptRows : 0];
  }

  private Function<Object[], Object> maker(Class<?> target, Type type) {
    return target == Map.class
        ? values -> new RecordMap(type, values)
        : ResultBinding.of(target, type, schema.output.positions.keySet());
  }

  @SuppressWarnings("unchecked")
  List<R> read(Reader in, Handle model) {
    int count = in.int32();
    if (count <= 1) {
      return count == 0 ? List.of() : one(in, model);
    }
    Object[] results = new Object[count];
    for (int i = 0; i < count; i++) {
      results[i] = one(in, model).get(0);
    }
    return (List<R>) List.of(results);
  }

  /** A kept result is passed on without even a cast, so it need not be in the processor's cache. */
  private List<R> one(Reader in, Handle model) {
    int row = in.int32();
    List<R> known = row <= whole.length ? whole[row - 1] : null;
    return known != null ? known : make(row, in, model);
  }

  @SuppressWarnings("unchecked")
  private List<R> make(int row, Reader in, Handle model) {
    int output = Math.min(row, schema.layouts.length) - 1;
    Schema.Layout layout = schema.layouts[output];
    List<R> result = List.of((R) makers.get(output).apply(values(row, layout, in, model)));
    if (row <= whole.length && layout.computed.length == 0) {
      whole[row - 1] = result;
    }
    return result;
  }

  private Object[] values(int row, Schema.Layout layout, Reader in, Handle model) {
    Type[] types = layout.type.fields;
    if (row > schema.keptRows || layout.constant.length == 0) {
      Object[] values = new Object[types.length];
      for (int i = 0; i < values.length; i++) {
        values[i] = in.value(types[i]);
      }
      return values;
    }
    Object[] values = constants(row, layout, model).clone();
    for (int position : layout.computed) {
      values[position] = in.value(types[position]);
    }
    return values;
  }

  private Object[] constants(int row, Schema.Layout layout, Handle model) {
    Constants known = layout.computed.length > 0 ? partial[row - 1] : null;
    if (known != null) {
      return known.values;
    }
    Reader in = model.serve(new Writer().tag(Wire.CONSTANTS).int32(row));
    Object[] values = new Object[layout.type.fields.length];
    for (int position : layout.constant) {
      values[position] = in.value(layout.type.fields[position]);
    }
    if (layout.computed.length > 0) {
      partial[row - 1] = new Constants(values);
    }
    return values;
  }
}
