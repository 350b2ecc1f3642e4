package org.rowmatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.BiFunction;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.FixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyProcessorContext;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.rowmatch.Model;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.EventReader;
import org.rowmatch.stream.Outcome;
import org.rowmatch.stream.Result;
import org.rowmatch.stream.ResultMapper;

/** Decides each record, and says where what comes of it has to go. */
final class DecideProcessor<K, V, R>
    implements FixedKeyProcessor<K, V, DecideProcessor.Routed<V, R>> {

  /** The streams of {@link Decided}. */
  enum Route {
    RESULT,
    UNMATCHED,
    FAILED
  }

  /** An event, with one result and its port or output if it is on that route. */
  record Routed<V, R>(Route route, V event, R result, String output) {}

  private final Contract contract;

  /** Null if the rules are never updated. */
  private final StoreNames stores;

  private final EventReader<V> reader;
  private final ResultMapper<V, R> mapper;
  private FixedKeyProcessorContext<K, Routed<V, R>> context;
  private BiFunction<V, EventReader<V>, Outcome> rules;

  DecideProcessor(
      Contract contract, StoreNames stores, EventReader<V> reader, ResultMapper<V, R> mapper) {
    this.contract = contract;
    this.stores = stores;
    this.reader = reader;
    this.mapper = mapper;
  }

  @Override
  public void init(FixedKeyProcessorContext<K, Routed<V, R>> context) {
    this.context = context;
    if (stores == null) {
      Model model = contract.sharedFirst();
      rules = (payload, read) -> Outcome.of(model, payload, read);
    } else {
      rules = new TaskRules(context, stores)::decide;
    }
  }

  @Override
  public void process(FixedKeyRecord<K, V> record) {
    Outcome outcome = rules.apply(record.value(), reader);
    if (outcome.results().isEmpty()) {
      Route route = outcome.isFailure() ? Route.FAILED : Route.UNMATCHED;
      forward(record, outcome, new Routed<>(route, record.value(), null, null));
    }
    for (Result result : outcome.results()) {
      R mapped = mapper.map(record.value(), result);
      forward(record, outcome, new Routed<>(Route.RESULT, null, mapped, result.output()));
    }
  }

  private void forward(FixedKeyRecord<K, V> record, Outcome outcome, Routed<V, R> routed) {
    // The new record has its own copy of the headers.
    FixedKeyRecord<K, Routed<V, R>> next = record.withValue(routed);
    set(next.headers(), KafkaRules.MODEL_HEADER, outcome.modelHash());
    set(next.headers(), KafkaRules.ERROR_KIND_HEADER, outcome.errorKind());
    set(next.headers(), KafkaRules.ERROR_HEADER, outcome.error());
    context.forward(next);
  }

  /** A dead letter that is sent in again still has the headers of its first attempt. */
  private static void set(Headers headers, String name, String value) {
    headers.remove(name);
    if (value != null) {
      headers.add(name, value.getBytes(UTF_8));
    }
  }
}
