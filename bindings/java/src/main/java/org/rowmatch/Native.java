package org.rowmatch;

/**
 * The functions of the crate in {@code native}. A model is an address that a {@link Handle} owns.
 */
final class Native {
  static {
    NativeLibrary.load();
  }

  private Native() {}

  static native byte[] load(byte[] request);

  static native void retain(long model);

  static native void release(long model);

  /** Gives null if the reply has taken the place of the request. */
  static native byte[] serveInPlace(long model, long buffer, int capacity);

  static native byte[] serve(long model, byte[] request);

  static native byte[] checkReplaces(long model, byte[] request);

  static native byte[] join(long model, byte[] request);

  static native byte[] watch(long model);

  static native byte[] nextChange(long changes);

  static native void unwatch(long watch);

  static native int fieldMeant(byte[] request);

  static native long addressOf(java.nio.ByteBuffer buffer);
}
