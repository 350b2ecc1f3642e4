package org.rowmatch.flink;

import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import org.rowmatch.Model;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.RefusedException;
import org.rowmatch.stream.UpdateReport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes on the new rules that can serve, and reports on all. There is only one of it, so every
 * subtask that decides gets the same rules in the same order, however parallel their source is.
 */
final class CheckFunction extends ProcessFunction<byte[], Tuple2<Long, byte[]>>
    implements CheckpointedFunction {
  static final OutputTag<UpdateReport> REPORTS =
      new OutputTag<>("reports", Types.POJO(UpdateReport.class));

  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(FlinkRules.class);

  private final Contract contract;
  private transient ListState<Tuple2<Long, byte[]>> latest;
  private transient String servingHash;
  private transient Counter refused;

  CheckFunction(Contract contract) {
    this.contract = contract;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    latest =
        context
            .getOperatorStateStore()
            .getListState(new ListStateDescriptor<>(Update.LATEST, Update.TYPE));
    servingHash = contract.firstHash();
    for (var update : latest.get()) {
      try (Model restored = Update.restore(contract, update)) {
        servingHash = restored.hash();
      }
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) {
    // The state is written whenever it changes.
  }

  @Override
  public void open(OpenContext context) {
    refused = getRuntimeContext().getMetricGroup().addGroup("rowmatch").counter("refusedUpdates");
  }

  @Override
  public void processElement(byte[] archive, Context context, Collector<Tuple2<Long, byte[]>> out)
      throws Exception {
    var update = Tuple2.of(System.currentTimeMillis(), archive);
    try (Model model = Update.load(contract, update)) {
      servingHash = model.hash();
    } catch (RefusedException e) {
      var report = new UpdateReport(servingHash, e.getMessage());
      LOG.error("{}", report);
      refused.inc();
      context.output(REPORTS, report);
      return;
    }
    latest.update(List.of(update));
    out.collect(update);
    var report = new UpdateReport(servingHash, null);
    LOG.info("{}", report);
    context.output(REPORTS, report);
  }
}
