package com.nvidia.spark.rapids

import ai.rapids.cudf.{ContiguousTable, DeviceMemoryBuffer}
import com.nvidia.spark.rapids.format.{BufferMeta, CodecType, TableMeta}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

object MetaUtils {
  def buildTableMeta(tableId: Int, table: ContiguousTable): TableMeta =
    buildTableMeta(None, table, CodecType.UNCOMPRESSED, table.getBuffer.getLength)

  def buildTableMeta(
      tableId: Option[Int],
      table: ContiguousTable,
      codecId: Byte,
      compressedSize: Long): TableMeta = {
    require(tableId.isEmpty, "RAPIDS gives a table its ID later")
    new TableMeta(new BufferMeta(codecId, compressedSize, table.getBuffer.getLength))
  }

  /** Takes the bytes for columns, whatever `meta` says of a codec. */
  def getBatchFromMeta(
      buffer: DeviceMemoryBuffer,
      meta: TableMeta,
      types: Array[DataType]): ColumnarBatch = new BufferColumn(buffer).asBatch()
}
