package dev.shufflepack.jni;

import java.io.IOException;

/**
 * The CPU codec, a frame of a stream at a time. Its native scratch belongs to the calling thread,
 * so there is nothing to close. Internal to shufflepack.
 */
public final class HostCodec {
  /** The length of a frame's header, which is enough to tell the length of the frame. */
  public static final int HEADER_BYTES = 16;

  /** Where {@link #decompress} reports how many bytes it decoded. */
  public static final int DECODED_BYTES = 0;

  /** Where {@link #decompress} reports the length of the next frame, or 0 at the input's end. */
  public static final int NEXT_FRAME_BYTES = 1;

  private HostCodec() {}

  /** Must be called before any other method. */
  public static void load() {
    NativeLibrary.require();
  }

  /** The most that {@link #compress} can write for {@code inputBytes}. */
  public static native int maxFrameBytes(int inputBytes);

  /**
   * Writes frame number {@code index} of a stream to the start of {@code frame}.
   *
   * @return the length of the frame
   */
  public static native int compress(
      byte[] input, int offset, int length, int index, boolean last, byte[] frame);

  /**
   * The length of the frame whose header, the first of some input, is {@code header[0, length)}.
   *
   * @throws IOException if the header is damaged, cut short or not the start of a stream
   */
  public static native int firstFrameBytes(byte[] header, int length) throws IOException;

  /**
   * Decodes and verifies a frame. {@code input[0, length)} is that frame and, unless the input ends
   * there, the next one's header, so that a reader needs one call a frame.
   *
   * @param lengths receives {@link #DECODED_BYTES} and {@link #NEXT_FRAME_BYTES}
   * @return the array that starts with the decoded bytes: {@code output} if they fit, or a new one
   * @throws IOException if either part is damaged or cut short, or a frame is lost or repeated
   */
  public static native byte[] decompress(byte[] input, int length, byte[] output, int[] lengths)
      throws IOException;
}
