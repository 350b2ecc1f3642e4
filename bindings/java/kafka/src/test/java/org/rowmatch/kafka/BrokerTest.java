package org.rowmatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;
import org.rowmatch.stream.RuleArchive;

/** A topology against a real broker, with exactly-once processing. */
@Timeout(300)
class BrokerTest {
  private static final String FILTER =
      """
      input.n = "int"
      [filter]
      predicates = ["n %% 10 < %d", "n %% 10 < 8"]
      ports = ["low", "high"]
      """;
  private static final List<String> OUTPUTS =
      List.of("low", "high", "unmatched", "dead", "reports");

  @TempDir static Path folder;
  private static Broker broker;

  private final List<KafkaStreams> instances = new ArrayList<>();
  private final List<String> expected = new ArrayList<>();
  private final List<String> seen = new ArrayList<>();
  private final List<String> reports = new ArrayList<>();
  private KafkaProducer<String, byte[]> producer;
  private KafkaConsumer<String, String> consumer;

  @BeforeAll
  static void startBroker() throws Exception {
    broker = new Broker(folder.resolve("broker"));
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @AfterEach
  void stopInstances() {
    var leave =
        CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP);
    instances.forEach(instance -> instance.close(leave));
    instances.clear();
  }

  /** The one with the limit 5 has an archive that no single record of a changelog could hold. */
  private static Model filter(int limit) {
    byte[] noise = new byte[limit == 5 ? 1_500_000 : 0];
    new Random(1).nextBytes(noise);
    String text = FILTER.formatted(limit) + "# " + Base64.getEncoder().encodeToString(noise);
    return Model.load(ModelSource.of("filter", text));
  }

