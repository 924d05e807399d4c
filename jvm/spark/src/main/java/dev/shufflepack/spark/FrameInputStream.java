package dev.shufflepack.spark;

import static dev.shufflepack.jni.HostCodec.HEADER_BYTES;

import dev.shufflepack.jni.HostCodec;
import dev.shufflepack.metrics.CodecMetrics;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/**
 * Reads any number of concatenated streams as one.
 *
 * <p>Damage and truncation are a plain {@link IOException}, on that read and every later one. Spark
 * recomputes a stage only for an {@code IOException}, and takes an {@link EOFException} or an early
 * -1 for the end of the rows.
 */
final class FrameInputStream extends InputStream {
  private static final int NOT_STARTED = -1;

  private final InputStream source;
  private final boolean mayHaveNoBytes;
  private final int[] lengths = new int[2];

  // Each frame is read together with the header of the next, which waits here.
  private final byte[] nextHeader = new byte[HEADER_BYTES];
  private int nextFrameBytes = NOT_STARTED;

  // A closed or failed stream has nothing decoded, so that every read reaches the check in refill.
  private byte[] decoded = SpareArray.NONE;
  private Thread decodingThread;
  private int position;
  private int limit;
  private boolean closed;
  private Throwable failure;

  /** Unless {@code mayHaveNoBytes}, a source that ends at once has been cut. */
  FrameInputStream(InputStream source, boolean mayHaveNoBytes) {
    this.source = source;
    this.mayHaveNoBytes = mayHaveNoBytes;
  }

  @Override
  public int read() throws IOException {
    return position < limit || refill() ? decoded[position++] & 0xff : -1;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    Ranges.check(bytes, offset, length);
    if (length == 0) {
      return 0;
    }
    if (position == limit && !refill()) {
      return -1;
    }
    int taken = Math.min(length, limit - position);
    System.arraycopy(decoded, position, bytes, offset, taken);
    position += taken;
    return taken;
  }

  @Override
  public int available() {
    return limit - position;
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      position = limit;
      releaseDecoded();
      source.close();
    }
  }

  /** Decodes the next frame that holds any bytes, or returns false at the end of the input. */
  private boolean refill() throws IOException {
    if (closed) {
      throw new IOException("the shufflepack stream is closed");
    }
    if (failure != null) {
      throw new IOException(failure.getMessage(), failure);
    }
    try {
      if (nextFrameBytes == NOT_STARTED) {
        readFirstHeader();
      }
      while (position == limit && nextFrameBytes > 0) {
        decodeFrame();
      }
      if (position == limit) {
        releaseDecoded();
      }
      return position < limit;
    } catch (Throwable cause) {
      failure = cause;
      throw cause;
    }
  }

  private void readFirstHeader() throws IOException {
    int headerBytes = fill(nextHeader, 0, HEADER_BYTES);
    try {
      boolean isEmpty = headerBytes == 0 && mayHaveNoBytes;
      nextFrameBytes = isEmpty ? 0 : HostCodec.firstFrameBytes(nextHeader, headerBytes);
    } catch (IOException damage) {
      CodecMetrics.CPU.damagedFrames.inc();
      throw damage;
    }
  }

  private void decodeFrame() throws IOException {
    int frameBytes = nextFrameBytes;
    int wantedBytes = frameBytes + HEADER_BYTES;
    if (decodingThread == null) {
      decoded = SpareArray.STRETCH.take(0);
    }
    decodingThread = Thread.currentThread();
    // The native side has bounded the frame's length.
    byte[] input = SpareArray.COMPRESSED.take(wantedBytes);
    System.arraycopy(nextHeader, 0, input, 0, HEADER_BYTES);
    int inputBytes = fill(input, HEADER_BYTES, wantedBytes);
    long startNanos = System.nanoTime();
    try {
      decoded = HostCodec.decompress(input, inputBytes, decoded, lengths);
    } catch (IOException damage) {
      CodecMetrics.CPU.damagedFrames.inc();
      throw damage;
    }
    CodecMetrics.CPU.decompress.count(startNanos, frameBytes, lengths[HostCodec.DECODED_BYTES]);
    System.arraycopy(input, frameBytes, nextHeader, 0, inputBytes - frameBytes);
    SpareArray.COMPRESSED.give(input);
    position = 0;
    limit = lengths[HostCodec.DECODED_BYTES];
    nextFrameBytes = lengths[HostCodec.NEXT_FRAME_BYTES];
  }

  private void releaseDecoded() {
    // Another thread may close a stream to cancel a read, which could still write to the array.
    if (decodingThread == Thread.currentThread()) {
      SpareArray.STRETCH.give(decoded);
    }
    decoded = SpareArray.NONE;
  }

  /** Reads into {@code bytes[from, to)} and returns how far it got before the source ended. */
  private int fill(byte[] bytes, int from, int to) throws IOException {
    try {
      int filled = from;
      int count;
      while (filled < to && (count = source.read(bytes, filled, to - filled)) >= 0) {
        filled += count;
      }
      return filled;
    } catch (EOFException cause) {
      throw new IOException("the source of the shufflepack stream is cut short", cause);
    }
  }
}
