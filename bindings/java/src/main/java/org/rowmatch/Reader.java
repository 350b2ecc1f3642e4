package org.rowmatch;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a reply. Nothing that it makes can be changed, so results may be shared. */
final class Reader {
  private final byte[] bytes;
  int at;

  Reader(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Reads the status, and throws what it calls for. */
  Reader checked() {
    byte status = bytes[at++];
    if (status != Wire.OK) {
      throw failure(status);
    }
    return this;
  }

  private RuntimeException failure(byte status) {
    return switch (status) {
      case Wire.EVENT_FAILED -> new EventException(EventError.of(data()), -1);
      case Wire.INVALID -> new ModelException(text());
      default -> new RowmatchException(text());
    };
  }

  int int32() {
    at += 4;
    return (int) Wire.INTS.get(bytes, at - 4);
  }

  long int64() {
    at += 8;
    return (long) Wire.LONGS.get(bytes, at - 8);
  }

  String text() {
    int length = int32();
    at += length;
    return new String(bytes, at - length, length, StandardCharsets.UTF_8);
  }

  private byte[] blob() {
    int length = int32();
    at += length;
    return Arrays.copyOfRange(bytes, at - length, at);
  }

  /** A value that holds no record, as the type that the caller knows it to have. */
  @SuppressWarnings("unchecked")
  <T> T data() {
    return (T) value(null);
  }

  /** The member {@code name} of such a value. */
  @SuppressWarnings("unchecked")
  static <T> T member(Map<String, ?> data, String name) {
    return (T) data.get(name);
  }

  Object value(Type type) {
    byte tag = bytes[at++];
    return switch (tag) {
      case Wire.NULL -> null;
      case Wire.FALSE -> Boolean.FALSE;
      case Wire.TRUE -> Boolean.TRUE;
      case Wire.INT -> Integer.valueOf(int32());
      case Wire.LONG -> Long.valueOf(int64());
      case Wire.DOUBLE -> Double.valueOf(Double.longBitsToDouble(int64()));
      case Wire.DECIMAL -> decimal();
      case Wire.STRING -> text();
      default -> rarerValue(tag, type);
    };
  }

  private Object rarerValue(byte tag, Type type) {
    return switch (tag) {
      case Wire.LIST -> list(type == null ? null : type.element);
      case Wire.RECORD -> record(type);
      case Wire.DATE -> LocalDate.ofEpochDay(int64());
      case Wire.TIME -> LocalTime.ofNanoOfDay(int64());
      case Wire.DATETIME -> LocalDateTime.ofEpochSecond(int64(), int32(), ZoneOffset.UTC);
      case Wire.INSTANT -> Instant.ofEpochSecond(int64(), int32());
      case Wire.DURATION -> Duration.ofSeconds(int64(), int32());
      case Wire.WIDE_DECIMAL -> wideDecimal();
      case Wire.IP -> address();
      case Wire.OBJECT -> object(type == null ? null : type.element);
      case Wire.BYTES -> blob();
      default -> throw new AssertionError("a reply has the tag " + tag);
    };
  }

  private BigDecimal decimal() {
    int scale = int32();
    return BigDecimal.valueOf(int64(), scale);
  }

  private BigDecimal wideDecimal() {
    int scale = int32();
    byte[] digits = ByteBuffer.allocate(16).putLong(8, int64()).putLong(0, int64()).array();
    return new BigDecimal(new BigInteger(digits), scale);
  }

  private InetAddress address() {
    try {
      return InetAddress.getByAddress(blob());
    } catch (UnknownHostException wrongLength) {
      throw new AssertionError(wrongLength);
    }
  }

  private List<Object> list(Type element) {
    int count = int32();
    if (count == 0) {
      return Collections.emptyList();
    }
    Object[] items = new Object[count];
    for (int i = 0; i < count; i++) {
      items[i] = value(element);
    }
    return Collections.unmodifiableList(Arrays.asList(items));
  }

  private RecordMap record(Type type) {
    Object[] values = new Object[type.fields.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = value(type.fields[i]);
    }
    return new RecordMap(type, values);
  }

  private Map<String, Object> object(Type member) {
    Map<String, Object> members = new LinkedHashMap<>();
    for (int left = int32(); left > 0; left--) {
      members.put(text(), value(member));
    }
    return Collections.unmodifiableMap(members);
  }
}
