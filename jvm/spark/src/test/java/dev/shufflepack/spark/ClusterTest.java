package dev.shufflepack.spark;

import dev.shufflepack.spark.RapidsJar.Layout;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Submits {@link ClusterJob} to a standalone cluster whose two executors are processes. It needs a
 * GPU but is about class loaders, so it lacks the tag of the tests that are repeated on each
 * driver.
 */
@ExtendWith(GpuTest.RequireGpu.class)
class ClusterTest {
  /** RAPIDS' layout, its jar's place, our jar's place, and {@code userClassPathFirst}. */
  enum Placing {
    JARS(Layout.PARALLEL_WORLDS, Place.JARS, Place.JARS, false),
    RAPIDS_ON_CLASS_PATH(Layout.PARALLEL_WORLDS, Place.EXTRA_CLASS_PATH, Place.JARS, false),
    OURS_ALSO_ON_CLASS_PATH(Layout.PARALLEL_WORLDS, Place.JARS, Place.BOTH, false),
    CLASS_PATH(Layout.PARALLEL_WORLDS, Place.EXTRA_CLASS_PATH, Place.EXTRA_CLASS_PATH, false),
    USER_JARS_FIRST(Layout.PARALLEL_WORLDS, Place.JARS, Place.JARS, true),
    OURS_FIRST_AS_USER_JAR(Layout.PARALLEL_WORLDS, Place.EXTRA_CLASS_PATH, Place.JARS, true),
    CONVENTIONAL_JARS(Layout.CONVENTIONAL, Place.JARS, Place.JARS, false),
    CONVENTIONAL_ON_CLASS_PATH(Layout.CONVENTIONAL, Place.EXTRA_CLASS_PATH, Place.JARS, false),
    CONVENTIONAL_CLASS_PATH(
        Layout.CONVENTIONAL, Place.EXTRA_CLASS_PATH, Place.EXTRA_CLASS_PATH, false);

    final Layout layout;
    final Place rapidsIn;
    final Place oursIn;
    final boolean userClassPathFirst;

    Placing(Layout layout, Place rapidsIn, Place oursIn, boolean userClassPathFirst) {
      this.layout = layout;
      this.rapidsIn = rapidsIn;
      this.oursIn = oursIn;
      this.userClassPathFirst = userClassPathFirst;
    }
  }

  @TempDir Path home;

  private final List<String> plugins = new ArrayList<>();
  private final List<String> jars = new ArrayList<>();
  private final List<String> extraClassPath = new ArrayList<>();

  static Stream<Arguments> placingsInBothOrders() {
    return Stream.of(Placing.values())
        .flatMap(placing -> Stream.of(Arguments.of(placing, true), Arguments.of(placing, false)));
  }

  @Test
  void thePluginIsInEffectAsDocumented() throws Exception {
    thePluginIsInEffect(Placing.CLASS_PATH, true);
  }

  /** The order is that of the plugins, and of the jars where they share a list. */
  @Tag("slow")
  @ParameterizedTest(name = "{0}, RAPIDS first: {1}")
  @MethodSource("placingsInBothOrders")
  void thePluginIsInEffect(Placing placing, boolean rapidsFirst) throws Exception {
    LocalCluster cluster = new LocalCluster(home);
    Path rapids = Paths.get(RapidsJar.write(home, placing.layout).toURI());
    add("com.nvidia.spark.SQLPlugin", rapids, placing.rapidsIn);
    add(ShufflePackPlugin.class.getName(), cluster.jarOf(ShufflePackPlugin.class), placing.oursIn);
    if (!rapidsFirst) {
      Stream.of(plugins, jars, extraClassPath).forEach(Collections::reverse);
    }
    SparkConf conf =
        LocalSpark.gpuShuffleConf()
            .set("spark.plugins", String.join(",", plugins))
            .set(Settings.ENVELOPES, "true")
            .set("spark.jars", String.join(",", jars))
            .set("spark.driver.userClassPathFirst", String.valueOf(placing.userClassPathFirst))
            .set("spark.executor.userClassPathFirst", String.valueOf(placing.userClassPathFirst));
    cluster.submit(ClusterJob.class, conf, extraClassPath);
  }

  private void add(String plugin, Path jar, Place place) {
    plugins.add(plugin);
    if (place.isInJars()) {
      jars.add(jar.toString());
    }
    if (place.isOnExtraClassPath()) {
      extraClassPath.add(jar.toString());
    }
  }
}
