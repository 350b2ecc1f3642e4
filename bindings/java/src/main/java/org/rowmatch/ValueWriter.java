package org.rowmatch;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Array;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Writes any object as a value of one type. The library converts it, or says why it cannot. */
final class ValueWriter {
  private static final int MOST_KEYS_KEPT = 4096;

  final Type type;
  final ValueWriter[] fields;
  final ValueWriter element;
  private final boolean isRecord;
  private final ClassCache<MethodHandle> bindings;

  /** For keys that have been seen, the position of the field that they mean, or -1. */
  private final Map<String, Integer> meanings = new ConcurrentHashMap<>();

  ValueWriter(Type type) {
    this.type = type;
    fields = Arrays.stream(type.fields).map(ValueWriter::new).toArray(ValueWriter[]::new);
    element = type.element == null ? null : new ValueWriter(type.element);
    isRecord = type.isRecord();
    bindings = new ClassCache<>(it -> EventBinding.orRefusal(it, this));
  }

  /** Writes a whole event, which may also be JSON text. */
  void event(Writer out, Object event) {
    if (event instanceof String json) {
      out.unicode(Wire.JSON, json);
    } else if (event instanceof Record) {
      object(out, event);
    } else {
      write(out, event);
    }
  }

  void write(Writer out, Object value) {
    if (isRecord && value != null) {
      record(out, value);
    } else if (element != null && value instanceof Collection<?> items) {
      list(out, items);
    } else if (!out.scalar(value)) {
      other(out, value);
    }
  }

  private void other(Writer out, Object value) {
    if (value instanceof Optional<?> optional) {
      write(out, optional.orElse(null));
    } else if (element != null && value.getClass().isArray()) {
      int count = Array.getLength(value);
      out.tag(Wire.LIST).int32(count);
      for (int i = 0; i < count; i++) {
        element.write(out, Array.get(value, i));
      }
    } else {
      out.refusal("expected %s, but got a %s".formatted(type.text, value.getClass().getTypeName()));
    }
  }

  private void list(Writer out, Collection<?> items) {
    // Its size might not agree with what another thread leaves to iterate.
    int position = out.tag(Wire.LIST).laterCount();
    int count = 0;
    for (Object item : items) {
      element.write(out, item);
      count++;
    }
    out.setCount(position, count);
  }

  private void record(Writer out, Object value) {
    if (!(value instanceof Record) && value instanceof Map<?, ?> map) {
      map(out, map);
    } else if (value instanceof Optional<?>) {
      other(out, value);
    } else {
      object(out, value);
    }
  }

  private void object(Writer out, Object value) {
    try {
      bindings.get(value.getClass()).invokeExact(out, value);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable checked) {
      throw new UndeclaredThrowableException(checked);
    }
  }

  private void map(Writer out, Map<?, ?> map) {
    int start = out.at;
    int found = 0;
    out.tag(Wire.RECORD);
    for (int i = 0; i < fields.length; i++) {
      Object value = map.get(type.names[i]);
      if (value != null || map.containsKey(type.names[i])) {
        fields[i].write(out, value);
        found++;
      } else {
        out.tag(Wire.ABSENT);
      }
    }
    if (found < fields.length) {
      out.bytes[start] = Wire.PARTIAL;
      int position = out.laterCount();
      out.setCount(position, map.size() > found ? otherSpellings(out, map) : 0);
    }
  }

  /** Writes the entries whose keys only nearly are the names of fields, and counts them. */
  private int otherSpellings(Writer out, Map<?, ?> map) {
    int count = 0;
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      Object key = entry.getKey();
      boolean isOther = key instanceof CharSequence && !type.positions.containsKey(key);
      int meant = isOther ? meant(key.toString()) : -1;
      if (meant >= 0) {
        int position = out.text(key.toString()).laterCount();
        fields[meant].write(out, entry.getValue());
        out.setCount(position, out.at - position - 4);
        count++;
      }
    }
    return count;
  }

  private int meant(String key) {
    Integer meant = meanings.get(key);
    if (meant == null) {
      meant = type.positions.getOrDefault(key, Names.meant(List.of(type.names), key));
      if (meanings.size() < MOST_KEYS_KEPT) {
        meanings.put(key, meant);
      }
    }
    return meant;
  }
}
