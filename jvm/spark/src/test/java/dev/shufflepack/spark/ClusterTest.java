package dev.shufflepack.spark;

import dev.shufflepack.doubles.Ledger;
import dev.shufflepack.spark.RapidsJar.Layout;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import scala.Tuple2;
import scala.util.Properties;

/**
 * Submits {@link ClusterJob} to a standalone cluster whose two executors are processes. It needs a
 * GPU but is about class loaders, so it lacks the tag of the tests that are repeated on each
 * driver.
 */
@ExtendWith(GpuTest.RequireGpu.class)
class ClusterTest {
  enum Place {
    JARS,
    EXTRA_CLASS_PATH,
    BOTH
  }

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
    Path rapids = Paths.get(RapidsJar.write(home, placing.layout).toURI());
    add("com.nvidia.spark.SQLPlugin", rapids, placing.rapidsIn);
    add(ShufflePackPlugin.class.getName(), jarOf(ShufflePackPlugin.class), placing.oursIn);
    if (!rapidsFirst) {
      Stream.of(plugins, jars, extraClassPath).forEach(Collections::reverse);
    }
    SparkConf conf =
        LocalSpark.gpuShuffleConf()
            .setMaster("local-cluster[2,1,512]")
            .set("spark.plugins", String.join(",", plugins))
            .set("spark.jars", String.join(",", jars))
            .set("spark.executor.extraClassPath", String.join(File.pathSeparator, extraClassPath))
            .set("spark.driver.userClassPathFirst", String.valueOf(placing.userClassPathFirst))
            .set("spark.executor.userClassPathFirst", String.valueOf(placing.userClassPathFirst))
            .set("spark.executor.memory", "512m")
            .set("spark.executor.extraJavaOptions", ChildJvm.QUICK_START)
            .set("spark.task.maxFailures", "1")
            // No task starts before both executors have.
            .set("spark.cores.max", "2")
            .set("spark.scheduler.minRegisteredResourcesRatio", "1")
            .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "4min");
    ChildJvm.assertSucceeds(sparkSubmit(conf), home);
  }

  private void add(String plugin, Path jar, Place place) {
    plugins.add(plugin);
    if (place != Place.EXTRA_CLASS_PATH) {
      jars.add(jar.toString());
    }
    if (place != Place.JARS) {
      extraClassPath.add(jar.toString());
    }
  }

  /** The command that the {@code spark-submit} script would run. */
  private ProcessBuilder sparkSubmit(SparkConf conf) throws Exception {
    List<String> classPath = new ArrayList<>(extraClassPath);
    classPath.add(installSpark().resolve("*").toString());
    List<String> arguments = new ArrayList<>();
    Collections.addAll(arguments, JavaModuleOptions.defaultModuleOptions().split(" "));
    Collections.addAll(arguments, "-cp", String.join(File.pathSeparator, classPath));
    Collections.addAll(arguments, "org.apache.spark.deploy.SparkSubmit");
    for (Tuple2<String, String> setting : conf.getAll()) {
      Collections.addAll(arguments, "--conf", setting._1() + "=" + setting._2());
    }
    Collections.addAll(arguments, "--class", ClusterJob.class.getName());
    arguments.add(jarOf(ClusterJob.class).toString());

    ProcessBuilder submit = ChildJvm.of(arguments);
    submit.environment().put("SPARK_HOME", home.toString());
    submit.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    submit
        .environment()
        .put("SPARK_SCALA_VERSION", Properties.versionNumberString().substring(0, 4));
    return submit;
  }

  /** Links the libraries of this test's class path, but none of our modules, as Spark's jars. */
  private Path installSpark() throws Exception {
    Path folder = Files.createDirectory(home.resolve("jars"));
    List<Path> ours =
        Arrays.asList(Jars.moduleOf(Ledger.class), Jars.moduleOf(ShufflePackPlugin.class));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      Path library = Paths.get(entry);
      if (Files.isRegularFile(library) && !ours.contains(library.toRealPath())) {
        Files.createSymbolicLink(folder.resolve(library.getFileName()), library);
      }
    }
    return folder;
  }

  private Path jarOf(Class<?> type) throws Exception {
    return Jars.write(home.resolve(type.getSimpleName() + ".jar"), Jars.readModuleOf(type));
  }
}
