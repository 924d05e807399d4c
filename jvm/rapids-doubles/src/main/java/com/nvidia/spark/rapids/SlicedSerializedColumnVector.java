package com.nvidia.spark.rapids;

import ai.rapids.cudf.HostMemoryBuffer;

/** One partition's record, on its way to a shuffle writer. */
public final class SlicedSerializedColumnVector implements AutoCloseable {
  private final HostMemoryBuffer record;

  SlicedSerializedColumnVector(HostMemoryBuffer records, int start, int end) {
    record = records.slice(start, end - start);
  }

  public HostMemoryBuffer getWrap() {
    return record;
  }

  @Override
  public void close() {
    record.close();
  }
}
