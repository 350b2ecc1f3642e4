package bench;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.rowmatch.Model;

/** A folder that from_java.py has written, and the records of its events and results. */
public final class Workload {
  public record Customer(int age, String gender, boolean isBigSpender) {}

  public record Offer(
      int minAge, int maxAge, String gender, boolean isBigSpender, String recommendedPlan) {}

  public record Parcel(
      String origin, String destination, String service, double kg, LocalDate shipped) {}

  public record Rate(
      String origin,
      String destination,
      String service,
      double minKg,
      double maxKg,
      LocalDate validFrom,
      LocalDate validTo,
      int cents) {}

  public record Quote(
      long quote,
      int age,
      int vehicle_group,
      String postcode,
      int annual_km,
      int ncd_years,
      int claims,
      List<String> addons) {}

  public record Price(List<String> reasons, BigDecimal premium) {}

  private static final ObjectMapper JSON =
      new ObjectMapper()
          .registerModule(
              new SimpleModule()
                  .addDeserializer(
                      LocalDate.class,
                      new JsonDeserializer<LocalDate>() {
                        @Override
                        public LocalDate deserialize(JsonParser in, DeserializationContext unused)
                            throws IOException {
                          return LocalDate.parse(in.getText());
                        }
                      }));

  final Path folder;
  final Class<?> event;
  final Class<? extends Record> result;
  final Model model;
  final Object[] records;

  Workload(String name) throws IOException {
    folder = Path.of(System.getProperty("workloads"), name);
    boolean isTariff = name.startsWith("tariff");
    event = isTariff ? Parcel.class : name.equals("offers") ? Customer.class : Quote.class;
    result = isTariff ? Rate.class : name.equals("offers") ? Offer.class : Price.class;
    model = Model.load(folder.resolve("model.toml"));
    records = read("events", event).toArray();
  }

  <T> List<T> read(String name, Class<T> type) throws IOException {
    List<T> all = new ArrayList<>();
    for (String line : Files.readAllLines(folder.resolve(name + ".jsonl"))) {
      all.add(JSON.readValue(line, type));
    }
    return all;
  }

  static Map<String, Object> asMap(Object record) {
    Map<String, Object> map = new HashMap<>();
    try {
      for (var component : record.getClass().getRecordComponents()) {
        map.put(component.getName().intern(), component.getAccessor().invoke(record));
      }
    } catch (ReflectiveOperationException error) {
      throw new AssertionError(error);
    }
    return map;
  }

  Object[] maps() {
    return Arrays.stream(records).map(Workload::asMap).toArray();
  }

  /** Fails unless a peer gives rowmatch's plan, price or premium for the first events. */
  void check(Object[] events, Function<Object, List<?>> peer) {
    String field =
        result == Rate.class ? "Cents" : result == Offer.class ? "RecommendedPlan" : "premium";
    for (int i = 0; i < 100; i++) {
      List<?> ours = model.match(records[i]).stream().map(it -> it.get(field)).toList();
      List<?> theirs = peer.apply(events[i]);
      boolean isSame = ours.size() == theirs.size();
      for (int at = 0; isSame && at < ours.size(); at++) {
        isSame =
            ours.get(at) instanceof Number a && theirs.get(at) instanceof Number b
                ? Math.abs(a.doubleValue() - b.doubleValue()) < 1e-6
                : Objects.equals(ours.get(at), theirs.get(at));
      }
      if (!isSame) {
        throw new AssertionError(records[i] + " gets " + theirs + ", and not " + ours);
      }
    }
  }
}
