package dev.shufflepack.spark;

import static dev.shufflepack.jni.HostCodec.HEADER_BYTES;

import dev.shufflepack.jni.HostCodec;
import dev.shufflepack.metrics.CodecMetrics;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;

/**
 * Reads any number of concatenated streams as one: ours, and those of Spark's {@code lz4} codec.
 *
 * <p>Damage and truncation are a plain {@link IOException}, on that read and every later one. Spark
 * recomputes a stage only for an {@code IOException}, and takes an {@link EOFException} or an early
 * -1 for the end of the rows.
 */
final class FrameInputStream extends InputStream {
  private final CompressedInput input;
  // The task that opened the stream, or null. Another thread may read for it.
  private final TaskContext task = TaskContext.get();
  private final int[] lengths = new int[2];

  // What comes next: the rest of an lz4 stream, a frame whose header has been read, or neither.
  private boolean started;
  private SparkLz4Stream lz4Stream;
  private int nextFrameBytes;

  // A closed or failed stream has nothing decoded, so that every read reaches the check in refill.
  private byte[] decoded = SpareArray.NONE;
  private Thread decodingThread;
  private int position;
  private int limit;
  private boolean closed;
  private Throwable failure;

  /**
   * Throws an {@link IOException}, which Spark's interface cannot declare, for a shuffle block
   * whose file is too short. From here that is always a fetch failure. From a read of adjacent
   * blocks that were fetched as one, RAPIDS and older Sparks make it an ordinary one.
   */
  FrameInputStream(InputStream source) {
    input = new CompressedInput(source);
    try {
      input.requireWholeFile();
    } catch (IOException cut) {
      CodecMetrics.CPU.damagedFrames.inc();
      ExceptionUtils.rethrow(cut);
    }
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
      input.close();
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
      if (!started) {
        started = true;
        // A task opens only blocks that were written, and each of those has a frame. One that lies
        // past the end of a cut file may come as no bytes, and to take that for empty loses rows.
        startStream(task == null);
      }
      while (position == limit && (lz4Stream != null || nextFrameBytes > 0)) {
        claimDecoded();
        if (lz4Stream != null) {
          decodeLz4();
        } else {
          decodeFrame();
        }
      }
      if (position == limit) {
        releaseDecoded();
      }
      return position < limit;
    } catch (Throwable cause) {
      failure = cause;
      if (cause instanceof IOException && !input.hasSourceFailed()) {
        CodecMetrics.CPU.damagedFrames.inc();
      }
      FetchFailureRelay.installIfOffTaskThread(task);
      throw cause;
    }
  }

  private void startStream(boolean mayEnd) throws IOException {
    input.fillTo(HEADER_BYTES);
    if (SparkLz4Stream.startsAt(input, 0)) {
      lz4Stream = new SparkLz4Stream(input);
    } else if (input.length() > 0 || !mayEnd) {
      nextFrameBytes = HostCodec.firstFrameBytes(input.bytes(), input.length());
    }
  }

  /**
   * Each frame is read together with the header of the next, whose length the native side bounds.
   */
  private void decodeFrame() throws IOException {
    int frameBytes = nextFrameBytes;
    input.fillTo(frameBytes + HEADER_BYTES);
    // Shown no next header, the native side requires that the frame ends its stream.
    boolean lz4Follows = SparkLz4Stream.startsAt(input, frameBytes);
    int shownBytes = lz4Follows ? frameBytes : input.length();
    long startNanos = System.nanoTime();
    decoded = HostCodec.decompress(input.bytes(), shownBytes, decoded, lengths);
    CodecMetrics.CPU.decompress.count(startNanos, frameBytes, lengths[HostCodec.DECODED_BYTES]);
    input.consume(frameBytes);
    if (lz4Follows) {
      lz4Stream = new SparkLz4Stream(input);
    }
    nextFrameBytes = lengths[HostCodec.NEXT_FRAME_BYTES];
    position = 0;
    limit = lengths[HostCodec.DECODED_BYTES];
  }

  private void decodeLz4() throws IOException {
    int count = lz4Stream.readBlock();
    if (decoded.length < count) {
      decoded = new byte[count];
    }
    lz4Stream.decodeBlock(decoded);
    position = 0;
    limit = count;
    if (count == 0) {
      lz4Stream = null;
      startStream(true);
    }
  }

  private void claimDecoded() {
    if (decodingThread == null) {
      decoded = SpareArray.STRETCH.take(0);
    }
    decodingThread = Thread.currentThread();
  }

  private void releaseDecoded() {
    // Another thread may close a stream to cancel a read, which could still write to the array.
    if (decodingThread == Thread.currentThread()) {
      SpareArray.STRETCH.give(decoded);
    }
    decoded = SpareArray.NONE;
  }
}
