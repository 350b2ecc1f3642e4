package org.rowmatch.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.rowmatch.Decision;
import org.rowmatch.Explanation;
import org.rowmatch.Model;
import org.rowmatch.ModelException;
import org.rowmatch.ModelSource;
import org.rowmatch.RowmatchException;

class ResultsTest {
  enum Plan {
    Premium
  }

  record Offer(Plan recommendedPlan, long minAge, BigDecimal max_age) {}

  record Whole(int y) {}

  record Item(String sku, Optional<Long> qty) {}

  record Order(List<Item> y) {}

  record Trade(String stream, String symbol, Double value) {}

  @Test
  void resultsAreRecords() {
    try (Model offers = Models.offers();
        Model orders = Models.echo("list<{sku: string, qty: int?}>")) {
      assertEquals(
          List.of(new Offer(Plan.Premium, 30, BigDecimal.valueOf(50))),
          offers.match(Models.CUSTOMER, Offer.class));
      var order =
          new Order(List.of(new Item("a", Optional.of(2L)), new Item("b", Optional.empty())));
      assertEquals(List.of(order), orders.match(Map.of("x", order.y()), Order.class));
      assertThrows(IllegalArgumentException.class, () -> offers.bind(Map.class, Whole.class));
      assertThrows(IllegalArgumentException.class, () -> orders.bind(Map.class, Whole.class));
    }
  }

  @Test
  void aResultIsNeverChangedToFit() {
    try (Model model = Models.echo("decimal?")) {
      assertEquals(List.of(new Whole(2)), model.match("{\"x\": 2.00}", Whole.class));
      for (String value : List.of("2.5", "3000000000", "null")) {
        assertThrows(
            RowmatchException.class, () -> model.match("{\"x\": " + value + "}", Whole.class));
      }
    }
  }

  @Test
  void resultsCannotBeChangedButCanBeSerialized() throws Exception {
    try (Model model = Models.offers()) {
      var results = model.match(Models.CUSTOMER);
      assertThrows(UnsupportedOperationException.class, results::clear);
      assertThrows(UnsupportedOperationException.class, results.get(0)::clear);
      assertThrows(UnsupportedOperationException.class, () -> results.get(0).put("MinAge", 1));
      assertEquals(results, Models.serialized(model.decide(Models.CUSTOMER)).results());
    }
  }

  @Test
  void rowsBeyondThoseThatAreKeptAreRightToo() {
    int width = 256;
    int rows = (1 << 21) / width + 2;
    List<String> names = IntStream.range(0, width).mapToObj(it -> "c" + it).toList();
    String text =
        "input.x = 'int'\n[match]\ntable = 't.csv'\nwhen = '#x == #ROW.c0'\n"
            + names.stream()
                .map(it -> "columns." + it + " = 'int'\n")
                .collect(Collectors.joining());
    String table =
        IntStream.rangeClosed(1, rows)
            .mapToObj(it -> it + ",".repeat(width - 1) + -it)
            .collect(Collectors.joining("\n", String.join(",", names) + "\n", "\n"));
    try (Model model =
        Model.load(
            ModelSource.of("wide.toml", text)
                .withTable("t.csv", table.getBytes(StandardCharsets.UTF_8)))) {
      for (int row = rows - 3; row <= rows; row++) {
        assertEquals(-row, model.match(Map.of("x", row)).get(0).get("c255"));
      }
    }
  }

  @Test
  void portsAndOutputsHaveNames() {
    var trade = Map.of("symbol", "IBM", "quantity", 25_000);
    try (Model filter = Model.load(Models.example("trades/model.toml"));
        Model flow = Model.load(Models.example("trades/flow.toml").withTrail())) {
      assertEquals(List.of("BigTrades", "AllTheRest"), filter.ports());
      assertEquals(List.of("BigTrades"), filter.decide(trade).outputs());
      assertNull(filter.decide(trade).trail());
      assertEquals(
          List.of("BigTrades", "Unpriced", "AllTheRest"), List.copyOf(flow.outputs().keySet()));
      Decision<Trade> decision = flow.decide(trade, Trade.class);
      assertEquals(List.of(new Trade("BigTrades", "IBM", 4562500.0)), decision.results());
      assertEquals(List.of("BigTrades"), decision.outputs());
      assertEquals(1L, decision.tableRows().get(0).get("quote"));
      assertEquals(List.of(1L), decision.trail().get("quote"));
      assertEquals(flow.hash(), decision.hash());
      assertEquals(
          List.of(new Trade("AllTheRest", "IBM", null)),
          flow.match(Map.of("symbol", "IBM", "quantity", 1), Trade.class));
    }
  }

  @Test
  void asOfFixesNow() throws Exception {
    var source = ModelSource.of("now.toml", "input.x = 'int?'\nresult.y = 'now()'");
    try (Model model = Model.load(source.withAsOf(Instant.EPOCH));
        Model copy = Models.serialized(model)) {
      Instant later = Instant.ofEpochSecond(60, 1000);
      assertEquals(later, copy.decide(Map.of(), later).results().get(0).get("y"));
      assertEquals(Instant.EPOCH, copy.match(Map.of()).get(0).get("y"));
      assertThrows(IllegalArgumentException.class, () -> model.decide(Map.of(), Instant.MAX));
    }
  }

  @Test
  void whyExplainsAMiss() {
    try (Model model = Models.fares("< 18,1")) {
      Explanation why = model.why(Map.of("age", 30));
      assertEquals(Explanation.Outcome.NO_MATCH, why.outcome());
      assertTrue(why.toString().contains("< 18") && why.json().contains("\"nearest\""));
    }
  }

  @Test
  void anInvalidModelSaysWhereAndWhy() {
    assertTrue(
        assertThrows(ModelException.class, () -> Models.fares("<,1"))
            .getMessage()
            .contains("fares.csv"));
    assertThrows(ModelException.class, () -> Model.load(Path.of("missing.toml")));
    var misspelt = Models.example("offers/model.toml").withTable("ofers.csv", new byte[0]);
    assertEquals(
        "the model names no table `ofers.csv`",
        assertThrows(ModelException.class, () -> Model.load(misspelt)).getMessage());
  }
}
