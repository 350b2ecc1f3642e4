package bench;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * A native call that builds each event's known results, and neither reads the event nor decides.
 */
final class Floor implements Function<Object, Object> {
  static {
    System.load(System.getProperty("floor"));
  }

  private final long[][] answers;
  private int next;

  Floor(Workload workload) {
    answers =
        Arrays.stream(workload.records)
            .map(
                event ->
                    workload.model.match(event, workload.result).stream()
                        .mapToLong(Floor::plan)
                        .toArray())
            .toArray(long[][]::new);
  }

  /** Strings and dates are made beforehand, as a binding could keep them. */
  private static long plan(Record result) {
    var components = result.getClass().getRecordComponents();
    var values = Workload.asMap(result);
    StringBuilder signature = new StringBuilder("(");
    long plan = newPlan(components.length);
    for (int i = 0; i < components.length; i++) {
      Object value = values.get(components[i].getName());
      signature.append(components[i].getType().descriptorString());
      if (value instanceof BigDecimal number) {
        setDecimal(plan, i, number.unscaledValue().longValueExact(), number.scale());
      } else if (value instanceof Double number) {
        setBits(plan, i, Double.doubleToRawLongBits(number));
      } else if (value instanceof Integer number) {
        setBits(plan, i, number);
      } else if (value instanceof Boolean flag) {
        setBits(plan, i, flag ? 1 : 0);
      } else {
        setObject(plan, i, value);
      }
    }
    setClass(plan, result.getClass(), signature + ")V");
    return plan;
  }

  @Override
  public Object apply(Object event) {
    next = next + 1 == answers.length ? 0 : next + 1;
    long[] plans = answers[next];
    return switch (plans.length) {
      case 0 -> nothing(List.of());
      case 1 -> List.of(build(plans[0]));
      default -> Arrays.stream(plans).mapToObj(Floor::build).toList();
    };
  }

  static native Object nothing(Object event);

  private static native Object build(long plan);

  private static native long newPlan(int size);

  private static native void setClass(long plan, Class<?> type, String signature);

  private static native void setBits(long plan, int position, long bits);

  private static native void setObject(long plan, int position, Object value);

  private static native void setDecimal(long plan, int position, long digits, int scale);
}
