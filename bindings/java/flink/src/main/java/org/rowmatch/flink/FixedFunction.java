package org.rowmatch.flink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.rowmatch.stream.Contract;

/** Decides each event with rules that never change. */
final class FixedFunction<E, R> extends ProcessFunction<E, R> {
  private static final long serialVersionUID = 1L;

  private final Contract contract;
  private final Decider<E, R> decider;

  FixedFunction(Contract contract, Decider<E, R> decider) {
    this.contract = contract;
    this.decider = decider;
  }

  @Override
  public void open(OpenContext context) {
    decider.serve(contract.loadFirst());
    decider.open(getRuntimeContext());
  }

  @Override
  public void processElement(E event, Context context, Collector<R> out) {
    decider.decide(event, out, context::output);
  }

  @Override
  public void close() {
    decider.close();
  }
}
