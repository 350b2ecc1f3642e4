package org.rowmatch;

import java.util.OptionalInt;

/** An event does not fit the model's input, or a rule failed on it. */
public final class EventException extends RowmatchException {
  private static final long serialVersionUID = 1;

  private final EventError error;
  private final int position;

  EventException(EventError error, int position) {
    super((position < 0 ? "" : "event " + position + ": ") + error.message());
    this.error = error;
    this.position = position;
  }

  /** The error as data. */
  public EventError error() {
    return error;
  }

  /** For a batch, the position of the event, from 0. */
  public OptionalInt position() {
    return position < 0 ? OptionalInt.empty() : OptionalInt.of(position);
  }
}
