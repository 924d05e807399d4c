package com.nvidia.spark.rapids

import ai.rapids.cudf.{Cuda, DeviceMemoryBuffer}
import com.nvidia.spark.rapids.format.{CodecType, TableMeta}

/** Later releases add a field, so the shim must never construct one. */
case class TableCompressionCodecConfig(lz4ChunkSize: Long)

case class CompressedTable(compressedSize: Long, meta: TableMeta, buffer: DeviceMemoryBuffer)
    extends AutoCloseable {
  override def close(): Unit = buffer.close()
}

trait TableCompressionCodec {
  val name: String
  val codecId: Byte
  def createBatchCompressor(limit: Long, stream: Cuda.Stream): BatchedTableCompressor
  def createBatchDecompressor(limit: Long, stream: Cuda.Stream): BatchedBufferDecompressor
}

object TableCompressionCodec {
  def getCodec(name: String, config: TableCompressionCodecConfig): TableCompressionCodec = {
    require(name == "lz4", s"the double has no codec named $name")
    getCodec(CodecType.NVCOMP_LZ4, config)
  }

  def getCodec(id: Byte, config: TableCompressionCodecConfig): TableCompressionCodec = {
    require(id == CodecType.NVCOMP_LZ4, s"the double has no codec with ID $id")
    new NvcompLZ4CompressionCodec(config)
  }
}
