package com.nvidia.spark.rapids

import java.util.{ArrayList, List}

import ai.rapids.cudf.{HostMemoryBuffer, Table}
import com.nvidia.spark.rapids.Resources.using
import com.nvidia.spark.rapids.jni.kudo.KudoGpuSerializer
import dev.shufflepack.doubles.Device

/** The double's table is already cut, so only the number of first rows matters. */
trait GpuPartitioning {
  def numPartitions: Int

  def slice(table: Table): List[SlicedSerializedColumnVector]

  /** A slice for each partition. As in RAPIDS, the last ends with the buffer, not at its offset. */
  protected def sliceAndSerializeOnGpu(
      rowCount: Int,
      firstRows: Array[Int],
      table: Table): List[SlicedSerializedColumnVector] = {
    val split = KudoGpuSerializer.splitAndSerializeToDevice(table, firstRows.drop(1): _*)
    val joined = using(split(0))(Device.download)
    val starts = using(split(1))(KudoGpuSerializer.downloadOffsets).take(numPartitions)
    val slices = new ArrayList[SlicedSerializedColumnVector]
    using(HostMemoryBuffer.of(joined)) { host =>
      for ((start, end) <- starts.zip(starts.drop(1) :+ joined.length))
        slices.add(new SlicedSerializedColumnVector(host, start, end))
    }
    slices
  }
}

class GpuHashPartitioning(val numPartitions: Int) extends GpuPartitioning {
  override def slice(table: Table): List[SlicedSerializedColumnVector] =
    sliceAndSerializeOnGpu(0, new Array(numPartitions), table)
}

/** Has the fault of RAPIDS 26.04 and later: it takes the end of the last partition for a start. */
class GpuRoundRobinPartitioning(val numPartitions: Int) extends GpuPartitioning {
  override def slice(table: Table): List[SlicedSerializedColumnVector] =
    sliceAndSerializeOnGpu(0, new Array(numPartitions + 1), table)
}
