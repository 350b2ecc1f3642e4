package bench;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.camunda.bpm.dmn.engine.DmnEngineConfiguration;
import org.kie.dmn.core.internal.utils.DMNRuntimeBuilder;
import org.kie.internal.io.ResourceFactory;

/** The decision {@code answer} of a workload's DMN file, on Drools and on Camunda 7. */
@SuppressWarnings("unchecked")
final class Dmn {
  private Dmn() {}

  static Function<Object, List<?>> drools(Workload workload) {
    var file = ResourceFactory.newFileResource(workload.folder.resolve("peer.dmn").toFile());
    var runtime =
        DMNRuntimeBuilder.fromDefaults()
            .buildConfiguration()
            .fromResources(List.of(file))
            .getOrElseThrow(RuntimeException::new);
    var model = runtime.getModels().get(0);
    boolean isTable = workload.result != Workload.Price.class;
    return event -> {
      var context = runtime.newContext();
      ((Map<String, Object>) event).forEach(context::set);
      Object answer =
          runtime.evaluateAll(model, context).getDecisionResultByName("answer").getResult();
      return !isTable
          ? Collections.singletonList(answer)
          : answer == null ? List.of() : (List<?>) answer;
    };
  }

  static Function<Object, List<?>> camunda(Workload workload) throws IOException {
    var engine = DmnEngineConfiguration.createDefaultDmnEngineConfiguration().buildEngine();
    try (InputStream file = Files.newInputStream(workload.folder.resolve("peer.dmn"))) {
      var decision = engine.parseDecision("answer", file);
      return event ->
          engine.evaluateDecision(decision, (Map<String, Object>) event).collectEntries("answer");
    }
  }
}
