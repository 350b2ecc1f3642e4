package org.rowmatch;

/** The base of rowmatch's exceptions. As itself, it says that a result or a batch does not fit. */
public class RowmatchException extends RuntimeException {
  private static final long serialVersionUID = 1;

  RowmatchException(String message) {
    super(message);
  }
}
