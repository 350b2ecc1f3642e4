package org.rowmatch.flink;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.UpdateReport;

/**
 * The streams that leave the rules. Each event is in exactly one of {@link #results}, {@link
 * #unmatched} and {@link #failed}.
 *
 * @param <E> the events
 * @param <R> what is made of their results
 */
public final class Decided<E, R> {
  private final Contract contract;
  private final SingleOutputStreamOperator<R> operator;
  private final Tags<E, R> tags;
  private final DataStream<UpdateReport> reports;

  Decided(
      Contract contract,
      SingleOutputStreamOperator<R> operator,
      Tags<E, R> tags,
      DataStream<UpdateReport> reports) {
    this.contract = contract;
    this.operator = operator;
    this.tags = tags;
    this.reports = reports;
  }

  /** Every result. It is the operator that decides, so its parallelism can be set here. */
  public SingleOutputStreamOperator<R> results() {
    return operator;
  }

  /**
   * The results that leave by one port of a filter, or one output of a flow.
   *
   * @throws IllegalArgumentException if the model has none of this name
   */
  public DataStream<R> output(String name) {
    contract.checkOutput(name);
    return operator.getSideOutput(tags.named().get(name));
  }

  /** The events that have no result. */
  public DataStream<Unmatched<E>> unmatched() {
    return operator.getSideOutput(tags.unmatched());
  }

  /** The events that could not be read or decided. */
  public DataStream<Failed<E>> failed() {
    return operator.getSideOutput(tags.failed());
  }

  /**
   * A report on each update, which says whether it serves or why not.
   *
   * @throws IllegalStateException if the rules have no stream of updates
   */
  public DataStream<UpdateReport> updates() {
    if (reports == null) {
      throw new IllegalStateException("these rules are never updated; call `updatedBy`");
    }
    return reports;
  }
}
