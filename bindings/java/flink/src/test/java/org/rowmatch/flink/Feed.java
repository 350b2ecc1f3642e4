package org.rowmatch.flink;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;

/**
 * A list that a test shares with its job. As a source it resumes at its checkpointed position, as
 * one for a topic does, and so never repeats what a checkpoint has seen.
 */
@SuppressWarnings("deprecation") // The newer interfaces would take five classes.
final class Feed<T> implements SourceFunction<T>, CheckpointedFunction {
  private static final long serialVersionUID = 1L;
  private static final Map<UUID, List<Object>> ALL = new ConcurrentHashMap<>();

  private final UUID id = UUID.randomUUID();
  private transient ListState<Integer> state;
  private int position;
  private volatile boolean isCancelled;

  @SuppressWarnings("unchecked")
  List<T> items() {
    return (List<T>) ALL.computeIfAbsent(id, it -> new CopyOnWriteArrayList<>());
  }

  SinkFunction<T> sink() {
    return new Sink<>(this);
  }

  @Override
  public void run(SourceContext<T> context) throws InterruptedException {
    while (!isCancelled) {
      if (position == items().size()) {
        Thread.sleep(5);
        continue;
      }
      synchronized (context.getCheckpointLock()) {
        context.collect(items().get(position++));
      }
    }
  }

  @Override
  public void cancel() {
    isCancelled = true;
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    state.update(List.of(position));
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state =
        context.getOperatorStateStore().getListState(new ListStateDescriptor<>("at", Types.INT));
    state.get().forEach(stored -> position = stored);
  }

  private record Sink<T>(Feed<T> feed) implements SinkFunction<T> {
    @Override
    public void invoke(T value, Context context) {
      feed.items().add(value);
    }
  }
}
