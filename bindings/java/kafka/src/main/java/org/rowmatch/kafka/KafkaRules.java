package org.rowmatch.kafka;

import java.util.Objects;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.state.Stores;
import org.rowmatch.Model;
import org.rowmatch.kafka.DecideProcessor.Routed;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.EventReader;
import org.rowmatch.stream.ResultMapper;
import org.rowmatch.stream.UpdateReport;

/**
 * Adds rules to a Kafka Streams topology.
 *
 * <pre>{@code
 * Decided<String, byte[], String> offers =
 *     KafkaRules.of("offers", model)
 *         .updatedFrom(builder, "offer-rules")
 *         .decide(clients, (client, offer) -> offer.get("Plan", String.class));
 * }</pre>
 */
public final class KafkaRules {
  /** The header with the hash of the rules that decided a record. */
  public static final String MODEL_HEADER = "rowmatch.model";

  /**
   * The header of a failed event with {@code tombstone}, {@code unreadable} or the error's kind.
   */
  public static final String ERROR_KIND_HEADER = "rowmatch.error.kind";

  /** The header of a failed event with the reason. */
  public static final String ERROR_HEADER = "rowmatch.error";

  private final String name;
  private final Contract contract;
  private final StoreNames stores;

  private KafkaRules(String name, Contract contract, StoreNames stores) {
    this.name = Objects.requireNonNull(name, "name");
    this.contract = contract;
    this.stores = stores;
  }

  /**
   * Rules that start as {@code model}, which may be closed afterwards.
   *
   * @param name unique in the topology; its processors, stores and changelog are named after it
   */
  public static KafkaRules of(String name, Model model) {
    return new KafkaRules(name, new Contract(model), null);
  }

  /**
   * The same rules, which each {@link org.rowmatch.stream.RuleArchive} in {@code topic} replaces.
   * Its records need a key.
   */
  public KafkaRules updatedFrom(StreamsBuilder builder, String topic) {
    var names = new StoreNames(name);
    builder.addGlobalStore(
        new RuleStore.Builder(names.global(), contract),
        topic,
        Consumed.with(Serdes.String(), Serdes.ByteArray())
            // The program's own extractor is for its events, and may look into their values.
            .withTimestampExtractor((record, previous) -> Math.max(0, record.timestamp()))
            .withName(name + "-updates"),
        () -> new RuleStore.Updater(names.global()));
    builder.addStateStore(
        Stores.keyValueStoreBuilder(
            Stores.inMemoryKeyValueStore(names.ofTask()), Serdes.String(), Serdes.ByteArray()));
    return new KafkaRules(name, contract, names);
  }

  /** Decides values that are records, beans, maps, or JSON as a string or as UTF-8 bytes. */
  public <K, V, R> Decided<K, V, R> decide(KStream<K, V> events, ResultMapper<V, R> mapper) {
    return decide(events, event -> event, mapper);
  }

  /** Decides what {@code reader} makes of each value. One that it cannot read has failed. */
  public <K, V, R> Decided<K, V, R> decide(
      KStream<K, V> events, EventReader<V> reader, ResultMapper<V, R> mapper) {
    String[] state = stores == null ? new String[0] : new String[] {stores.ofTask()};
    KStream<K, Routed<V, R>> routed =
        events.processValues(
            () -> new DecideProcessor<K, V, R>(contract, stores, reader, mapper),
            Named.as(name + "-decide"),
            state);
    KStream<String, UpdateReport> reports =
        stores == null
            ? null
            : events.process(
                () -> new ReportProcessor<>(stores), Named.as(name + "-report"), state);
    return new Decided<>(contract, routed, reports);
  }
}
