package org.rowmatch.kafka;

import java.util.List;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.rowmatch.stream.UpdateReport;

/**
 * Reports on each update once. A global store cannot forward records, and every instance has one,
 * so the task of the events' first partition speaks for all, and notes in its state what it has
 * said.
 */
final class ReportProcessor<K, V> implements Processor<K, V, String, UpdateReport> {
  private final StoreNames names;
  private int seen;

  ReportProcessor(StoreNames names) {
    this.names = names;
  }

  @Override
  public void init(ProcessorContext<String, UpdateReport> context) {
    seen = 0;
    if (context.taskId().partition() == 0) {
      context.schedule(
          TaskRules.INTERVAL, PunctuationType.WALL_CLOCK_TIME, time -> report(context, time));
    }
  }

  private void report(ProcessorContext<String, UpdateReport> context, long time) {
    List<RuleStore.Verdict> verdicts = context.<RuleStore>getStateStore(names.global()).verdicts();
    KeyValueStore<String, byte[]> state = context.getStateStore(names.ofTask());
    for (; seen < verdicts.size(); seen++) {
      RuleStore.Verdict verdict = verdicts.get(seen);
      String reported = "reported " + verdict.version().key();
      if (state.get(reported) == null) {
        context.forward(new Record<>(verdict.key(), verdict.report(), time));
        state.put(reported, new byte[] {1});
      }
    }
  }

  @Override
  public void process(Record<K, V> record) {
    // The events only give it a task to run in.
  }
}
