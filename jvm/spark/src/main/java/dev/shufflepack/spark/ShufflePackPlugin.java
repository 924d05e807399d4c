package dev.shufflepack.spark;

import dev.shufflepack.jni.DeviceCodec;
import dev.shufflepack.jni.NativeLibrary;
import java.lang.ref.WeakReference;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * For {@code spark.plugins}: puts shufflepack's GPU codec in the place of RAPIDS' LZ4 codec, or
 * stops the application if it cannot.
 *
 * <p>The constructor does the work. Spark constructs every plugin before it starts any, so RAPIDS
 * has not yet loaded its codec, whatever the order of the plugins.
 */
public final class ShufflePackPlugin implements SparkPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(ShufflePackPlugin.class);

  // In local mode the driver and its executor both construct the plugin, from one SparkConf.
  private static WeakReference<SparkConf> handled = new WeakReference<>(null);

  public ShufflePackPlugin(SparkConf conf) {
    synchronized (ShufflePackPlugin.class) {
      if (handled.get() != conf) {
        apply(new Settings(conf));
        handled = new WeakReference<>(conf);
      }
    }
  }

  @Override
  public DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }

  private static void apply(Settings settings) {
    if (!settings.usesGpuLz4()) {
      LOG.info(
          "shufflepack's GPU codec is off: it needs {}=UCX or CACHE_ONLY (now {}) and {}=lz4 (now {})",
          Settings.RAPIDS_MODE,
          settings.rapidsMode,
          Settings.RAPIDS_CODEC,
          settings.rapidsCodec);
      return;
    }
    Rapids rapids = Rapids.find();
    RapidsRelease release = rapids.release();
    if (settings.usesUcx()) {
      requireRemoteBlocksToBeDecompressed(release);
    }
    NativeLibrary.load(settings.nativeFolder);
    RapidsShim.install(rapids, new DeviceCodec(settings.format));
    LOG.info(
        "shufflepack has replaced the LZ4 shuffle codec of RAPIDS {}, and writes the {} format",
        release,
        settings.format.name().toLowerCase(Locale.ROOT));
  }

  private static void requireRemoteBlocksToBeDecompressed(RapidsRelease release) {
    if (!release.isKnownToPrecede(25, 2)) {
      throw new PluginException(
          "from 25.02, RAPIDS takes a compressed block fetched over UCX for plain columns, and"
              + " this is RAPIDS "
              + release
              + ". Use RAPIDS 24.12 or earlier, or "
              + Settings.RAPIDS_MODE
              + "=MULTITHREADED with spark.io.compression.codec="
              + ShufflePackCodec.class.getName());
    }
  }
}
