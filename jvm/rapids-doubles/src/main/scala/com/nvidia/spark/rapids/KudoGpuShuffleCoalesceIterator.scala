package com.nvidia.spark.rapids

import java.util.Arrays

import scala.collection.mutable.ListBuffer

import ai.rapids.cudf.Table
import com.nvidia.spark.rapids.Resources.using
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The double joins whatever `makeKudoTable` gives, as RAPIDS' reader on the CPU does too. */
class KudoGpuTableOperator(types: Array[DataType]) {
  def concat(columns: Array[KudoSerializedTableColumn]): ColumnarBatch = {
    val records = columns.map(_.spillableKudoTable.makeKudoTable.takeBytes)
    using(new Table(Arrays.asList(records: _*)))(GpuColumnVector.from(_, types))
  }
}

/** Fills each batch up to `goalBytes`, by the lengths in the records' headers. */
class KudoGpuShuffleCoalesceIterator(inputs: java.util.Iterator[ColumnarBatch], goalBytes: Long)
    extends java.util.Iterator[ColumnarBatch] {
  val tableOperator: KudoGpuTableOperator = new KudoGpuTableOperator(Array.empty)

  private val waiting = Iterator
    .continually(inputs)
    .takeWhile(_.hasNext)
    .map(batches => KudoSerializedTableColumn.of(batches.next()))
    .buffered

  override def hasNext: Boolean = waiting.hasNext

  override def next(): ColumnarBatch = {
    val parts = ListBuffer(waiting.next())
    def fits(part: KudoSerializedTableColumn) =
      (parts :+ part).map(_.spillableKudoTable.header.getTotalDataLen).sum <= goalBytes
    try {
      while (waiting.hasNext && fits(waiting.head)) parts += waiting.next()
      tableOperator.concat(parts.toArray)
    } finally parts.foreach(_.close())
  }
}
