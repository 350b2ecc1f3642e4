import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.lang.management.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.function.Function;
import org.camunda.bpm.dmn.engine.*;
import org.kie.api.io.Resource;
import org.kie.dmn.api.core.*;
import org.kie.dmn.core.compiler.RuntimeTypeCheckOption;
import org.kie.dmn.core.impl.DMNRuntimeImpl;
import org.kie.dmn.core.internal.utils.DMNRuntimeBuilder;
import org.kie.internal.io.ResourceFactory;

/**
 * Runs DMN files on Drools or Camunda 7. Each line of the input is a job, as `Job` in
 * `__init__.py` describes it, and gets one line of output.
 */
public class Engines {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final ObjectMapper JSON =
        new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    /** The values of the wanted decisions, and what went wrong on the way. */
    record Answer(Map<String, Object> values, List<?> errors) {}

    interface Engine extends Function<Map<String, Object>, Answer> {}

    public static void main(String[] arguments) throws Exception {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setOut(System.err);
        for (String line; (line = in.readLine()) != null; ) {
            try {
                out.println(JSON.writeValueAsString(run(JSON.readTree(line))));
            } catch (RuntimeException error) {
                out.println(JSON.writeValueAsString(Map.of("refusal", error.toString())));
            }
        }
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> run(JsonNode job) throws IOException {
        boolean isDrools = job.get("engine").asText().equals("drools");
        Engine engine = isDrools ? drools(job) : camunda(job);
        var events = (List<Map<String, Object>>) decoded(job.get("events"), isDrools);
        var answers = new ArrayList<Object>();
        for (var event : events) {
            var answer = engine.apply(event);
            answers.add(encoded(Map.of("values", answer.values(), "errors", answer.errors())));
        }
        double best = Double.MAX_VALUE;
        long end = CLOCK.getCurrentThreadCpuTime() + (long) (job.get("seconds").asDouble() * 1e9);
        for (long start; (start = CLOCK.getCurrentThreadCpuTime()) < end; ) {
            events.forEach(engine::apply);
            best = Math.min(best, (CLOCK.getCurrentThreadCpuTime() - start) / (double) events.size());
        }
        return Map.of("answers", answers, "nanoseconds", best);
    }

    static Engine drools(JsonNode job) {
        var files = new ArrayList<Resource>();
        job.get("files").forEach(it -> files.add(ResourceFactory.newFileResource(it.asText())));
        DMNRuntime runtime = DMNRuntimeBuilder.fromDefaults().buildConfiguration()
            .fromResources(files).getOrElseThrow(RuntimeException::new);
        ((DMNRuntimeImpl) runtime).setOption(new RuntimeTypeCheckOption(job.get("checks_types").asBoolean()));
        DMNModel model = runtime.getModels().stream()
            .filter(it -> it.getNamespace().equals(job.get("namespace").asText())).findFirst().get();
        String[] names = JSON.convertValue(job.get("results"), String[].class);
        return event -> {
            DMNContext context = runtime.newContext();
            event.forEach(context::set);
            DMNResult result = runtime.evaluateByName(model, context, names);
            var values = new HashMap<String, Object>();
            for (String name : names) {
                values.put(name, result.getDecisionResultByName(name).getResult());
            }
            return new Answer(values, result.getMessages(DMNMessage.Severity.ERROR));
        };
    }

    static final DmnEngine CAMUNDA = DmnEngineConfiguration.createDefaultDmnEngineConfiguration().buildEngine();

    /** Decisions go by their ids, and the value of each is its list of rows. */
    static Engine camunda(JsonNode job) throws IOException {
        var xml = Files.readAllBytes(Path.of(job.get("files").get(0).asText()));
        var names = List.of(JSON.convertValue(job.get("results"), String[].class));
        var decisions = CAMUNDA.parseDecisions(new ByteArrayInputStream(xml)).stream()
            .filter(it -> names.contains(it.getKey())).toList();
        return event -> {
            var values = new HashMap<String, Object>();
            try {
                for (var it : decisions) {
                    values.put(it.getKey(), CAMUNDA.evaluateDecision(it, event).getResultList());
                }
                return new Answer(values, List.of());
            } catch (RuntimeException error) {
                return new Answer(values, List.of(error));
            }
        };
    }

    /** A time is an object with one key, such as `@date`. Camunda takes Java's own numbers. */
    static Object decoded(JsonNode node, boolean isDrools) {
        if (node.isArray()) {
            var items = new ArrayList<Object>();
            node.forEach(item -> items.add(decoded(item, isDrools)));
            return items;
        } else if (node.isObject()) {
            if (node.has("@date")) return LocalDate.parse(node.get("@date").asText());
            if (node.has("@time")) return LocalTime.parse(node.get("@time").asText());
            if (node.has("@datetime")) return LocalDateTime.parse(node.get("@datetime").asText());
            if (node.has("@instant")) return ZonedDateTime.parse(node.get("@instant").asText());
            if (node.has("@duration")) return Duration.parse(node.get("@duration").asText());
            var entries = new HashMap<String, Object>();
            node.fields().forEachRemaining(it -> entries.put(it.getKey(), decoded(it.getValue(), isDrools)));
            return entries;
        } else if (node.isNumber()) {
            if (isDrools) return node.decimalValue();
            return node.isIntegralNumber() ? (Object) node.longValue() : (Object) node.doubleValue();
        }
        return node.isNull() ? null : node.isBoolean() ? (Object) node.booleanValue() : node.asText();
    }

    static Object encoded(Object value) {
        if (value instanceof Collection<?> items) {
            return items.stream().map(Engines::encoded).toList();
        } else if (value instanceof Map<?, ?> entries) {
            var encoded = new LinkedHashMap<String, Object>();
            entries.forEach((key, part) -> encoded.put(String.valueOf(key), encoded(part)));
            return encoded;
        }
        return value == null || value instanceof Number || value instanceof Boolean ? value : value.toString();
    }
}
