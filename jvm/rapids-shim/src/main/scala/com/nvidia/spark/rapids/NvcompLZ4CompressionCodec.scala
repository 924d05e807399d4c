package com.nvidia.spark.rapids

import ai.rapids.cudf.Cuda
import com.nvidia.spark.rapids.format.CodecType

/**
 * shufflepack as a RAPIDS table codec. RAPIDS cannot be told of a new codec, so this class takes
 * the name and the ID of its LZ4 one, and `ShufflePackPlugin` defines it before that one is loaded.
 */
final class NvcompLZ4CompressionCodec(config: TableCompressionCodecConfig)
    extends TableCompressionCodec {
  override val name: String = "shufflepack"
  override val codecId: Byte = CodecType.NVCOMP_LZ4

  override def createBatchCompressor(
      maxBatchBytes: Long,
      stream: Cuda.Stream): BatchedTableCompressor =
    new ShufflePackCompressor(maxBatchBytes, config.lz4ChunkSize, stream)

  override def createBatchDecompressor(
      maxBatchBytes: Long,
      stream: Cuda.Stream): BatchedBufferDecompressor =
    new ShufflePackDecompressor(maxBatchBytes, config.lz4ChunkSize, stream)
}
