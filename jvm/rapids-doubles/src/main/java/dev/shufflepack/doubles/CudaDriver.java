package dev.shufflepack.doubles;

import com.sun.jna.Library;
import com.sun.jna.Native;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The few CUDA driver calls behind the cuDF doubles. Handles and device addresses are longs. */
public final class CudaDriver {
  interface Api extends Library {
    int cuInit(int flags);

    int cuDeviceGetCount(int[] count);

    int cuDeviceGetName(byte[] name, int capacity, int device);

    int cuDevicePrimaryCtxRetain(long[] context, int device);

    int cuCtxSetCurrent(long context);

    int cuMemAllocAsync(long[] address, long bytes, long stream);

    int cuMemFreeAsync(long address, long stream);

    int cuMemcpyHtoDAsync_v2(long to, byte[] from, long bytes, long stream);

    int cuMemcpyDtoHAsync_v2(byte[] to, long from, long bytes, long stream);

    int cuStreamSynchronize(long stream);
  }

  private static CudaDriver instance;

  private final Api api = Native.load("libcuda.so.1", Api.class);
  private final Map<Integer, Long> primaryContexts = new ConcurrentHashMap<>();
  private final ThreadLocal<Integer> device = ThreadLocal.withInitial(() -> 0);

  private CudaDriver() {
    check("cuInit", api.cuInit(0));
  }

  /**
   * The driver. A thread is on device 0 unless it selects another.
   *
   * @throws UnsatisfiedLinkError if there is no driver
   * @throws IllegalStateException if it finds no GPU
   */
  public static synchronized CudaDriver get() {
    if (instance == null) {
      instance = new CudaDriver();
    }
    return instance;
  }

  public int deviceCount() {
    int[] count = new int[1];
    check("cuDeviceGetCount", api.cuDeviceGetCount(count));
    return count[0];
  }

  public String deviceName() {
    byte[] name = new byte[256];
    check("cuDeviceGetName", api.cuDeviceGetName(name, name.length, device.get()));
    return Native.toString(name);
  }

  /** Makes this thread one of an executor that has that GPU. It does not touch the driver. */
  public void selectDevice(int ordinal) {
    device.set(ordinal);
  }

  public void makeContextCurrent() {
    long context = primaryContexts.computeIfAbsent(device.get(), this::retainPrimaryContext);
    check("cuCtxSetCurrent", api.cuCtxSetCurrent(context));
  }

  /** Allocates in stream order, as RMM does, and like it gives address 0 for no bytes. */
  public long allocate(long bytes, long stream) {
    long[] address = new long[1];
    if (bytes > 0) {
      check("cuMemAllocAsync", api.cuMemAllocAsync(address, bytes, stream));
    }
    return address[0];
  }

  /** Frees in stream order, so work on any other stream loses its memory. */
  public void free(long address, long stream) {
    if (address != 0) {
      check("cuMemFreeAsync", api.cuMemFreeAsync(address, stream));
    }
  }

  public void upload(long address, byte[] bytes, long stream) {
    if (bytes.length > 0) {
      check("cuMemcpyHtoDAsync", api.cuMemcpyHtoDAsync_v2(address, bytes, bytes.length, stream));
    }
  }

  /** A copy to pageable memory has ended when the driver returns. */
  public byte[] download(long address, int length, long stream) {
    byte[] bytes = new byte[length];
    if (length > 0) {
      check("cuMemcpyDtoHAsync", api.cuMemcpyDtoHAsync_v2(bytes, address, length, stream));
    }
    return bytes;
  }

  public void synchronize(long stream) {
    check("cuStreamSynchronize", api.cuStreamSynchronize(stream));
  }

  private long retainPrimaryContext(int ordinal) {
    long[] context = new long[1];
    check("cuDevicePrimaryCtxRetain", api.cuDevicePrimaryCtxRetain(context, ordinal));
    return context[0];
  }

  private static void check(String call, int status) {
    if (status != 0) {
      throw new IllegalStateException(call + " failed with CUDA error " + status);
    }
  }
}
