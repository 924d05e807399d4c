package dev.shufflepack.spark;

import static dev.shufflepack.spark.LocalSpark.gpuShuffleConf;
import static dev.shufflepack.spark.Place.JARS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import dev.shufflepack.spark.RapidsJar.Layout;
import java.net.URL;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.ChildFirstURLClassLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The plugin against the doubles, in class loaders of their own. */
class ShufflePackPluginTest {
  private static final String OURS = "shufflepack";
  private static final String STOCK = "nvcomp-LZ4";
  private static final URL SHUFFLEPACK = IsolatedSpark.locationOf(ShufflePackPlugin.class);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "PARALLEL_WORLDS, JARS,             JARS",
    "PARALLEL_WORLDS, EXTRA_CLASS_PATH, JARS",
    "PARALLEL_WORLDS, JARS,             EXTRA_CLASS_PATH",
    "PARALLEL_WORLDS, EXTRA_CLASS_PATH, EXTRA_CLASS_PATH",
    "CONVENTIONAL,    JARS,             JARS",
    "CONVENTIONAL,    EXTRA_CLASS_PATH, JARS",
    "CONVENTIONAL,    JARS,             EXTRA_CLASS_PATH",
    "CONVENTIONAL,    EXTRA_CLASS_PATH, EXTRA_CLASS_PATH"
  })
  void theCodecIsReplacedWhereverTheJarsAre(Layout layout, Place rapidsIn, Place shufflepackIn)
      throws Throwable {
    URL rapids = RapidsJar.write(folder, layout);
    try (IsolatedSpark spark =
        new IsolatedSpark().add(rapidsIn, rapids).add(shufflepackIn, SHUFFLEPACK)) {
      spark.constructPlugin(gpuShuffleConf());
      assertThat(spark.lz4CodecName()).isEqualTo(OURS);
    }
  }

  @Test
  void aSecondCopyOfThePluginFindsTheShimInPlace() throws Throwable {
    try (IsolatedSpark spark = withRapids();
        ChildFirstURLClassLoader userFirst =
            new ChildFirstURLClassLoader(new URL[] {SHUFFLEPACK}, spark.jars)) {
      spark.constructPlugin(gpuShuffleConf());
      Class<?> copy = userFirst.loadClass(ShufflePackPlugin.class.getName());
      assertThat(copy.getClassLoader()).isSameAs(userFirst);
      copy.getConstructor(SparkConf.class).newInstance(gpuShuffleConf());
      assertThat(spark.lz4CodecName()).isEqualTo(OURS);
    }
  }

  @Test
  void aSparkContextChangesRapidsAndReportsOnce() throws Exception {
    SparkConf conf = SingleSetting.CODEC.addTo(gpuShuffleConf());
    conf.set("spark.plugins", "com.nvidia.spark.SQLPlugin," + conf.get("spark.plugins"));
    try (IsolatedSpark spark = withRapids()) {
      assertThat(logOfAJob(conf))
          .contains(
              "shufflepack has changed these classes of RAPIDS 26.06.0:"
                  + " [ShuffleReceivedBufferCatalog, AbstractGpuCoalesceIterator,"
                  + " NvcompLZ4CompressionCodec]")
          .containsOnlyOnce(new SetUpReport(conf).message());
      assertThat(spark.lz4CodecName()).isEqualTo(OURS);
    }
  }

  @Test
  void withoutRapidsItDoesNoHarmAndSaysWhatIsMissing() throws Exception {
    IsolatedSpark spark = new IsolatedSpark().add(JARS, SHUFFLEPACK);
    try {
      assertThat(logOfAJob(gpuShuffleConf()))
          .last(STRING)
          .contains("CPU codec compresses", "com.nvidia.spark.SQLPlugin in spark.plugins");
    } finally {
      spark.close();
    }
  }

  @Test
  void aSparkContextDoesNotStartIfTheStockCodecWasLoadedFirst() throws Exception {
    try (IsolatedSpark spark = withRapids()) {
      assertThat(spark.lz4CodecName()).isEqualTo(STOCK);
      assertThatThrownBy(() -> new JavaSparkContext(gpuShuffleConf()).close())
          .hasMessageContainingAll("RAPIDS 26.06.0", "NvcompLZ4CompressionCodec is already loaded")
          .hasCauseInstanceOf(LinkageError.class);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "CACHE_ONLY,    LZ4,  true,  " + OURS,
    "UCX,           lz4,  true,  " + OURS,
    "UCX,           zstd, true,  " + STOCK,
    "UCX,           NONE, false, " + STOCK,
    "UCX,               , false, " + STOCK,
    "MULTITHREADED, lz4,  false, " + STOCK,
    "             , lz4,  false, " + STOCK
  })
  void itFixesForAnyGpuCodecAndReplacesOnlyLz4(
      String mode, String codec, boolean fixes, String expected) throws Throwable {
    SparkConf conf = LocalSpark.conf();
    if (mode != null) {
      conf.set("spark.rapids.shuffle.mode", mode);
    }
    if (codec != null) {
      conf.set("spark.rapids.shuffle.compression.codec", codec);
    }
    try (IsolatedSpark spark = withRapids()) {
      spark.constructPlugin(conf);
      assertThat(spark.lz4CodecName()).isEqualTo(expected);
      assertThat(Rapids.find(RapidsShim.REMEDY).get().load("ShufflePackFixes").isPresent())
          .isEqualTo(fixes);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"zstd", "LZ4", ""})
  void anUnknownFormatIsAnErrorEvenWhereItWouldNotBeUsed(String format) {
    SparkConf conf = LocalSpark.conf().set("spark.shufflepack.format", format);
    assertThatThrownBy(() -> new ShufflePackPlugin(conf))
        .hasMessage("spark.shufflepack.format must be 'shufflepack' or 'lz4', but is '%s'", format);
  }

  @ParameterizedTest
  @ValueSource(strings = {"spark.shufflepack.fromat", "spark.shufflePack.format"})
  void anUnknownSettingIsAnError(String key) {
    assertThatThrownBy(() -> new ShufflePackPlugin(LocalSpark.conf().set(key, "lz4")))
        .hasMessageContainingAll(key + " is not a setting", "spark.shufflepack.format");
  }

  @Test
  void aGpuShuffleGetsTheGpuCodecUnasked() throws Throwable {
    SparkConf conf = LocalSpark.rapidsConf().set(Settings.RAPIDS_MODE, "UCX");
    try (IsolatedSpark spark = withRapids()) {
      spark.constructPlugin(conf);
      assertThat(conf.get(Settings.RAPIDS_CODEC)).isEqualTo("lz4");
      assertThat(spark.lz4CodecName()).isEqualTo(OURS);
    }
  }

  @Test
  void aRapidsThatCannotTakeTheGpuCodecRunsWithoutItUnlessItWasAskedFor() throws Throwable {
    SparkConf conf = LocalSpark.rapidsConf().set(Settings.RAPIDS_MODE, "UCX");
    try (IsolatedSpark spark = withRapids();
        CapturedLog log = new CapturedLog()) {
      assertThat(spark.lz4CodecName()).isEqualTo(STOCK);
      spark.constructPlugin(conf);
      assertThat(conf.contains(Settings.RAPIDS_CODEC)).isFalse();
      assertThat(log.linesStartingWith("shufflepack leaves " + Settings.RAPIDS_CODEC))
          .singleElement(STRING)
          .contains("is already loaded");
    }
  }

  private IsolatedSpark withRapids() throws Exception {
    URL rapids = RapidsJar.write(folder, Layout.PARALLEL_WORLDS);
    return new IsolatedSpark().add(JARS, rapids, SHUFFLEPACK);
  }

  /** Runs a job, and returns what the plugin logged. */
  private static List<String> logOfAJob(SparkConf conf) {
    try (CapturedLog log = new CapturedLog();
        JavaSparkContext context = new JavaSparkContext(conf)) {
      assertThat(context.parallelize(Arrays.asList(1, 2, 3)).count()).isEqualTo(3);
      return log.lines();
    }
  }
}
