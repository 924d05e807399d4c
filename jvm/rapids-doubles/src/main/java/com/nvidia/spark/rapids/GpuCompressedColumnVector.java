package com.nvidia.spark.rapids;

import ai.rapids.cudf.DeviceMemoryBuffer;
import com.nvidia.spark.rapids.format.TableMeta;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** The only column of a batch that is still compressed. */
public final class GpuCompressedColumnVector extends BufferColumn {
  private final TableMeta meta;

  private GpuCompressedColumnVector(DeviceMemoryBuffer buffer, TableMeta meta) {
    super(buffer);
    this.meta = meta;
  }

  public static ColumnarBatch from(DeviceMemoryBuffer buffer, TableMeta meta) {
    return new GpuCompressedColumnVector(buffer, meta).asBatch();
  }

  public TableMeta getTableMeta() {
    return meta;
  }
}
