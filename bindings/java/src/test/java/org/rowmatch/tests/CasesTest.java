package org.rowmatch.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.rowmatch.EventException;
import org.rowmatch.Model;

/** Every way in gives the interpreter's answers on the shared cases. */
class CasesTest {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  static List<Path> cases() throws IOException {
    try (var all = Files.list(Models.CHECKOUT.resolve("tests/cases"))) {
      return all.filter(Files::isDirectory).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("cases")
  void givesTheInterpretersAnswers(Path folder) throws Exception {
    List<String> lines = Files.readAllLines(folder.resolve("events.jsonl"));
    List<Object> rows = interpret(folder, "rows");
    List<Object> ids = interpret(folder, "ids");
    assertEquals(lines.size(), rows.size());
    try (Model model = Model.load(folder.resolve("model.toml"));
        Model copy = Models.serialized(model)) {
      assertEquals(model.hash(), copy.hash());
      for (int i = 0; i < lines.size(); i++) {
        Object map = typed(JSON.readValue(lines.get(i), Object.class), model.input());
        check(model, lines.get(i), rows.get(i), ids.get(i));
        check(model, map, rows.get(i), ids.get(i));
        check(copy, map, rows.get(i), ids.get(i));
      }
    }
  }

  private static void check(Model model, Object event, Object rows, Object ids) {
    if (ids instanceof Map<?, ?> failure) {
      String message = failure.get("error").toString().split(": ", 2)[1];
      assertEquals(
          message, assertThrows(EventException.class, () -> model.match(event)).getMessage());
      assertEquals(message, model.why(event).error());
      return;
    }
    var expected = ((List<?>) rows).stream().map(row -> typed(row, model.output())).toList();
    var decision = model.decide(event);
    assertEquals(expected, model.match(event));
    assertEquals(expected, decision.results());
    assertEquals(ids.toString(), decision.isDefault() ? "[default]" : decision.ids().toString());
    assertEquals(decision.ids(), model.why(event).ids());
  }

  private static List<Object> interpret(Path folder, String emit) throws Exception {
    String command =
        System.getenv().getOrDefault("ROWMATCH", Models.CHECKOUT + "/target/debug/rowmatch");
    Process run =
        new ProcessBuilder(
                command,
                "run",
                "model.toml",
                "events.jsonl",
                "--engine",
                "interpreter",
                "--emit",
                emit)
            .directory(folder.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    List<Object> answers = new ArrayList<>();
    for (String line : run.inputReader(StandardCharsets.UTF_8).lines().toList()) {
      answers.add(JSON.readValue(line, Object.class));
    }
    assertTrue(run.waitFor() < 2);
    return answers;
  }

  /** A record of JSON values as Java objects. The nested values of the cases need no change. */
  private static Map<Object, Object> typed(Object record, Map<String, String> types) {
    Map<Object, Object> typed = new HashMap<>((Map<?, ?>) record);
    typed.replaceAll((name, value) -> value == null ? null : scalar(value, types.get(name)));
    return typed;
  }

  private static Object scalar(Object value, String type) {
    String text = value.toString();
    try {
      return switch (type.replace("?", "")) {
        case "string" -> text;
        case "long" -> Long.valueOf(text);
        case "double" -> Double.valueOf(text);
        case "decimal" -> new BigDecimal(text);
        case "date" -> LocalDate.parse(text);
        case "time" -> LocalTime.parse(text);
        case "datetime" -> LocalDateTime.parse(text);
        case "instant" -> OffsetDateTime.parse(text).toInstant();
        case "duration" -> Duration.parse(text);
        case "ip" -> InetAddress.getByName(text);
        default -> value;
      };
    } catch (IOException error) {
      throw new AssertionError(error);
    }
  }
}
