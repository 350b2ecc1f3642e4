import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;
import org.rowmatch.kafka.Decided;
import org.rowmatch.kafka.KafkaRules;
import org.rowmatch.stream.RuleArchive;

/**
 * Prices a trade, publishes new prices, and prices it again. Its argument is the address of a
 * broker, on which it makes topics whose names start with {@code trades-}.
 */
public final class TradesOnKafka {
  private static final Path FLOW = Path.of("examples/trades/flow.toml");

  private TradesOnKafka() {}

  public static void main(String[] args) throws Exception {
    String app = "trades-" + UUID.randomUUID();
    String trades = app + "-in";
    String rules = app + "-rules";
    String dead = app + "-dead";
    Map<String, Object> config = Map.of("bootstrap.servers", args[0]);
    try (Admin admin = Admin.create(config)) {
      var topics =
          List.of(trades, rules, dead).stream()
              .map(name -> new NewTopic(name, Optional.of(1), Optional.empty()));
      admin.createTopics(topics.toList()).all().get();
    }

    var builder = new StreamsBuilder();
    Decided<String, byte[], String> decided;
    try (Model flow = Model.load(FLOW)) {
      decided =
          KafkaRules.of("trades", flow)
              .updatedFrom(builder, rules)
              .decide(
                  builder.stream(trades, Consumed.with(Serdes.String(), Serdes.ByteArray())),
                  (trade, result) -> result.fields().toString());
    }
    var shown = new LinkedBlockingQueue<String>();
    decided.output("BigTrades").foreach((key, trade) -> shown.add("big> " + trade));
    decided.updates().foreach((key, report) -> shown.add("update> " + report));
    decided.failed().to(dead, Produced.with(Serdes.String(), Serdes.ByteArray()));

    var settings = new StreamsConfig(Map.of("bootstrap.servers", args[0], "application.id", app));
    byte[] trade = "{\"symbol\": \"IBM\", \"quantity\": 10000}".getBytes(UTF_8);
    byte[] prices = "Symbol,Price\nIBM,190.0\n".getBytes(UTF_8);
    try (var streams = new KafkaStreams(builder.build(), settings);
        var out = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer());
        Model next = Model.load(ModelSource.of(FLOW).withTable("prices.csv", prices))) {
      streams.start();
      out.send(new ProducerRecord<>(trades, "1", trade));
      System.out.println(shown.take());
      out.send(new ProducerRecord<>(rules, "prices", RuleArchive.of(next)));
      System.out.println(shown.take());
      out.send(new ProducerRecord<>(trades, "2", trade));
      System.out.println(shown.take());
    }
  }
}
