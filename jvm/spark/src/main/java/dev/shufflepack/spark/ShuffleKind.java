package dev.shufflepack.spark;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkConf;

/** What shufflepack compressed in a shuffle. */
enum ShuffleKind {
  ROWS(2.8, true),
  KUDO_RECORDS(1.9, true),
  ENVELOPES(1.9, true),
  /** Behind another codec, or with a shuffle manager whose blocks the driver cannot fetch. */
  ENVELOPES_OUT_OF_REACH(1.9, false),
  /** By default RAPIDS does not compress these at all. */
  GPU_TABLES(1, false);

  private static final String RAPIDS_EXCHANGE = "GpuShuffleExchangeExec";

  /** Those of Spark's own manager, to which RAPIDS' and others hand some shuffles. */
  private static final List<String> SORT_SHUFFLE_HANDLES =
      Arrays.asList(
          "org.apache.spark.shuffle.BaseShuffleHandle",
          "org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle",
          "org.apache.spark.shuffle.sort.SerializedShuffleHandle");

  /** The ratio that such data usually has without shufflepack. */
  final double usualRatio;

  /** Whether its blocks are streams in shuffle files, which the driver can fetch and read. */
  final boolean isInFiles;

  ShuffleKind(double usualRatio, boolean isInFiles) {
    this.usualRatio = usualRatio;
    this.isInFiles = isInFiles;
  }

  /** Empty unless shufflepack compressed the shuffle of that exchange. */
  static Optional<ShuffleKind> of(String exchangeName, String handleName, SparkConf conf) {
    Settings settings = new Settings(conf);
    if (!exchangeName.equals(RAPIDS_EXCHANGE)) {
      boolean usesSparksCodec =
          SORT_SHUFFLE_HANDLES.contains(handleName) && settings.compressesShuffleFiles();
      return usesSparksCodec && settings.hasCpuCodec() ? Optional.of(ROWS) : Optional.empty();
    }
    SetUpReport report = new SetUpReport(conf);
    boolean hasOurPlugin = settings.hasPlugin(ShufflePackPlugin.class.getName());
    if (hasOurPlugin && settings.usesEnvelopes()) {
      return Optional.of(report.usesCpuCodec() ? ENVELOPES : ENVELOPES_OUT_OF_REACH);
    }
    if (hasOurPlugin && report.usesGpuCodec()) {
      return Optional.of(GPU_TABLES);
    }
    return report.usesCpuCodec() ? Optional.of(KUDO_RECORDS) : Optional.empty();
  }
}
