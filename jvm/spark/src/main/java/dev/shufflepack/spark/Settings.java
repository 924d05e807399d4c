package dev.shufflepack.spark;

import dev.shufflepack.jni.NativeLibrary;
import dev.shufflepack.jni.TableFormat;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/** shufflepack's own settings, and those of Spark and RAPIDS that decide whether it acts. */
final class Settings {
  static final String FORMAT = "spark.shufflepack.format";
  static final String WEIGHING = "spark.shufflepack.adaptive.enabled";
  static final String ENVELOPES = "spark.shufflepack.envelopes.enabled";
  static final String RAPIDS_PLUGIN = "com.nvidia.spark.SQLPlugin";
  static final String KUDO = "spark.rapids.shuffle.kudo.serializer.enabled";
  static final String KUDO_WRITE_MODE = "spark.rapids.shuffle.kudo.serializer.write.mode";
  static final String KUDO_READ_MODE = "spark.rapids.shuffle.kudo.serializer.read.mode";
  static final String RAPIDS_MODE = "spark.rapids.shuffle.mode";
  static final String RAPIDS_CODEC = "spark.rapids.shuffle.compression.codec";
  static final String SPARK_CODEC = "spark.io.compression.codec";
  static final String SHUFFLE_MANAGER = "spark.shuffle.manager";

  private static final String PREFIX = "spark.shufflepack.";
  private static final List<String> OWN =
      Arrays.asList(WEIGHING, ENVELOPES, FORMAT, NativeLibrary.FOLDER_SETTING);
  private static final List<String> SPARKS_MANAGER =
      Arrays.asList("sort", "tungsten-sort", "org.apache.spark.shuffle.sort.SortShuffleManager");

  private final SparkConf conf;

  /** A view of {@code conf}, which shows later changes too. */
  Settings(SparkConf conf) {
    this.conf = conf;
  }

  /** Throws if one of shufflepack's own is misspelt, has no valid value or cannot be obeyed. */
  void validate() {
    for (Tuple2<String, String> setting : conf.getAll()) {
      String key = setting._1();
      if (key.toLowerCase(Locale.ROOT).startsWith(PREFIX) && !OWN.contains(key)) {
        throw new IllegalArgumentException(
            key + " is not a setting of shufflepack, which has " + OWN);
      }
    }
    format();
    parseSwitch(WEIGHING, conf.get(WEIGHING, "true"));
    if (usesEnvelopes()) {
      refuseEnvelopesIf(!conf.get(KUDO, "true").trim().equalsIgnoreCase("true"), KUDO);
      refuseEnvelopesIf(!conf.get(KUDO_WRITE_MODE, "GPU").equals("GPU"), KUDO_WRITE_MODE);
      refuseEnvelopesIf(hasRapidsManager() && hasGpuMode(), RAPIDS_MODE);
    }
  }

  private void refuseEnvelopesIf(boolean conflicts, String key) {
    if (conflicts) {
      throw new IllegalArgumentException(
          String.format(
              "%s=true needs a shuffle of Kudo records that the GPU writes, which %s=%s rules out."
                  + " Unset one of the two",
              ENVELOPES, key, conf.get(key)));
    }
  }

  boolean asksForEnvelopes() {
    return parseSwitch(ENVELOPES, conf.get(ENVELOPES, "false"));
  }

  /** Without RAPIDS the setting does nothing, so that it can be a cluster's default. */
  boolean usesEnvelopes() {
    return asksForEnvelopes() && hasPlugin(RAPIDS_PLUGIN);
  }

  TableFormat format() {
    String value = conf.get(FORMAT, "shufflepack");
    switch (value) {
      case "shufflepack":
        return TableFormat.SHUFFLEPACK;
      case "lz4":
        return TableFormat.LZ4;
      default:
        throw new IllegalArgumentException(
            FORMAT + " must be 'shufflepack' or 'lz4', but is '" + value + "'");
    }
  }

  static boolean parseSwitch(String key, String value) {
    switch (value.trim().toLowerCase(Locale.ROOT)) {
      case "true":
        return true;
      case "false":
        return false;
      default:
        throw new IllegalArgumentException(
            key + " must be 'true' or 'false', but is '" + value + "'");
    }
  }

  String nativeFolder() {
    return conf.get(NativeLibrary.FOLDER_SETTING, "");
  }

  /** Whether Spark's codec is {@link ShufflePackCodec} or a subclass. */
  boolean hasCpuCodec() {
    String name = conf.get(SPARK_CODEC, "lz4");
    try {
      return name.equals(ShufflePackCodec.class.getName())
          || ShufflePackCodec.class.isAssignableFrom(
              Class.forName(name, false, Thread.currentThread().getContextClassLoader()));
    } catch (ClassNotFoundException shortNameOrAbsent) {
      return false;
    }
  }

  boolean compressesShuffleFiles() {
    return conf.getBoolean("spark.shuffle.compress", true);
  }

  boolean hasPlugin(String className) {
    return conf.get("spark.plugins", "").contains(className)
        || conf.get("spark.plugins.defaultList", "").contains(className);
  }

  String shuffleManager() {
    return conf.get(SHUFFLE_MANAGER, "sort");
  }

  boolean hasRapidsManager() {
    return shuffleManager().endsWith(".RapidsShuffleManager");
  }

  /** Whether the shuffle manager is one that is known to write its files through Spark's codec. */
  boolean hasKnownManager() {
    return hasRapidsManager()
        || SPARKS_MANAGER.stream().anyMatch(shuffleManager()::equalsIgnoreCase);
  }

  String rapidsMode() {
    return conf.get(RAPIDS_MODE, "MULTITHREADED");
  }

  /** Whether the mode is one in which shuffled tables stay on the device. */
  boolean hasGpuMode() {
    return rapidsMode().equals("UCX") || rapidsMode().equals("CACHE_ONLY");
  }

  /** Whether RAPIDS may compress those tables, with any codec. */
  boolean compressesOnGpu() {
    return hasGpuMode() && !rapidsCodec().equals("none");
  }

  /** Whether RAPIDS' codec is the one that shufflepack's replaces. */
  boolean hasLz4() {
    return rapidsCodec().equals("lz4");
  }

  /** RAPIDS ignores the case of the codec, but not of the mode. */
  private String rapidsCodec() {
    return conf.get(RAPIDS_CODEC, "none").toLowerCase(Locale.ROOT);
  }
}
