package org.rowmatch;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One owner's share of a native model. It is given up once the handle is closed and no call uses
 * it, or else when the garbage collector finds the handle unused.
 */
final class Handle {
  static final Cleaner CLEANER = Cleaner.create();
  private static final AtomicLong IDS = new AtomicLong();

  /** What a session remembers of it. Storing a reference would cost a barrier on each call. */
  private final long id = IDS.incrementAndGet();

  final long address;
  final Schema schema;
  final long version;
  private final Cleaner.Cleanable release;
  private volatile boolean isClosed;

  /** Takes over the model in a reply to a load. */
  Handle(Reader loaded) {
    this(loaded.checked().int64(), null, 1);
  }

  private Handle(long address, Schema known, long version) {
    this.address = address;
    this.version = version;
    release = CLEANER.register(this, () -> Native.release(address));
    schema = known != null ? known : new Schema(address);
  }

  /** Starts a call, which must {@link #leave}. Gives null if the handle is closed. */
  Session enter() {
    Session session = Session.acquire(id);
    if (isClosed) {
      leave(session);
      return null;
    }
    return session;
  }

  void leave(Session session) {
    // There is no fence here. Should this and a close miss each other, the cleaner steps in.
    session.release();
    if (isClosed) {
      releaseIfIdle();
    }
    Reference.reachabilityFence(this);
  }

  void close() {
    isClosed = true;
    releaseIfIdle();
  }

  private void releaseIfIdle() {
    if (!Session.isUsing(id)) {
      release.clean();
    }
  }

  /** Another handle to the same model. Only during a call. */
  Handle share(long version) {
    Native.retain(address);
    return new Handle(address, schema, version);
  }

  /** The reply to a request that need not be quick. Only during a call. */
  Reader serve(Writer request) {
    return new Reader(Native.serve(address, request.toArray())).checked();
  }
}
