package com.nvidia.spark.rapids

import java.lang.invoke.MethodHandle
import java.util.function.LongUnaryOperator

import ai.rapids.cudf.{DeviceMemoryBuffer, HostMemoryBuffer}

/**
 * The shim's only way to `dev.shufflepack.jni.EnvelopeCodec`, whose methods have the same names.
 * Only JDK types cross, as in [[ShufflePackBridge]]. Damage is an `IOException`, which these
 * methods throw without declaring it.
 */
object ShufflePackEnvelopeBridge {
  @volatile private[this] var handles: java.util.Map[String, MethodHandle] = _

  /** Called by the plugin, before it changes any of RAPIDS' classes. */
  def connect(handlesByName: java.util.Map[String, MethodHandle]): Unit = handles = handlesByName

  def seal(
      records: DeviceMemoryBuffer,
      offsets: DeviceMemoryBuffer,
      schema: Array[Int],
      batch: ShufflePackBatch): Long = {
    val method = handles.get("seal")
    val recordCount = Math.toIntExact(offsets.getLength / java.lang.Long.BYTES - 1)
    val scratch: LongUnaryOperator = batch.allocateScratch(_)
    method.invoke(
      records.getAddress,
      records.getLength,
      offsets.getAddress,
      recordCount,
      schema,
      batch.stream.getStream,
      scratch)
  }

  def plainBytes(record: HostMemoryBuffer): Long =
    handles.get("plainBytes").invoke(record.getAddress, record.getLength)

  /** `body` is null for a record without columns. */
  def plainHeader(header: Array[Byte], body: HostMemoryBuffer): Array[Byte] =
    if (body == null) handles.get("plainHeader").invoke(header, 0L, 0L)
    else handles.get("plainHeader").invoke(header, body.getAddress, body.getLength)

  def openOnHost(header: Array[Byte], body: HostMemoryBuffer, output: HostMemoryBuffer): Unit = {
    val method = handles.get("openOnHost")
    method.invoke(header, body.getAddress, body.getLength, output.getAddress, output.getLength)
  }

  def openOnDevice(
      records: HostMemoryBuffer,
      upload: DeviceMemoryBuffer,
      offsets: Array[Long],
      outputBytes: Long,
      batch: ShufflePackBatch): DeviceMemoryBuffer = {
    val method = handles.get("openOnDevice")
    val scratch: LongUnaryOperator = batch.allocateScratch(_)
    method.invoke(
      records.getAddress,
      upload.getAddress,
      offsets,
      batch.allocateOutput(outputBytes),
      outputBytes,
      batch.stream.getStream,
      scratch)
    batch.output(0)
  }
}
