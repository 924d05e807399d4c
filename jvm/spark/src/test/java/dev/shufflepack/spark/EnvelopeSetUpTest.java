package dev.shufflepack.spark;

import static dev.shufflepack.spark.EnvelopeChanges.COALESCER;
import static dev.shufflepack.spark.EnvelopeChanges.JOIN_PROBE;
import static dev.shufflepack.spark.EnvelopeChanges.MEMORY_COUNTER;
import static dev.shufflepack.spark.EnvelopeChanges.PARTITIONING;
import static dev.shufflepack.spark.EnvelopeChanges.RECORDS;
import static dev.shufflepack.spark.EnvelopeChanges.RECORD_COLUMN;
import static dev.shufflepack.spark.EnvelopeChanges.RECORD_READER;
import static dev.shufflepack.spark.EnvelopeChanges.SEALER;
import static dev.shufflepack.spark.Place.JARS;
import static dev.shufflepack.spark.Settings.ENVELOPES;
import static dev.shufflepack.spark.Settings.KUDO_WRITE_MODE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Collections.singletonList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shufflepack.jni.EnvelopeCodec;
import dev.shufflepack.spark.RapidsJar.Layout;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.internal.SQLConf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodNode;

/** When envelopes are switched on, and when they are refused. It needs no GPU. */
class EnvelopeSetUpTest {
  private static final URL SHUFFLEPACK = IsolatedSpark.locationOf(ShufflePackPlugin.class);
  private static final URL TESTS = IsolatedSpark.locationOf(PluginLifecycle.class);
  private static final String STREAM = EnvelopeChanges.SERIALIZER + "$$anon$1";

  private final IsolatedSpark spark = new IsolatedSpark();
  private final SparkConf conf = LocalSpark.envelopesConf();

  @TempDir Path folder;

  @AfterEach
  void restoreTheContextLoader() throws IOException {
    spark.close();
  }

  @Test
  void theSettingAloneChangesRapidsAndSetsWhatItNeeds() throws Exception {
    spark.add(JARS, RapidsJar.write(folder, Layout.PARALLEL_WORLDS), SHUFFLEPACK, TESTS);
    try (CapturedLog log = new CapturedLog();
        JavaSparkContext context = new JavaSparkContext(conf)) {
      assertThat(context.getConf().get(KUDO_WRITE_MODE)).isEqualTo("GPU");
      JavaRDD<String> inTaskWithoutSql =
          context
              .parallelize(singletonList(KUDO_WRITE_MODE), 1)
              .map(key -> SQLConf.get().getConfString(key, "CPU"));
      assertThat(inTaskWithoutSql.collect()).containsExactly("GPU");
      context.setLocalProperty(KUDO_WRITE_MODE, "a session's own");
      assertThat(inTaskWithoutSql.collect()).containsExactly("a session's own");
      assertThat(log.lines())
          .contains(
              String.format(
                  "shufflepack has changed these classes of RAPIDS 26.06.0: [%s, %s, %s, %s, %s, %s]",
                  RECORD_COLUMN, MEMORY_COUNTER, COALESCER, JOIN_PROBE, STREAM, PARTITIONING),
              "shufflepack's GPU codec compresses the shuffle's Kudo records into envelopes.");
    }
  }

  @Test
  void theyAreOffByDefault() throws Exception {
    Rapids rapids = rapidsWith(files -> {});
    SparkConf unasked = LocalSpark.rapidsConf();
    assertThat(PluginLifecycle.startDriver(unasked)).containsEntry(ENVELOPES, "false");
    assertThat(unasked.contains(KUDO_WRITE_MODE)).isFalse();
    assertThat(rapids.load(RECORDS)).isEmpty();
  }

  @Test
  void withoutRapidsTheSettingDoesNothing() {
    conf.set("spark.plugins", ShufflePackPlugin.class.getName());
    assertThat(PluginLifecycle.startDriver(conf)).containsEntry(ENVELOPES, "false");
    assertThat(conf.contains(KUDO_WRITE_MODE)).isFalse();
  }

