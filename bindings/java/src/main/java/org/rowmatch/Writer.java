package org.rowmatch;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.UUID;

/** Writes a request. Each {@code value} writes a tag and what follows it. */
final class Writer {
  private static final String HALF_A_PAIR = "the string has half of a surrogate pair";
  private static final long MOST_SECONDS = 8_000_000_000_000L;

  private final byte[] home;
  byte[] bytes;
  int at;

  Writer() {
    this(new byte[64]);
  }

  Writer(byte[] home) {
    this.home = home;
    this.bytes = home;
  }

  /** Empties it, and lets go of the room that a large request took. */
  void clear() {
    at = 0;
    if (bytes != home) {
      bytes = home;
    }
  }

  byte[] toArray() {
    return Arrays.copyOf(bytes, at);
  }

  /** Makes room for so many bytes, and gives the position of the first. */
  private int reserve(int count) {
    int start = at;
    if (count > bytes.length - start) {
      bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(start, count), 2 * bytes.length));
    }
    at = start + count;
    return start;
  }

  Writer tag(byte tag) {
    int start = reserve(1);
    bytes[start] = tag;
    return this;
  }

  Writer int32(int number) {
    int start = reserve(4);
    Wire.INTS.set(bytes, start, number);
    return this;
  }

  Writer int64(long number) {
    int start = reserve(8);
    Wire.LONGS.set(bytes, start, number);
    return this;
  }

  /** Leaves room for a count that {@link #setCount} writes later. */
  int laterCount() {
    return reserve(4);
  }

  void setCount(int position, int count) {
    Wire.INTS.set(bytes, position, count);
  }

  Writer blob(byte[] content) {
    int start = int32(content.length).reserve(content.length);
    System.arraycopy(content, 0, bytes, start, content.length);
    return this;
  }

  /** A name or a message, where a broken character does no harm. */
  Writer text(String text) {
    return blob(text.getBytes(StandardCharsets.UTF_8));
  }

  Writer optionalText(String text) {
    return text == null ? tag(Wire.NULL) : tag(Wire.STRING).text(text);
  }

  Writer texts(Collection<String> texts) {
    int32(texts.size());
    texts.forEach(this::text);
    return this;
  }

  void refusal(String why) {
    tag(Wire.REFUSED).text(why);
  }

  void value(boolean flag) {
    tag(flag ? Wire.TRUE : Wire.FALSE);
  }

  void value(int number) {
    int start = reserve(5);
    bytes[start] = Wire.INT;
    Wire.INTS.set(bytes, start + 1, number);
  }

  void value(long number) {
    tagged(Wire.LONG, number);
  }

  void value(float number) {
    tag(Wire.FLOAT).int32(Float.floatToRawIntBits(number));
  }

  void value(double number) {
    tagged(Wire.DOUBLE, Double.doubleToRawLongBits(number));
  }

  private void tagged(byte tag, long number) {
    int start = reserve(9);
    bytes[start] = tag;
    Wire.LONGS.set(bytes, start + 1, number);
  }

  void value(String text) {
    if (text == null) {
      tag(Wire.NULL);
      return;
    }
    int length = text.length();
    int start = reserve(5 + length);
    byte[] into = bytes;
    int all = 0;
    for (int i = 0; i < length; i++) {
      char letter = text.charAt(i);
      all |= letter;
      into[start + 5 + i] = (byte) letter;
    }
    into[start] = Wire.STRING;
    Wire.INTS.set(into, start + 1, length);
    if (all >= 0x80) {
      at = start;
      unicode(Wire.STRING, text);
    }
  }

  /** Writes any text. Java would put a question mark in the place of a broken character. */
  void unicode(byte tag, String text) {
    byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && Character.isBmpCodePoint(text.codePointAt(i++))) {
        refusal(HALF_A_PAIR);
        return;
      }
    }
    tag(tag).blob(encoded);
  }

  void value(BigDecimal number) {
    if (number == null) {
      tag(Wire.NULL);
    } else if (number.precision() <= 18) {
      // Unlike `unscaledValue`, this makes no BigInteger.
      long digits = number.scaleByPowerOfTen(number.scale()).longValue();
      tag(Wire.DECIMAL).int32(number.scale()).int64(digits);
    } else {
      tag(Wire.JSON).text(number.toString());
    }
  }

  void value(LocalDate day) {
    if (day == null) {
      tag(Wire.NULL);
    } else {
      tagged(Wire.DATE, day.toEpochDay());
    }
  }

  /** The time that rules see as now, or null. */
  Writer asOf(Instant time) {
    if (time == null) {
      return tag(Wire.NULL);
    }
    if (Math.abs(time.getEpochSecond()) > MOST_SECONDS) {
      throw new IllegalArgumentException("asOf is out of range: " + time);
    }
    moment(Wire.INSTANT, time);
    return this;
  }

  private void moment(byte tag, Instant time) {
    tag(tag).int64(time.getEpochSecond()).int32(time.getNano());
  }

  /** Writes null or a scalar, and says whether it was one. */
  boolean scalar(Object value) {
    if (value instanceof String text) {
      value(text);
    } else if (value instanceof Integer number) {
      value(number.intValue());
    } else if (value instanceof Double number) {
      value(number.doubleValue());
    } else if (value instanceof Boolean flag) {
      value(flag.booleanValue());
    } else if (value instanceof Long number) {
      value(number.longValue());
    } else if (value == null) {
      tag(Wire.NULL);
    } else {
      return rarerScalar(value);
    }
    return true;
  }

  private boolean rarerScalar(Object value) {
    if (value instanceof BigDecimal number) {
      value(number);
    } else if (value instanceof LocalDate day) {
      value(day);
    } else if (value instanceof Enum<?> constant) {
      value(constant.name());
    } else if (value instanceof Instant time) {
      moment(Wire.INSTANT, time);
    } else if (value instanceof OffsetDateTime time) {
      moment(Wire.INSTANT, time.toInstant());
    } else if (value instanceof ZonedDateTime time) {
      moment(Wire.INSTANT, time.toInstant());
    } else if (value.getClass() == Date.class) {
      // Its subclasses in java.sql stand for times in the zone of the machine.
      moment(Wire.INSTANT, ((Date) value).toInstant());
    } else if (value instanceof LocalDateTime time) {
      moment(Wire.DATETIME, time.toInstant(ZoneOffset.UTC));
    } else if (value instanceof LocalTime time) {
      tagged(Wire.TIME, time.toNanoOfDay());
    } else if (value instanceof Duration length) {
      tag(Wire.DURATION).int64(length.getSeconds()).int32(length.getNano());
    } else if (value instanceof Short || value instanceof Byte) {
      value(((Number) value).intValue());
    } else if (value instanceof Float number) {
      value(number.floatValue());
    } else if (value instanceof BigInteger number) {
      value(new BigDecimal(number));
    } else if (value instanceof InetAddress address) {
      value(address.getHostAddress());
    } else if (value instanceof Character
        || value instanceof UUID
        || value instanceof CharSequence) {
      value(value.toString());
    } else {
      return false;
    }
    return true;
  }
}
