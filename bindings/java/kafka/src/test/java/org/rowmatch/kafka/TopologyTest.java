package org.rowmatch.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;
import org.rowmatch.stream.RuleArchive;
import org.rowmatch.stream.UpdateReport;

/** What needs no broker, under the driver with which users test their topologies. */
class TopologyTest {
  private static final Path FLOW = Path.of("examples/trades/flow.toml");

  @TempDir Path folder;
  private final StreamsBuilder builder = new StreamsBuilder();
  private final KStream<String, String> events =
      builder.stream("events", Consumed.with(Serdes.String(), Serdes.String()));

  private TopologyTestDriver driver() {
    var config = new Properties();
    config.put("state.dir", folder.toString());
    return new TopologyTestDriver(builder.build(), config);
  }

  private static Model priced(int price) {
    byte[] table = ("Symbol,Price\nIBM," + price).getBytes(UTF_8);
    return Model.load(ModelSource.of(FLOW).withTable("prices.csv", table));
  }

  @Test
  void aDeadLetterCanBeSentInAgain() {
    Model model = priced(1);
    Decided<String, String, String> decided =
        KafkaRules.of("trades", model)
            .decide(
                events,
                text -> Map.of("symbol", "IBM", "quantity", Integer.valueOf(text)),
                (text, result) -> result.output());
    assertThrows(IllegalArgumentException.class, () -> decided.output("Big"));
    assertThrows(IllegalStateException.class, decided::updates);
    decided
        .results()
        .merge(decided.failed())
        .to("out", Produced.with(Serdes.String(), Serdes.String()));
    try (var driver = driver()) {
      var in = driver.createInputTopic("events", new StringSerializer(), new StringSerializer());
      var out = driver.createOutputTopic("out", new StringDeserializer(), new StringDeserializer());
      in.pipeInput(new TestRecord<>("k", "many", new RecordHeaders().add("own", new byte[0]), 7L));
      TestRecord<String, String> dead = out.readRecord();
      assertEquals(List.of("k", "many", 7L), List.of(dead.key(), dead.value(), dead.timestamp()));
      String why = new String(dead.headers().lastHeader(KafkaRules.ERROR_HEADER).value(), UTF_8);
      assertTrue(why.contains("NumberFormatException"), why);

      in.pipeInput(new TestRecord<>("k", "10000", dead.headers(), 8L));
      var headers =
          new RecordHeaders()
              .add("own", new byte[0])
              .add(KafkaRules.MODEL_HEADER, model.hash().getBytes(UTF_8));
      assertEquals(new TestRecord<>("k", "BigTrades", headers, 8L), out.readRecord());
    }
  }

  @Test
  void rulesMayBeReplacedWhileAnEventIsRead() {
    var values = new ArrayList<Double>();
    var meanwhile = new ArrayDeque<Runnable>();
    KafkaRules.of("trades", priced(1))
        .updatedFrom(builder, "rules")
        .decide(
            events,
            text -> {
              Optional.ofNullable(meanwhile.poll()).ifPresent(Runnable::run);
              return text;
            },
            (text, result) -> values.add(result.get("value", Double.class)));
    try (var driver = driver()) {
      var in = driver.createInputTopic("events", new StringSerializer(), new StringSerializer());
      var rules =
          driver.createInputTopic("rules", new StringSerializer(), new ByteArraySerializer());
      rules.pipeInput("rules", RuleArchive.of(priced(2)));
      meanwhile.add(() -> rules.pipeInput("rules", RuleArchive.of(priced(3))));
      in.pipeInput("{\"symbol\": \"IBM\", \"quantity\": 10000}");
    }
    assertEquals(List.of(30_000.0), values);
  }

  @Test
  void theRulesWithTheLatestTimestampServe() {
    var values = new ArrayList<Double>();
    var reports = new ArrayList<UpdateReport>();
    Decided<String, String, Double> decided =
        KafkaRules.of("trades", priced(1))
            .updatedFrom(builder, "rules")
            .decide(events, (text, result) -> result.get("value", Double.class));
    decided.output("BigTrades").foreach((key, value) -> values.add(value));
    decided.updates().foreach((key, report) -> reports.add(report));
    try (var driver = driver()) {
      var in = driver.createInputTopic("events", new StringSerializer(), new StringSerializer());
      var rules =
          driver.createInputTopic("rules", new StringSerializer(), new ByteArraySerializer());
      for (int price : new int[] {3, 2, 4}) {
        rules.pipeInput("rules", RuleArchive.of(priced(price)), price);
        in.pipeInput("{\"symbol\": \"IBM\", \"quantity\": 10000}");
      }
      driver.advanceWallClockTime(Duration.ofSeconds(1));
    }
    assertEquals(List.of(30_000.0, 30_000.0, 40_000.0), values);
    assertEquals(
        List.of(true, false, true), reports.stream().map(UpdateReport::isAccepted).toList());
  }
}