  private static Map<String, Object> config(Object... keysAndValues) {
    var config = new HashMap<String, Object>(Map.of("bootstrap.servers", broker.address));
    for (int i = 0; i < keysAndValues.length; i += 2) {
      config.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return config;
  }

  /** Starts an instance that has the first rules in its program, and nothing on its disk. */
  private KafkaStreams startInstance() throws Exception {
    var builder = new StreamsBuilder();
    var bytes = Produced.with(Serdes.String(), Serdes.ByteArray());
    Decided<String, byte[], byte[]> decided =
        KafkaRules.of("test", filter(3))
            .updatedFrom(builder, "rules")
            .decide(
                builder.stream("events", Consumed.with(Serdes.String(), Serdes.ByteArray())),
                (event, result) -> event);
    decided.output("low").to("low", bytes);
    decided.output("high").to("high", bytes);
    decided.unmatched().to("unmatched", bytes);
    decided.failed().to("dead", bytes);
    decided.updates().mapValues(it -> it.toString().getBytes(UTF_8)).to("reports", bytes);
    var config = config("application.id", "test", "processing.guarantee", "exactly_once_v2");
    config.put("state.dir", Files.createTempDirectory(folder, "state").toString());
    config.put("heartbeat.interval.ms", 200);
    config.put("transaction.timeout.ms", 120_000);
    var instance = new KafkaStreams(builder.build(), new StreamsConfig(config));
    instances.add(instance);
    instance.start();
    return instance;
  }

  /** Sends events of every fate, and notes what the filter with this limit makes of them. */
  private void send(int limit) {
    String hash = filter(limit).hash();
    for (int n = expected.size(), end = n + 300; n < end; n++) {
      byte[] value = ("{\"n\": " + n + "}").getBytes(UTF_8);
      String fate = n % 10 < limit ? "low null" : n % 10 < 8 ? "high null" : "unmatched null";
      if (n % 50 < 3) {
        value = new byte[][] {null, {-1}, {'{'}}[n % 50];
        fate = "dead " + List.of("tombstone", "unreadable", "input").get(n % 50);
      }
      String text = value == null ? null : new String(value, UTF_8);
      expected.add(String.join(" ", "" + n, fate, text, hash));
      producer.send(new ProducerRecord<>("events", "" + n, value));
    }
    producer.flush();
  }

  private static String header(ConsumerRecord<?, ?> record, String name) {
    Header header = record.headers().lastHeader(name);
    return header == null ? null : new String(header.value(), UTF_8);
  }

  private void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      instances.forEach(instance -> assertNotEquals(KafkaStreams.State.ERROR, instance.state()));
      for (var record : consumer.poll(Duration.ofMillis(50))) {
        String kind = header(record, KafkaRules.ERROR_KIND_HEADER);
        String hash = header(record, KafkaRules.MODEL_HEADER);
        if (record.topic().equals("reports")) {
          reports.add(record.value());
        } else {
          seen.add(String.join(" ", record.key(), record.topic(), kind, record.value(), hash));
        }
      }
    }
  }

  private void assertEachIsDecidedOnce() throws Exception {
    await(() -> seen.size() >= expected.size());
    assertEquals(expected.stream().sorted().toList(), seen.stream().sorted().toList());
  }

  private String publish(String key, byte[] archive) throws Exception {
    int before = reports.size();
    producer.send(new ProducerRecord<>("rules", key, archive)).get();
    await(() -> reports.size() > before);
    return reports.get(before);
  }

  private static boolean hasTasks(KafkaStreams instance) {
    return instance.state() == KafkaStreams.State.RUNNING
        && instance.metadataForLocalThreads().stream().anyMatch(it -> !it.activeTasks().isEmpty());
  }

  @Test
  void updatedRulesOutliveRefusalsRestartsAndRetention() throws Exception {
    try (Admin admin = Admin.create(config());
        var out =
            new KafkaProducer<>(
                config("max.request.size", 4 << 20),
                new StringSerializer(),
                new ByteArraySerializer());
        var in =
            new KafkaConsumer<>(
                config("isolation.level", "read_committed", "auto.offset.reset", "earliest"),
                new StringDeserializer(),
                new StringDeserializer())) {
      producer = out;
      consumer = in;
      var topics = new ArrayList<>(List.of(new NewTopic("events", 4, (short) 1)));
      topics.add(
          new NewTopic("rules", 1, (short) 1).configs(Map.of("max.message.bytes", "4194304")));
      OUTPUTS.forEach(name -> topics.add(new NewTopic(name, 1, (short) 1)));
      admin.createTopics(topics).all().get();
      consumer.assign(OUTPUTS.stream().map(name -> new TopicPartition(name, 0)).toList());

      startInstance();
      send(3);
      assertEachIsDecidedOnce();

      String updated = "the rules " + filter(5).hash();
      assertEquals(updated + " serve", publish("rules", RuleArchive.of(filter(5))));
      assertTrue(publish("rules", new byte[] {1}).matches(updated + " go on .*ZIP.*"));
      assertTrue(publish("rules", null).matches(updated + " go on .*tombstone.*"));
      assertTrue(publish(null, RuleArchive.of(filter(4))).matches(updated + " go on .*no key.*"));
      send(5);
      assertEachIsDecidedOnce();

      // A second instance starts after the update, and takes over tasks while events flow.
      KafkaStreams second = startInstance();
      send(5);
      await(() -> instances.stream().allMatch(BrokerTest::hasTasks));
      send(5);
      assertEachIsDecidedOnce();
      assertTrue(second.state().isRunningOrRebalancing());

      // Retention empties the topic of the rules while no instance runs.
      stopInstances();
      var all = Map.of(new TopicPartition("rules", 0), RecordsToDelete.beforeOffset(4));
      admin.deleteRecords(all).all().get();
      send(5);
      startInstance();
      assertEachIsDecidedOnce();

      // Rules that are published while no instance runs decide the very first event.
      stopInstances();
      producer.send(new ProducerRecord<>("rules", "rules", RuleArchive.of(filter(6)))).get();
      send(6);
      startInstance();
      assertEachIsDecidedOnce();
      await(() -> reports.size() >= 5);
      assertEquals(
          List.of("the rules " + filter(6).hash() + " serve"), reports.subList(4, reports.size()));
    }
  }

  @Test
  void theExample() throws Exception {
    PrintStream out = System.out;
    var printed = new ByteArrayOutputStream();
    try {
      System.setOut(new PrintStream(printed, true, UTF_8));
      Object args = new String[] {broker.address};
      Class.forName("TradesOnKafka").getMethod("main", String[].class).invoke(null, args);
    } finally {
      System.setOut(out);
    }
    String lines = printed.toString(UTF_8);
    assertTrue(lines.matches("(?s)big> .*1825000.*update> .* serve.*big> .*1900000.*"), lines);
  }
}