  @Test
  void theyAreWeighedUnderAnyShuffleManager() throws Exception {
    rapidsWith(files -> {});
    conf.set(Settings.SHUFFLE_MANAGER, "other.RemoteShuffleManager");
    assertThat(PluginLifecycle.startDriver(conf)).containsEntry(ENVELOPES, "true");
    assertThat(conf.get(KUDO_WRITE_MODE)).isEqualTo("GPU");
    assertThat(conf.get(Defaults.EXTENSIONS)).isEqualTo(ShufflePackExtensions.class.getName());
  }

  @ParameterizedTest
  @CsvSource({
    "spark.rapids.shuffle.kudo.serializer.enabled,    false",
    "spark.rapids.shuffle.kudo.serializer.write.mode, CPU",
    "spark.rapids.shuffle.mode,                       UCX",
    "spark.rapids.shuffle.mode,                       CACHE_ONLY"
  })
  void aConflictNamesBothSettings(String key, String value) {
    SparkConf both = LocalSpark.rapidsConf().set(ENVELOPES, "true").set(key, value);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new ShufflePackPlugin(both))
        .withMessageContainingAll(ENVELOPES + "=true", key + "=" + value);
  }

  @Test
  void aSwitchThatIsNeitherTrueNorFalseIsAnError() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new ShufflePackPlugin(LocalSpark.conf().set(ENVELOPES, "on")))
        .withMessage(ENVELOPES + " must be 'true' or 'false', but is 'on'");
  }

  @Test
  void anExecutorThatLacksTheSettingOrRapidsStops() throws Throwable {
    spark.add(JARS, RapidsJar.write(folder, Layout.PARALLEL_WORLDS), SHUFFLEPACK, TESTS);
    Map<String, String> fromDriver = spark.call(PluginLifecycle.class, "startDriver", conf);
    String reason = "could not read the others' envelopes";
    assertThatThrownBy(() -> PluginLifecycle.startExecutor(LocalSpark.rapidsConf(), fromDriver))
        .hasMessageContaining(reason);
    try (IsolatedSpark bare = new IsolatedSpark().add(JARS, SHUFFLEPACK, TESTS)) {
      assertThatThrownBy(() -> bare.call(PluginLifecycle.class, "startExecutor", conf, fromDriver))
          .hasMessageContaining(reason);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"23.12.2", "25.12.0"})
  void anOlderReleaseIsRefused(String release) throws Exception {
    assertRefusedUnchanged(rapidsOf(release), release + ": envelopes need 26.02 or later");
  }

  @ParameterizedTest
  @ValueSource(strings = {"26.02.0", "27.02.0-SNAPSHOT", "main"})
  void anyOtherReleaseIsJudgedByItsCode(String release) throws Exception {
    Rapids rapids = rapidsOf(release);
    assertThat(install(rapids).changedClasses()).hasSize(6);
    assertThat(install(rapids).changedClasses()).as("a second time").hasSize(6);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {RECORD_COLUMN, MEMORY_COUNTER, COALESCER, JOIN_PROBE, STREAM, PARTITIONING})
  void nothingChangesIfOnePlaceIsMissingOrIsThereTwice(String name) throws Exception {
    assertRefusedUnchanged(rapidsWith(name, type -> type.methods.clear()), "in an unknown way");
    try (IsolatedSpark other = new IsolatedSpark()) {
      other.add(JARS, jarWith(edit(name, EnvelopeSetUpTest::duplicateMethods)));
      assertRefusedUnchanged(Rapids.find(RapidsEnvelopes.REMEDY).get(), name + " ");
    }
  }

  @Test
  void nothingChangesIfTheReaderCouldGoRoundUs() throws Exception {
    Consumer<ClassNode> wrapOneItself =
        type ->
            Bytecode.calls(type.methods, Rapids.FOLDER + RECORD_COLUMN, "from").get(0).owner =
                Rapids.FOLDER + "SpillableKudoTable$";
    assertRefusedUnchanged(rapidsWith(RECORD_READER, wrapOneItself), RECORD_READER + " wraps");
  }

  @Test
  void nothingChangesIfTheDataSizeGetsAnotherValue() throws Exception {
    Consumer<ClassNode> negate =
        type -> {
          MethodNode method = Bytecode.methods(type, "accept").get(0);
          method.instructions.insertBefore(
              Bytecode.calls(type.methods, Rapids.FOLDER + "GpuMetric", "$plus$eq").get(0),
              new InsnNode(Opcodes.LNEG));
        };
    assertRefusedUnchanged(rapidsWith(STREAM, negate), "counts the data size in an unknown way");
  }

  @ParameterizedTest
  @CsvSource({
    "jni/kudo/KudoGpuSerializer,    assembleFromDeviceRaw",
    "KudoSpillableHostConcatResult, <init>",
    "SpillableKudoTable,            header"
  })
  void nothingChangesIfAMethodThatWeCallIsGone(String name, String method) throws Exception {
    Rapids rapids =
        rapidsWith(name, type -> type.methods.removeAll(Bytecode.methods(type, method)));
    assertRefusedUnchanged(rapids, "." + method + "(");
  }

  @ParameterizedTest
  @ValueSource(strings = {RECORD_COLUMN, COALESCER, STREAM, PARTITIONING})
  void nothingWritesEnvelopesIfAClassIsAlreadyLoaded(String name) throws Exception {
    Rapids rapids = rapidsWith(files -> {});
    assertThat(rapids.load(name)).isPresent();
    assertRefused(rapids, name + " is already loaded");
    assertRefused(rapids, " is already loaded");
  }

  private static void assertRefusedUnchanged(Rapids rapids, String reason) {
    assertRefused(rapids, reason);
    assertThat(rapids.load(RapidsEnvelopes.READER_CLASSES.get(0))).isEmpty();
  }

  private static void assertRefused(Rapids rapids, String reason) {
    assertThatThrownBy(() -> install(rapids))
        .isInstanceOf(PluginException.class)
        .hasMessageContainingAll(reason, "unset " + ENVELOPES);
    assertThat(rapids.load(SEALER)).isEmpty();
  }

  private static RapidsEnvelopes install(Rapids rapids) {
    return RapidsEnvelopes.install(rapids, new EnvelopeCodec());
  }

  private static void duplicateMethods(ClassNode type) {
    for (MethodNode method : new ArrayList<>(type.methods)) {
      MethodNode twin =
          new MethodNode(method.access, "twin" + type.methods.size(), method.desc, null, null);
      method.accept(twin);
      type.methods.add(twin);
    }
  }

  private Rapids rapidsOf(String release) throws Exception {
    byte[] properties = ("version=" + release).getBytes(US_ASCII);
    return rapidsWith(files -> files.put("rapids4spark-version-info.properties", properties));
  }

  private Rapids rapidsWith(String name, Consumer<ClassNode> change) throws Exception {
    return rapidsWith(edit(name, change));
  }

  private Rapids rapidsWith(Consumer<Map<String, byte[]>> change) throws Exception {
    spark.add(JARS, jarWith(change));
    return Rapids.find(RapidsEnvelopes.REMEDY).get();
  }

  private URL jarWith(Consumer<Map<String, byte[]>> change) throws Exception {
    return RapidsJar.write(folder, Layout.CONVENTIONAL, change);
  }

  private static Consumer<Map<String, byte[]>> edit(String name, Consumer<ClassNode> change) {
    return files ->
        files.compute(
            Rapids.FOLDER + name + ".class",
            (path, classFile) -> {
              ClassNode type = Bytecode.read(classFile);
              change.accept(type);
              return Bytecode.write(type);
            });
  }
}
