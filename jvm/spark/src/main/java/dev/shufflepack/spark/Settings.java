package dev.shufflepack.spark;

import dev.shufflepack.jni.NativeLibrary;
import dev.shufflepack.jni.TableFormat;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/** The plugin's own settings, checked, and those of RAPIDS that decide whether it acts. */
final class Settings {
  static final String FORMAT = "spark.shufflepack.format";
  static final String RAPIDS_MODE = "spark.rapids.shuffle.mode";
  static final String RAPIDS_CODEC = "spark.rapids.shuffle.compression.codec";
  static final String SPARK_CODEC = "spark.io.compression.codec";

  private static final String PREFIX = "spark.shufflepack.";
  private static final List<String> OWN = Arrays.asList(FORMAT, NativeLibrary.FOLDER_SETTING);

  final TableFormat format;
  final String nativeFolder;
  final String rapidsMode;
  final String rapidsCodec;

  Settings(SparkConf conf) {
    for (Tuple2<String, String> setting : conf.getAll()) {
      requireKnown(setting._1());
    }
    format = parseFormat(conf.get(FORMAT, "shufflepack"));
    nativeFolder = conf.get(NativeLibrary.FOLDER_SETTING, "");
    rapidsMode = conf.get(RAPIDS_MODE, "MULTITHREADED");
    // RAPIDS ignores the case of the codec, but not of the mode.
    rapidsCodec = conf.get(RAPIDS_CODEC, "none").toLowerCase(Locale.ROOT);
  }

  /** Whether the mode is one in which shuffled tables stay on the device. */
  boolean hasGpuMode() {
    return rapidsMode.equals("UCX") || rapidsMode.equals("CACHE_ONLY");
  }

  /** Whether RAPIDS may compress those tables, with any codec. */
  boolean compressesOnGpu() {
    return hasGpuMode() && !rapidsCodec.equals("none");
  }

  /** Whether RAPIDS' codec is the one that shufflepack's replaces. */
  boolean hasLz4() {
    return rapidsCodec.equals("lz4");
  }

  private static void requireKnown(String key) {
    if (key.toLowerCase(Locale.ROOT).startsWith(PREFIX) && !OWN.contains(key)) {
      throw new IllegalArgumentException(
          key + " is not a setting of shufflepack, which has " + OWN);
    }
  }

  private static TableFormat parseFormat(String value) {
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
}
