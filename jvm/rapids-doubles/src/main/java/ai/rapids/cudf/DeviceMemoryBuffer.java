package ai.rapids.cudf;

import dev.shufflepack.doubles.CudaDriver;
import dev.shufflepack.doubles.Ledger;

public class DeviceMemoryBuffer extends BaseDeviceMemoryBuffer {
  private DeviceMemoryBuffer(long address, long length, Cuda.Stream stream) {
    super(address, length, () -> CudaDriver.get().free(address, stream.getStream()));
  }

  public static DeviceMemoryBuffer allocate(long bytes, Cuda.Stream stream) {
    Ledger.current().beforeAllocation();
    Cuda.autoSetDevice();
    long address = CudaDriver.get().allocate(bytes, stream.getStream());
    return new DeviceMemoryBuffer(address, bytes, stream);
  }
}
