package com.nvidia.spark.rapids;

import ai.rapids.cudf.DeviceMemoryBuffer;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Stands for all the columns of a table, and takes a reference to the buffer that holds them. */
public class BufferColumn extends ConstantColumnVector {
  private final DeviceMemoryBuffer buffer;

  BufferColumn(DeviceMemoryBuffer buffer) {
    super(0, DataTypes.NullType);
    buffer.incRefCount();
    this.buffer = buffer;
  }

  public DeviceMemoryBuffer getTableBuffer() {
    return buffer;
  }

  ColumnarBatch asBatch() {
    return new ColumnarBatch(new ColumnVector[] {this});
  }

  @Override
  public void close() {
    buffer.close();
  }
}
