package dev.shufflepack.spark;

import dev.shufflepack.jni.DeviceCodec;
import dev.shufflepack.jni.EnvelopeCodec;
import dev.shufflepack.jni.NativeLibrary;
import dev.shufflepack.metrics.CodecMetrics;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * For {@code spark.plugins}. It switches on the codecs that the application can use, reports on the
 * set-up and publishes the metrics. Where RAPIDS is to compress a GPU shuffle, it fixes RAPIDS and
 * puts shufflepack's codec in the place of its LZ4. Where it is to write envelopes, it changes its
 * default shuffle. If it cannot do either, it stops the process.
 *
 * <p>The constructor makes the changes. Spark constructs every plugin before it starts any, so no
 * other has yet read those settings or loaded those classes, whatever their order.
 */
public final class ShufflePackPlugin implements SparkPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(ShufflePackPlugin.class);
  private static final String DRIVER = "driver";

  /** Present if this process reads envelopes. */
  private final Optional<RapidsEnvelopes> envelopes;

  public ShufflePackPlugin(SparkConf conf) {
    Settings settings = new Settings(conf);
    settings.validate();
    changeRapids(settings);
    envelopes =
        settings.usesEnvelopes()
            ? Rapids.find(RapidsEnvelopes.REMEDY).map(rapids -> installEnvelopes(rapids, settings))
            : Optional.empty();
    if (conf.get("spark.executor.id", DRIVER).equals(DRIVER)) {
      Defaults.switchOn(conf, withLz4 -> changeRapids(new Settings(withLz4)));
    }
  }

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext spark, PluginContext context) {
        log(new SetUpReport(context.conf()));
        publishMetrics(context);
        return Collections.singletonMap(Settings.ENVELOPES, String.valueOf(envelopes.isPresent()));
      }
    };
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext context, Map<String, String> fromDriver) {
        if (Boolean.parseBoolean(fromDriver.get(Settings.ENVELOPES))) {
          startWritingEnvelopes();
        }
        // In local mode the driver has the same counters, and publishes them under the same names.
        if (!context.executorID().equals(DRIVER)) {
          publishMetrics(context);
          makeCodec(context.conf());
        }
      }

      @Override
      public void onTaskStart() {
        if (envelopes.isPresent()) {
          RapidsEnvelopes.tellWriteMode(TaskContext.get().getLocalProperties());
        }
      }

      /** The JVM may go on to an application that has not asked for envelopes. */
      @Override
      public void shutdown() {
        envelopes.ifPresent(installed -> installed.switchTo(false));
      }
    };
  }

  /** Only the driver's word starts it, and no executor that hears it lives unless it reads them. */
  private void startWritingEnvelopes() {
    if (!envelopes.isPresent()) {
      throw new IllegalStateException(
          String.format(
              "shufflepack stops this executor, which could not read the others' envelopes: it"
                  + " lacks RAPIDS, or the driver's %s=true. Give every node the same jars and"
                  + " settings",
              Settings.ENVELOPES));
    }
    envelopes.get().switchTo(true);
  }

  /** An executor that has run no task can still be sent a replica of a cached block. */
  private static void makeCodec(SparkConf conf) {
    try {
      CodecSetUp.run(conf);
    } catch (Exception failure) {
      // Tasks then fail with this cause, which the driver shows. A dead executor's it would not.
      LOG.warn("shufflepack cannot make its codec.", failure);
    }
  }

  private static void changeRapids(Settings settings) {
    if (settings.compressesOnGpu()) {
      Rapids.find(RapidsShim.REMEDY).ifPresent(rapids -> change(rapids, settings));
    }
  }

  private static synchronized void change(Rapids rapids, Settings settings) {
    List<String> changed = RapidsFixes.apply(rapids);
    if (settings.hasLz4()) {
      NativeLibrary.load(settings.nativeFolder());
      RapidsShim.replaceCodec(rapids, new DeviceCodec(settings.format()));
      changed.add(RapidsShim.CODEC);
    }
    logChanges(rapids, changed);
  }

  private static synchronized RapidsEnvelopes installEnvelopes(Rapids rapids, Settings settings) {
    NativeLibrary.load(settings.nativeFolder());
    RapidsEnvelopes installed = RapidsEnvelopes.install(rapids, new EnvelopeCodec());
    logChanges(rapids, installed.changedClasses());
    return installed;
  }

  private static void logChanges(Rapids rapids, List<String> changed) {
    LOG.info("shufflepack has changed these classes of RAPIDS {}: {}", rapids.release(), changed);
  }

  private static void log(SetUpReport report) {
    if (report.isWarning()) {
      LOG.warn(report.message());
    } else {
      LOG.info(report.message());
    }
  }

  private static void publishMetrics(PluginContext context) {
    CodecMetrics.CPU.registerIn(context.metricRegistry());
    CodecMetrics.GPU.registerIn(context.metricRegistry());
  }
}
