package com.nvidia.spark.rapids

import java.io.OutputStream
import java.util.function.Consumer

class GpuMetric {
  var value: Long = 0

  def +=(amount: Long): Unit = value += amount
}

class KudoGpuSerializerInstance(dataSize: GpuMetric) {

  /**
   * As in RAPIDS, one variable says both how much to count and how much to write, and a column that
   * is no record is dropped without a word.
   */
  def serializeStream(sink: OutputStream): Consumer[AnyRef] = new Consumer[AnyRef] {
    override def accept(column: AnyRef): Unit = column match {
      case slice: SlicedSerializedColumnVector =>
        val record = slice.getWrap
        val length = record.getLength
        dataSize += length
        sink.write(record.toArray, 0, length.toInt)
      case _ =>
    }
  }
}
