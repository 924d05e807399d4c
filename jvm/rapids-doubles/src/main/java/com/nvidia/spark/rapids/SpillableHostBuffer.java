package com.nvidia.spark.rapids;

import ai.rapids.cudf.HostMemoryBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Owns a host buffer. Once it is spilled, each reader gets a new one, at another address. */
public final class SpillableHostBuffer implements AutoCloseable {
  private static final Set<SpillableHostBuffer> OPEN = ConcurrentHashMap.newKeySet();

  private HostMemoryBuffer inMemory;
  private byte[] onDisk;

  SpillableHostBuffer(HostMemoryBuffer buffer) {
    inMemory = buffer;
    OPEN.add(this);
  }

  public synchronized HostMemoryBuffer getHostBuffer() {
    if (onDisk != null) {
      return HostMemoryBuffer.of(onDisk);
    }
    inMemory.incRefCount();
    return inMemory;
  }

  /** Only the double has this. Returns the bytes that all open buffers then have on disk. */
  public static long spillAll() {
    return OPEN.stream().mapToLong(SpillableHostBuffer::spill).sum();
  }

  private synchronized long spill() {
    if (onDisk == null) {
      onDisk = inMemory.toArray();
      inMemory.close();
    }
    return onDisk.length;
  }

  @Override
  public synchronized void close() {
    if (!OPEN.remove(this)) {
      throw new IllegalStateException("the spillable buffer is already closed");
    }
    if (onDisk == null) {
      inMemory.close();
    }
  }
}
