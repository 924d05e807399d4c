package dev.shufflepack.spark;

import org.apache.spark.SparkConf;

final class LocalSpark {
  private LocalSpark() {}

  /** Two task threads that listen on the loopback interface only. */
  static SparkConf conf() {
    return new SparkConf(false)
        .setMaster("local[2]")
        .setAppName("shufflepack tests")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.driver.bindAddress", "127.0.0.1")
        .set("spark.ui.enabled", "false")
        .set("spark.sql.shuffle.partitions", "8");
  }

  /** The same, with the plugin and the RAPIDS settings under which it acts. */
  static SparkConf gpuShuffleConf() {
    return conf()
        .set("spark.plugins", ShufflePackPlugin.class.getName())
        .set("spark.rapids.shuffle.mode", "UCX")
        .set("spark.rapids.shuffle.compression.codec", "lz4");
  }

  /** Both plugins, and the one setting for envelopes. */
  static SparkConf envelopesConf() {
    return rapidsConf().remove(Settings.SHUFFLE_MANAGER).set(Settings.ENVELOPES, "true");
  }

  /** Both plugins and RAPIDS' shuffle manager, which the doubles lack: no Spark starts with it. */
  static SparkConf rapidsConf() {
    return conf()
        .set("spark.plugins", "com.nvidia.spark.SQLPlugin," + ShufflePackPlugin.class.getName())
        .set("spark.shuffle.manager", "com.nvidia.spark.rapids.spark357.RapidsShuffleManager");
  }
}
