package dev.shufflepack.spark;

import static dev.shufflepack.spark.Place.JARS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shufflepack.jni.DeviceCodec;
import dev.shufflepack.jni.NativeLibrary;
import dev.shufflepack.jni.TableFormat;
import dev.shufflepack.spark.RapidsJar.Layout;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that one executor compresses and a second reads, each in class loaders of its own. */
@GpuTest
class RemoteShuffleTest {
  private static final URL SHUFFLEPACK = IsolatedSpark.locationOf(ShufflePackPlugin.class);
  private static final URL TESTS = IsolatedSpark.locationOf(ShuffleTasks.class);

  @TempDir Path folder;
  private Layout layout = Layout.PARALLEL_WORLDS;
  private Place rapidsIn = JARS;

  // In the second, the loader of RAPIDS' classes cannot see shufflepack's.
  @ParameterizedTest
  @CsvSource({"PARALLEL_WORLDS, JARS", "CONVENTIONAL, EXTRA_CLASS_PATH"})
  void remoteBlocksArriveWholeInBatchesOfTheGoal(Layout layout, Place rapidsIn) throws Throwable {
    this.layout = layout;
    this.rapidsIn = rapidsIn;
    List<byte[]> blocks = runWithPlugin("writeCompressed");
    assertThat(blocks.stream().mapToLong(block -> block.length).sum()).isLessThan(Keys.GOAL_BYTES);
    assertThat(runWithPlugin("readRemote", blocks)).containsExactly(Keys.coalesced());
  }

  @Test
  void localBlocksArriveInBatchesOfTheGoal() throws Throwable {
    List<byte[]> blocks = runWithPlugin("writeCompressed");
    assertThat(runWithPlugin("readLocal", blocks)).containsExactly(Keys.coalesced());
  }

  @Test
  void uncompressedBlocksArriveAsBefore() throws Throwable {
    List<byte[]> blocks = runWithPlugin("writeUncompressed");
    assertThat(runWithPlugin("readRemote", blocks)).containsExactly(Keys.coalesced());
  }

  @Test
  void unfixedRapidsTakesRemoteBlocksForColumns() throws Throwable {
    List<byte[]> batches = runUnfixed("readRemote", runWithPlugin("writeCompressed"));
    assertThat(Samples.join(batches.toArray(new byte[0][]))).isNotEqualTo(Keys.joined(0, 10));
  }

  @Test
  void unfixedRapidsMakesABatchPastTheGoal() throws Throwable {
    List<byte[]> batches = runUnfixed("readLocal", runWithPlugin("writeCompressed"));
    assertThat(batches).containsExactly(Keys.joined(0, 10));
  }

  private List<byte[]> runWithPlugin(String task, Object... arguments) throws Throwable {
    try (IsolatedSpark executor = newExecutor()) {
      executor.constructPlugin(LocalSpark.gpuShuffleConf());
      return run(executor, task, arguments);
    }
  }

  private List<byte[]> runUnfixed(String task, Object... arguments) throws Throwable {
    try (IsolatedSpark executor = newExecutor()) {
      executor.call(CodecAlone.class, "install");
      return run(executor, task, arguments);
    }
  }

  private IsolatedSpark newExecutor() throws Exception {
    URL rapids = RapidsJar.write(folder, layout);
    return new IsolatedSpark().add(rapidsIn, rapids).add(JARS, SHUFFLEPACK, TESTS);
  }

  private static List<byte[]> run(IsolatedSpark executor, String task, Object... arguments)
      throws Throwable {
    List<byte[]> result = executor.call(ShuffleTasks.class, task, arguments);
    assertThat(executor.<List<?>>call(ShuffleTasks.class, "stillOpen")).isEmpty();
    return result;
  }

  /** The plugin with its fixes switched off. */
  public static final class CodecAlone {
    public static void install() {
      NativeLibrary.load("");
      RapidsShim.replaceCodec(
          Rapids.find(RapidsShim.REMEDY).get(), new DeviceCodec(TableFormat.SHUFFLEPACK));
    }
  }
}
