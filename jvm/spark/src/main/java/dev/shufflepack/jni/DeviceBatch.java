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

  /** Plans {@link #seal}, for which it reads the records and waits for the stream. */
  static DeviceBatch toSeal(
      long records, long recordsBytes, long offsets, int recordCount, int[] schema, long stream) {
    return new DeviceBatch(planSeal(records, recordsBytes, offsets, recordCount, schema, stream));
  }

  /** Plans {@link #open}. */
  static DeviceBatch toOpen(long host, long device, long[] offsets, long output, long outputBytes)
      throws IOException {
    return new DeviceBatch(planOpen(host, device, offsets, output, outputBytes));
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

  /** Rewrites the records and their offsets, waits for the stream, and returns their length. */
  long seal(long scratchAddress, long stream) {
    return seal(handle, scratchAddress, stream);
  }

  /** Decodes the envelopes, waits to learn of any damage, and queues the rest. */
  void open(long scratchAddress, long stream) throws IOException {
    open(handle, scratchAddress, stream);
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

  private static native long planSeal(
      long records, long recordsBytes, long offsets, int recordCount, int[] schema, long stream);

  private static native long planOpen(
      long host, long device, long[] offsets, long output, long outputBytes) throws IOException;

  private static native long scratchBytes(long handle);

  private static native long[] encode(long handle, long scratchAddress, long stream);

  private static native void write(long handle, long[] outputs);

  private static native void decode(long handle, long scratchAddress, long stream)
      throws IOException;

  private static native long seal(long handle, long scratchAddress, long stream);

  private static native void open(long handle, long scratchAddress, long stream) throws IOException;

  private static native void free(long handle);
}
