package org.rowmatch.flink;

import java.io.Serializable;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import org.rowmatch.Model;
import org.rowmatch.stream.EventReader;
import org.rowmatch.stream.Outcome;
import org.rowmatch.stream.Result;
import org.rowmatch.stream.ResultMapper;

/** Decides the events of one subtask, and sends what comes of each to its streams. */
final class Decider<E, R> implements Serializable {
  private static final long serialVersionUID = 1L;

  /** What the contexts of both kinds of function can do. */
  interface SideOutputs {
    <T> void output(OutputTag<T> tag, T value);
  }

  private final EventReader<E> reader;
  private final ResultMapper<E, R> mapper;
  private final Tags<E, R> tags;

  /** The thread of the metrics reads it too. */
  private transient volatile Model serving;

  private transient Counter failed;

  Decider(EventReader<E> reader, ResultMapper<E, R> mapper, Tags<E, R> tags) {
    this.reader = reader;
    this.mapper = mapper;
    this.tags = tags;
  }

  /** Takes over {@code model}, and frees the one before. */
  void serve(Model model) {
    close();
    serving = model;
  }

  void open(RuntimeContext context) {
    MetricGroup metrics = context.getMetricGroup().addGroup("rowmatch");
    failed = metrics.counter("failedEvents");
    metrics.gauge("modelHash", () -> serving.hash());
  }

  void decide(E event, Collector<R> out, SideOutputs side) {
    Outcome outcome = Outcome.of(serving, event, reader);
    String hash = outcome.modelHash();
    if (outcome.isFailure()) {
      failed.inc();
      side.output(tags.failed(), new Failed<>(event, outcome.errorKind(), outcome.error(), hash));
    } else if (outcome.results().isEmpty()) {
      side.output(tags.unmatched(), new Unmatched<>(event, hash));
    }
    for (Result result : outcome.results()) {
      R mapped = mapper.map(event, result);
      out.collect(mapped);
      if (result.output() != null) {
        side.output(tags.named().get(result.output()), mapped);
      }
    }
  }

  void close() {
    if (serving != null) {
      serving.close();
    }
  }
}
