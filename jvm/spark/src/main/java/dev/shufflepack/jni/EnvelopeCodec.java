package dev.shufflepack.jni;

import dev.shufflepack.metrics.CodecMetrics;
import java.io.IOException;
import java.util.function.LongUnaryOperator;

/**
 * Compresses Kudo records into envelopes on the GPU, and opens those on either device. Internal to
 * shufflepack, and safe to share. It needs {@link NativeLibrary#load} first.
 *
 * <p>Memory is given by its address, and trusted to be as long as is said. Streams, contexts and
 * allocators are as for {@link DeviceCodec}, but {@code scratch} is not called if none is needed.
 * Damage is an {@link IOException}.
 */
public final class EnvelopeCodec {
  /**
   * Replaces the device records that shrink by envelopes, in place, and closes the gaps. Nothing is
   * changed before {@code scratch} has returned.
   *
   * @param offsets the device address of {@code recordCount + 1} longs, from 0 to {@code
   *     recordsBytes}, which are rewritten
   * @param schema for each column, depth first and parents first, cuDF's type ID and its number of
   *     children: none for strings, and one for lists
   * @return the new length of the records
   */
  public long seal(
      long records,
      long recordsBytes,
      long offsets,
      int recordCount,
      int[] schema,
      long stream,
      LongUnaryOperator scratch) {
    long startNanos = System.nanoTime();
    try (DeviceBatch batch =
        DeviceBatch.toSeal(records, recordsBytes, offsets, recordCount, schema, stream)) {
      long sealedBytes = batch.seal(allocate(batch, scratch), stream);
      CodecMetrics.GPU.compress.count(startNanos, recordsBytes, sealedBytes);
      return sealedBytes;
    }
  }

  /** The length that one whole record in host memory had before {@link #seal}. */
  public long plainBytes(long record, long recordBytes) throws IOException {
    return readPlainBytes(record, recordBytes);
  }

  /**
   * The Kudo header of the record in an envelope, or null if this is no envelope. Ask it of every
   * record, as a damaged envelope may look like any.
   *
   * @param body in host memory
   */
  public byte[] plainHeader(byte[] header, long body, long bodyBytes) throws IOException {
    try {
      return readPlainHeader(header, body, bodyBytes);
    } catch (IOException damage) {
      CodecMetrics.CPU.damagedFrames.inc();
      throw damage;
    }
  }

  /** Decodes an envelope on the CPU into the body of its record, which must fill the output. */
  public void openOnHost(byte[] header, long body, long bodyBytes, long output, long outputBytes)
      throws IOException {
    long startNanos = System.nanoTime();
    try {
      decodeOnHost(header, body, bodyBytes, output, outputBytes);
    } catch (IOException damage) {
      CodecMetrics.CPU.damagedFrames.inc();
      throw damage;
    }
    CodecMetrics.CPU.decompress.count(startNanos, bodyBytes, outputBytes);
  }

  /**
   * Fills {@code output}, on the device, with the plain form of some whole records. The last kernel
   * may still be queued on return, so the upload and the scratch must be freed in stream order.
   *
   * @param host envelopes and plain records, back to back
   * @param device an upload of the same bytes
   * @param offsets where each record starts, and where the last ends
   */
  public void openOnDevice(
      long host,
      long device,
      long[] offsets,
      long output,
      long outputBytes,
      long stream,
      LongUnaryOperator scratch)
      throws IOException {
    long startNanos = System.nanoTime();
    try (DeviceBatch batch = DeviceBatch.toOpen(host, device, offsets, output, outputBytes)) {
      batch.open(allocate(batch, scratch), stream);
    } catch (IOException damage) {
      CodecMetrics.GPU.damagedFrames.inc();
      throw damage;
    }
    CodecMetrics.GPU.decompress.count(startNanos, offsets[offsets.length - 1], outputBytes);
  }

  private static long allocate(DeviceBatch batch, LongUnaryOperator scratch) {
    long bytes = batch.scratchBytes();
    return bytes == 0 ? 0 : scratch.applyAsLong(bytes);
  }

  private static native long readPlainBytes(long record, long recordBytes) throws IOException;

  private static native byte[] readPlainHeader(byte[] header, long body, long bodyBytes)
      throws IOException;

  private static native void decodeOnHost(
      byte[] header, long body, long bodyBytes, long output, long outputBytes) throws IOException;
}
