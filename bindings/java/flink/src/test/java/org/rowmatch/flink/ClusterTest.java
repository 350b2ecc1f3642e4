package org.rowmatch.flink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;
import org.rowmatch.stream.RuleArchive;
import org.rowmatch.stream.UpdateReport;

/** Jobs on a cluster of two task managers, which exchange their records over loopback. */
@Timeout(300)
@SuppressWarnings("deprecation") // For the source and the sink of a Feed.
class ClusterTest {
  private static final String FILTER =
      """
      input.n = "int"
      [filter]
      predicates = ["n %% 10 < %d", "n %% 10 < 8"]
      ports = ["low", "high"]
      """;

  private static final TypeInformation<byte[]> BYTES = TypeInformation.of(byte[].class);

  @TempDir Path folder;
  private MiniCluster cluster;
  private JobID job;

  private final Feed<String> events = new Feed<>();
  private final Feed<byte[]> archives = new Feed<>();
  private final Feed<String> seen = new Feed<>();
  private final Feed<UpdateReport> reports = new Feed<>();
  private final Set<String> expected = new HashSet<>();

  private static Model filter(int limit) {
    return Model.load(ModelSource.of("filter", FILTER.formatted(limit)));
  }

  @BeforeEach
  void start() throws Exception {
    var config = new Configuration();
    for (String key :
        List.of("jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host")) {
      config.setString(key, "127.0.0.1");
    }
    config.setString("rest.bind-address", "127.0.0.1");
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .withRandomPorts()
                .setNumTaskManagers(2)
                .setNumSlotsPerTaskManager(1)
                .build());
    cluster.start();
  }

  @AfterEach
  void stop() throws Exception {
    cluster.close();
  }

  private StreamExecutionEnvironment environment(int parallelism) {
    var settings =
        Map.of(
            // Only the test takes checkpoints.
            "execution.checkpointing.interval", "1 h",
            "execution.checkpointing.min-pause", "0 ms",
            "execution.checkpointing.dir", folder.toUri().toString(),
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.attempts", "10",
            "restart-strategy.fixed-delay.delay", "100 ms",
            "pipeline.generic-types", "false");
    return new StreamExecutionEnvironment(Configuration.fromMap(settings))
        .setParallelism(parallelism);
  }

  private void submit(StreamExecutionEnvironment env, String savepoint) throws Exception {
    JobGraph graph = env.getStreamGraph().getJobGraph();
    if (savepoint != null) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(savepoint));
    }
    job = cluster.submitJob(graph).get().getJobID();
  }

  /** Each stream is noted as lines of the event, where it went, and the hash of the rules. */
  private void submit(Model first, int parallelism, String savepoint) throws Exception {
    var env = environment(parallelism);
    Decided<String, String> decided =
        FlinkRules.of("test", first)
            .updatedBy(env.addSource(archives, BYTES).uid("rules"))
            .decide(
                env.addSource(events, Types.STRING).uid("events").rebalance(),
                text -> Map.of("n", Long.valueOf(text)),
                (text, result) -> text + " " + result.modelHash(),
                Types.STRING);
    for (String port : first.ports()) {
      decided.output(port).map(line -> port + " " + line).addSink(seen.sink());
    }
    decided
        .unmatched()
        .map(it -> "unmatched " + it.event() + " " + it.modelHash())
        .addSink(seen.sink());
    decided
        .failed()
        .map(it -> it.kind() + " " + it.event() + " " + it.modelHash())
        .addSink(seen.sink());
    decided.updates().addSink(reports.sink());
    submit(env, savepoint);
  }

  /** Sends events of every fate, and notes what the filter with this limit makes of them. */
  private void send(int limit) {
    String hash = filter(limit).hash();
    for (int n = events.items().size(), end = n + 500; n < end; n++) {
      String text = n % 50 == 0 ? "x" + n : n % 50 == 1 ? "9999999999" + n : "" + n;
      String port = n % 10 < limit ? "low" : n % 10 < 8 ? "high" : "unmatched";
      String fate = n % 50 == 0 ? "unreadable" : n % 50 == 1 ? "input" : port;
      expected.add(fate + " " + text + " " + hash);
      events.items().add(text);
    }
  }

  private void await(Callable<Boolean> condition) throws Exception {
    while (!condition.call()) {
      if (cluster.getJobStatus(job).get() == JobStatus.FAILED) {
        cluster.requestJobResult(job).get().toJobExecutionResult(getClass().getClassLoader());
      }
      Thread.sleep(20);
    }
  }

  private void assertNoneIsLostOrWrong() throws Exception {
    await(() -> Set.copyOf(seen.items()).size() >= expected.size());
    assertEquals(expected, Set.copyOf(seen.items()));
  }

  /** Its barrier follows the updates, so every subtask has them once it is complete. */
  private void checkpoint() throws Exception {
    await(
        () -> {
          try {
            return cluster.triggerCheckpoint(job).get() != null;
          } catch (ExecutionException notAllRunningYet) {
            return false;
          }
        });
  }

  private UpdateReport publish(byte[] archive) throws Exception {
    int before = reports.items().size();
    archives.items().add(archive);
    await(() -> reports.items().size() > before);
    checkpoint();
    return reports.items().get(before);
  }

  private String stopWithSavepoint() throws Exception {
    checkpoint();
    String to = folder.toUri().toString();
    return cluster.stopWithSavepoint(job, to, false, SavepointFormatType.CANONICAL).get();
  }

  @Test
  void updatedRulesOutliveRefusalsALostTaskManagerAndARescale() throws Exception {
    submit(filter(3), 2, null);
    send(3);
    assertNoneIsLostOrWrong();
    assertEquals(0, cluster.getResourceOverview().get().getNumberFreeSlots());

    String updated = filter(5).hash();
    assertEquals(new UpdateReport(updated, null), publish(RuleArchive.of(filter(5))));
    var misfit = Model.load(ModelSource.of("filter", FILTER.formatted(1).replace("low", "other")));
    for (byte[] bad : List.of("junk".getBytes(UTF_8), RuleArchive.of(misfit))) {
      UpdateReport report = publish(bad);
      assertFalse(report.isAccepted());
      assertEquals(updated, report.modelHash());
    }

    // These come after the last checkpoint, so the job has to decide them again.
    send(5);
    assertNoneIsLostOrWrong();
    int before = seen.items().size();
    cluster.terminateTaskManager(0).get();
    send(5);
    cluster.startTaskManager();
    assertNoneIsLostOrWrong();
    await(() -> seen.items().size() >= before + 1000);
    assertNoneIsLostOrWrong();
    assertEquals(3, reports.items().size(), "the updates have not been read again");

    String savepoint = stopWithSavepoint();
    cluster.startTaskManager();
    submit(filter(3), 3, savepoint);
    send(5);
    assertNoneIsLostOrWrong();
    assertEquals(updated, publish(new byte[0]).modelHash());

    assertTrue(publish(RuleArchive.of(filter(3))).isAccepted());
    send(3);
    assertNoneIsLostOrWrong();
  }

  @Test
  void aJobWithAnotherInterfaceStartsWithItsOwnModel() throws Exception {
    submit(filter(3), 2, null);
    publish(RuleArchive.of(filter(5)));
    String savepoint = stopWithSavepoint();
    var wider = Model.load(ModelSource.of("filter", FILTER.formatted(1).replace("int", "long")));
    submit(wider, 1, savepoint);
    events.items().add("99999999992");
    expected.add("high 99999999992 " + wider.hash());
    assertNoneIsLostOrWrong();
  }

  @Test
  void quietRulesDoNotStopEventTime() throws Exception {
    var env = environment(1);
    var watermarks = new Feed<Long>();
    var timed =
        env.addSource(events, Types.STRING)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<String>forMonotonousTimestamps()
                    .withTimestampAssigner((text, previous) -> 1000));
    FlinkRules.of("test", filter(3))
        .updatedBy(env.addSource(archives, BYTES))
        .decide(timed, (text, result) -> text, Types.STRING)
        .results()
        .process(new Watermarks())
        .addSink(watermarks.sink());
    submit(env, null);
    await(() -> events.items().add("{\"n\": 1}") && watermarks.items().contains(999L));
    assertFalse(watermarks.items().contains(Long.MAX_VALUE));
  }

  private static final class Watermarks extends ProcessFunction<String, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(String text, Context context, Collector<Long> out) {
      out.collect(context.timerService().currentWatermark());
    }
  }

  public record Client(int age, String gender, boolean isBigSpender) {}

  @Test
  void fixedRulesTravelWithTheirTable() throws Exception {
    var env = environment(2);
    var clients =
        env.fromData(new Client(45, "Male", true), new Client(45, null, true)).rebalance();
    Decided<Client, String> offers;
    try (Model model = Model.load(Path.of("examples/offers/model.toml"))) {
      offers =
          FlinkRules.of("offers", model)
              .decide(
                  clients,
                  (client, offer) -> offer.get("RecommendedPlan", String.class) + offer.ids(),
                  Types.STRING);
    }
    assertThrows(IllegalArgumentException.class, () -> offers.output("Premium"));
    assertThrows(IllegalStateException.class, offers::updates);
    offers.results().addSink(seen.sink());
    offers.failed().rebalance().map(it -> it.event() + " " + it.kind()).addSink(seen.sink());
    submit(env, null);
    expected.addAll(List.of("Premium[5]", new Client(45, null, true) + " input"));
    assertNoneIsLostOrWrong();
  }

  @Test
  void theExample() throws Exception {
    PrintStream out = System.out;
    var printed = new ByteArrayOutputStream();
    try {
      System.setOut(new PrintStream(printed, true, UTF_8));
      Class.forName("TradesOnFlink").getMethod("main", String[].class).invoke(null, (Object) null);
    } finally {
      System.setOut(out);
    }
    var streams = printed.toString(UTF_8).lines().map(line -> line.split(">")[0]).sorted();
    assertEquals(
        List.of("big", "failed", "rest", "unpriced", "update", "update"), streams.toList());
  }
}
