package com.nvidia.spark.rapids

import ai.rapids.cudf.DeviceMemoryBuffer
import com.nvidia.spark.rapids.format.TableMeta
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Has the fault of RAPIDS 25.02 and later: it never asks whether a buffer is compressed. */
class ShuffleReceivedBufferCatalog {

  /** Stands for adding a buffer that another executor sent, and taking it out as a batch. */
  def receive(buffer: DeviceMemoryBuffer, meta: TableMeta): ColumnarBatch =
    try MetaUtils.getBatchFromMeta(buffer, meta, new Array(0))
    finally buffer.close()
}
