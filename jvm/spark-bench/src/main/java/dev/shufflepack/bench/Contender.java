package dev.shufflepack.bench;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec;
import org.apache.spark.io.CompressionCodec$;

/** A codec with Spark's default settings. */
record Contender(String name, CompressionCodec codec) {
  static final Contender LZ4 = load("lz4", "lz4");
  static final Contender SNAPPY = load("snappy", "snappy");
  static final Contender ZSTD = load("zstd", "zstd");
  static final Contender SHUFFLEPACK =
      load("shufflepack", "dev.shufflepack.spark.ShufflePackCodec");
  static final List<Contender> ALL = List.of(LZ4, SNAPPY, ZSTD, SHUFFLEPACK);

  private static Contender load(String name, String setting) {
    return new Contender(
        name, CompressionCodec$.MODULE$.createCodec(new SparkConf(false), setting));
  }
}
