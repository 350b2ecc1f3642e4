package org.rowmatch;

import java.util.Collection;
import java.util.List;

/** The library's rule for names that differ in letter case, spaces, {@code _} and {@code -}. */
final class Names {
  private Names() {}

  /** The position of the name that {@code key} nearly is, or -1. */
  static int meant(List<String> names, String key) {
    return Native.fieldMeant(new Writer().texts(names).text(key).toArray());
  }

  /** The one of {@code names} that is {@code wanted}, or else nearly is, or null. */
  static String find(String wanted, Collection<String> names) {
    if (names.contains(wanted)) {
      return wanted;
    }
    List<String> near = names.stream().filter(it -> meant(List.of(wanted), it) == 0).toList();
    if (near.size() > 1) {
      throw new IllegalArgumentException(
          "`%s` could be `%s` or `%s`".formatted(wanted, near.get(0), near.get(1)));
    }
    return near.isEmpty() ? null : near.get(0);
  }
}
