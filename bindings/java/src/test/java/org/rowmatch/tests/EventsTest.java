package org.rowmatch.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.rowmatch.EventError;
import org.rowmatch.EventException;
import org.rowmatch.Model;

class EventsTest {
  enum Gender {
    Male,
    Female
  }

  record Customer(short age, Gender gender, Boolean is_big_spender, Object unused) {}

  public static class Bean {
    public String gender = "Male";

    public long getAge() {
      return 45;
    }

    public boolean isBigSpender() {
      return true;
    }
  }

  record Line(String sku, Optional<Integer> qty) {}

  private static Object echo(String type, Object value) {
    try (Model model = Models.echo(type)) {
      return model.match(Collections.singletonMap("x", value)).get(0).get("y");
    }
  }

  private static EventError refusal(String type, Object value) {
    return assertThrows(EventException.class, () -> echo(type, value)).error();
  }

  @Test
  void everyFormOfAnEventGivesTheSameResults() {
    try (Model model = Models.offers()) {
      var expected = model.match(Models.CUSTOMER);
      assertEquals("Premium", expected.get(0).get("RecommendedPlan"));
      assertEquals(expected, model.match(new Customer((short) 45, Gender.Male, true, model)));
      assertEquals(expected, model.match(new Bean()));
      assertEquals(
          expected, model.match("{\"age\": 45, \"gender\": \"Male\", \"isBigSpender\": true}"));
      assertEquals(
          expected,
          model.match(
              Map.of(
                  "AGE",
                  45.0,
                  new StringBuilder("gender"),
                  "Male",
                  "is big spender",
                  true,
                  "other",
                  model)));
    }
  }

  @Test
  void twoNearSpellingsFailUnlessTheExactOneIsThere() {
    try (Model model = Models.echo("int?")) {
      assertThrows(EventException.class, () -> model.match(Map.of("X", 1, "x_", 2)));
      assertEquals(List.of(Map.of("y", 3)), model.match(Map.of("X", 1, "x_", 2, "x", 3)));
      assertNull(model.match(Map.of("z", 1)).get(0).get("y"));
    }
  }

  @Test
  void valuesComeBackWhole() throws IOException {
    Map<String, List<Object>> samples =
        Map.of(
            "long", List.of(Long.MIN_VALUE, Long.MAX_VALUE),
            "double", List.of(-0.0, Double.NaN, Double.MIN_VALUE),
            "decimal",
                Stream.of(
                        "1.50",
                        "-999999999999999.999",
                        "9223372036854775808",
                        "-1234567890123456789.0123456789012345678",
                        "1E-30")
                    .<Object>map(BigDecimal::new)
                    .toList(),
            "string",
                List.of("", "Kraków", "\uD83D\uDE00\0", "x".repeat(8180), "é".repeat(100_000)),
            "date", List.of(LocalDate.of(1900, 2, 28)),
            "time", List.of(LocalTime.MAX),
            "datetime", List.of(LocalDateTime.of(1969, 12, 31, 23, 59, 59, 1)),
            "instant", List.of(Instant.ofEpochSecond(-1, 999_999_999)),
            "duration", List.of(Duration.ofNanos(-1)),
            "ip",
                List.of(InetAddress.getByName("192.0.2.1"), InetAddress.getByName("2001:db8::1")));
    samples.forEach((type, values) -> assertEquals(values, echo("list<" + type + ">", values)));
  }

  @Test
  void valuesAreConvertedIfNothingIsLost() {
    assertEquals(0.1, echo("double", 0.1f));
    assertEquals(new BigDecimal("0.1"), echo("decimal", 0.1));
    assertEquals(7L, echo("long", BigInteger.valueOf(7)));
    assertEquals(
        0, new BigDecimal("1000").compareTo((BigDecimal) echo("decimal", new BigDecimal("1E+3"))));
    assertEquals(Instant.EPOCH, echo("instant", Instant.EPOCH.atOffset(ZoneOffset.ofHours(2))));
    assertEquals(LocalDate.of(2025, 1, 2), echo("date", "2025-01-02"));
    assertEquals(List.of(1, 2), echo("list<int>", new long[] {1, 2}));
    assertEquals(
        List.of(Map.of("sku", "a", "qty", 2)),
        echo("list<{sku: string, qty: int?}>", Set.of(new Line("a", Optional.of(2)))));
  }

  @Test
  void valuesThatDoNotFitFailTheirEvent() {
    Map<String, List<Object>> samples =
        Map.of(
            "int", Arrays.asList(1L << 40, 1.5, "1", true, null, new Object(), List.of()),
            "long", List.of(0x1p60, BigInteger.TWO.pow(64)),
            "decimal",
                List.of(
                    Double.NaN,
                    BigDecimal.TEN.pow(50).add(BigDecimal.ONE),
                    new BigDecimal("1E+999999")),
            "string", List.of(1, "\uD83D", "a\uDE00", LocalDate.EPOCH, BigDecimal.TEN.pow(20)),
            "date", List.of(LocalDate.MAX, new java.sql.Date(0)),
            "instant", List.of(Instant.MAX),
            "{a: int?}", List.of(1, "text", List.of()));
    samples.forEach(
        (type, values) ->
            values.forEach(
                value -> assertEquals("x", refusal(type, value).field(), type + " " + value)));
    EventError nested = refusal("list<{sku: int}>", List.of(new Line("a", Optional.empty())));
    assertEquals(EventError.Kind.INPUT, nested.kind());
    assertEquals("x[0].sku", nested.field());
  }

  record Basket(List<Line> x) {}

  record Echoed(List<Line> y) {}

  @Test
  void bindingLooksIntoListsAndAtTypes() {
    try (Model fitting = Models.echo("list<{sku: string, qty: int?}>")) {
      fitting.bind(Basket.class, Echoed.class);
    }
    for (String line : List.of("{code: string}", "{sku: long}", "{qty: string?}")) {
      try (Model model = Models.echo("list<" + line + ">")) {
        var unfit =
            assertThrows(
                IllegalArgumentException.class, () -> model.bind(Basket.class, Echoed.class));
        assertTrue(unfit.getMessage().contains("the field `" + line.substring(1, 4)));
      }
    }
  }

  @Test
  void anObjectWithoutAFieldIsNoEvent() {
    try (Model model = Models.echo("int?")) {
      for (Object event : Arrays.asList(null, 1, new Bean(), "[", Optional.empty())) {
        assertThrows(EventException.class, () -> model.match(event));
      }
      assertThrows(IllegalArgumentException.class, () -> model.bind(Bean.class, Line.class));
    }
  }
}
