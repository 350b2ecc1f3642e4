package org.rowmatch;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Why an event gets its results, gets none or fails. It prints as {@code rowmatch why} does.
 *
 * @param outcome what became of the event
 * @param summary the same as a sentence
 * @param reasons how the hit policy, the order of rows, defaults and the period led to it
 * @param error why the event failed, or null
 * @param ids the row numbers, rule ids, port number or output numbers of the results
 * @param text the report
 * @param fullText the report with every list whole
 * @param json all of it, as {@code rowmatch why --json} writes it
 */
public record Explanation(
    Outcome outcome,
    String summary,
    List<String> reasons,
    String error,
    List<Long> ids,
    String text,
    String fullText,
    String json)
    implements Serializable {

  /** What can become of an event. */
  public enum Outcome {
    /** A row matched, a rule fired or a port took it, or it reached an output. */
    MATCHED,
    /** No rule fired, and it got the default actions. */
    DEFAULT,
    /** Nothing matched. */
    NO_MATCH,
    /** It has no answer. */
    FAILED
  }

  static Explanation of(Map<String, Object> data) {
    return new Explanation(
        Outcome.valueOf(Reader.<String>member(data, "outcome").toUpperCase(Locale.ROOT)),
        Reader.member(data, "summary"),
        Reader.member(data, "reasons"),
        Reader.member(data, "error"),
        Reader.member(data, "ids"),
        Reader.member(data, "text"),
        Reader.member(data, "fullText"),
        Reader.member(data, "json"));
  }

  @Override
  public String toString() {
    return text;
  }
}
