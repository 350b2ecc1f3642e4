package org.rowmatch;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * What answers events: a {@link Model}, or a {@link LiveModel} whose rules can be replaced. Any
 * number of threads may share it.
 *
 * <p>An event is a map, JSON text, a record or a bean. Results cannot be changed. Each call throws
 * {@link EventException} if the event fails, and {@link IllegalStateException} after {@link
 * #close}.
 */
public abstract sealed class Rules implements AutoCloseable permits Model, LiveModel {
  Rules() {}

  /** The version that serves. It may be closed before it is entered. */
  abstract Handle serving();

  /** Frees the native code and the tables, once the calls that are running have ended. */
  @Override
  public abstract void close();

  /**
   * The results of an event: the rows that it matches, the actions of the rules that it fires, its
   * {@code port}, a decision's one result, or what leaves a flow. An empty list is no match.
   */
  public final List<Map<String, Object>> match(Map<String, ?> event) {
    return results(event, Map.class);
  }

  /** {@link #match(Map)} for an event of any form. */
  public final List<Map<String, Object>> match(Object event) {
    return results(event, Map.class);
  }

  /** The results of an event as records, whose components bind to their fields by name. */
  public final <R extends Record> List<R> match(Object event, Class<R> result) {
    return results(event, result);
  }

  /**
   * {@link #match(Object, Class)} as a function.
   *
   * @throws IllegalArgumentException now, and not at the first event, if a class does not fit
   */
  public final <E, R extends Record> Function<E, List<R>> bind(Class<E> event, Class<R> result) {
    Schema schema = serving().schema;
    if (event != String.class && !Map.class.isAssignableFrom(event)) {
      EventBinding.check(event, schema.input);
    }
    schema.reader(result);
    return it -> results(it, result);
  }

  private <R> List<R> results(Object event, Class<?> target) {
    Handle model = serving();
    Session session = model.enter();
    while (session == null) {
      model = successor(model);
      session = model.enter();
    }
    try {
      ResultReader<R> reader = model.schema.reader(target);
      model.schema.input.event(session.request.tag(Wire.MATCH).tag(Wire.NULL), event);
      return reader.read(session.exchange(model), model);
    } finally {
      model.leave(session);
    }
  }

  /** The results of an event, and where they come from. */
  public final Decision<Map<String, Object>> decide(Object event) {
    return decision(event, Map.class, null);
  }

  /** {@link #decide(Object)} with the time that rules see as now. */
  public final Decision<Map<String, Object>> decide(Object event, Instant asOf) {
    return decision(event, Map.class, Objects.requireNonNull(asOf));
  }

  /** {@link #decide(Object)} with the results as records. */
  public final <R extends Record> Decision<R> decide(Object event, Class<R> result) {
    return decision(event, result, null);
  }

  /** {@link #decide(Object, Instant)} with the results as records. */
  public final <R extends Record> Decision<R> decide(Object event, Class<R> result, Instant asOf) {
    return decision(event, result, Objects.requireNonNull(asOf));
  }

  private <R> Decision<R> decision(Object event, Class<?> target, Instant asOf) {
    return call(
        (model, session) -> {
          ResultReader<R> reader = model.schema.reader(target);
          model.schema.input.event(session.request.tag(Wire.DECIDE).asOf(asOf), event);
          Reader in = session.exchange(model);
          return Decision.of(reader.read(in, model), in, model);
        });
  }

  /** Why an event gets its results, gets none or fails. It throws no {@link EventException}. */
  public final Explanation why(Object event) {
    return explanation(event, null);
  }

  /** {@link #why(Object)} with the time that rules see as now. */
  public final Explanation why(Object event, Instant asOf) {
    return explanation(event, Objects.requireNonNull(asOf));
  }

  private Explanation explanation(Object event, Instant asOf) {
    List<String> keys =
        event instanceof Map<?, ?> map
            ? map.keySet().stream().map(String::valueOf).toList()
            : List.of();
    return call(
        (model, session) -> {
          model.schema.input.event(session.request.tag(Wire.WHY).asOf(asOf).texts(keys), event);
          return Explanation.of(session.exchange(model).data());
        });
  }

  /** The SHA-256 of the model and its tables, as 64 hexadecimal digits. */
  public final String hash() {
    return serving().schema.hash;
  }

  /** Which version of a {@link LiveModel} this is, from 1. */
  public final long version() {
    return serving().version;
  }

  /** The type of each field of an event, as a model spells it. */
  public final Map<String, String> input() {
    return serving().schema.input.type.spelling();
  }

  /** The type of each field of a result. A flow has those of all its outputs. */
  public final Map<String, String> output() {
    return serving().schema.output.spelling();
  }

  /** For each output of a flow, the type of each of its fields. Any other model has none. */
  public final Map<String, Map<String, String>> outputs() {
    return serving().schema.outputs;
  }

  /** The names of a filter's ports. Any other model has none. */
  public final List<String> ports() {
    return serving().schema.ports;
  }

  /** What is probably a mistake although the model is valid, or the empty string. */
  public final String warnings() {
    return serving().schema.warnings;
  }

  /** Runs {@code work} on the version that serves, which is not freed meanwhile. */
  final <T> T call(BiFunction<Handle, Session, T> work) {
    for (Handle model = serving(); ; model = successor(model)) {
      Session session = model.enter();
      if (session != null) {
        try {
          return work.apply(model, session);
        } finally {
          model.leave(session);
        }
      }
    }
  }

  private Handle successor(Handle closed) {
    Handle next = serving();
    if (next == closed) {
      throw new IllegalStateException("the model is closed");
    }
    return next;
  }
}
