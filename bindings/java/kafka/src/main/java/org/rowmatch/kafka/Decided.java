package org.rowmatch.kafka;

import org.apache.kafka.streams.kstream.KStream;
import org.rowmatch.kafka.DecideProcessor.Route;
import org.rowmatch.kafka.DecideProcessor.Routed;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.UpdateReport;

/**
 * The streams that leave the rules. Each event is in exactly one of {@link #results}, {@link
 * #unmatched} and {@link #failed}, with its key, its timestamp and its headers. The header {@link
 * KafkaRules#MODEL_HEADER} is added.
 *
 * @param <K> the keys
 * @param <V> the events
 * @param <R> what is made of their results
 */
public final class Decided<K, V, R> {
  private final Contract contract;
  private final KStream<K, Routed<V, R>> routed;
  private final KStream<String, UpdateReport> reports;

  Decided(
      Contract contract, KStream<K, Routed<V, R>> routed, KStream<String, UpdateReport> reports) {
    this.contract = contract;
    this.routed = routed;
    this.reports = reports;
  }

  /** Every result. */
  public KStream<K, R> results() {
    return on(Route.RESULT).mapValues(Routed::result);
  }

  /**
   * The results that leave by one port of a filter, or one output of a flow.
   *
   * @throws IllegalArgumentException if the model has none of this name
   */
  public KStream<K, R> output(String name) {
    contract.checkOutput(name);
    return routed.filter((key, it) -> name.equals(it.output())).mapValues(Routed::result);
  }

  /** The events that have no result. */
  public KStream<K, V> unmatched() {
    return on(Route.UNMATCHED).mapValues(Routed::event);
  }

  /**
   * The events that could not be read or decided, as they came, for a dead-letter topic. The
   * headers {@link KafkaRules#ERROR_KIND_HEADER} and {@link KafkaRules#ERROR_HEADER} say why.
   */
  public KStream<K, V> failed() {
    return on(Route.FAILED).mapValues(Routed::event);
  }

  /**
   * A report on each update, under its key, which says whether it serves or why not.
   *
   * @throws IllegalStateException if the rules have no topic
   */
  public KStream<String, UpdateReport> updates() {
    if (reports == null) {
      throw new IllegalStateException("these rules are never updated; call `updatedFrom`");
    }
    return reports;
  }

  private KStream<K, Routed<V, R>> on(Route route) {
    return routed.filter((key, it) -> it.route() == route);
  }
}
