package dev.shufflepack.spark;

import static dev.shufflepack.spark.KudoBatch.EMPTY_AND_SHORT_PARTITIONS;
import static dev.shufflepack.spark.KudoBatch.FLAT;
import static dev.shufflepack.spark.KudoBatch.SINGLE_PARTITION;
import static dev.shufflepack.spark.KudoShuffle.joinOnCpu;
import static dev.shufflepack.spark.KudoShuffle.joinOnGpu;
import static dev.shufflepack.spark.KudoShuffle.read;
import static dev.shufflepack.spark.KudoShuffle.write;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.nvidia.spark.rapids.GpuMetric;
import com.nvidia.spark.rapids.KudoGpuSerializerInstance;
import com.nvidia.spark.rapids.SerializedTableColumn;
import com.nvidia.spark.rapids.SpillableHostBuffer;
import com.nvidia.spark.rapids.SpillableHostConcatResult;
import dev.shufflepack.doubles.Tracker;
import dev.shufflepack.metrics.CodecMetrics;
import dev.shufflepack.spark.RapidsJar.Layout;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** RAPIDS' default shuffle with envelopes, from the split to the assembly, on the doubles. */
@GpuTest
class EnvelopeShuffleTest {
  private static final String SEAL = "shufflepack compress";
  private static final String OPEN_ON_GPU = "shufflepack decompress";
  private static final String OPEN_ON_CPU = "shufflepack decompress on the CPU";

  /** That of a record of up to eight columns, and so of an envelope. */
  private static final int HEADER_BYTES = 29;

  private final Tracker tracker = Tracker.reset();
  private final SparkConf conf = LocalSpark.envelopesConf();
  private ExecutorPlugin executor;

  @TempDir Path folder;

  @BeforeEach
  void startThePlugin() {
    executor = PluginLifecycle.startExecutor(conf, PluginLifecycle.startDriver(conf));
  }

  @AfterEach
  void nothingIsLeftOpen() {
    executor.shutdown();
    assertThat(tracker.stillOpen()).isEmpty();
  }

  // With a wrong schema the bytes must hold, but need not shrink.
  @ParameterizedTest
  @CsvSource({
    "SINGLE_PARTITION,           0.2",
    "FLAT,                       0.2",
    "NESTED_WITH_NULLS,          0.35",
    "EMPTY_AND_SHORT_PARTITIONS, 0.2",
    "NOISE,                      1",
    "NO_ROWS,                    1",
    "WRONG_SCHEMA,               1"
  })
  void bothDevicesGiveWhatTheSplitReturned(KudoBatch batch, double mostShare) throws IOException {
    byte[] block = write(batch);
    assertThat((double) block.length).isLessThanOrEqualTo(mostShare * plainBlock(batch).length);
    assertThat(joinOnGpu(read(block))).containsExactlyElementsOf(batch.records());
    assertThat(joinOnCpu(read(block))).containsExactlyElementsOf(batch.records());
  }

  @Test
  void envelopesAndThePlainRecordsOfAnotherWriterAreJoinedTogether() {
    List<byte[]> records = new ArrayList<>(FLAT.records());
    records.addAll(SINGLE_PARTITION.records());
    byte[] block = Samples.join(plainBlock(FLAT), write(SINGLE_PARTITION));
    assertThat(joinOnGpu(read(block))).containsExactlyElementsOf(records);
    assertThat(tracker.ranges()).containsExactly(SEAL, OPEN_ON_GPU);
  }

  @Test
  void theCpuCodecStoresEnvelopesAndDoesNotCountThemAsBytesWithoutColumns() throws IOException {
    long atStart = CodecMetrics.BYTES_NOT_AS_COLUMNS.getCount();
    byte[] envelopes = write(FLAT);
    assertThat(Samples.compress(envelopes)).containsSequence(envelopes);
    assertThat(CodecMetrics.BYTES_NOT_AS_COLUMNS.getCount()).isEqualTo(atStart);
  }

  @Test
  void plainRecordsAndThoseWithoutColumnsTakeRapidsOwnWay() {
    byte[] rowsOnly = HostColumn.record(0, 42);
    assertThat(joinOnGpu(read(rowsOnly))).containsExactly(rowsOnly);
    assertThat(joinOnGpu(read(plainBlock(FLAT)))).containsExactlyElementsOf(FLAT.records());
    assertThat(tracker.ranges()).isEmpty();
  }

  @Test
  void rapidsSeesTheSizesThatItSeesWithoutUs() throws Throwable {
    for (KudoBatch batch : new KudoBatch[] {FLAT, EMPTY_AND_SHORT_PARTITIONS}) {
      Map<String, Object> unchanged = withoutUs("sizesOf", batch);
      assertThat(unchanged).containsEntry("dataSize", (long) plainBlock(batch).length);
      assertThat(KudoShuffle.sizesOf(batch.name())).isEqualTo(unchanged);
    }
    assertThat(tracker.ranges()).contains(SEAL, OPEN_ON_GPU);
  }

  @Test
  void roundRobinWritesOneRecordForEachPartition() throws Throwable {
    byte[] unfixed = withoutUs("writeRoundRobin", FLAT);
    assertThat(unfixed).hasSizeGreaterThan(plainBlock(FLAT).length);
    assertThat(KudoShuffle.writeRoundRobin(FLAT.name())).isEqualTo(write(FLAT));
  }

  @Test
  void aBatchThatTheSerializerWouldDropIsAnError() {
    Consumer<Object> stream =
        new KudoGpuSerializerInstance(new GpuMetric()).serializeStream(new ByteArrayOutputStream());
    assertThatThrownBy(() -> stream.accept("a column")).hasMessageContaining("RAPIDS would drop");
  }

