import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.gs.dmn.dialect.JavaTimeDMNDialectDefinition;
import com.gs.dmn.log.NopBuildLogger;
import com.gs.dmn.runtime.ExecutionContext;
import com.gs.dmn.runtime.annotation.DRGElement;
import com.gs.dmn.serialization.*;
import com.gs.dmn.transformation.*;
import com.gs.dmn.transformation.lazy.NopLazyEvaluationDetector;
import com.gs.dmn.transformation.template.TreeTemplateProvider;
import com.gs.dmn.validation.NopDMNValidator;
import java.io.*;
import java.lang.management.*;
import java.lang.reflect.Method;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.tools.ToolProvider;

/** Takes the same jobs as `Engines.java`, and runs them on the Java that jDMN generates. */
public class Generated {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static final ObjectMapper JSON = JsonSerializer.OBJECT_MAPPER;

    /** One decision, and its arguments for each event. The last is for the context. */
    record Call(String name, Object decision, Method method, List<Object[]> arguments) {
        Object apply(int event) throws ReflectiveOperationException {
            Object[] given = arguments.get(event);
            given[given.length - 1] = new ExecutionContext();
            return method.invoke(decision, given);
        }
    }

    public static void main(String[] arguments) throws Exception {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setOut(System.err);
        var lines = new ObjectMapper();
        for (String line; (line = in.readLine()) != null; ) {
            try {
                out.println(lines.writeValueAsString(run(JSON.readTree(line))));
            } catch (RuntimeException error) {
                Throwable cause = error;
                while (cause.getCause() != null) cause = cause.getCause();
                out.println(lines.writeValueAsString(Map.of("refusal", cause.toString())));
            }
        }
    }

    static Map<String, Object> run(JsonNode job) throws Exception {
        var calls = calls(job, compiled(job));
        int count = job.get("events").size();
        var answers = new ArrayList<Object>();
        for (int event = 0; event < count; event++) {
            var values = new HashMap<String, Object>();
            for (Call call : calls) values.put(call.name(), JSON.valueToTree(call.apply(event)));
            answers.add(Map.of("values", values, "errors", List.of()));
        }
        double best = Double.MAX_VALUE;
        long end = CLOCK.getCurrentThreadCpuTime() + (long) (job.get("seconds").asDouble() * 1e9);
        for (long start; (start = CLOCK.getCurrentThreadCpuTime()) < end; ) {
            for (int event = 0; event < count; event++) {
                for (Call call : calls) call.apply(event);
            }
            best = Math.min(best, (CLOCK.getCurrentThreadCpuTime() - start) / (double) count);
        }
        return Map.of("answers", answers, "nanoseconds", best);
    }

    /** The folder of the model's classes. Each decision is worked out once for an event. */
    static Path compiled(JsonNode job) throws IOException {
        Path folder = Files.createDirectories(Path.of(job.get("scratch").asText(), "jdmn"));
        var settings = new InputParameters(Map.of("dmnVersion", "1.5", "modelVersion", "1",
            "platformVersion", "1", "onePackage", "true", "caching", "true"));
        var log = new NopBuildLogger();
        new JavaTimeDMNDialectDefinition()
            .createDMNToNativeTransformer(new NopDMNValidator(), new ToQuotedNameTransformer(log),
                new TreeTemplateProvider(), new NopLazyEvaluationDetector(),
                new DefaultTypeDeserializationConfigurer(), settings, log)
            .transform(Path.of(job.get("files").get(0).asText()), folder);
        var words = new ArrayList<>(List.of("-parameters", "-proc:none", "-nowarn"));
        Files.walk(folder).map(Path::toString).filter(it -> it.endsWith(".java")).forEach(words::add);
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(String[]::new)) != 0) {
            throw new IllegalStateException("the generated code does not compile");
        }
        return folder;
    }

    static List<Call> calls(JsonNode job, Path folder) throws Exception {
        var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()});
        var calls = new ArrayList<Call>();
        for (String file : folder.toFile().list((parent, name) -> name.matches("\\w+\\.class"))) {
            Class<?> type = loader.loadClass(file.replace(".class", ""));
            DRGElement element = type.getAnnotation(DRGElement.class);
            for (JsonNode result : job.get("results")) {
                if (element != null && letters(element.name()).equals(letters(result.asText()))) {
                    Method method = Arrays.stream(type.getDeclaredMethods())
                        .filter(it -> it.getName().equals("apply") && !isOfText(it)).findFirst().get();
                    var arguments = new ArrayList<Object[]>();
                    job.get("events").forEach(event -> arguments.add(arguments(method, event)));
                    calls.add(new Call(result.asText(), type.getConstructor().newInstance(), method, arguments));
                }
            }
        }
        return calls;
    }

    /** Whether it is the overload that parses its arguments. */
    static boolean isOfText(Method method) {
        var types = List.of(method.getParameterTypes());
        return types.subList(0, types.size() - 1).stream().allMatch(it -> it == String.class || it == Map.class);
    }

    static Object[] arguments(Method method, JsonNode event) {
        var byLetters = new HashMap<String, JsonNode>();
        event.fields().forEachRemaining(it -> byLetters.put(letters(it.getKey()), it.getValue()));
        return Arrays.stream(method.getParameters())
            .map(it -> JSON.convertValue(byLetters.get(letters(it.getName())), JSON.constructType(it.getParameterizedType())))
            .toArray();
    }

    static String letters(String name) {
        return name.toLowerCase().replaceAll("\\W", "");
    }
}
