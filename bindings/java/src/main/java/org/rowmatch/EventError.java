package org.rowmatch;

import java.io.Serializable;
import java.util.Locale;
import java.util.Map;

/**
 * Why an event failed, as data. The parts that do not apply are null.
 *
 * @param kind the class of the error
 * @param message all of it as one sentence
 * @param field the field that is to blame, such as {@code lines[2].price}
 * @param table the table in which it failed
 * @param row the number of the row or the id of the rule that failed
 * @param step the step of a flow, or the part of a decision, in which it failed
 */
public record EventError(
    Kind kind, String message, String field, String table, Long row, String step)
    implements Serializable {

  /** The classes of errors. */
  public enum Kind {
    /** The event lacks a field, or has a value that the model's input does not allow. */
    INPUT,
    /** A condition, action or formula failed, as by overflow or division by zero. */
    FAILED,
    /** Several rows match, and the hit policy forbids that. */
    CONFLICT,
    /** The rule table is not effective yet, or has expired. */
    PERIOD,
    /** The event needs more memory or steps than one may take. */
    LIMIT,
    /** No row of a table matches, and the model has nowhere else for the event to go. */
    UNMATCHED
  }

  static EventError of(Map<String, Object> data) {
    return new EventError(
        Kind.valueOf(Reader.<String>member(data, "kind").toUpperCase(Locale.ROOT)),
        Reader.member(data, "message"),
        Reader.member(data, "field"),
        Reader.member(data, "table"),
        Reader.member(data, "row"),
        Reader.member(data, "step"));
  }
}