  @Test
  void theReaderGivesBackTheBytesInFlightThatItTook() {
    byte[] block = write(SINGLE_PARTITION);
    try (ColumnarBatch record = read(block).next()) {
      assertThat(SerializedTableColumn.getMemoryUsed(record))
          .isEqualTo(block.length - HEADER_BYTES);
    }
  }

  @Test
  void envelopesStayCompressedThroughAJoinsProbeAndASpill() {
    byte[] block = write(FLAT);
    long bodyBytes = block.length - HEADER_BYTES * FLAT.records().size();
    List<SpillableHostConcatResult> probed = KudoShuffle.probe(block);
    assertThat(SpillableHostBuffer.spillAll()).isEqualTo(bodyBytes);
    List<ColumnarBatch> batches = new ArrayList<>();
    for (SpillableHostConcatResult record : probed) {
      batches.add(record.toBatch());
      record.close();
    }
    assertThat(SpillableHostBuffer.spillAll()).isEqualTo(bodyBytes);
    assertThat(joinOnGpu(batches.iterator())).containsExactlyElementsOf(FLAT.records());
    assertThat(tracker.ranges()).containsExactly(SEAL, OPEN_ON_GPU);
  }

  @Test
  void anyAllocationMayFailAndTheRetrySucceeds() throws Throwable {
    byte[] block = write(SINGLE_PARTITION);
    // The split's two, the scratch, and RAPIDS' copy on the host.
    assertEachAllocationMayFail(4, () -> assertThat(write(SINGLE_PARTITION)).isEqualTo(block));
    // The body, its return from a spill, two each for offsets and upload, output, scratch,
    // assembly.
    assertEachAllocationMayFail(
        9,
        () ->
            assertThat(joinOnGpu(readAndSpill(block)))
                .containsExactlyElementsOf(SINGLE_PARTITION.records()));
    assertEachAllocationMayFail(
        3,
        () ->
            assertThat(joinOnCpu(readAndSpill(block)))
                .containsExactlyElementsOf(SINGLE_PARTITION.records()));
    assertThat(tracker.ranges()).contains(SEAL, OPEN_ON_GPU, OPEN_ON_CPU);
  }

  /** Every word of the header, and some bytes of the descriptor and of the frame. */
  @Test
  void damageAnywhereIsAnErrorOnBothDevices() {
    byte[] block = write(SINGLE_PARTITION);
    IntStream header = IntStream.of(3, 7, 11, 15, 19, 23, 27, 28);
    IntStream body =
        IntStream.rangeClosed(0, 12)
            .map(i -> HEADER_BYTES + i * (block.length - 1 - HEADER_BYTES) / 12);
    for (int position : IntStream.concat(header, body).toArray()) {
      byte[] damaged = block.clone();
      damaged[position] ^= 1;
      assertThatIOException().as("byte %d", position).isThrownBy(() -> joinOnGpu(read(damaged)));
      assertThatIOException().as("byte %d", position).isThrownBy(() -> joinOnCpu(read(damaged)));
    }
  }

  @Test
  void anExecutorWritesEnvelopesOnlyFromTheDriversWordToItsShutdown() {
    byte[] block = write(SINGLE_PARTITION);
    executor.shutdown();
    assertThat(write(FLAT)).isEqualTo(plainBlock(FLAT));
    PluginLifecycle.startExecutor(conf, emptyMap());
    assertThat(write(FLAT)).isEqualTo(plainBlock(FLAT));
    assertThat(joinOnGpu(read(block))).containsExactlyElementsOf(SINGLE_PARTITION.records());
  }

  @Test
  void aBlockOfEnvelopesIsWeighedAgainstLz4OfThePlainRecords() throws IOException {
    byte[] block = Samples.compress(write(EMPTY_AND_SHORT_PARTITIONS));
    double lz4Bytes = Samples.sparkLz4(plainBlock(EMPTY_AND_SHORT_PARTITIONS)).length;
    assertThat(BlockSampler.weightOfEnvelopes(block, conf))
        .isCloseTo(lz4Bytes / block.length, withinPercentage(1))
        .isGreaterThan(2);
  }

  private <T> T withoutUs(String task, KudoBatch batch) throws Throwable {
    try (IsolatedSpark stock = new IsolatedSpark()) {
      stock.add(Place.JARS, RapidsJar.write(folder, Layout.CONVENTIONAL));
      stock.add(Place.JARS, IsolatedSpark.locationOf(ShufflePackPlugin.class));
      stock.add(Place.JARS, IsolatedSpark.locationOf(KudoShuffle.class));
      return stock.call(KudoShuffle.class, task, batch.name());
    }
  }

  private void assertEachAllocationMayFail(int allocations, ThrowingCallable task)
      throws Throwable {
    for (int nth = 1; nth <= allocations; nth++) {
      RuntimeException retry = new RuntimeException("allocation " + nth);
      tracker.duringAllocation(
          nth,
          () -> {
            throw retry;
          });
      assertThatThrownBy(task).isSameAs(retry).hasNoSuppressedExceptions();
      assertThat(tracker.stillOpen()).as("after allocation %d failed", nth).isEmpty();
    }
    int before = tracker.allocations();
    task.call();
    assertThat(tracker.allocations() - before).isEqualTo(allocations);
  }

  private static Iterator<ColumnarBatch> readAndSpill(byte[] oneRecord) {
    ColumnarBatch record = read(oneRecord).next();
    SpillableHostBuffer.spillAll();
    return singletonList(record).iterator();
  }

  private static byte[] plainBlock(KudoBatch batch) {
    return Samples.join(batch.records().toArray(new byte[0][]));
  }
}
