package dev.shufflepack.spark;

import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.codahale.metrics.MetricRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.input.BrokenInputStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The counters as Spark's metrics system has them. */
class MetricsTest {
  private static JavaSparkContext spark;

  private final Map<String, Long> atStart = new HashMap<>();

  @BeforeAll
  static void startSpark() {
    spark = new JavaSparkContext(LocalSpark.gpuShuffleConf());
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @BeforeEach
  void noteTheCounts() {
    PluginMetrics.registry()
        .getCounters()
        .forEach((name, counter) -> atStart.put(name, counter.getCount()));
  }

  @Test
  void theCpuCodecCountsItsFrames() throws IOException {
    byte[] text = Samples.text(2 * Samples.PLAIN_WINDOW + 100);
    byte[] compressed = Samples.compress(text);
    assertWork("cpu.compress", 3, text.length, compressed.length);
    Samples.decompress(compressed);
    assertWork("cpu.decompress", 3, compressed.length, text.length);
    assertThat(counted("cpu.damagedFrames")).isZero();
    assertThat(counted("gpu.compress.batches")).isZero();
  }

  @Test
  void theCpuCodecCountsWhatItDidNotCodeAsColumns() throws IOException {
    Samples.compress(Samples.rows(5000));
    Samples.compress(Samples.kudo(5000));
    assertThat(counted("cpu.compress.bytesNotAsColumns")).isZero();
    Samples.compress(Samples.text(3000));
    Samples.compress(Samples.noise(400));
    assertThat(counted("cpu.compress.bytesNotAsColumns")).isEqualTo(3400);

    MetricRegistry registry = PluginMetrics.registry();
    double notAsColumns = registry.counter("cpu.compress.bytesNotAsColumns").getCount();
    assertThat(registry.getGauges().get("cpu.compress.shareNotAsColumns").getValue())
        .isEqualTo(notAsColumns / registry.counter("cpu.compress.bytesIn").getCount());
  }

  @Test
  void theCpuCodecCountsDamageOnceButNotAFailedSource() throws IOException {
    byte[] compressed = Samples.compress(Samples.text(1000));
    for (int damagedByte : new int[] {0, compressed.length / 2}) {
      byte[] damaged = compressed.clone();
      damaged[damagedByte] ^= 1;
      InputStream stream = Samples.open(damaged);
      assertThatIOException().isThrownBy(stream::read);
      assertThatIOException().isThrownBy(stream::read);
    }
    assertThatIOException()
        .isThrownBy(Samples.CODEC.compressedInputStream(new BrokenInputStream())::read);
    assertThat(counted("cpu.damagedFrames")).isEqualTo(2);
    assertThat(counted("cpu.decompress.batches")).isZero();
  }

  @GpuTest
  @Test
  void theGpuCodecCountsItsBatchesAndDamage() {
    GpuShuffle shuffle = new GpuShuffle();
    List<PackedTable> tables = asList(PackedTable.orders(100), PackedTable.orders(200));
    List<Block> blocks = shuffle.assertRoundTrip(tables);
    long tableBytes = tables.stream().mapToLong(table -> table.buffer.length).sum();
    long blockBytes = blocks.stream().mapToLong(block -> block.bytes.length).sum();
    blocks.get(1).bytes[100] ^= 1;
    assertThatIOException().isThrownBy(() -> shuffle.decompress(blocks));

    assertWork("gpu.compress", 1, tableBytes, blockBytes);
    assertWork("gpu.decompress", 1, blockBytes, tableBytes);
    assertThat(counted("gpu.damagedFrames")).isOne();
    assertThat(counted("cpu.compress.batches")).isZero();
  }

  private void assertWork(String prefix, long batches, long bytesIn, long bytesOut) {
    assertThat(counted(prefix + ".batches")).isEqualTo(batches);
    assertThat(counted(prefix + ".bytesIn")).isEqualTo(bytesIn);
    assertThat(counted(prefix + ".bytesOut")).isEqualTo(bytesOut);
    assertThat(counted(prefix + ".nanos")).isPositive();
  }

  private long counted(String name) {
    return PluginMetrics.registry().counter(name).getCount() - atStart.get(name);
  }
}
