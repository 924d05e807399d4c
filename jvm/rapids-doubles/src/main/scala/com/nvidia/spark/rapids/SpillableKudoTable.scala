package com.nvidia.spark.rapids

import ai.rapids.cudf.HostMemoryBuffer
import com.nvidia.spark.rapids.jni.kudo.{KudoTable, KudoTableHeader}

/** A record that has been read. One without columns has no body, and null in its place. */
class SpillableKudoTable(val header: KudoTableHeader, val length: Long, body: SpillableHostBuffer)
    extends AutoCloseable {

  def makeKudoTable: KudoTable = new KudoTable(header, Option(body).map(_.getHostBuffer).orNull)

  override def close(): Unit = Option(body).foreach(_.close())
}

object SpillableKudoTable {

  /** Takes over the caller's reference. */
  def apply(header: KudoTableHeader, body: HostMemoryBuffer): SpillableKudoTable =
    new SpillableKudoTable(
      header,
      Option(body).fold(0L)(_.getLength),
      Option(body).map(new SpillableHostBuffer(_)).orNull)
}
