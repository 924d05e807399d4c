package dev.shufflepack.spark;

import com.codahale.metrics.MetricRegistry;
import org.apache.spark.SparkEnv;

final class PluginMetrics {
  private PluginMetrics() {}

  /** What the plugin has published in this process' metrics system. */
  static MetricRegistry registry() {
    String source = "plugin.dev.shufflepack.spark.ShufflePackPlugin";
    return SparkEnv.get().metricsSystem().getSourcesByName(source).head().metricRegistry();
  }
}
