package org.rowmatch;

import java.io.Serializable;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A record as a map that cannot be changed. All of one type share their keys. */
final class RecordMap extends AbstractMap<String, Object> implements Serializable {
  private static final long serialVersionUID = 1;

  private final transient Type type;
  final transient Object[] fields;

  RecordMap(Type type, Object[] fields) {
    this.type = type;
    this.fields = fields;
  }

  @Override
  public Object get(Object key) {
    Integer position = type.positions.get(key);
    return position == null ? null : fields[position];
  }

  @Override
  public boolean containsKey(Object key) {
    return type.positions.containsKey(key);
  }

  @Override
  public int size() {
    return fields.length;
  }

  @Override
  public Set<Map.Entry<String, Object>> entrySet() {
    List<Map.Entry<String, Object>> entries =
        new AbstractList<>() {
          @Override
          public int size() {
            return fields.length;
          }

          @Override
          public Map.Entry<String, Object> get(int position) {
            return new SimpleImmutableEntry<>(type.names[position], fields[position]);
          }
        };
    return new AbstractSet<>() {
      @Override
      public int size() {
        return fields.length;
      }

      @Override
      public Iterator<Map.Entry<String, Object>> iterator() {
        return entries.iterator();
      }
    };
  }

  private Object writeReplace() {
    return Collections.unmodifiableMap(new LinkedHashMap<>(this));
  }
}
