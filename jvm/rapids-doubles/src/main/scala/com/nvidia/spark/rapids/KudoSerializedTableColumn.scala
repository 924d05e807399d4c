package com.nvidia.spark.rapids

import ai.rapids.cudf.HostMemoryBuffer
import com.nvidia.spark.rapids.jni.kudo.KudoTableHeader
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector
import org.apache.spark.sql.types.NullType
import org.apache.spark.sql.vectorized.{ColumnarBatch, ColumnVector}

/** The only column of a batch that is still a record. */
class KudoSerializedTableColumn(val spillableKudoTable: SpillableKudoTable)
    extends ConstantColumnVector(0, NullType) {
  override def close(): Unit = spillableKudoTable.close()
}

object KudoSerializedTableColumn {

  /** Takes over the caller's reference to `body`, unless it throws. */
  def from(header: KudoTableHeader, body: HostMemoryBuffer): ColumnarBatch = {
    val record = SpillableKudoTable(header, body)
    val columns = Array[ColumnVector](new KudoSerializedTableColumn(record))
    new ColumnarBatch(columns, record.header.getNumRows)
  }

  /** Only the double has this. */
  def of(batch: ColumnarBatch): KudoSerializedTableColumn =
    batch.column(0).asInstanceOf[KudoSerializedTableColumn]
}

object SerializedTableColumn {

  /** What the threaded reader of 26.02 gives back to its limit of bytes in flight. */
  def getMemoryUsed(batch: ColumnarBatch): Long =
    KudoSerializedTableColumn.of(batch).spillableKudoTable.length
}
