package ai.rapids.cudf;

import dev.shufflepack.doubles.CudaDriver;
import dev.shufflepack.doubles.Tracker;

public class DeviceMemoryBuffer extends BaseDeviceMemoryBuffer {
  private DeviceMemoryBuffer(long address, long length, Cuda.Stream stream) {
    super(address, length, () -> CudaDriver.get().free(address, stream.getStream()));
  }

  private DeviceMemoryBuffer(long address, long length, DeviceMemoryBuffer parent) {
    super(address, length, parent::close);
    parent.incRefCount();
  }

  /** Takes over memory that is already allocated. */
  public static DeviceMemoryBuffer fromRmm(long address, long length, long rmmBuffer) {
    return new DeviceMemoryBuffer(address, length, Cuda.DEFAULT_STREAM);
  }

  public static DeviceMemoryBuffer allocate(long bytes, Cuda.Stream stream) {
    Tracker.current().beforeAllocation();
    Cuda.autoSetDevice();
    long address = CudaDriver.get().allocate(bytes, stream.getStream());
    return new DeviceMemoryBuffer(address, bytes, stream);
  }

  public final DeviceMemoryBuffer slice(long offset, long length) {
    return new DeviceMemoryBuffer(addressOf(offset, length), length, this);
  }
}
