package org.rowmatch.kafka;

import java.util.Comparator;

/**
 * The place of a record in the topic of the rules. The time comes first, so that all instances
 * agree on the newest rules even if the topic has several partitions, or has been made anew.
 */
record Version(long timestamp, int partition, long offset) {
  /** That of the model in the program, which every record outranks. */
  static final Version FIRST = new Version(Long.MIN_VALUE, 0, 0);

  private static final Comparator<Version> ORDER =
      Comparator.comparingLong(Version::timestamp)
          .thenComparingInt(Version::partition)
          .thenComparingLong(Version::offset);

  /** Reads what {@link #key} gives. */
  static Version parse(String key) {
    String[] parts = key.split(" ");
    return new Version(
        Long.parseLong(parts[0]), Integer.parseInt(parts[1]), Long.parseLong(parts[2]));
  }

  String key() {
    return timestamp + " " + partition + " " + offset;
  }

  boolean isAfter(Version other) {
    return ORDER.compare(this, other) > 0;
  }
}
