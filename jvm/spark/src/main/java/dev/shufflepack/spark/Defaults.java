package dev.shufflepack.spark;

import static dev.shufflepack.spark.Settings.KUDO_WRITE_MODE;
import static dev.shufflepack.spark.Settings.RAPIDS_CODEC;
import static dev.shufflepack.spark.Settings.SPARK_CODEC;

import dev.shufflepack.jni.NativeLibrary;
import java.util.function.Consumer;
import org.apache.spark.SparkConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The settings that shufflepack makes for itself. It logs each, and overrides no user's. */
final class Defaults {
  private static final Logger LOG = LoggerFactory.getLogger(Defaults.class);

  static final String ACCURATE_BLOCK_THRESHOLD = "spark.shuffle.accurateBlockThreshold";
  static final String SHUFFLE_CHECKSUMS = "spark.shuffle.checksum.enabled";
  static final String EXTENSIONS = "spark.sql.extensions";

  /** An eighth of Spark's 100 MiB, for blocks of as little as an eighth of LZ4's size. */
  private static final String OUR_ACCURATE_BLOCK_THRESHOLD = "12800k";

  // By name, as loading the class would need Spark SQL.
  private static final String OUR_EXTENSIONS = "dev.shufflepack.spark.ShufflePackExtensions";

  private Defaults() {}

  /**
   * Switches on all that the application can use. Only the driver calls this: executors get its
   * settings, and must not decide otherwise.
   *
   * @param installGpuCodec installs it as the given settings ask, or throws if RAPIDS cannot take
   *     it
   */
  static void switchOn(SparkConf conf, Consumer<SparkConf> installGpuCodec) {
    chooseGpuCodec(conf, installGpuCodec);
    chooseCpuCodec(conf);
    Settings settings = new Settings(conf);
    if (settings.usesEnvelopes() && !conf.contains(KUDO_WRITE_MODE)) {
      set(conf, KUDO_WRITE_MODE, "GPU");
    }
    if (settings.hasCpuCodec()
        || settings.usesEnvelopes()
        || new SetUpReport(conf).usesGpuCodec()) {
      lowerAccurateBlockThreshold(conf);
      addExtensions(conf);
    }
    keepRapidsFromDiagnosing(conf);
  }

  /**
   * Above 2,000 partitions, a map task reports only the mean size of its blocks below this
   * threshold, and no weight can bring back skew that was averaged away.
   */
  static void lowerAccurateBlockThreshold(SparkConf conf) {
    boolean weighingIsOff = conf.get(Settings.WEIGHING, "").trim().equalsIgnoreCase("false");
    if (!weighingIsOff && !conf.contains(ACCURATE_BLOCK_THRESHOLD)) {
      set(conf, ACCURATE_BLOCK_THRESHOLD, OUR_ACCURATE_BLOCK_THRESHOLD);
    }
  }

  private static void chooseGpuCodec(SparkConf conf, Consumer<SparkConf> install) {
    SparkConf withLz4 = conf.clone().set(RAPIDS_CODEC, "lz4");
    if (conf.contains(RAPIDS_CODEC) || !new SetUpReport(withLz4).usesGpuCodec()) {
      return;
    }
    try {
      install.accept(withLz4);
      set(conf, RAPIDS_CODEC, "lz4");
    } catch (IllegalStateException failure) {
      leaveUnset(RAPIDS_CODEC, failure.getMessage());
    }
  }

  private static void chooseCpuCodec(SparkConf conf) {
    if (conf.contains(SPARK_CODEC)) {
      return;
    }
    Settings settings = new Settings(conf);
    // Some managers compress in native code, and accept only the names of Spark's own codecs.
    if (!settings.hasKnownManager()) {
      leaveUnset(SPARK_CODEC, "it does not know the shuffle manager " + settings.shuffleManager());
      return;
    }
    try {
      NativeLibrary.load(settings.nativeFolder());
      set(conf, SPARK_CODEC, ShufflePackCodec.class.getName());
    } catch (IllegalStateException failure) {
      leaveUnset(SPARK_CODEC, failure.getMessage());
    }
  }

  /**
   * Spark's checksums find no damage, and serve only to tell a disk's from a network's. RAPIDS'
   * threaded reader fails on that for blocks that were fetched together, so that Spark aborts the
   * job where it would recompute them.
   */
  private static void keepRapidsFromDiagnosing(SparkConf conf) {
    Settings settings = new Settings(conf);
    boolean hasThreadedReader = settings.hasRapidsManager() && !settings.hasGpuMode();
    boolean usesCpuCodec = new SetUpReport(conf).usesCpuCodec();
    if (hasThreadedReader && usesCpuCodec && !conf.contains(SHUFFLE_CHECKSUMS)) {
      set(conf, SHUFFLE_CHECKSUMS, "false");
    }
  }

  private static void addExtensions(SparkConf conf) {
    String others = conf.get(EXTENSIONS, "").trim();
    if (!others.contains(OUR_EXTENSIONS)) {
      set(conf, EXTENSIONS, others.isEmpty() ? OUR_EXTENSIONS : others + "," + OUR_EXTENSIONS);
    }
  }

  private static void set(SparkConf conf, String key, String value) {
    conf.set(key, value);
    LOG.info("shufflepack has set {}={}", key, value);
  }

  private static void leaveUnset(String key, String reason) {
    LOG.warn("shufflepack leaves {} unset: {}", key, reason);
  }
}
