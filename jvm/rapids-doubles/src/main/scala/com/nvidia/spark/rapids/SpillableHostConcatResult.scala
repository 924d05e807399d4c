package com.nvidia.spark.rapids

import ai.rapids.cudf.HostMemoryBuffer
import com.nvidia.spark.rapids.Resources.{closingOnFailure, using}
import com.nvidia.spark.rapids.jni.kudo.KudoTableHeader
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A record that a symmetric join holds while it finds its smaller side. */
trait SpillableHostConcatResult extends AutoCloseable {
  def getDataLen: Long
  def toBatch: ColumnarBatch
  override def close(): Unit
}

object SpillableHostConcatResult {

  /** Only borrows the batch. */
  def from(batch: ColumnarBatch): SpillableHostConcatResult = {
    val record = KudoSerializedTableColumn.of(batch).spillableKudoTable
    new KudoSpillableHostConcatResult(record.header, record.makeKudoTable.getBuffer)
  }
}

/** Takes over the caller's reference to `body`, by which it is sized. */
class KudoSpillableHostConcatResult(header: KudoTableHeader, body: HostMemoryBuffer)
    extends SpillableHostConcatResult {
  private val spillable = new SpillableHostBuffer(body)

  override def getDataLen: Long = body.getLength

  override def toBatch: ColumnarBatch =
    closingOnFailure(spillable.getHostBuffer)(KudoSerializedTableColumn.from(header, _))

  override def close(): Unit = spillable.close()
}

class SpillableHostConcatResultFromColumnarBatchIterator(inputs: java.util.Iterator[ColumnarBatch])
    extends java.util.Iterator[SpillableHostConcatResult] {
  override def hasNext: Boolean = inputs.hasNext

  override def next(): SpillableHostConcatResult =
    using(inputs.next())(SpillableHostConcatResult.from)
}
