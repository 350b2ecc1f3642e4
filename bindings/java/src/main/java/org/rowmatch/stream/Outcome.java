package org.rowmatch.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.rowmatch.Decision;
import org.rowmatch.EventException;
import org.rowmatch.Model;

/**
 * What became of one element of a stream.
 *
 * @param results none if nothing matched, or if it failed
 * @param errorKind {@code tombstone}, {@code unreadable} or the kind of the model's error; or null
 * @param error why it failed, or null
 * @param modelHash the hash of the rules that served
 */
public record Outcome(List<Result> results, String errorKind, String error, String modelHash) {
  /** Reads and decides a payload. Nothing that is wrong with it is thrown. */
  public static <E> Outcome of(Model model, E payload, EventReader<E> reader) {
    if (payload == null) {
      return failure(model, "tombstone", "the record has no value");
    }
    Object event;
    try {
      event = reader.read(payload);
      if (event instanceof byte[] json) {
        event = UTF_8.newDecoder().decode(ByteBuffer.wrap(json)).toString();
      }
    } catch (CharacterCodingException e) {
      return failure(model, "unreadable", "the payload is not UTF-8");
    } catch (IOException | RuntimeException e) {
      return failure(model, "unreadable", e.toString());
    }
    try {
      return of(model.decide(event));
    } catch (EventException e) {
      return failure(model, e.error().kind().name().toLowerCase(Locale.ROOT), e.getMessage());
    }
  }

  private static Outcome of(Decision<Map<String, Object>> decision) {
    int count = decision.results().size();
    var results = new ArrayList<Result>(count);
    for (int i = 0; i < count; i++) {
      String output = decision.outputs().isEmpty() ? null : decision.outputs().get(i);
      // A total is one result of several rules.
      List<Long> ids = decision.ids();
      ids = ids.size() == count ? ids.subList(i, i + 1) : ids;
      results.add(new Result(decision.results().get(i), ids, output, decision.hash()));
    }
    return new Outcome(results, null, null, decision.hash());
  }

  private static Outcome failure(Model model, String kind, String error) {
    return new Outcome(List.of(), kind, error, model.hash());
  }

  /** Whether the payload could not be read or decided. */
  public boolean isFailure() {
    return error != null;
  }
}
