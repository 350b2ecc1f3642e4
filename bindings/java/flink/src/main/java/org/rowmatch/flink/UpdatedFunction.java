package org.rowmatch.flink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.co.BroadcastProcessFunction;
import org.apache.flink.util.Collector;
import org.rowmatch.stream.Contract;

/** Decides each event with the latest rules, which it keeps in broadcast state. */
final class UpdatedFunction<E, R> extends BroadcastProcessFunction<E, Tuple2<Long, byte[]>, R>
    implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  private final Contract contract;
  private final Decider<E, R> decider;

  UpdatedFunction(Contract contract, Decider<E, R> decider) {
    this.contract = contract;
    this.decider = decider;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    var state = context.getOperatorStateStore().getBroadcastState(Update.state());
    decider.serve(Update.restore(contract, state.get(Update.LATEST)));
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) {
    // The state is written whenever it changes.
  }

  @Override
  public void open(OpenContext context) {
    decider.open(getRuntimeContext());
  }

  @Override
  public void processElement(E event, ReadOnlyContext context, Collector<R> out) {
    decider.decide(event, out, context::output);
  }

  /** These rules have been checked. If they fail here, the job fails, so no subtask differs. */
  @Override
  public void processBroadcastElement(
      Tuple2<Long, byte[]> update, Context context, Collector<R> out) throws Exception {
    decider.serve(Update.load(contract, update));
    context.getBroadcastState(Update.state()).put(Update.LATEST, update);
  }

  @Override
  public void close() {
    decider.close();
  }
}
