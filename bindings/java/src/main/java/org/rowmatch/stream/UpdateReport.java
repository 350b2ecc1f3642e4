package org.rowmatch.stream;

/**
 * What became of new rules.
 *
 * @param modelHash the hash of the rules that serve afterwards: the new ones, or else the old
 * @param refusal why the new rules were refused, or null if they serve
 */
public record UpdateReport(String modelHash, String refusal) {
  /** Whether the new rules serve. */
  public boolean isAccepted() {
    return refusal == null;
  }

  @Override
  public String toString() {
    return isAccepted()
        ? "the rules " + modelHash + " serve"
        : "the rules " + modelHash + " go on serving, as new ones are refused: " + refusal;
  }
}
