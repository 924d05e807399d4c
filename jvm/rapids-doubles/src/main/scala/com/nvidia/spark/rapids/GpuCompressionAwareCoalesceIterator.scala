package com.nvidia.spark.rapids

import ai.rapids.cudf.{Cuda, DeviceMemoryBuffer}
import com.nvidia.spark.rapids.Resources.using
import dev.shufflepack.doubles.Device
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Decompresses the parts that need it, and lays the tables' buffers end to end. */
class GpuCompressionAwareCoalesceIterator(
    inputs: java.util.Iterator[ColumnarBatch],
    goalBytes: Long,
    config: TableCompressionCodecConfig)
    extends AbstractGpuCoalesceIterator(inputs, goalBytes) {

  override protected def join(parts: List[ColumnarBatch]): ColumnarBatch = {
    val bytes = parts.map(_.column(0)).flatMap {
      case compressed: GpuCompressedColumnVector => using(decompress(compressed))(Device.download)
      case plain => Device.download(plain.asInstanceOf[BufferColumn].getTableBuffer)
    }
    using(Device.upload(bytes.toArray))(new BufferColumn(_).asBatch())
  }

  private def decompress(column: GpuCompressedColumnVector): DeviceMemoryBuffer = {
    val meta = column.getTableMeta.bufferMeta
    val codec = TableCompressionCodec.getCodec(meta.codecOfDescriptor, config)
    using(codec.createBatchDecompressor(Long.MaxValue, Cuda.DEFAULT_STREAM)) { decompressor =>
      column.getTableBuffer.incRefCount()
      decompressor.addBufferToDecompress(column.getTableBuffer, meta)
      decompressor.finishAsync().head
    }
  }
}
