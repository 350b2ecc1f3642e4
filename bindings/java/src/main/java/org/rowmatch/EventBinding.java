package org.rowmatch;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Makes one method handle that writes all fields of a record or a bean, which the JIT inlines. */
final class EventBinding {
  private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
  private static final MethodType WRITES = methodType(void.class, Writer.class, Object.class);

  /** The classes for which {@link Writer} has a method {@code value}. */
  private static final Set<Class<?>> DIRECT =
      Set.of(
          boolean.class,
          int.class,
          long.class,
          float.class,
          double.class,
          String.class,
          BigDecimal.class,
          LocalDate.class);

  private static final Set<Class<?>> COLLECTIONS = Set.of(Collection.class, List.class, Set.class);

  private EventBinding() {}

  /** As {@link #of}, but an object that does not fit fails its event. */
  static MethodHandle orRefusal(Class<?> source, ValueWriter record) {
    try {
      return of(source, record);
    } catch (IllegalArgumentException unfit) {
      return constant("refusal", methodType(void.class, String.class), unfit.getMessage());
    }
  }

  /** A handle that takes a writer and an object of the class {@code source}. */
  static MethodHandle of(Class<?> source, ValueWriter record) {
    List<AccessibleObject> properties = propertiesFor(source, record.type);
    List<MethodHandle> steps = new ArrayList<>();
    steps.add(constant("tag", methodType(Writer.class, byte.class), Wire.RECORD));
    for (int i = 0; i < record.fields.length; i++) {
      steps.add(step(getter(properties.get(i)), record.fields[i]));
    }
    return inOrder(steps);
  }

  /** Throws if the declarations show that no object of the class {@code source} can fit. */
  static void check(Class<?> source, ValueWriter record) {
    of(source, record);
    List<AccessibleObject> properties = propertiesFor(source, record.type);
    for (int i = 0; i < record.fields.length; i++) {
      var declared =
          properties.get(i) instanceof Field field
              ? field.getGenericType()
              : ((Method) properties.get(i)).getGenericReturnType();
      checkValue(declared, record.fields[i], record.type.names[i]);
    }
  }

  private static void checkValue(java.lang.reflect.Type declared, ValueWriter value, String name) {
    if (declared instanceof ParameterizedType generic) {
      var item = generic.getActualTypeArguments()[0];
      if (generic.getRawType() == Optional.class) {
        checkValue(item, value, name);
      } else if (value.element != null && COLLECTIONS.contains(generic.getRawType())) {
        checkValue(item, value.element, name);
      }
    } else if (declared instanceof Class<?> given && given.isRecord() && value.type.isRecord()) {
      check(given, value);
    } else if (declared instanceof Class<?> given) {
      Class<?> boxed = methodType(given).wrap().returnType();
      boolean isNumber = Number.class.isAssignableFrom(boxed);
      boolean isUnfit =
          switch (value.type.kind) {
            case "int", "long" -> boxed == String.class || boxed == Boolean.class;
            case "bool" -> boxed == String.class || isNumber;
            case "double", "decimal" -> boxed == Boolean.class;
            default -> boxed == Boolean.class || isNumber;
          };
      if (isUnfit) {
        throw new IllegalArgumentException(
            "a %s cannot be the field `%s` of type %s"
                .formatted(given.getTypeName(), name, value.type.text));
      }
    }
  }

  /** The property of each field of {@code record}. */
  private static List<AccessibleObject> propertiesFor(Class<?> source, Type record) {
    Map<String, AccessibleObject> properties = properties(source);
    List<String> unclaimed = new ArrayList<>(properties.keySet());
    unclaimed.removeAll(record.positions.keySet());
    List<AccessibleObject> chosen = new ArrayList<>();
    for (String name : record.names) {
      String found = properties.containsKey(name) ? name : Names.find(name, unclaimed);
      if (found == null) {
        throw new IllegalArgumentException(
            "a %s has no property for the field `%s`".formatted(source.getTypeName(), name));
      }
      chosen.add(properties.get(found));
    }
    return chosen;
  }

  /** The components of a record, or else the public getters and fields. */
  private static Map<String, AccessibleObject> properties(Class<?> source) {
    Map<String, AccessibleObject> properties = new TreeMap<>();
    if (source.isRecord()) {
      for (var component : source.getRecordComponents()) {
        properties.put(component.getName(), component.getAccessor());
      }
      return properties;
    }
    for (Field field : source.getFields()) {
      if (!Modifier.isStatic(field.getModifiers())) {
        properties.putIfAbsent(field.getName(), field);
      }
    }
    for (Method method : source.getMethods()) {
      String name = method.getName();
      if (method.getParameterCount() > 0
          || method.getReturnType() == void.class
          || method.getDeclaringClass() == Object.class
          || Modifier.isStatic(method.getModifiers())) {
        continue;
      }
      if (name.matches("(get|is)\\P{Ll}.*")) {
        String rest = name.substring(name.startsWith("is") ? 2 : 3);
        properties.put(Character.toLowerCase(rest.charAt(0)) + rest.substring(1), method);
      }
      // The getter of a field `isOpen` is `isOpen`, too.
      if (name.matches("is\\P{Ll}.*")) {
        properties.putIfAbsent(name, method);
      }
    }
    return properties;
  }

  private static MethodHandle getter(AccessibleObject property) {
    property.trySetAccessible();
    try {
      return property instanceof Field field
          ? LOOKUP.unreflectGetter(field)
          : LOOKUP.unreflect((Method) property);
    } catch (IllegalAccessException closed) {
      throw new IllegalArgumentException(
          "cannot read " + property + "; open its package to org.rowmatch", closed);
    }
  }

  private static MethodHandle step(MethodHandle getter, ValueWriter field) {
    Class<?> given = getter.type().returnType();
    MethodHandle write =
        DIRECT.contains(given)
            ? method(Writer.class, "value", methodType(void.class, given))
            : method(ValueWriter.class, "write", WRITES).bindTo(field);
    MethodType reads = methodType(write.type().parameterType(1), Object.class);
    return MethodHandles.filterArguments(write, 1, getter.asType(reads));
  }

  /** A tree and not a chain, since the JIT inlines only so deep. */
  private static MethodHandle inOrder(List<MethodHandle> steps) {
    int half = steps.size() / 2;
    return half == 0
        ? steps.get(0)
        : MethodHandles.foldArguments(
            inOrder(steps.subList(half, steps.size())), inOrder(steps.subList(0, half)));
  }

  /** A step that calls a method of the writer with {@code argument}. */
  private static MethodHandle constant(String name, MethodType type, Object argument) {
    MethodHandle call =
        MethodHandles.insertArguments(method(Writer.class, name, type), 1, argument);
    return MethodHandles.dropArguments(call, 1, Object.class).asType(WRITES);
  }

  static MethodHandle method(Class<?> owner, String name, MethodType type) {
    try {
      return LOOKUP.findVirtual(owner, name, type);
    } catch (ReflectiveOperationException missing) {
      throw new AssertionError(missing);
    }
  }
}
