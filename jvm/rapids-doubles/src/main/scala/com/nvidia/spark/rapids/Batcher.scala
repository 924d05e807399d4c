package com.nvidia.spark.rapids

import scala.collection.mutable.ListBuffer

/**
 * The ownership rules of both batch classes. It owns what it is given, lends it to `process` in
 * batches of at most `limit` bytes (a larger item goes alone), and closes it afterwards.
 */
private class Batcher[In, Out <: AutoCloseable](
    limit: Long,
    bytesOf: In => Long,
    release: In => Unit,
    process: List[In] => Array[Out]) {
  private val waiting = ListBuffer.empty[In]
  private val done = ListBuffer.empty[Out]

  def add(item: In): Unit =
    try if (waiting.map(bytesOf).sum + bytesOf(item) > limit) runBatch()
    finally waiting += item

  def takeResults(): List[Out] = {
    runBatch()
    try done.toList
    finally done.clear()
  }

  def close(): Unit = {
    releaseWaiting()
    done.foreach(_.close())
    done.clear()
  }

  private def runBatch(): Unit = if (waiting.nonEmpty) {
    val results = process(waiting.toList)
    done ++= results
    require(results.length == waiting.size, "a batch must give one result for each input")
    releaseWaiting()
  }

  private def releaseWaiting(): Unit = {
    waiting.foreach(release)
    waiting.clear()
  }
}
