package org.rowmatch;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The numbers of the format that the crate {@code rowmatch-wire} defines. */
final class Wire {
  // The tags of values.
  static final byte NULL = 0;
  static final byte FALSE = 1;
  static final byte TRUE = 2;
  static final byte INT = 3;
  static final byte LONG = 4;
  static final byte DOUBLE = 5;
  static final byte DECIMAL = 6;
  static final byte STRING = 7;
  static final byte DATE = 8;
  static final byte TIME = 9;
  static final byte DATETIME = 10;
  static final byte INSTANT = 11;
  static final byte DURATION = 12;
  static final byte LIST = 13;
  static final byte RECORD = 14;
  static final byte PARTIAL = 15;
  static final byte ABSENT = 16;
  static final byte JSON = 17;
  static final byte REFUSED = 18;
  static final byte FLOAT = 19;
  static final byte WIDE_DECIMAL = 20;
  static final byte IP = 21;
  static final byte OBJECT = 22;
  static final byte BYTES = 23;

  // Requests.
  static final byte MATCH = 0;
  static final byte DECIDE = 1;
  static final byte WHY = 3;
  static final byte CONSTANTS = 4;
  static final byte DESCRIBE = 5;
  static final byte FILES = 6;

  /** Asks for each value of a result as its own kind. */
  static final byte TYPED_FORMS = 0;

  // The statuses of replies.
  static final byte OK = 0;
  static final byte EVENT_FAILED = 1;
  static final byte INVALID = 2;

  static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Wire() {}
}
