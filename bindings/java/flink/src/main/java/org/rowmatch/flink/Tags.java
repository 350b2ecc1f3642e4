package org.rowmatch.flink;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.util.OutputTag;
import org.rowmatch.stream.Contract;

/** The side outputs of a {@link Decider}. Their types are spelt out, so none needs Kryo. */
record Tags<E, R>(
    OutputTag<Failed<E>> failed, OutputTag<Unmatched<E>> unmatched, Map<String, OutputTag<R>> named)
    implements Serializable {

  static <E, R> Tags<E, R> of(
      Contract contract, TypeInformation<E> events, TypeInformation<R> results) {
    var named = new HashMap<String, OutputTag<R>>();
    contract.outputs().forEach(name -> named.put(name, new OutputTag<>("output " + name, results)));
    return new Tags<>(
        new OutputTag<>("failed", holding(Failed.class, events, "kind", "message", "modelHash")),
        new OutputTag<>("unmatched", holding(Unmatched.class, events, "modelHash")),
        named);
  }

  /** The type of a record that has an event and some strings. */
  @SuppressWarnings("unchecked")
  private static <T> TypeInformation<T> holding(
      Class<?> record, TypeInformation<?> events, String... strings) {
    var fields = new HashMap<String, TypeInformation<?>>(Map.of("event", events));
    for (String name : strings) {
      fields.put(name, Types.STRING);
    }
    return (TypeInformation<T>) Types.POJO(record, fields);
  }
}
