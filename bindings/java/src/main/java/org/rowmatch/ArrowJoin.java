package org.rowmatch;

import java.time.Instant;
import java.util.Objects;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;

/**
 * Gives the results of a batch of Arrow events as Arrow columns. It needs {@code arrow-c-data} on
 * the class path, never changes, and may be shared by threads.
 *
 * <p>There is a line for each result, and one with nulls for an event that has none. The first
 * column, {@code event}, has the position of each line's event. A field of the results that has the
 * name of such an added column is called {@code ROW.name}.
 */
public final class ArrowJoin {
  private final Rules rules;
  private final String idColumn;
  private final String errorColumn;
  private final String trailColumn;
  private final Instant asOf;
  private final int threads;

  /** A join with the results of {@code rules}. One version decides a whole batch. */
  public ArrowJoin(Rules rules) {
    this(Objects.requireNonNull(rules), null, null, null, null, 1);
  }

  private ArrowJoin(Rules rules, String id, String error, String trail, Instant asOf, int threads) {
    this.rules = rules;
    this.idColumn = id;
    this.errorColumn = error;
    this.trailColumn = trail;
    this.asOf = asOf;
    this.threads = threads;
  }

  /** Adds the row number, rule id, port number or output number. */
  public ArrowJoin withIdColumn(String name) {
    return new ArrowJoin(rules, name, errorColumn, trailColumn, asOf, threads);
  }

  /** Adds why an event failed. Without it, the first failure throws an {@link EventException}. */
  public ArrowJoin withErrorColumn(String name) {
    return new ArrowJoin(rules, idColumn, name, trailColumn, asOf, threads);
  }

  /** Adds the trail as JSON text. The model must {@linkplain ModelSource#withTrail keep one}. */
  public ArrowJoin withTrailColumn(String name) {
    return new ArrowJoin(rules, idColumn, errorColumn, name, asOf, threads);
  }

  /** Fixes the time that rules see as now. By default a batch reads the clock once. */
  public ArrowJoin withAsOf(Instant time) {
    return new ArrowJoin(rules, idColumn, errorColumn, trailColumn, time, threads);
  }

  /** Lets a large batch use up to so many threads. By default only the caller's works. */
  public ArrowJoin withThreads(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("a join needs at least one thread");
    }
    return new ArrowJoin(rules, idColumn, errorColumn, trailColumn, asOf, count);
  }

  /** The results of {@code events}, whose columns bind by name. The caller closes both. */
  public VectorSchemaRoot apply(BufferAllocator allocator, VectorSchemaRoot events) {
    return apply(allocator, events, null);
  }

  /** The same for events with columns that are encoded by {@code dictionaries}. */
  public VectorSchemaRoot apply(
      BufferAllocator allocator, VectorSchemaRoot events, DictionaryProvider dictionaries) {
    try (ArrowArray array = ArrowArray.allocateNew(allocator);
        ArrowSchema schema = ArrowSchema.allocateNew(allocator)) {
      Writer request = new Writer().int64(array.memoryAddress()).int64(schema.memoryAddress());
      request.asOf(asOf).int32(threads).optionalText("event");
      request.optionalText(idColumn).optionalText(errorColumn).optionalText(trailColumn);
      check(
          rules.call(
              (model, session) -> {
                Data.exportVectorSchemaRoot(allocator, events, dictionaries, array, schema);
                return new Reader(Native.join(model.address, request.toArray()));
              }));
      return Data.importVectorSchemaRoot(allocator, array, schema, null);
    }
  }

  private static void check(Reader reply) {
    try {
      reply.checked();
    } catch (EventException failed) {
      throw new EventException(failed.error(), reply.int32());
    } catch (ModelException unfit) {
      throw new RowmatchException(unfit.getMessage());
    }
  }
}
