package com.nvidia.spark.rapids;

import ai.rapids.cudf.Schema;
import ai.rapids.cudf.Table;
import java.util.List;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Stands for all the columns of a batch, as the Kudo records from which it was joined. */
public final class GpuColumnVector extends ConstantColumnVector {
  public final List<byte[]> records;

  private GpuColumnVector(List<byte[]> records) {
    super(0, DataTypes.NullType);
    this.records = records;
  }

  public static Schema from(DataType[] types) {
    return new Schema();
  }

  public static ColumnarBatch from(Table table, DataType[] types) {
    return new ColumnarBatch(new ColumnVector[] {new GpuColumnVector(table.records())});
  }
}
