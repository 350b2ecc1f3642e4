import java.nio.file.Path;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;
import org.rowmatch.flink.Decided;
import org.rowmatch.flink.FlinkRules;
import org.rowmatch.stream.RuleArchive;

/** Prices big trades with a flow, on a Flink that runs in this process, and gets new prices. */
public final class TradesOnFlink {
  private static final Path FLOW = Path.of("examples/trades/flow.toml");

  /** An event. Its components bind to the fields of the flow's input by name. */
  public record Trade(String symbol, int quantity) {}

  private TradesOnFlink() {}

  public static void main(String[] args) throws Exception {
    var local = new Configuration();
    local.setString("jobmanager.bind-host", "127.0.0.1");
    local.setString("rest.bind-address", "127.0.0.1");
    var env = StreamExecutionEnvironment.createLocalEnvironment(1, local);

    DataStream<Trade> trades =
        env.fromData(
            new Trade("IBM", 25_000),
            new Trade("SAP", 300),
            new Trade("TXN", 40_000),
            new Trade(null, 1));

    // In production these come from a topic or a folder, at any time.
    byte[] prices = "Symbol,Price\nIBM,190.0\n".getBytes("UTF-8");
    DataStream<byte[]> archives;
    try (Model next = Model.load(ModelSource.of(FLOW).withTable("prices.csv", prices))) {
      archives = env.fromData(RuleArchive.of(next), new byte[] {1, 2, 3});
    }

    Decided<Trade, String> decided;
    try (Model flow = Model.load(FLOW)) {
      decided =
          FlinkRules.of("trades", flow)
              .updatedBy(archives)
              .decide(
                  trades,
                  (trade, result) -> result.fields() + " by " + result.modelHash().substring(0, 8),
                  Types.STRING);
    }
    decided.output("BigTrades").print("big");
    decided.output("Unpriced").print("unpriced");
    decided.output("AllTheRest").print("rest");
    decided.failed().print("failed");
    decided.updates().print("update");
    env.execute("trades");
  }
}
