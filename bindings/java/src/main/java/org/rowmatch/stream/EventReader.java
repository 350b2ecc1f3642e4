package org.rowmatch.stream;

import java.io.IOException;
import java.io.Serializable;

/**
 * Reads a payload that a model does not take as it is, such as Avro.
 *
 * @param <E> the payloads
 */
@FunctionalInterface
public interface EventReader<E> extends Serializable {
  /** A record, a bean, a map or JSON. Any exception fails this one event as {@code unreadable}. */
  Object read(E payload) throws IOException;
}
