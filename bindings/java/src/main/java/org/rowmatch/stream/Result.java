package org.rowmatch.stream;

import java.util.List;
import java.util.Map;

/**
 * One result of an event.
 *
 * @param fields its values, as {@code Model.match} gives them
 * @param ids its row number, rule id, port number or output number. Defaults have none, and a total
 *     has those of all its rules.
 * @param output the filter's port or the flow's output that it leaves by; null for other models
 * @param modelHash the hash of the rules that decided
 */
public record Result(Map<String, Object> fields, List<Long> ids, String output, String modelHash) {
  /**
   * The value of a field, which may be null.
   *
   * @throws IllegalArgumentException if the result has no such field
   * @throws ClassCastException if its value is of another class
   */
  public <T> T get(String field, Class<T> type) {
    Object value = fields.get(field);
    if (value == null && !fields.containsKey(field)) {
      throw new IllegalArgumentException("there is no `" + field + "` among " + fields.keySet());
    }
    return type.cast(value);
  }
}
