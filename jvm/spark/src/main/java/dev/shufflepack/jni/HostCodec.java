package dev.shufflepack.jni;

import java.io.IOException;

/**
 * The CPU codec, a frame of a stream at a time. Its native scratch belongs to the calling thread,
 * so only a stream that is written in part has anything to close. Internal to shufflepack, and
 * needs {@link NativeLibrary#load} first.
 */
public final class HostCodec {
  /** So many bytes tell the length of a frame, which may be shorter. */
  public static final int HEADER_BYTES = 16;

  /** How much of a stream to gather before {@link #compress} is first called. */
  public static final int WINDOW_BYTES = 128 * 1024;

  /** For {@link #compress}, in place of the affordable bytes: no more input is to come. */
  public static final int ENDS_STREAM = -1;

  /** Where {@link #compress} reports how many bytes of its input the frame holds. */
  public static final int TAKEN_BYTES = 0;

  /** Where {@link #compress} reports the length of the frame. */
  public static final int FRAME_BYTES = 1;

  /** Where {@link #compress} reports how much input its next call should have. */
  public static final int NEXT_WINDOW_BYTES = 2;

  /** Where {@link #compress} reports how many of the taken bytes it did not code as columns. */
  public static final int BYTES_NOT_AS_COLUMNS = 3;

  /** How many lengths {@link #compress} reports. */
  public static final int COMPRESS_LENGTHS = 4;

  /** Where {@link #decompress} reports how many bytes it decoded. */
  public static final int DECODED_BYTES = 0;

  /** Where {@link #decompress} reports the length of the next frame, or 0 at the input's end. */
  public static final int NEXT_FRAME_BYTES = 1;

  private HostCodec() {}

  /**
   * Makes frame number {@code index} of a stream from the start of some input. It makes none if it
   * needs more input first, which it never does where the input ends the stream.
   *
   * @param stream a number that no other stream has
   * @param affordableBytes the most input that it should ask for, but for a Kudo record; or {@link
   *     #ENDS_STREAM}
   * @param lengths receives {@link #TAKEN_BYTES}, {@link #FRAME_BYTES}, {@link #NEXT_WINDOW_BYTES}
   *     and {@link #BYTES_NOT_AS_COLUMNS}
   * @return the array that starts with the frame: {@code frame} if it fits, or a new one
   */
  public static native byte[] compress(
      byte[] input,
      int offset,
      int length,
      long stream,
      int index,
      int affordableBytes,
      byte[] frame,
      int[] lengths);

  /** Frees what {@link #compress} keeps of a stream between its first frame and its last. */
  public static native void abandon(long stream);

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
