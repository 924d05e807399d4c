package ai.rapids.cudf;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import dev.shufflepack.doubles.Tracker;

public class HostMemoryBuffer extends MemoryBuffer {
  private HostMemoryBuffer(long address, long length, Runnable free) {
    super(address, length, free);
  }

  public static HostMemoryBuffer allocate(long bytes) {
    return allocate(bytes, true);
  }

  /** As under RAPIDS, this may throw a retry exception. */
  public static HostMemoryBuffer allocate(long bytes, boolean preferPinned) {
    Tracker.current().beforeAllocation();
    Memory memory = new Memory(Math.max(1, bytes));
    return new HostMemoryBuffer(Pointer.nativeValue(memory), bytes, memory::close);
  }

  /** Only the double has this. */
  public static HostMemoryBuffer of(byte[] bytes) {
    HostMemoryBuffer buffer = allocate(bytes.length);
    buffer.setBytes(0, bytes);
    return buffer;
  }

  /** Only the double has this. */
  public final byte[] toArray() {
    return at(0, getLength()).getByteArray(0, Math.toIntExact(getLength()));
  }

  /** Only the double has this. */
  public final void setBytes(long offset, byte[] bytes) {
    at(offset, bytes.length).write(0, bytes, 0, bytes.length);
  }

  public final void setLongs(long offset, long[] values, long first, long count) {
    at(offset, count * Long.BYTES).write(0, values, (int) first, (int) count);
  }

  public final void copyFromHostBuffer(long offset, HostMemoryBuffer from, long start, long bytes) {
    setBytes(offset, from.at(start, bytes).getByteArray(0, Math.toIntExact(bytes)));
  }

  public final HostMemoryBuffer slice(long offset, long length) {
    long address = addressOf(offset, length);
    incRefCount();
    return new HostMemoryBuffer(address, length, this::close);
  }

  private Pointer at(long offset, long bytes) {
    return new Pointer(addressOf(offset, bytes));
  }
}
