package ai.rapids.cudf;

import dev.shufflepack.doubles.Tracker;

public abstract class MemoryBuffer implements AutoCloseable {
  private final long address;
  private final long length;
  private final Runnable free;
  private int references = 1;

  MemoryBuffer(long address, long length, Runnable free) {
    this.address = address;
    this.length = length;
    this.free = free;
    Tracker.current().opened(this, this instanceof HostMemoryBuffer ? 0 : length);
  }

  public final long getAddress() {
    return address;
  }

  public final long getLength() {
    return length;
  }

  public synchronized void incRefCount() {
    requireOpen();
    references++;
  }

  @Override
  public synchronized void close() {
    requireOpen();
    if (--references == 0) {
      Tracker.current().closed(this);
      free.run();
    }
  }

  /** The address of a range that must lie within this buffer, while it is open. */
  final long addressOf(long offset, long bytes) {
    requireOpen();
    if (offset < 0 || bytes < 0 || offset + bytes > length) {
      throw new IndexOutOfBoundsException(bytes + " bytes at " + offset + " of a " + this);
    }
    return address + offset;
  }

  private void requireOpen() {
    if (references == 0) {
      throw new IllegalStateException(this + " is already closed");
    }
  }

  @Override
  public String toString() {
    return "buffer of " + length + " bytes at 0x" + Long.toHexString(address);
  }
}
