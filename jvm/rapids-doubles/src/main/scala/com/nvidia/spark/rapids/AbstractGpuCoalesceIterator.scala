package com.nvidia.spark.rapids

import scala.collection.mutable.ListBuffer

import org.apache.spark.sql.vectorized.ColumnarBatch

/** Has the fault of every release: it fills a batch up to `goalBytes` of compressed bytes. */
abstract class AbstractGpuCoalesceIterator(
    inputs: java.util.Iterator[ColumnarBatch],
    goalBytes: Long)
    extends Iterator[ColumnarBatch] {
  private val waiting = Iterator.continually(inputs).takeWhile(_.hasNext).map(_.next()).buffered

  override def hasNext: Boolean = waiting.hasNext

  override def next(): ColumnarBatch = {
    val parts = ListBuffer(waiting.next())
    def fits(batch: ColumnarBatch) = (parts :+ batch).map(getBatchDataSize).sum <= goalBytes
    while (waiting.hasNext && fits(waiting.head)) parts += waiting.next()
    try join(parts.toList)
    finally parts.foreach(_.close())
  }

  def getBatchDataSize(batch: ColumnarBatch): Long = batch.column(0) match {
    case compressed: GpuCompressedColumnVector => compressed.getTableBuffer.getLength
    case plain => plain.asInstanceOf[BufferColumn].getTableBuffer.getLength
  }

  protected def join(parts: List[ColumnarBatch]): ColumnarBatch
}
