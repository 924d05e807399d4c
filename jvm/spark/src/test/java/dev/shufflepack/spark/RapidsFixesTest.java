package dev.shufflepack.spark;

import static dev.shufflepack.spark.Place.EXTRA_CLASS_PATH;
import static dev.shufflepack.spark.RapidsFixes.CATALOG;
import static dev.shufflepack.spark.RapidsFixes.COALESCER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.rapids.cudf.DeviceMemoryBuffer;
import com.nvidia.spark.rapids.GpuCompressedColumnVector;
import com.nvidia.spark.rapids.MetaUtils$;
import com.nvidia.spark.rapids.format.TableMeta;
import dev.shufflepack.spark.RapidsJar.Layout;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.io.IOUtils;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Which releases are fixed, left alone or refused. {@link RemoteShuffleTest} runs the fixed code.
 */
class RapidsFixesTest {
  private final IsolatedSpark spark = new IsolatedSpark();

  @TempDir Path folder;

  @AfterEach
  void restoreTheContextLoader() throws IOException {
    spark.close();
  }

  @Test
  void bothFaultsAreFixedOnce() throws Exception {
    Rapids rapids = rapidsWith(files -> {});
    assertThat(RapidsFixes.apply(rapids)).containsExactly(CATALOG, COALESCER);
    assertThat(RapidsFixes.apply(rapids)).containsExactly(CATALOG, COALESCER);
  }

  @ParameterizedTest
  @ValueSource(classes = {CatalogThatLendsBuffers.class, CatalogThatChecks.class})
  void aSoundCatalogIsLeftAlone(Class<?> catalog) throws Exception {
    assertThat(RapidsFixes.apply(rapidsWith(CATALOG, catalog))).containsExactly(COALESCER);
  }

  @Test
  void aSoundCoalescerIsLeftAlone() throws Exception {
    assertThat(RapidsFixes.apply(rapidsWith(COALESCER, CoalescerThatCountsRight.class)))
        .containsExactly(CATALOG);
  }

  @ParameterizedTest
  @ValueSource(classes = {Unrelated.class, CatalogWithTwoWays.class})
  void anUnknownCatalogIsRefused(Class<?> catalog) throws Exception {
    assertRefused(rapidsWith(CATALOG, catalog), CATALOG + " makes its batches in an unknown way");
  }

  @ParameterizedTest
  @ValueSource(classes = {Unrelated.class, CoalescerThatCountsOtherwise.class})
  void anUnknownCoalescerIsRefused(Class<?> coalescer) throws Exception {
    assertRefused(rapidsWith(COALESCER, coalescer), COALESCER + " sizes its batches in an unknown");
  }

  @ParameterizedTest
  @ValueSource(strings = {CATALOG, COALESCER})
  void aClassThatIsGoneIsRefused(String name) throws Exception {
    assertRefused(rapidsWith(files -> files.remove(pathOf(name))), "it has no class " + name);
  }

  @ParameterizedTest
  @ValueSource(strings = {CATALOG, COALESCER})
  void aClassThatIsAlreadyLoadedIsRefusedEveryTime(String name) throws Exception {
    Rapids rapids = rapidsWith(files -> {});
    assertThat(rapids.load(name)).isPresent();
    assertRefused(rapids, name + " is already loaded");
    assertRefused(rapids, " is already loaded");
  }

  @Test
  void aClassThatTheParentLoaderWouldFindIsRefused() throws Exception {
    String atRoot = Rapids.FOLDER + CATALOG + ".class";
    Rapids rapids = rapidsWith(files -> files.put(atRoot, files.remove(pathOf(CATALOG))));
    assertRefused(rapids, CATALOG + " is in another class loader");
  }

  private static void assertRefused(Rapids rapids, String reason) {
    assertThatThrownBy(() -> RapidsFixes.apply(rapids))
        .isInstanceOf(PluginException.class)
        .hasMessageContainingAll("RAPIDS " + RapidsJar.RELEASE, reason, "MULTITHREADED");
  }

  /** The stand-in keeps its own name, so it can be read but would fail to load. */
  private Rapids rapidsWith(String name, Class<?> standIn) throws Exception {
    URL file = standIn.getResource("/" + standIn.getName().replace('.', '/') + ".class");
    byte[] classFile = IOUtils.toByteArray(file);
    return rapidsWith(files -> files.put(pathOf(name), classFile));
  }

  private Rapids rapidsWith(Consumer<Map<String, byte[]>> change) throws Exception {
    spark.add(EXTRA_CLASS_PATH, RapidsJar.write(folder, Layout.PARALLEL_WORLDS, change));
    return Rapids.find(RapidsShim.REMEDY).get();
  }

  private static String pathOf(String name) {
    return RapidsJar.SHARED + Rapids.FOLDER + name + ".class";
  }

  static class Unrelated {}

  static class CatalogThatLendsBuffers {
    void acquireBuffer() {}
  }

  static class CatalogThatChecks {
    ColumnarBatch take(DeviceMemoryBuffer buffer, TableMeta meta) {
      return meta.bufferMeta().codecBufferDescrsLength() > 0
          ? GpuCompressedColumnVector.from(buffer, meta)
          : MetaUtils$.MODULE$.getBatchFromMeta(buffer, meta, null);
    }
  }

  static class CatalogWithTwoWays {
    ColumnarBatch take(DeviceMemoryBuffer buffer, TableMeta meta) {
      return MetaUtils$.MODULE$.getBatchFromMeta(buffer, meta, null);
    }

    ColumnarBatch peek(DeviceMemoryBuffer buffer, TableMeta meta) {
      return MetaUtils$.MODULE$.getBatchFromMeta(buffer, meta, null);
    }
  }

  static class CoalescerThatCountsRight {
    long getBatchDataSize(GpuCompressedColumnVector column) {
      return column.getTableMeta().bufferMeta().uncompressedSize();
    }
  }

  static class CoalescerThatCountsOtherwise {
    long getBatchDataSize(GpuCompressedColumnVector column) {
      return column.getTableBuffer().getAddress();
    }
  }
}
