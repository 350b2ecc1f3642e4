package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.function.Function;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One event after another, in each of the ways that from_java.py describes. */
@State(Scope.Thread)
public class Calls {
  @Param("offers")
  public String workload;

  @Param("record")
  public String way;

  private Function<Object, ?> call;
  private Object[] events;
  private int next;

  @Setup
  @SuppressWarnings("unchecked")
  public void prepare() throws IOException {
    Workload it = new Workload(workload);
    events =
        switch (way) {
          case "map", "SpEL-maps", "Drools", "Camunda" -> it.maps();
          case "JSON" -> Files.readAllLines(it.folder.resolve("events.jsonl")).toArray();
          default -> it.records;
        };
    call =
        switch (way) {
          case "record" -> it.model.bind((Class<Object>) it.event, it.result);
          case "map" -> event -> it.model.match((Map<String, ?>) event);
          case "JSON" -> it.model::match;
          case "floor" -> new Floor(it);
          case "empty" -> Floor::nothing;
          default -> {
            var peer =
                switch (way) {
                  case "Drools" -> Dmn.drools(it);
                  case "Camunda" -> Dmn.camunda(it);
                  default -> new Spel(it, way.equals("SpEL")).rules();
                };
            it.check(events, peer);
            yield peer;
          }
        };
  }

  @Benchmark
  public Object event(Clock clock) {
    clock.count(events.length);
    next = next + 1 == events.length ? 0 : next + 1;
    return call.apply(events[next]);
  }
}
