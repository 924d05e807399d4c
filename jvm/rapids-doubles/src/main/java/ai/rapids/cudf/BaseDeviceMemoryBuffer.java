package ai.rapids.cudf;

import dev.shufflepack.doubles.CudaDriver;

public abstract class BaseDeviceMemoryBuffer extends MemoryBuffer {
  BaseDeviceMemoryBuffer(long address, long length, Runnable free) {
    super(address, length, free);
  }

  public final void copyFromHostBuffer(HostMemoryBuffer source) {
    byte[] bytes = source.toArray();
    CudaDriver.get().upload(addressOf(0, bytes.length), bytes, Cuda.DEFAULT_STREAM.getStream());
  }
}
