package org.rowmatch.stream;

import java.io.Serializable;

/**
 * Makes what a stream carries on from an event and one of its results.
 *
 * @param <E> the events
 * @param <R> what is made of them
 */
@FunctionalInterface
public interface ResultMapper<E, R> extends Serializable {
  /** An exception here is a fault of the program, and fails the job. */
  R map(E event, Result result);
}
