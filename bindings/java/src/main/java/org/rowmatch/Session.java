package org.rowmatch;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The buffers of one call, and the mark that keeps its model from being freed.
 *
 * <p>Sessions are in a pool, where each thread has a favourite. A thread-local would cost a buffer
 * for every virtual thread, pin the class loader, and fail a getter that calls a model itself.
 */
final class Session {
  private static final int CAPACITY = 8192;
  private static final VarHandle MARKS = MethodHandles.arrayElementVarHandle(long[].class);

  /** Where the mark lies in its array, so that it has a cache line to itself. */
  private static final int MIDDLE = 8;

  private static volatile Session[] pool =
      grown(new Session[0], Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors()));

  /** The id of the handle that is being called, or 0. */
  private final long[] mark = new long[2 * MIDDLE];

  private final byte[] bytes = new byte[CAPACITY];
  final Writer request = new Writer(bytes);
  private final Reader reply = new Reader(bytes);
  private final ByteBuffer shared =
      ByteBuffer.allocateDirect(CAPACITY).order(ByteOrder.LITTLE_ENDIAN);
  private final long address = Native.addressOf(shared);

  static Session acquire(long handle) {
    Session[] all = pool;
    int favourite = (int) Thread.currentThread().getId();
    Session session = all[favourite & (all.length - 1)];
    return session.take(handle) ? session : acquireOther(handle, favourite);
  }

  private static Session acquireOther(long handle, int favourite) {
    while (true) {
      Session[] all = pool;
      for (int i = 1; i <= all.length; i++) {
        Session session = all[(favourite + i) & (all.length - 1)];
        if (session.take(handle)) {
          return session;
        }
      }
      synchronized (Session.class) {
        if (pool == all) {
          pool = grown(all, 2 * all.length);
        }
      }
    }
  }

  private static Session[] grown(Session[] old, int size) {
    Session[] all = Arrays.copyOf(old, size);
    for (int i = old.length; i < size; i++) {
      all[i] = new Session();
    }
    return all;
  }

  static boolean isUsing(long handle) {
    return Arrays.stream(pool).anyMatch(it -> (long) MARKS.getVolatile(it.mark, MIDDLE) == handle);
  }

  private boolean take(long handle) {
    return MARKS.compareAndSet(mark, MIDDLE, 0L, handle);
  }

  void release() {
    request.clear();
    MARKS.setRelease(mark, MIDDLE, 0L);
  }

  /** The reply to {@link #request}. */
  Reader exchange(Handle model) {
    if (request.at > CAPACITY) {
      return model.serve(request);
    }
    send(request.bytes, request.at);
    byte[] tooLong = Native.serveInPlace(model.address, address, CAPACITY);
    if (tooLong != null) {
      return new Reader(tooLong).checked();
    }
    receive(shared.getInt(0));
    reply.at = 0;
    return reply.checked();
  }

  // A few words are copied sooner one by one than by the JVM's routine.
  private void send(byte[] from, int length) {
    if (length > 32) {
      shared.put(0, from, 0, length);
      return;
    }
    shared.putLong(0, (long) Wire.LONGS.get(from, 0));
    shared.putLong(8, (long) Wire.LONGS.get(from, 8));
    shared.putLong(16, (long) Wire.LONGS.get(from, 16));
    shared.putLong(24, (long) Wire.LONGS.get(from, 24));
  }

  private void receive(int length) {
    if (length > 16) {
      shared.get(4, bytes, 0, length);
      return;
    }
    Wire.LONGS.set(bytes, 0, shared.getLong(4));
    Wire.LONGS.set(bytes, 8, shared.getLong(12));
  }
}
