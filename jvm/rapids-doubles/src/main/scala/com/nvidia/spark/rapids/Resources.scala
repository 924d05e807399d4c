package com.nvidia.spark.rapids

object Resources {
  def using[A <: AutoCloseable, B](resource: A)(use: A => B): B =
    try use(resource)
    finally resource.close()

  def closingOnFailure[A <: AutoCloseable, B](resource: A)(use: A => B): B =
    try use(resource)
    catch {
      case failure: Throwable =>
        resource.close()
        throw failure
    }
}
