package dev.shufflepack.spark;

import static dev.shufflepack.jni.HostCodec.WINDOW_BYTES;

import dev.shufflepack.jni.HostCodec;
import dev.shufflepack.metrics.CodecMetrics;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Writes a stream: a series of frames whose last is flagged, even if nothing was written.
 *
 * <p>It gathers a window of bytes. The native side then makes a frame of as many as end with a row
 * or record, or asks for a longer window.
 */
final class FrameOutputStream extends OutputStream {
  private static final int SMALLEST_BUFFER_BYTES = 256;
  private static final AtomicLong NEXT_NUMBER = new AtomicLong();

  private final long number = NEXT_NUMBER.getAndIncrement();
  private final OutputStream sink;
  private final WindowBudget budget;
  private final int[] lengths = new int[HostCodec.COMPRESS_LENGTHS];

  private byte[] buffer = SpareArray.NONE;
  private int bufferedBytes;
  private int windowBytes = WINDOW_BYTES;
  // A closed or failed stream has no capacity, so that every write reaches the check in makeRoom.
  private int capacity;
  // Most streams end within the shortest window, and never reserve any.
  private WindowBudget.Reservation reservation;
  private int affordableBytes;
  private int frameIndex;
  private boolean closed;
  private Throwable failure;

  FrameOutputStream(OutputStream sink, WindowBudget budget) {
    this.sink = sink;
    this.budget = budget;
  }

  @Override
  public void write(int value) throws IOException {
    while (bufferedBytes >= capacity) {
      makeRoom(1);
    }
    buffer[bufferedBytes++] = (byte) value;
    writeLongWindowIfFull();
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Ranges.check(bytes, offset, length);
    while (length > 0) {
      int taken;
      if (bufferedBytes == 0 && length > windowBytes) {
        requireWritable();
        taken = writeFrame(bytes, offset, length, false);
      } else {
        while (bufferedBytes >= capacity) {
          makeRoom(length);
        }
        taken = Math.min(length, capacity - bufferedBytes);
        System.arraycopy(bytes, offset, buffer, bufferedBytes, taken);
        bufferedBytes += taken;
        writeLongWindowIfFull();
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
      int written = 0;
      do {
        written += writeFrame(buffer, written, bufferedBytes - written, true);
      } while (written < bufferedBytes);
      closing.flush();
    } finally {
      closed = true;
      releaseBuffer();
    }
  }

  /**
   * A short window that is full waits for more, as it may be the last. A long one holds too much to
   * wait.
   */
  private void writeLongWindowIfFull() throws IOException {
    if (windowBytes > WINDOW_BYTES && bufferedBytes == windowBytes) {
      writeBuffered();
    }
  }

  /** Writes a frame if the native side has enough, or else grows the buffer towards that. */
  private void makeRoom(int wantedBytes) throws IOException {
    requireWritable();
    // Asking before each doubling lets the window shrink when other streams come to share the heap.
    if (bufferedBytes >= WINDOW_BYTES && writeBuffered()) {
      return;
    }
    if (bufferedBytes == buffer.length) {
      long doubled = Math.max(SMALLEST_BUFFER_BYTES, 2L * buffer.length);
      long grown = Math.max(doubled, (long) bufferedBytes + wantedBytes);
      // A long window may be only what a record's header claims, so its bytes must arrive first.
      moveTo((int) Math.min(grown, windowBytes));
    }
    capacity = Math.min(buffer.length, windowBytes);
  }

  /** Returns whether a frame was written. */
  private boolean writeBuffered() throws IOException {
    int taken = 0;
    int frameTaken;
    // All the frames that need no more input go first, so that what is left is moved only once.
    do {
      frameTaken = writeFrame(buffer, taken, bufferedBytes - taken, false);
      taken += frameTaken;
    } while (frameTaken > 0 && bufferedBytes - taken > WINDOW_BYTES);
    capacity = Math.min(buffer.length, windowBytes);
    if (taken == 0) {
      return false;
    }
    bufferedBytes -= taken;
    System.arraycopy(buffer, taken, buffer, 0, bufferedBytes);
    boolean shouldShrink = bufferedBytes == 0 || buffer.length > affordableBytes;
    if (buffer.length > WINDOW_BYTES && shouldShrink) {
      moveTo(bufferedBytes);
    }
    return true;
  }

  /** Moves the buffered bytes to an array of at least that length. */
  private void moveTo(int leastBytes) {
    int mostBytes = Math.max(windowBytes, affordableBytes);
    byte[] other =
        leastBytes == 0 ? SpareArray.NONE : spareOf(leastBytes).take(leastBytes, mostBytes);
    System.arraycopy(buffer, 0, other, 0, bufferedBytes);
    spareOf(buffer.length).give(buffer);
    buffer = other;
    capacity = Math.min(buffer.length, windowBytes);
    if (reservation != null) {
      reservation.hold(buffer.length);
    }
  }

  /** Returns how many bytes the frame took, which is none if the window has grown instead. */
  private int writeFrame(byte[] input, int offset, int length, boolean endsStream)
      throws IOException {
    try {
      // What is already buffered costs no more, and leaves soonest as one frame.
      int supply = endsStream ? HostCodec.ENDS_STREAM : Math.max(renewReservation(), bufferedBytes);
      byte[] frame = SpareArray.COMPRESSED.take(0);
      long startNanos = System.nanoTime();
      frame = HostCodec.compress(input, offset, length, number, frameIndex, supply, frame, lengths);
      int frameBytes = lengths[HostCodec.FRAME_BYTES];
      if (frameBytes > 0) {
        CodecMetrics.CPU.compress.count(startNanos, lengths[HostCodec.TAKEN_BYTES], frameBytes);
        CodecMetrics.BYTES_NOT_AS_COLUMNS.inc(lengths[HostCodec.BYTES_NOT_AS_COLUMNS]);
        sink.write(frame, 0, frameBytes);
        frameIndex++;
      }
      SpareArray.COMPRESSED.give(frame);
      windowBytes = lengths[HostCodec.NEXT_WINDOW_BYTES];
      return lengths[HostCodec.TAKEN_BYTES];
    } catch (Throwable cause) {
      // The sink may hold part of the frame, so the stream can never be completed.
      failure = cause;
      HostCodec.abandon(number);
      releaseBuffer();
      throw cause;
    }
  }

  private int renewReservation() {
    if (reservation == null) {
      reservation = budget.join(this, number);
      reservation.hold(buffer.length);
    }
    affordableBytes = reservation.affordableBytes();
    return affordableBytes;
  }

  private void requireWritable() throws IOException {
    if (closed) {
      throw new IOException("the shufflepack stream is closed");
    }
    if (failure != null) {
      throw new IOException("an earlier write to the shufflepack stream failed", failure);
    }
  }

  private void releaseBuffer() {
    spareOf(buffer.length).give(buffer);
    buffer = SpareArray.NONE;
    bufferedBytes = 0;
    capacity = 0;
    if (reservation != null) {
      reservation.leave();
    }
  }

  private static SpareArray spareOf(int bytes) {
    return bytes > WINDOW_BYTES ? SpareArray.STRETCH : SpareArray.WINDOW;
  }
}
