package com.nvidia.spark.rapids

import ai.rapids.cudf.{BaseDeviceMemoryBuffer, Cuda, DeviceMemoryBuffer}
import com.nvidia.spark.rapids.format.BufferMeta

abstract class BatchedBufferDecompressor(limit: Long, stream: Cuda.Stream) extends AutoCloseable {
  private val batcher = new Batcher[(BaseDeviceMemoryBuffer, BufferMeta), DeviceMemoryBuffer](
    limit,
    _._2.uncompressedSize,
    _._1.close(),
    inputs => decompressAsync(inputs.map(_._1).toArray, inputs.map(_._2).toArray, stream))

  val codecId: Byte

  def addBufferToDecompress(buffer: BaseDeviceMemoryBuffer, meta: BufferMeta): Unit = {
    require(meta.codecOfDescriptor == codecId, "the buffer is of another codec")
    require(meta.size == buffer.getLength, "the buffer must be exactly its compressed size")
    batcher.add((buffer, meta))
  }

  def finishAsync(): Array[DeviceMemoryBuffer] = batcher.takeResults().toArray

  override def close(): Unit = batcher.close()

  protected def decompressAsync(
      buffers: Array[BaseDeviceMemoryBuffer],
      metas: Array[BufferMeta],
      stream: Cuda.Stream): Array[DeviceMemoryBuffer]
}
