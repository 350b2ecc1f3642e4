package org.rowmatch.tests;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.rowmatch.Model;
import org.rowmatch.ModelSource;

/** What the tests load. */
final class Models {
  static final Path CHECKOUT = Path.of(System.getProperty("checkout"));
  static final Map<String, Object> CUSTOMER =
      Map.of("age", 45, "gender", "Male", "isBigSpender", true);

  private Models() {}

  static ModelSource example(String path) {
    return ModelSource.of(CHECKOUT.resolve("examples").resolve(path));
  }

  static Model offers() {
    return Model.load(example("offers/model.toml"));
  }

  /** A decision whose result {@code y} is its input {@code x}. */
  static Model echo(String type) {
    return Model.load(
        ModelSource.of(
            "echo.toml",
            "input.x = '%1$s'\nresult.y = { type = '%1$s', value = 'x' }".formatted(type)));
  }

  static final String FARES =
      """
      input.age = "int"
      rules = { table = "fares.csv", conditions = ["age"], actions.fare = "int" }
      """;

  static Model fares(String rows) {
    byte[] table = ("age,fare\n" + rows + "\n").getBytes(StandardCharsets.UTF_8);
    return Model.load(ModelSource.of("fares.toml", FARES).withTable("fares.csv", table));
  }

  @SuppressWarnings("unchecked")
  static <T> T serialized(T object) throws IOException, ClassNotFoundException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    }
    return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
  }

  static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(10);
    }
  }
}
