package dev.shufflepack.spark;

import static dev.shufflepack.spark.IsolatedSpark.Place.EXTRA_CLASS_PATH;
import static dev.shufflepack.spark.IsolatedSpark.Place.JARS;
import static dev.shufflepack.spark.LocalSpark.gpuShuffleConf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shufflepack.spark.IsolatedSpark.Place;
import dev.shufflepack.spark.RapidsJar.Layout;
import java.io.StringWriter;
import java.net.URL;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.ChildFirstURLClassLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullSource;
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
    URL rapids = RapidsJar.write(folder, layout, "26.06.0");
    try (IsolatedSpark spark =
        new IsolatedSpark().add(rapidsIn, rapids).add(shufflepackIn, SHUFFLEPACK)) {
      spark.constructPlugin(gpuShuffleConf());
      assertThat(spark.lz4CodecName()).isEqualTo(OURS);
    }
  }

  @GpuTest
  @Test
  void theCodecWorksInALoaderThatCannotSeeShufflepack() throws Throwable {
    URL rapids = RapidsJar.write(folder, Layout.CONVENTIONAL, "26.06.0");
    URL tests = IsolatedSpark.locationOf(GpuShuffle.class);
    try (IsolatedSpark spark =
        new IsolatedSpark().add(EXTRA_CLASS_PATH, rapids).add(JARS, SHUFFLEPACK, tests)) {
      spark.constructPlugin(gpuShuffleConf());
      Class<?> shuffle = spark.jars.loadClass(GpuShuffle.class.getName());
      @SuppressWarnings("unchecked")
      UnaryOperator<byte[]> roundTrip =
          (UnaryOperator<byte[]>) shuffle.getConstructor().newInstance();
      assertThat(roundTrip.apply(Samples.text(10_000))).isEqualTo(Samples.text(10_000));
    }
  }

  @Test
  void aSecondCopyOfThePluginFindsTheShimInPlace() throws Throwable {
    try (IsolatedSpark spark = withRapids("26.06.0");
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
  void aSparkContextReplacesTheCodecAndSaysSoInOneLine() throws Exception {
    StringWriter log = new StringWriter();
    Appender appender = WriterAppender.newBuilder().setName("plugin").setTarget(log).build();
    Logger root = (Logger) LogManager.getRootLogger();
    appender.start();
    root.addAppender(appender);
    try (IsolatedSpark spark = withRapids("26.06.0");
        JavaSparkContext context = new JavaSparkContext(gpuShuffleConf())) {
      assertThat(context.parallelize(Arrays.asList(1, 2, 3)).count()).isEqualTo(3);
      assertThat(spark.lz4CodecName()).isEqualTo(OURS);
    } finally {
      root.removeAppender(appender);
    }
    assertThat(log.toString().split("\n"))
        .filteredOn(line -> line.startsWith("shufflepack"))
        .containsExactly(
            "shufflepack has replaced the LZ4 shuffle codec of RAPIDS 26.06.0,"
                + " and writes the shufflepack format");
  }

  @Test
  void aSparkContextDoesNotStartIfRapidsIsMissing() throws Exception {
    IsolatedSpark spark = new IsolatedSpark().add(JARS, SHUFFLEPACK);
    try {
      assertThatThrownBy(() -> new JavaSparkContext(gpuShuffleConf()).close())
          .hasMessageContaining("RAPIDS Accelerator's jar is not on the class path");
    } finally {
      spark.close();
    }
  }

  @Test
  void itIsAnErrorIfTheStockCodecWasLoadedFirst() throws Exception {
    try (IsolatedSpark spark = withRapids("26.06.0")) {
      assertThat(spark.lz4CodecName()).isEqualTo(STOCK);
      assertThatThrownBy(() -> spark.constructPlugin(gpuShuffleConf()))
          .hasMessageContaining("already loaded")
          .hasCauseInstanceOf(LinkageError.class);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "CACHE_ONLY,    LZ4,  " + OURS,
    "UCX,           lz4,  " + OURS,
    "UCX,           zstd, " + STOCK,
    "UCX,               , " + STOCK,
    "MULTITHREADED, lz4,  " + STOCK,
    "             , lz4,  " + STOCK
  })
  void itActsOnlyWithAGpuShuffleModeAndLz4(String mode, String codec, String expected)
      throws Throwable {
    SparkConf conf = LocalSpark.conf();
    if (mode != null) {
      conf.set("spark.rapids.shuffle.mode", mode);
    }
    if (codec != null) {
      conf.set("spark.rapids.shuffle.compression.codec", codec);
    }
    try (IsolatedSpark spark = withRapids("24.12.1")) {
      spark.constructPlugin(conf);
      assertThat(spark.lz4CodecName()).isEqualTo(expected);
    }
  }

  @Test
  void withoutAGpuShuffleItNeedsNoRapids() throws Exception {
    try (IsolatedSpark spark = new IsolatedSpark().add(JARS, SHUFFLEPACK)) {
      assertThatCode(() -> spark.constructPlugin(LocalSpark.conf())).doesNotThrowAnyException();
    }
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = {"25.02.0", "25.10.0", "26.08.0-SNAPSHOT", "nightly"})
  void ucxIsRefusedUnlessRapidsIsKnownToPrecede2502(String version) throws Exception {
    try (IsolatedSpark spark = withRapids(version)) {
      SparkConf ucx = gpuShuffleConf().set("spark.rapids.shuffle.mode", "UCX");
      assertThatThrownBy(() -> spark.constructPlugin(ucx))
          .hasMessageContainingAll("UCX", version == null ? "unknown" : version, "MULTITHREADED");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"zstd", "LZ4", ""})
  void anUnknownFormatIsAnErrorEvenWhereItWouldNotBeUsed(String format) {
    SparkConf conf = LocalSpark.conf().set("spark.shufflepack.format", format);
    assertThatThrownBy(() -> new ShufflePackPlugin(conf))
        .hasMessage("spark.shufflepack.format must be 'shufflepack' or 'lz4', but is '%s'", format);
  }

  private IsolatedSpark withRapids(String version) throws Exception {
    URL rapids = RapidsJar.write(folder, Layout.PARALLEL_WORLDS, version);
    return new IsolatedSpark().add(JARS, rapids, SHUFFLEPACK);
  }
}
