package ai.rapids.cudf;

public abstract class BaseDeviceMemoryBuffer extends MemoryBuffer {
  BaseDeviceMemoryBuffer(long address, long length, Runnable free) {
    super(address, length, free);
  }
}
