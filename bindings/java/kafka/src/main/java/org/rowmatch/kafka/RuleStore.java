package org.rowmatch.kafka;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.apache.kafka.streams.state.StoreBuilder;
import org.rowmatch.Model;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.RefusedException;
import org.rowmatch.stream.UpdateReport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rules that serve on one instance. It is a global store, so Kafka Streams fills it from the
 * whole topic before any event is decided, and afterwards on a thread that holds up no event.
 */
final class RuleStore implements StateStore {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaRules.class);

  /** Rules, and the record that they came from. */
  record Serving(Model model, Version version, byte[] archive) {}

  /** What became of one record. */
  record Verdict(Version version, String key, UpdateReport report) {}

  private final String name;
  private final Contract contract;
  private final List<Verdict> verdicts = new CopyOnWriteArrayList<>();

  private volatile Serving serving;

  private volatile boolean isOpen;

  private RuleStore(String name, Contract contract) {
    this.name = name;
    this.contract = contract;
    serving = new Serving(contract.sharedFirst(), Version.FIRST, null);
  }

  Serving serving() {
    return serving;
  }

  /** One for each record so far. The list only grows. */
  List<Verdict> verdicts() {
    return verdicts;
  }

  /**
   * Takes rules that have served before, unless newer ones do, or the program has outgrown them.
   */
  synchronized void recall(Version version, byte[] archive) {
    try {
      if (version.isAfter(serving.version())) {
        serve(version, archive);
      }
    } catch (RefusedException e) {
      LOG.warn("{}: the stored rules no longer fit the program: {}", name, e.getMessage());
    }
  }

  private synchronized void offer(Version version, String key, byte[] archive) {
    String refusal = null;
    try {
      if (key == null) {
        throw new RefusedException("the record has no key, so a restart would skip it");
      }
      if (serving.version().isAfter(version)) {
        Instant newer = Instant.ofEpochMilli(serving.version().timestamp());
        throw new RefusedException("the rules that serve have a later timestamp, " + newer);
      }
      serve(version, archive);
    } catch (RefusedException e) {
      refusal = e.getMessage();
    }
    var report = new UpdateReport(serving.model().hash(), refusal);
    verdicts.add(new Verdict(version, key, report));
    if (report.isAccepted()) {
      LOG.info("{} at offset {}: {}", name, version.offset(), report);
    } else {
      LOG.error("{} at offset {}: {}", name, version.offset(), report);
    }
  }

  private void serve(Version version, byte[] archive) throws RefusedException {
    Model model = contract.load(archive, Instant.ofEpochMilli(version.timestamp()));
    Serving old = serving;
    serving = new Serving(model, version, archive);
    free(old);
  }

  /** The garbage collector cannot see native memory, and might leave it for long. */
  private static void free(Serving old) {
    if (!old.version().equals(Version.FIRST)) {
      old.model().close();
    }
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    context.register(
        root,
        (key, value) -> {
          throw new IllegalStateException("this Kafka Streams restores without the processor");
        });
    isOpen = true;
  }

  @Override
  public void close() {
    isOpen = false;
    free(serving);
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public boolean isOpen() {
    return isOpen;
  }

  /** Gives the store each record of the topic. */
  static final class Updater extends ContextualProcessor<String, byte[], Void, Void> {
    private final String store;

    Updater(String store) {
      this.store = store;
    }

    @Override
    public void process(Record<String, byte[]> record) {
      RecordMetadata place = context().recordMetadata().orElseThrow();
      var version = new Version(record.timestamp(), place.partition(), place.offset());
      context().<RuleStore>getStateStore(store).offer(version, record.key(), record.value());
    }
  }

  /** Makes the store, which has neither a cache nor a changelog. */
  record Builder(String name, Contract contract) implements StoreBuilder<RuleStore> {
    @Override
    public RuleStore build() {
      return new RuleStore(name, contract);
    }

    @Override
    public Builder withCachingEnabled() {
      return this;
    }

    @Override
    public Builder withCachingDisabled() {
      return this;
    }

    @Override
    public Builder withLoggingEnabled(Map<String, String> config) {
      return this;
    }

    @Override
    public Builder withLoggingDisabled() {
      return this;
    }

    @Override
    public Map<String, String> logConfig() {
      return Map.of();
    }

    @Override
    public boolean loggingEnabled() {
      return false;
    }
  }
}
