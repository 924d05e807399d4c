package com.nvidia.spark.rapids

import java.util.ArrayList
import java.util.function.Function

import ai.rapids.cudf.{Cuda, DeviceMemoryBuffer, NvtxColor, NvtxRange}

/**
 * One batch's work on `stream`, and the device memory that it allocates.
 *
 * All of that memory comes from RMM, so that RAPIDS can spill to make room. Whatever RMM throws
 * passes through unchanged and leaves nothing open, so that RAPIDS can retry.
 */
private final class ShufflePackBatch(val stream: Cuda.Stream) {
  private[this] val scratch = new ArrayList[DeviceMemoryBuffer]
  private[this] val outputs = new ArrayList[DeviceMemoryBuffer]

  /** The outputs are the caller's if `work` returns, and are closed if it throws. */
  def run[T](rangeName: String, color: NvtxColor)(work: Function[ShufflePackBatch, T]): T = {
    val range = new NvtxRange(rangeName, color)
    try {
      // The kernels are launched in this thread's current context, which a new thread lacks.
      Cuda.autoSetDevice()
      val result = work(this)
      // Kernels may still be queued, but RMM frees in the order of the same stream.
      while (!scratch.isEmpty) scratch.remove(0).close()
      result
    } catch {
      case thrown: Throwable =>
        val failure = asCudfSeesIt(thrown)
        scratch.forEach(closeAfter(failure, _))
        outputs.forEach(closeAfter(failure, _))
        throw failure
    } finally range.close()
  }

  def allocateScratch(bytes: Long): Long = allocate(bytes, scratch)

  def allocateOutput(bytes: Long): Long = allocate(bytes, outputs)

  def output(index: Int): DeviceMemoryBuffer = outputs.get(index)

  private def allocate(bytes: Long, owner: ArrayList[DeviceMemoryBuffer]): Long = {
    val buffer = DeviceMemoryBuffer.allocate(bytes, stream)
    owner.add(buffer)
    buffer.getAddress
  }

  /**
   * RAPIDS retires an executor whose CUDA context is lost only on a `CudaFatalException`, which
   * none but cuDF can construct. Such an error sticks, so waiting for the stream makes cuDF meet
   * it.
   */
  private def asCudfSeesIt(failure: Throwable): Throwable = failure match {
    case _: IllegalStateException => // What the native library throws when the driver fails.
      try {
        stream.sync()
        failure
      } catch {
        case cudfFailure: RuntimeException =>
          cudfFailure.addSuppressed(failure)
          cudfFailure
      }
    case _ => failure
  }

  private def closeAfter(failure: Throwable, buffer: DeviceMemoryBuffer): Unit =
    try buffer.close()
    catch { case second: Throwable => failure.addSuppressed(second) }
}
