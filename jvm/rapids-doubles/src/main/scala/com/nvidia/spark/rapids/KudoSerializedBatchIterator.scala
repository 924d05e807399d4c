package com.nvidia.spark.rapids

import java.io.{DataInputStream, EOFException}

import ai.rapids.cudf.HostMemoryBuffer
import com.nvidia.spark.rapids.Resources.closingOnFailure
import com.nvidia.spark.rapids.jni.kudo.KudoTableHeader
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Reads as many bytes as each header states, and never looks at them. */
class KudoSerializedBatchIterator(input: DataInputStream)
    extends java.util.Iterator[ColumnarBatch] {

  override def hasNext: Boolean = input.available > 0

  override def next(): ColumnarBatch = {
    val header = KudoTableHeader.readFrom(input).get
    if (header.getNumColumns == 0) KudoSerializedTableColumn.from(header, null)
    else closingOnFailure(readBody(header))(KudoSerializedTableColumn.from(header, _))
  }

  private def readBody(header: KudoTableHeader): HostMemoryBuffer = {
    val length = header.getTotalDataLen
    if (length < 0 || length > input.available) throw new EOFException("the body is cut")
    val body = new Array[Byte](length)
    input.readFully(body)
    HostMemoryBuffer.of(body)
  }
}
