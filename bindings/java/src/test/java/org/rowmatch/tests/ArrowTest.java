package org.rowmatch.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.StandardCharsets;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;
import org.rowmatch.ArrowJoin;
import org.rowmatch.EventException;
import org.rowmatch.Model;
import org.rowmatch.RowmatchException;

/** Closing an allocator fails if a buffer has leaked. */
class ArrowTest {
  private static VectorSchemaRoot ages(BufferAllocator allocator, String name, Integer... ages) {
    IntVector column = new IntVector(name, allocator);
    for (int i = 0; i < ages.length; i++) {
      column.setSafe(i, ages[i] == null ? 0 : 1, ages[i] == null ? 0 : ages[i]);
    }
    column.setValueCount(ages.length);
    return VectorSchemaRoot.of(column);
  }

  @Test
  void aBatchGetsALineForEachResult() {
    try (var allocator = new RootAllocator();
        Model model = Models.fares("< 18,1\n< 10,2");
        var events = ages(allocator, "Age", 5, 30, 12);
        var lines = new ArrowJoin(model).withIdColumn("fare").apply(allocator, events)) {
      assertEquals(
          "event\tROW.fare\tfare\n0\t1\t1\n0\t2\t2\n1\tnull\tnull\n2\t1\t1\n",
          lines.contentToTSVString());
    }
  }

  @Test
  void aFailureThrowsUnlessItHasAColumn() {
    try (var allocator = new RootAllocator();
        Model model = Models.fares("< 18,1");
        var events = ages(allocator, "age", 5, null);
        var others = ages(allocator, "height", 5);
        var lines = new ArrowJoin(model).withErrorColumn("error").apply(allocator, events)) {
      assertNull(lines.getVector("error").getObject(0));
      assertTrue(lines.getVector("error").getObject(1).toString().contains("age"));
      var join = new ArrowJoin(model);
      assertEquals(
          1,
          assertThrows(EventException.class, () -> join.apply(allocator, events))
              .position()
              .getAsInt());
      assertThrows(RowmatchException.class, () -> join.apply(allocator, others));
    }
  }

  @Test
  void textIsCheckedAndMayBeEmpty() {
    try (var allocator = new RootAllocator();
        Model model = Models.echo("string");
        var column = new VarCharVector("x", allocator)) {
      var join = new ArrowJoin(model);
      try (var none = join.apply(allocator, VectorSchemaRoot.of(column))) {
        assertEquals(0, none.getRowCount());
      }
      column.setSafe(0, "é".getBytes(StandardCharsets.UTF_8));
      column.setValueCount(1);
      try (var lines = join.apply(allocator, VectorSchemaRoot.of(column))) {
        assertEquals("é", lines.getVector("y").getObject(0).toString());
      }
      column.setSafe(0, new byte[] {-1, -1});
      assertThrows(
          RowmatchException.class, () -> join.apply(allocator, VectorSchemaRoot.of(column)));
    }
  }
}
