package org.rowmatch;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * The results of one event, and where they come from.
 *
 * @param <R> a map, or a record
 * @param results what {@link Rules#match} gives
 * @param ids the row numbers, rule ids, port number or output numbers. Defaults have none.
 * @param outputs for a filter or a flow, the name of the port or output of each result
 * @param isDefault whether no rule fired, and the result holds a rule table's default actions
 * @param tableRows for each result of a flow, the row of each table on the way to it
 * @param trail the rows that counted in each table, or null unless the model {@linkplain
 *     ModelSource#withTrail keeps a trail}
 * @param version which version of a {@link LiveModel} decided, from 1
 * @param hash the {@link Rules#hash} of that version
 */
public record Decision<R>(
    List<R> results,
    List<Long> ids,
    List<String> outputs,
    boolean isDefault,
    List<Map<String, Long>> tableRows,
    Map<String, List<Long>> trail,
    long version,
    String hash)
    implements Serializable {

  /** Whether a row matched, a rule fired, a port took the event or it reached an output. */
  public boolean isMatch() {
    return !ids.isEmpty();
  }

  static <R> Decision<R> of(List<R> results, Reader in, Handle model) {
    List<Long> ids = in.data();
    List<String> names = model.schema.outputNames;
    String[] outputs = new String[names.isEmpty() ? 0 : ids.size()];
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = names.get(ids.get(i).intValue() - 1);
    }
    boolean isDefault = in.data();
    String hash = model.schema.hash;
    return new Decision<>(
        results, ids, List.of(outputs), isDefault, in.data(), in.data(), model.version, hash);
  }
}
