package dev.shufflepack.jni;

import java.io.IOException;

/**
 * The native state of one batch on the GPU, between the steps at which the caller allocates.
 *
 * <p>A {@code long[]} of slices holds the address and then the length of each device buffer. The
 * native side trusts them, so they must be live memory of the thread's current CUDA context.
 */
final class DeviceBatch implements AutoCloseable {
  private long handle;

  private DeviceBatch(long handle) {
    this.handle = handle;
  }

  /**
   * Plans {@link #encode} and {@link #write}. {@code metadata} is cuDF's packed metadata of all the
   * tables, back to back.
   */
  static DeviceBatch toCompress(
      long[] inputs, byte[] metadata, int[] metadataBytes, TableFormat format, long lz4ChunkBytes) {
    boolean lz4 = format == TableFormat.LZ4;
    return new DeviceBatch(planCompress(inputs, metadata, metadataBytes, lz4, lz4ChunkBytes));
  }

  /** Plans {@link #decode}. */
  static DeviceBatch toDecompress(long[] inputs, long[] outputs, long lz4ChunkBytes) {
    return new DeviceBatch(planDecompress(inputs, outputs, lz4ChunkBytes));
  }

  long scratchBytes() {
    return scratchBytes(handle);
  }

  /** Encodes into the scratch, waits for the stream, and returns each table's compressed length. */
  long[] encode(long scratchAddress, long stream) {
    return encode(handle, scratchAddress, stream);
  }

  /** Queues the filling of {@code outputs}, which have exactly the lengths from {@link #encode}. */
  void write(long[] outputs) {
    write(handle, outputs);
  }

  /** Decodes into the planned outputs, and waits for the stream to learn of any damage. */
  void decode(long scratchAddress, long stream) throws IOException {
    decode(handle, scratchAddress, stream);
  }

  @Override
  public void close() {
    long closing = handle;
    handle = 0;
    free(closing);
  }

  private static native long planCompress(
      long[] inputs, byte[] metadata, int[] metadataBytes, boolean lz4, long lz4ChunkBytes);

  private static native long planDecompress(long[] inputs, long[] outputs, long lz4ChunkBytes);

  private static native long scratchBytes(long handle);

  private static native long[] encode(long handle, long scratchAddress, long stream);

  private static native void write(long handle, long[] outputs);

  private static native void decode(long handle, long scratchAddress, long stream)
      throws IOException;

  private static native void free(long handle);
}
