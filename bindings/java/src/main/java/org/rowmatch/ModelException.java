package org.rowmatch;

/** A model is invalid, or cannot replace another. The message has every reason with its place. */
public final class ModelException extends RowmatchException {
  private static final long serialVersionUID = 1;

  ModelException(String message) {
    super(message);
  }
}
