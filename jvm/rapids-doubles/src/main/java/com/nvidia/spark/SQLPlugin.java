package com.nvidia.spark;

import com.nvidia.spark.rapids.ShimLoader;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/** Loads every class that shufflepack changes as soon as Spark starts it, the worst case. */
public final class SQLPlugin implements SparkPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    loadShuffleClasses();
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    loadShuffleClasses();
    return null;
  }

  private static void loadShuffleClasses() {
    String[] names = {
      "NvcompLZ4CompressionCodec",
      "ShuffleReceivedBufferCatalog",
      "AbstractGpuCoalesceIterator",
      "GpuPartitioning",
      "KudoSerializedTableColumn$",
      "KudoGpuShuffleCoalesceIterator"
    };
    try {
      for (String name : names) {
        ShimLoader.getShimClassLoader().loadClass("com.nvidia.spark.rapids." + name);
      }
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
