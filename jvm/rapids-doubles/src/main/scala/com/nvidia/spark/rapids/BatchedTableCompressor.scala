package com.nvidia.spark.rapids

import ai.rapids.cudf.{ContiguousTable, Cuda}

abstract class BatchedTableCompressor(limit: Long, stream: Cuda.Stream) extends AutoCloseable {
  private val batcher = new Batcher[ContiguousTable, CompressedTable](
    limit,
    _.getBuffer.getLength,
    _.close(),
    tables => compress(tables.toArray, stream))

  def addTableToCompress(table: ContiguousTable): Unit = batcher.add(table)

  def finish(): Array[CompressedTable] = {
    val results = batcher.takeResults().toArray
    stream.sync()
    results
  }

  override def close(): Unit = batcher.close()

  protected def compress(
      tables: Array[ContiguousTable],
      stream: Cuda.Stream): Array[CompressedTable]
}
