package dev.shufflepack.doubles;

import ai.rapids.cudf.Cuda;
import ai.rapids.cudf.DeviceMemoryBuffer;

/** Moves a test's bytes to and from device buffers, on the calling thread's default stream. */
public final class Device {
  private Device() {}

  public static DeviceMemoryBuffer upload(byte[] bytes) {
    DeviceMemoryBuffer buffer = DeviceMemoryBuffer.allocate(bytes.length, Cuda.DEFAULT_STREAM);
    CudaDriver.get().upload(buffer.getAddress(), bytes, Cuda.DEFAULT_STREAM.getStream());
    return buffer;
  }

  public static byte[] download(DeviceMemoryBuffer buffer) {
    int length = Math.toIntExact(buffer.getLength());
    return CudaDriver.get().download(buffer.getAddress(), length, Cuda.DEFAULT_STREAM.getStream());
  }
}
