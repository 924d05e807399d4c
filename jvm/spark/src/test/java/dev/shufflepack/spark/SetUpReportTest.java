package dev.shufflepack.spark;

import static dev.shufflepack.spark.LocalSpark.rapidsConf;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SetUpReportTest {
  private static final String CPU_CODEC = "dev.shufflepack.spark.ShufflePackCodec";
  private static final String CPU_IN_USE = "shufflepack's CPU codec compresses the shuffle.";
  private static final String NEITHER = "shufflepack does NOT compress the shuffle.";

  @Test
  void aWholeGpuSetUpUsesTheGpuCodec() {
    String inUse = "shufflepack's GPU codec compresses the UCX shuffle, in the shufflepack format.";
    assertInforms(ucx(), inUse);
    assertInforms(ucx().set(Settings.SPARK_CODEC, CPU_CODEC), inUse);
  }

  @Test
  void plainSparkAndRapidsDefaultModeUseTheCpuCodec() {
    assertInforms(new SparkConf(false).set(Settings.SPARK_CODEC, CPU_CODEC), CPU_IN_USE);
    assertInforms(rapidsConf().set(Settings.SPARK_CODEC, CPU_CODEC), CPU_IN_USE);
  }

  @Test
  void plainSparkIsToldOfTheCpuCodecAlone() {
    assertWarns(
        new SparkConf(false),
        NEITHER + " The CPU codec needs spark.io.compression.codec=" + CPU_CODEC + " (now lz4).");
    assertWarns(
        new SparkConf(false)
            .set(Settings.SPARK_CODEC, CPU_CODEC)
            .set("spark.shuffle.compress", "false"),
        NEITHER + " The CPU codec needs spark.shuffle.compress=true (now false).");
  }

  @Test
  void lz4InTheDefaultModeIsNeverCalled() {
    SparkConf conf = rapidsConf().set(Settings.RAPIDS_CODEC, "lz4");
    String advice =
        " The GPU codec needs spark.rapids.shuffle.mode=UCX or CACHE_ONLY (now MULTITHREADED).";
    assertThat(new SetUpReport(conf).message())
        .startsWith(NEITHER)
        .contains(CPU_CODEC)
        .endsWith(advice);
    assertWarns(conf.set(Settings.SPARK_CODEC, CPU_CODEC), CPU_IN_USE + advice);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.rapids.shuffle.compression.codec,          zstd, lz4",
    "spark.rapids.shuffle.kudo.serializer.write.mode, GPU,  CPU"
  })
  void aGpuShuffleDoesNotFallBackOnTheCpuCodec(String key, String value, String needed) {
    assertWarns(
        ucx().set(Settings.SPARK_CODEC, CPU_CODEC).set(key, value),
        String.format(
            "%s RAPIDS' UCX mode uses no CPU codec. The GPU codec needs %s=%s (now %s).",
            NEITHER, key, needed, value));
  }

  @ParameterizedTest
  @CsvSource({
    "spark.plugins,                 other.Plugin",
    "spark.shuffle.manager,         sort",
    "spark.shuffle.service.enabled, true",
    "spark.authenticate,            true",
    "spark.rapids.shuffle.enabled,  false",
    "spark.rapids.sql.enabled,      false",
    "spark.rapids.sql.mode,         explainOnly"
  })
  void whatTurnsTheGpuShuffleOffIsNamed(String key, String value) {
    SetUpReport report =
        new SetUpReport(ucx().set(Settings.SPARK_CODEC, CPU_CODEC).set(key, value));
    assertThat(report.isWarning()).isTrue();
    assertThat(report.message()).startsWith(CPU_IN_USE).contains(key).doesNotContain(", ");
  }

  @Test
  void anUnknownShuffleManagerIsNamed() {
    assertWarns(
        new SparkConf(false)
            .set(Settings.SPARK_CODEC, CPU_CODEC)
            .set(Settings.SHUFFLE_MANAGER, "other.Manager"),
        NEITHER
            + " The CPU codec needs a shuffle manager that calls it, as Spark's and RAPIDS' do (now other.Manager).");
  }

  @Test
  void envelopesServeAnyShuffleManager() {
    SparkConf conf = LocalSpark.envelopesConf().set(Settings.SHUFFLE_MANAGER, "other.Manager");
    String inUse = "shufflepack's GPU codec compresses the shuffle's Kudo records into envelopes.";
    assertInforms(conf, inUse);
    assertInforms(
        conf.set(Settings.KUDO_READ_MODE, "CPU"),
        inUse + " The CPU decompresses them, because of " + Settings.KUDO_READ_MODE + "=CPU.");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.plugins,            other.Plugin, com.nvidia.spark.SQLPlugin in spark.plugins",
    "spark.rapids.sql.enabled, false,        spark.rapids.sql.enabled=true (now false)"
  })
  void whatEnvelopesLackIsNamed(String key, String value, String need) {
    assertWarns(
        LocalSpark.envelopesConf().set(Settings.SPARK_CODEC, CPU_CODEC).set(key, value),
        CPU_IN_USE + " Envelopes need " + need + ".");
  }

  private static SparkConf ucx() {
    return rapidsConf().set(Settings.RAPIDS_MODE, "UCX").set(Settings.RAPIDS_CODEC, "lz4");
  }

  private static void assertInforms(SparkConf conf, String message) {
    assertThat(new SetUpReport(conf))
        .returns(message, SetUpReport::message)
        .returns(false, SetUpReport::isWarning);
  }

  private static void assertWarns(SparkConf conf, String message) {
    assertThat(new SetUpReport(conf))
        .returns(message, SetUpReport::message)
        .returns(true, SetUpReport::isWarning);
  }
}
