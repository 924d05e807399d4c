package dev.shufflepack.spark;

import dev.shufflepack.jni.NativeLibrary;
import dev.shufflepack.jni.TableFormat;
import org.apache.spark.SparkConf;

/** The Spark settings that the plugin reads: its own, and those of RAPIDS that concern it. */
final class Settings {
  static final String FORMAT = "spark.shufflepack.format";
  static final String RAPIDS_MODE = "spark.rapids.shuffle.mode";
  static final String RAPIDS_CODEC = "spark.rapids.shuffle.compression.codec";

  final TableFormat format;
  final String nativeFolder;
  final String rapidsMode;
  final String rapidsCodec;

  Settings(SparkConf conf) {
    format = parseFormat(conf.get(FORMAT, "shufflepack"));
    nativeFolder = conf.get(NativeLibrary.FOLDER_SETTING, "");
    rapidsMode = conf.get(RAPIDS_MODE, "MULTITHREADED");
    rapidsCodec = conf.get(RAPIDS_CODEC, "none");
  }

  boolean usesUcx() {
    return rapidsMode.equals("UCX");
  }

  /** Whether RAPIDS will ask for the codec that we replace. It ignores the case of that name. */
  boolean usesGpuLz4() {
    return (usesUcx() || rapidsMode.equals("CACHE_ONLY")) && rapidsCodec.equalsIgnoreCase("lz4");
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
