package com.nvidia.spark.rapids

import ai.rapids.cudf.ContiguousTable
import com.nvidia.spark.rapids.format.{BufferMeta, TableMeta}

object MetaUtils {
  def buildTableMeta(
      tableId: Option[Int],
      table: ContiguousTable,
      codecId: Byte,
      compressedSize: Long): TableMeta = {
    require(tableId.isEmpty, "RAPIDS gives a table its ID later")
    new TableMeta(new BufferMeta(codecId, compressedSize, table.getBuffer.getLength))
  }
}
