package dev.shufflepack.spark;

import static java.util.Arrays.asList;
import static java.util.Collections.nCopies;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nvidia.spark.rapids.format.BufferMeta;
import com.nvidia.spark.rapids.format.CodecType;
import dev.shufflepack.doubles.Ledger;
import dev.shufflepack.spark.GpuShuffle.Block;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From {@code TableCompressionCodec.getCodec} of the doubles, through JNI, to the real kernels. */
@GpuTest
class RapidsShimTest {
  private static final List<PackedTable> THREE_TABLES =
      asList(PackedTable.orders(1), PackedTable.orders(1500), PackedTable.orders(300));

  private final Ledger ledger = Ledger.reset();
  private final GpuShuffle shuffle = new GpuShuffle();

  @BeforeEach
  void writeFrames() {
    useFormat("shufflepack");
  }

  @AfterEach
  void nothingIsLeftOpen() {
    assertThat(ledger.stillOpen()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"shufflepack", "lz4"})
  void twoHundredTablesGoThroughInOneBatch(String format) {
    useFormat(format);
    List<PackedTable> tables =
        IntStream.range(0, 200).mapToObj(i -> PackedTable.orders(1 + 7 * i)).collect(toList());
    assertRoundTrip(tables);
    assertThat(ledger.ranges()).containsExactly("shufflepack compress", "shufflepack decompress");
    // Each way: an input and an output for every table, and one scratch.
    assertThat(ledger.allocations()).isEqualTo(2 * (2 * tables.size() + 1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"shufflepack", "lz4"})
  void tablesOfNoBytesGoThrough(String format) {
    useFormat(format);
    assertRoundTrip(singletonList(PackedTable.empty()));
    assertRoundTrip(asList(PackedTable.empty(), PackedTable.orders(10), PackedTable.empty()));
  }

  @Test
  void eachTablesOwnMetadataGuidesItsCompression() {
    PackedTable described = PackedTable.orders(5000);
    PackedTable misdescribed = new PackedTable(described.buffer, Samples.noise(77));
    List<Block> blocks = assertRoundTrip(asList(misdescribed, described));
    assertThat(blocks.get(1).bytes.length).isLessThan(blocks.get(0).bytes.length * 2 / 3);
  }

  @Test
  void theCpuReadsWhatTheGpuWrote() throws IOException {
    PackedTable table = PackedTable.orders(5000);
    assertThat(Samples.decompress(shuffle.compress(singletonList(table)).get(0).bytes))
        .isEqualTo(table.buffer);
  }

  @Test
  void theLz4FormatIsCudfsAtTheConfiguredChunkSize() {
    useFormat("lz4");
    int chunkBytes = 4096;
    shuffle.lz4ChunkBytes = chunkBytes;
    PackedTable table = PackedTable.orders(1000);
    byte[] compressed = assertRoundTrip(singletonList(table)).get(0).bytes;

    int chunks = (table.buffer.length + chunkBytes - 1) / chunkBytes;
    ByteBuffer sizes = ByteBuffer.wrap(compressed).order(ByteOrder.LITTLE_ENDIAN);
    byte[] decoded = new byte[table.buffer.length];
    int offset = 8 * chunks;
    for (int chunk = 0; chunk < chunks; chunk++) {
      int size = (int) sizes.getLong();
      LZ4Factory.safeInstance()
          .safeDecompressor()
          .decompress(compressed, offset, size, decoded, chunk * chunkBytes);
      offset += size;
    }
    assertThat(decoded).isEqualTo(table.buffer);
    assertThat(offset).isEqualTo(compressed.length);
  }

  @Test
  void oneBatchMayHoldBothFormats() {
    List<Block> blocks = shuffle.compress(THREE_TABLES);
    useFormat("lz4");
    Block stock = shuffle.compress(THREE_TABLES).get(1);
    assertThat(blocks.set(1, stock).bytes).isNotEqualTo(stock.bytes);
    assertDecompressesTo(blocks, THREE_TABLES);
  }

  @Test
  void aChunkSizeThatNvcompWouldRefuseIsNamed() {
    useFormat("lz4");
    shuffle.lz4ChunkBytes = (1 << 24) + 1;
    assertThatIllegalArgumentException()
        .isThrownBy(() -> shuffle.compress(THREE_TABLES))
        .withMessageContaining("16777217");
  }

  @Test
  void theMemoryLimitCutsTheWorkIntoBatches() {
    PackedTable table = PackedTable.orders(100);
    shuffle.maxBatchBytes = 2L * table.buffer.length;
    assertRoundTrip(nCopies(5, table));
    assertThat(ledger.ranges()).filteredOn("shufflepack compress"::equals).hasSize(3);
    assertThat(ledger.ranges()).filteredOn("shufflepack decompress"::equals).hasSize(3);
  }

  @Test
  void anyAllocationMayFailAndTheRetrySucceeds() {
    shuffle.maxBatchBytes = THREE_TABLES.get(1).buffer.length + 1000;
    assertRoundTrip(THREE_TABLES);
    int allocations = ledger.allocations();
    for (int nth = 1; nth <= allocations; nth++) {
      RuntimeException outOfMemory = new RuntimeException("allocation " + nth);
      ledger.failAllocation(nth, outOfMemory);
      assertThatThrownBy(() -> shuffle.decompress(shuffle.compress(THREE_TABLES)))
          .isSameAs(outOfMemory)
          .hasNoSuppressedExceptions();
      assertThat(ledger.stillOpen()).as("after allocation %d failed", nth).isEmpty();
    }
    assertRoundTrip(THREE_TABLES);
  }

  @Test
  void aDamagedBufferIsNamedAndTheNextBatchWorks() {
    List<Block> blocks = shuffle.compress(THREE_TABLES);
    byte[] victim = blocks.get(1).bytes;
    victim[victim.length / 2] ^= 1;
    assertThatThrownBy(() -> shuffle.decompress(blocks))
        .isExactlyInstanceOf(IOException.class)
        .hasMessageContaining("buffer 1");
    victim[victim.length / 2] ^= 1;
    assertDecompressesTo(blocks, THREE_TABLES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"shufflepack", "lz4"})
  void aBufferThatIsCutShortOrOfAnotherLengthIsAnError(String format) {
    useFormat(format);
    Block block = shuffle.compress(THREE_TABLES).get(1);
    long bufferBytes = block.meta.uncompressedSize();
    assertRejected(Arrays.copyOf(block.bytes, block.bytes.length - 4), bufferBytes);
    assertRejected(block.bytes, bufferBytes - 64);
    assertRejected(block.bytes, bufferBytes + 64);
  }

  @Test
  void sparkTasksUseTheCodecSideBySide() {
    try (JavaSparkContext spark = new JavaSparkContext(LocalSpark.gpuShuffleConf())) {
      List<Integer> lengths = asList(10_000, 20_000, 30_000, 40_000);
      List<byte[]> results =
          spark
              .parallelize(lengths, lengths.size())
              .map(length -> new GpuShuffle().apply(Samples.text(length)))
              .collect();
      assertThat(results)
          .containsExactly(lengths.stream().map(Samples::text).toArray(byte[][]::new));
    }
  }

  private static void useFormat(String format) {
    new ShufflePackPlugin(LocalSpark.gpuShuffleConf().set("spark.shufflepack.format", format));
  }

  private List<Block> assertRoundTrip(List<PackedTable> tables) {
    List<Block> blocks = shuffle.compress(tables);
    assertDecompressesTo(blocks, tables);
    return blocks;
  }

  private void assertDecompressesTo(List<Block> blocks, List<PackedTable> tables) {
    assertThat(shuffle.decompress(blocks).toArray(new byte[0][]))
        .isDeepEqualTo(tables.stream().map(table -> table.buffer).toArray(byte[][]::new));
  }

  private void assertRejected(byte[] compressed, long bufferBytes) {
    BufferMeta meta = new BufferMeta(CodecType.NVCOMP_LZ4, compressed.length, bufferBytes);
    assertThatThrownBy(() -> shuffle.decompress(singletonList(new Block(compressed, meta))))
        .isExactlyInstanceOf(IOException.class);
  }
}
