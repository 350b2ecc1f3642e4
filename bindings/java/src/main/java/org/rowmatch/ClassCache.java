package org.rowmatch;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * What a model has made of each class. Unlike a {@link ClassValue}, it goes when the model goes.
 * Most models only ever see one class, which is found without a hash.
 */
final class ClassCache<V> {
  private record Entry<V>(Class<?> type, V value) {}

  private final Function<Class<?>, V> make;
  private final Map<Class<?>, V> all = new ConcurrentHashMap<>();
  private Entry<V> first;

  ClassCache(Function<Class<?>, V> make) {
    this.make = make;
  }

  V get(Class<?> type) {
    Entry<V> known = first;
    return known != null && known.type == type ? known.value : find(type);
  }

  private V find(Class<?> type) {
    V value = all.get(type);
    if (value == null) {
      value = make.apply(type);
      all.put(type, value);
      if (first == null) {
        first = new Entry<>(type, value);
      }
    }
    return value;
  }
}
