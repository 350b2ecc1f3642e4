package bench;

import bench.Workload.Customer;
import bench.Workload.Offer;
import bench.Workload.Parcel;
import bench.Workload.Rate;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.MapAccessor;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/**
 * Tables whose condition Spring's SpEL tests on each row: compiled on records, or interpreted on
 * maps.
 */
public final class Spel {
  /** What a condition sees. */
  public static final class Scope {
    public Object event;
    public Object row;
  }

  /** A row of any table of {@code rating}. It has only the cells that its table needs. */
  public record Cells(int low, int high, int group, int claims, String key, BigDecimal value) {}

  private final Workload workload;
  private final boolean isCompiled;
  private final Scope scope = new Scope();
  private final StandardEvaluationContext context = new StandardEvaluationContext(scope);

  Spel(Workload workload, boolean isCompiled) {
    this.workload = workload;
    this.isCompiled = isCompiled;
    context.addPropertyAccessor(new MapAccessor());
  }

  private final class Table<R> {
    final List<R> rows;
    final Object[] seen;
    final SpelExpression when;

    Table(String name, Class<R> type, String condition) throws IOException {
      rows = workload.read(name, type);
      seen = rows.stream().map(row -> isCompiled ? row : Workload.asMap(row)).toArray();
      when = new SpelExpressionParser().parseRaw(condition);
      // SpEL compiles only what it has run, so every part of the condition must have been reached.
      for (int i = 0; isCompiled && !when.compileExpression(); i++) {
        when.revertToInterpreted();
        scope.event = workload.records[i];
        all();
      }
    }

    boolean matches(int position) {
      scope.row = seen[position];
      return (Boolean) when.getValue(context);
    }

    List<R> all() {
      List<R> found = new ArrayList<>();
      for (int i = 0; i < seen.length; i++) {
        if (matches(i)) {
          found.add(rows.get(i));
        }
      }
      return found;
    }

    R first() {
      int position = 0;
      while (!matches(position)) {
        position++;
      }
      return rows.get(position);
    }

    Function<Object, List<?>> giving(Function<R, Object> cell) {
      return event -> {
        scope.event = event;
        List<Object> cells = new ArrayList<>();
        for (int i = 0; i < seen.length; i++) {
          if (matches(i)) {
            cells.add(cell.apply(rows.get(i)));
          }
        }
        return cells;
      };
    }
  }

  Function<Object, List<?>> rules() throws IOException {
    if (workload.event == Customer.class) {
      String when =
          "event.age > row.minAge and event.age <= row.maxAge and event.gender == row.gender"
              + " and event.isBigSpender == row.isBigSpender";
      return new Table<>("rows", Offer.class, when).giving(Offer::recommendedPlan);
    } else if (workload.event == Parcel.class) {
      String when =
          "event.origin == row.origin and event.destination == row.destination"
              + " and event.service == row.service and event.kg > row.minKg and event.kg <= row.maxKg"
              + " and !event.shipped.isBefore(row.validFrom) and event.shipped.isBefore(row.validTo)";
      return new Table<>("rows", Rate.class, when).giving(Rate::cents);
    }
    return rating();
  }

  /** The arithmetic is Java's, since SpEL compiles none on decimals. */
  private Function<Object, List<?>> rating() throws IOException {
    var decline =
        new Table<>(
            "decline",
            Cells.class,
            between("age")
                + " and event.vehicle_group >= row.group and event.claims >= row.claims");
    var areas = new Table<>("area", Cells.class, "event.postcode.startsWith(row.key)");
    var bases = new Table<>("base", Cells.class, "event.vehicle_group == row.group");
    var ages = new Table<>("ages", Cells.class, between("age"));
    var mileage = new Table<>("mileage", Cells.class, between("annual_km"));
    var ncd = new Table<>("ncd", Cells.class, between("ncd_years"));
    var extras = new Table<>("extras", Cells.class, "event.addons.contains(row.key)");
    return event -> {
      scope.event = event;
      if (!decline.all().isEmpty()) {
        return Collections.singletonList(null);
      }
      int area = areas.first().group();
      BigDecimal risk =
          bases
              .all()
              .get(area)
              .value()
              .multiply(ages.first().value())
              .multiply(mileage.first().value())
              .multiply(BigDecimal.ONE.subtract(ncd.first().value()));
      BigDecimal premium = risk.setScale(2, RoundingMode.HALF_UP).max(BigDecimal.valueOf(150));
      return List.of(extras.all().stream().map(Cells::value).reduce(premium, BigDecimal::add));
    };
  }

  private static String between(String field) {
    return "event.%s >= row.low and event.%s <= row.high".formatted(field, field);
  }
}
