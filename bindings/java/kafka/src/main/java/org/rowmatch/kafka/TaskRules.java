package org.rowmatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Arrays;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.rowmatch.Model;
import org.rowmatch.stream.EventReader;
import org.rowmatch.stream.Outcome;

/**
 * The rules of one task, of which it keeps a copy in its own state. Retention or compaction may
 * take the last good rules from their topic, and the task may move to an instance that lags. With
 * the copy, it never goes back to older ones.
 */
final class TaskRules {
  /** How soon a task without events notices new rules. */
  static final Duration INTERVAL = Duration.ofSeconds(1);

  /** The key of the copy's version. Its parts are under that version and their numbers. */
  private static final String KEPT = "kept";

  /** An archive may be larger than the changelog's records may be. */
  private static final int PART_BYTES = 1 << 18;

  private final RuleStore instance;
  private final KeyValueStore<String, byte[]> state;
  private RuleStore.Serving seen;

  TaskRules(ProcessingContext context, StoreNames names) {
    instance = context.getStateStore(names.global());
    state = context.getStateStore(names.ofTask());
    Version kept = kept();
    if (kept != null) {
      instance.recall(kept, archive(kept));
    }
    context.schedule(INTERVAL, PunctuationType.WALL_CLOCK_TIME, time -> current());
  }

  <V> Outcome decide(V payload, EventReader<V> reader) {
    while (true) {
      Model model = current();
      try {
        return Outcome.of(model, payload, reader);
      } catch (IllegalStateException closed) {
        // Another thread closes the rules that it replaces.
        if (current() == model) {
          throw closed;
        }
      }
    }
  }

  private Model current() {
    RuleStore.Serving serving = instance.serving();
    if (serving != seen) {
      keep(serving.version(), serving.archive());
      seen = serving;
    }
    return serving.model();
  }

  private Version kept() {
    byte[] key = state.get(KEPT);
    return key == null ? null : Version.parse(new String(key, UTF_8));
  }

  private byte[] archive(Version version) {
    var archive = new ByteArrayOutputStream();
    for (int part = 0; state.get(key(version, part)) != null; part++) {
      archive.writeBytes(state.get(key(version, part)));
    }
    return archive.toByteArray();
  }

  /** In this order, a crash at any point leaves one whole copy. */
  private void keep(Version version, byte[] archive) {
    Version old = kept();
    if (archive == null || version.equals(old)) {
      return;
    }
    for (int start = 0; start < archive.length; start += PART_BYTES) {
      int end = Math.min(archive.length, start + PART_BYTES);
      state.put(key(version, start / PART_BYTES), Arrays.copyOfRange(archive, start, end));
    }
    state.put(KEPT, version.key().getBytes(UTF_8));
    int part = 0;
    while (old != null && state.delete(key(old, part)) != null) {
      part++;
    }
  }

  private static String key(Version version, int part) {
    return "part " + version.key() + " " + part;
  }
}
