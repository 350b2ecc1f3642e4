package org.rowmatch;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.UndeclaredThrowableException;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Makes the user's records of the values of results. */
final class ResultBinding {
  private static final UnaryOperator<Object> AS_IT_IS = value -> value;
  private static final Set<String> NUMBERS = Set.of("int", "long", "double", "decimal");
  private static final MethodHandle APPLY =
      EventBinding.method(Function.class, "apply", methodType(Object.class, Object.class));

  private ResultBinding() {}

  /**
   * What makes a {@code target} of the values of a record of {@code type}. A component that it
   * lacks is null if it is among {@code elsewhere}, the fields of a flow's other outputs.
   */
  static Function<Object[], Object> of(Class<?> target, Type type, Set<String> elsewhere) {
    if (!target.isRecord()) {
      throw new IllegalArgumentException(target.getTypeName() + " is not a record");
    }
    RecordComponent[] components = target.getRecordComponents();
    MethodHandle[] arguments = new MethodHandle[components.length];
    Arrays.setAll(arguments, i -> argument(components[i], type, elsewhere));
    MethodHandle make =
        MethodHandles.permuteArguments(
                MethodHandles.filterArguments(constructor(target), 0, arguments),
                methodType(target, Object[].class),
                new int[arguments.length])
            .asType(methodType(Object.class, Object[].class));
    return values -> {
      try {
        return (Object) make.invokeExact(values);
      } catch (RuntimeException | Error unchecked) {
        throw unchecked;
      } catch (Throwable checked) {
        throw new UndeclaredThrowableException(checked);
      }
    };
  }

  private static MethodHandle constructor(Class<?> target) {
    var types = Arrays.stream(target.getRecordComponents()).map(RecordComponent::getType);
    try {
      Constructor<?> canonical = target.getDeclaredConstructor(types.toArray(Class<?>[]::new));
      canonical.trySetAccessible();
      return MethodHandles.lookup().unreflectConstructor(canonical);
    } catch (ReflectiveOperationException closed) {
      throw new IllegalArgumentException(
          "cannot make a " + target.getTypeName() + "; open its package to org.rowmatch", closed);
    }
  }

  /** A handle from the values of a record to one component. */
  private static MethodHandle argument(
      RecordComponent component, Type type, Set<String> elsewhere) {
    String place = component.getDeclaringRecord().getSimpleName() + "." + component.getName();
    String name = Names.find(component.getName(), type.positions.keySet());
    Class<?> wanted = component.getType();
    MethodHandle value;
    UnaryOperator<Object> convert;
    if (name != null) {
      int position = type.positions.get(name);
      MethodHandle element = MethodHandles.arrayElementGetter(Object[].class);
      value = MethodHandles.insertArguments(element, 1, position);
      convert = converter(type.fields[position], component.getGenericType(), place);
    } else if (Names.find(component.getName(), elsewhere) != null) {
      value = MethodHandles.empty(methodType(Object.class, Object[].class));
      convert = wanted == Optional.class ? Optional::ofNullable : AS_IT_IS;
    } else {
      throw new IllegalArgumentException("the results have no field for " + place);
    }
    value = then(value, convert);
    if (wanted.isPrimitive()) {
      value = then(value, it -> it != null ? it : unfit(null, place));
    }
    return value.asType(methodType(wanted, Object[].class));
  }

  private static MethodHandle then(MethodHandle value, UnaryOperator<Object> convert) {
    return convert == AS_IT_IS
        ? value
        : MethodHandles.filterReturnValue(value, APPLY.bindTo(convert));
  }

  private static UnaryOperator<Object> converter(
      Type type, java.lang.reflect.Type generic, String place) {
    Class<?> wanted = methodType(erased(generic)).wrap().returnType();
    if (wanted == Optional.class) {
      UnaryOperator<Object> inner = converter(type, parameter(generic), place);
      return value -> Optional.ofNullable(inner.apply(value));
    }
    UnaryOperator<Object> convert = converterOfPresent(type, wanted, generic, place);
    return convert == AS_IT_IS ? convert : value -> value == null ? null : convert.apply(value);
  }

  private static UnaryOperator<Object> converterOfPresent(
      Type type, Class<?> wanted, java.lang.reflect.Type generic, String place) {
    if (type.kind.equals("list") && wanted.isAssignableFrom(List.class)) {
      UnaryOperator<Object> each = converter(type.element, parameter(generic), place);
      return each == AS_IT_IS ? each : value -> ((List<?>) value).stream().map(each).toList();
    } else if (naturalClass(type) == Void.class || wanted.isAssignableFrom(naturalClass(type))) {
      return AS_IT_IS;
    } else if (type.isRecord() && wanted.isRecord()) {
      Function<Object[], Object> make = of(wanted, type, Set.of());
      return value -> make.apply(((RecordMap) value).fields);
    } else if (type.kind.equals("string") && wanted.isEnum()) {
      Object[] constants = wanted.getEnumConstants();
      return value -> constant(constants, value, place);
    } else if (NUMBERS.contains(type.kind) && wanted == Double.class) {
      return value -> ((Number) value).doubleValue();
    } else if (NUMBERS.contains(type.kind) && wanted == BigDecimal.class) {
      return value -> exactly(value, it -> it, place);
    } else if (NUMBERS.contains(type.kind) && wanted == Long.class) {
      return value -> exactly(value, BigDecimal::longValueExact, place);
    } else if (NUMBERS.contains(type.kind) && wanted == Integer.class) {
      return value -> exactly(value, BigDecimal::intValueExact, place);
    }
    throw new IllegalArgumentException(
        "%s is a %s, which cannot hold a %s".formatted(place, generic.getTypeName(), type.text));
  }

  private static Object constant(Object[] constants, Object name, String place) {
    for (Object constant : constants) {
      if (((Enum<?>) constant).name().equals(name)) {
        return constant;
      }
    }
    return unfit(name, place);
  }

  private static Object exactly(Object number, Function<BigDecimal, Object> narrow, String place) {
    try {
      return narrow.apply(
          number instanceof BigDecimal exact
              ? exact
              : number instanceof Double real
                  ? BigDecimal.valueOf(real)
                  : BigDecimal.valueOf(((Number) number).longValue()));
    } catch (ArithmeticException | NumberFormatException inexact) {
      return unfit(number, place);
    }
  }

  private static Object unfit(Object value, String place) {
    throw new RowmatchException("the result " + value + " does not fit " + place);
  }

  private static Class<?> naturalClass(Type type) {
    return switch (type.kind) {
      case "bool" -> Boolean.class;
      case "int" -> Integer.class;
      case "long" -> Long.class;
      case "double" -> Double.class;
      case "decimal" -> BigDecimal.class;
      case "string" -> String.class;
      case "date" -> LocalDate.class;
      case "time" -> LocalTime.class;
      case "datetime" -> LocalDateTime.class;
      case "instant" -> Instant.class;
      case "duration" -> Duration.class;
      case "ip" -> InetAddress.class;
      case "list" -> List.class;
      case "record", "map" -> Map.class;
      default -> Void.class;
    };
  }

  private static Class<?> erased(java.lang.reflect.Type generic) {
    var raw = generic instanceof ParameterizedType applied ? applied.getRawType() : generic;
    return raw instanceof Class<?> plain ? plain : Object.class;
  }

  private static java.lang.reflect.Type parameter(java.lang.reflect.Type generic) {
    return generic instanceof ParameterizedType applied
        ? applied.getActualTypeArguments()[0]
        : Object.class;
  }
}
