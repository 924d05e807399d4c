package com.nvidia.spark.rapids

import ai.rapids.cudf.Cuda
import com.nvidia.spark.rapids.format.CodecType

/** Stands where the stock codec does, so that a test can tell whether it was replaced. */
class NvcompLZ4CompressionCodec(config: TableCompressionCodecConfig) extends TableCompressionCodec {
  override val name: String = "nvcomp-LZ4"
  override val codecId: Byte = CodecType.NVCOMP_LZ4

  override def createBatchCompressor(limit: Long, stream: Cuda.Stream): BatchedTableCompressor =
    throw new UnsupportedOperationException(s"the stock codec was asked to compress with $config")

  override def createBatchDecompressor(
      limit: Long,
      stream: Cuda.Stream): BatchedBufferDecompressor =
    throw new UnsupportedOperationException(s"the stock codec was asked to decompress with $config")
}
