package org.rowmatch;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A type of the model. */
final class Type {
  /** The name of a scalar, or {@code list}, {@code record} or {@code map}. */
  final String kind;

  /** How a model spells it. */
  final String text;

  final boolean isOptional;

  /** That of the elements of a list, or of the values of a map. */
  final Type element;

  /** Those of a record, and otherwise none. */
  final String[] names;

  final Type[] fields;
  final Map<String, Integer> positions = new HashMap<>();

  Type(Map<String, Object> described) {
    kind = Reader.member(described, "kind");
    text = Reader.member(described, "text");
    isOptional = Reader.member(described, "optional");
    element =
        described.containsKey("element") ? new Type(Reader.member(described, "element")) : null;
    List<String> ownNames = isRecord() ? Reader.member(described, "names") : List.of();
    List<Map<String, Object>> types = isRecord() ? Reader.member(described, "fields") : List.of();
    // Keys are mostly literals, which a map then finds without comparing letters.
    names = ownNames.stream().map(String::intern).toArray(String[]::new);
    fields = types.stream().map(Type::new).toArray(Type[]::new);
    for (int i = 0; i < names.length; i++) {
      positions.put(names[i], i);
    }
  }

  boolean isRecord() {
    return kind.equals("record");
  }

  /** The name of each field of a record, with its type as a model spells it. */
  Map<String, String> spelling() {
    Map<String, String> types = new LinkedHashMap<>();
    for (int i = 0; i < names.length; i++) {
      types.put(names[i], fields[i].text);
    }
    return Collections.unmodifiableMap(types);
  }
}
