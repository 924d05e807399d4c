package dev.shufflepack.spark;

import dev.shufflepack.jni.HostCodec;

/**
 * A thread's array for one compressed frame. A task may hold 200 streams open but works on one
 * frame at a time, so no stream keeps such an array of its own.
 */
final class FrameScratch {
  /** Room for any frame that {@link FrameOutputStream} writes, and for the header after it. */
  private static final int BYTES =
      HostCodec.maxFrameBytes(FrameOutputStream.FRAME_INPUT_BYTES) + HostCodec.HEADER_BYTES;

  private static final ThreadLocal<byte[]> IDLE = new ThreadLocal<>();

  private FrameScratch() {}

  /** Takes the array away until it is given back, as a stream may wrap another of ours. */
  static byte[] borrow() {
    byte[] scratch = IDLE.get();
    IDLE.set(null);
    return scratch == null ? new byte[BYTES] : scratch;
  }

  static void giveBack(byte[] scratch) {
    IDLE.set(scratch);
  }
}
