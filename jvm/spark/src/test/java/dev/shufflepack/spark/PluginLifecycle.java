package dev.shufflepack.spark;

import com.codahale.metrics.MetricRegistry;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** Starts the plugin as Spark does, but without Spark. */
public final class PluginLifecycle {
  private PluginLifecycle() {}

  /** Returns what the driver tells its executors. */
  public static Map<String, String> startDriver(SparkConf conf) {
    return new ShufflePackPlugin(conf).driverPlugin().init(null, context(conf));
  }

  public static ExecutorPlugin startExecutor(SparkConf conf, Map<String, String> fromDriver) {
    ExecutorPlugin executor = new ShufflePackPlugin(conf).executorPlugin();
    executor.init(context(conf), fromDriver);
    return executor;
  }

  /** That of local mode. A proxy, as the interface has other methods in each Spark. */
  private static PluginContext context(SparkConf conf) {
    return (PluginContext)
        Proxy.newProxyInstance(
            PluginContext.class.getClassLoader(),
            new Class<?>[] {PluginContext.class},
            (proxy, method, arguments) -> {
              switch (method.getName()) {
                case "conf":
                  return conf;
                case "executorID":
                  return "driver";
                case "metricRegistry":
                  return new MetricRegistry();
                default:
                  throw new UnsupportedOperationException(method.getName());
              }
            });
  }
}
