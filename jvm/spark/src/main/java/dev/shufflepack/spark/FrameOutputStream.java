package dev.shufflepack.spark;

import dev.shufflepack.jni.HostCodec;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/**
 * Writes a stream: a series of frames whose last is flagged, or no bytes if nothing was written.
 *
 * <p>A full frame is held back until more arrives, so that the last one is never empty.
 */
final class FrameOutputStream extends OutputStream {
  /** The uncompressed length of every frame but the last. */
  static final int FRAME_INPUT_BYTES = 64 * 1024;

  private static final int SMALLEST_BUFFER_BYTES = 256;
  private static final byte[] NO_BUFFER = {};

  private final OutputStream sink;

  // A closed or failed stream has no room, so that every write reaches the check in makeRoom.
  private byte[] buffer = NO_BUFFER;
  private int bufferedBytes;
  private int frameIndex;
  private boolean closed;
  private Throwable failure;

  FrameOutputStream(OutputStream sink) {
    this.sink = sink;
  }

  @Override
  public void write(int value) throws IOException {
    if (bufferedBytes == buffer.length) {
      makeRoom(1);
    }
    buffer[bufferedBytes++] = (byte) value;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Ranges.check(bytes, offset, length);
    while (length > 0) {
      int taken;
      if (bufferedBytes == 0 && length > FRAME_INPUT_BYTES) {
        requireWritable();
        taken = FRAME_INPUT_BYTES;
        writeFrame(bytes, offset, taken, false);
      } else {
        if (length > buffer.length - bufferedBytes) {
          makeRoom(length);
        }
        taken = Math.min(length, buffer.length - bufferedBytes);
        System.arraycopy(bytes, offset, buffer, bufferedBytes, taken);
        bufferedBytes += taken;
      }
      offset += taken;
      length -= taken;
    }
  }

  /**
   * Flushes the sink but ends no frame, like Spark's LZ4 stream. RAPIDS flushes after every table,
   * and Spark reads nothing before it has closed the stream.
   */
  @Override
  public void flush() throws IOException {
    if (!closed) {
      sink.flush();
    }
  }

  @Override
  public void close() throws IOException {
    if (closed) {
      return;
    }
    try (OutputStream closing = sink) {
      requireWritable();
      if (bufferedBytes > 0) {
        writeFrame(buffer, 0, bufferedBytes, true);
      }
      closing.flush();
    } finally {
      closed = true;
      dropBuffer();
    }
  }

  /** Makes room for at least one byte, and for as many of {@code wantedBytes} as a frame holds. */
  private void makeRoom(int wantedBytes) throws IOException {
    requireWritable();
    if (bufferedBytes == FRAME_INPUT_BYTES) {
      writeFrame(buffer, 0, bufferedBytes, false);
      bufferedBytes = 0;
    } else if (buffer.length < FRAME_INPUT_BYTES) {
      long doubled = Math.max(SMALLEST_BUFFER_BYTES, 2 * buffer.length);
      long grown = Math.max(doubled, (long) bufferedBytes + wantedBytes);
      buffer = Arrays.copyOf(buffer, (int) Math.min(grown, FRAME_INPUT_BYTES));
    }
  }

  private void writeFrame(byte[] input, int offset, int length, boolean last) throws IOException {
    byte[] frame = FrameScratch.borrow();
    try {
      sink.write(frame, 0, HostCodec.compress(input, offset, length, frameIndex++, last, frame));
    } catch (Throwable cause) {
      // The sink may hold part of the frame, so the stream can never be completed.
      failure = cause;
      dropBuffer();
      throw cause;
    } finally {
      FrameScratch.giveBack(frame);
    }
  }

  private void requireWritable() throws IOException {
    if (closed) {
      throw new IOException("the shufflepack stream is closed");
    }
    if (failure != null) {
      throw new IOException("an earlier write to the shufflepack stream failed", failure);
    }
  }

  private void dropBuffer() {
    buffer = NO_BUFFER;
    bufferedBytes = 0;
  }
}
