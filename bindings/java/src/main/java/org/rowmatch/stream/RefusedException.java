package org.rowmatch.stream;

/** New rules cannot serve. The message says why. */
public final class RefusedException extends Exception {
  private static final long serialVersionUID = 1L;

  /** A refusal for this reason. */
  public RefusedException(String reason) {
    super(reason);
  }

  RefusedException(String reason, Throwable cause) {
    super(reason, cause);
  }
}
