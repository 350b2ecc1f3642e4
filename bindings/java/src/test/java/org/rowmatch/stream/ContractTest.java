package org.rowmatch.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;

class ContractTest {
  private static final String FEES =
      """
      input.n = "int"
      [rules]
      table = "fees.csv"
      conditions = ["n"]
      actions.fee = "int"
      """;
  private static final String TABLE = "n,fee\n> 0,1\n> 5,2\n";
  private static final String FILTER =
      "input.n = 'int'\nfilter = { predicates = ['n > 0'], ports = ['big'] }";

  private final Model first = Model.load(source(FEES));
  private final Contract contract = new Contract(first);

  private static ModelSource source(String text) {
    return ModelSource.of("model.toml", text).withTable("fees.csv", TABLE.getBytes(UTF_8));
  }

  private static byte[] zip(String... namesAndTexts) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var zip = new ZipOutputStream(bytes)) {
      for (int i = 0; i < namesAndTexts.length; i += 2) {
        zip.putNextEntry(new ZipEntry(namesAndTexts[i]));
        zip.write(namesAndTexts[i + 1].getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  private Model load(byte[] archive) throws RefusedException {
    return contract.load(archive, Instant.now());
  }

  private void assertRefused(String why, byte[] archive) {
    String message = assertThrows(RefusedException.class, () -> load(archive)).getMessage();
    assertTrue(message.contains(why), message);
  }

  @Test
  void archivesAsPeopleMakeThemHaveTheModelsHash() throws Exception {
    for (byte[] archive :
        List.of(
            RuleArchive.of(first),
            zip("fees.toml", FEES, "fees.csv", TABLE, "notes.txt", ""),
            zip("model.toml", FEES, "next.toml", "", "fees.csv", TABLE),
            zip("a/", "", "a/f.toml", FEES, "a/fees.csv", TABLE, "__MACOSX/a/._f.toml", ""))) {
      assertEquals(first.hash(), load(archive).hash());
    }
    for (String[] names : new String[][] {{"./fees.csv", "a/fees.csv"}, {"../b/f", "b/f"}}) {
      Model model = load(zip("a/model.toml", FEES.replace("fees.csv", names[0]), names[1], TABLE));
      assertEquals(first.match("{\"n\": 9}"), model.match("{\"n\": 9}"));
      assertEquals(model.hash(), load(RuleArchive.of(model)).hash());
    }
  }

  @Test
  void refusalsSayWhy() throws Exception {
    assertRefused("tombstone", null);
    assertRefused("a ZIP file of a model", FEES.getBytes(UTF_8));
    assertRefused("[a.toml, b.toml]", zip("a.toml", FEES, "b.toml", FEES));
    assertRefused("fees.csv", zip("model.toml", FEES));
    assertRefused("oops", zip("model.toml", FEES, "fees.csv", "n,fee\n1,oops\n"));
    String other = FEES.replace("input.n = \"int\"", "input.n = \"long\"");
    assertRefused("the input would change", zip("model.toml", other, "fees.csv", TABLE));
    assertRefused("more than 256 MB", bomb());
  }

  private static byte[] bomb() throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var zip = new ZipOutputStream(bytes)) {
      zip.setLevel(1);
      for (int i = 0; i < 257; i++) {
        zip.putNextEntry(new ZipEntry("zeros" + i));
        zip.write(new byte[1 << 20]);
      }
    }
    return bytes.toByteArray();
  }

  @Test
  void damagedArchivesAreRefusedOrWhole() {
    byte[] whole = RuleArchive.of(first);
    for (int at = 0; at < whole.length; at++) {
      byte[] flipped = whole.clone();
      flipped[at] ^= 0x55;
      for (byte[] damaged : List.of(flipped, Arrays.copyOf(whole, at))) {
        try (Model model = load(damaged)) {
          assertEquals(first.hash(), model.hash());
        } catch (RefusedException e) {
          assertTrue(e.getMessage().length() > 10);
        }
      }
    }
  }

  @Test
  void portsMustStayTheSame() throws Exception {
    var filter = new Contract(Model.load(ModelSource.of("filter", FILTER)));
    byte[] renamed = zip("model.toml", FILTER.replace("big", "large"));
    var refused = assertThrows(RefusedException.class, () -> filter.load(renamed, Instant.now()));
    assertEquals("the outputs would change from [big] to [large]", refused.getMessage());
    assertThrows(IllegalArgumentException.class, () -> filter.checkOutput("large"));
  }

  @Test
  void rulesThatHaveExpiredSinceComeBackAndFailEvents() throws Exception {
    String text = FEES + "expires = 2020-01-01\n";
    byte[] archive = zip("model.toml", text, "fees.csv", TABLE);
    assertRefused("expire", archive);
    Model old = contract.load(archive, Instant.parse("2019-01-01T00:00:00Z"));
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(old);
    }
    try (var in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
      assertEquals(
          "period", Outcome.of((Model) in.readObject(), "{\"n\": 1}", it -> it).errorKind());
    }
  }

  @Test
  void outcomes() {
    Model total = Model.load(source(FEES + "hit = 'sum'\n"));
    assertEquals(
        List.of(new Result(Map.of("fee", 3), List.of(1L, 2L), null, total.hash())),
        Outcome.of(total, "{\"n\": 9}".getBytes(UTF_8), it -> it).results());
    assertEquals("unreadable", Outcome.of(first, new byte[] {-1}, it -> it).errorKind());
    assertEquals("unreadable", Outcome.of(first, "x", Integer::valueOf).errorKind());
    assertEquals("input", Outcome.of(first, "{", it -> it).errorKind());
    assertEquals("input", Outcome.of(first, "x", it -> null).errorKind());
    assertEquals("tombstone", Outcome.of(first, null, it -> it).errorKind());
  }
}
