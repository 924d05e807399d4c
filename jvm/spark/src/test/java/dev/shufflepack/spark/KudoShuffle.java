package dev.shufflepack.spark;

import ai.rapids.cudf.Table;
import com.nvidia.spark.rapids.GpuColumnVector;
import com.nvidia.spark.rapids.GpuHashPartitioning;
import com.nvidia.spark.rapids.GpuMetric;
import com.nvidia.spark.rapids.GpuPartitioning;
import com.nvidia.spark.rapids.GpuRoundRobinPartitioning;
import com.nvidia.spark.rapids.KudoGpuSerializerInstance;
import com.nvidia.spark.rapids.KudoGpuShuffleCoalesceIterator;
import com.nvidia.spark.rapids.KudoSerializedBatchIterator;
import com.nvidia.spark.rapids.KudoSerializedTableColumn;
import com.nvidia.spark.rapids.SlicedSerializedColumnVector;
import com.nvidia.spark.rapids.SpillableHostConcatResult;
import com.nvidia.spark.rapids.SpillableHostConcatResultFromColumnarBatchIterator;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** What tasks do on the two sides of RAPIDS' default shuffle. A block is records back to back. */
public final class KudoShuffle {
  /** Holds two of {@link KudoBatch#FLAT}'s three records, and all of their envelopes. */
  private static final long GOAL_BYTES = 20_000;

  private KudoShuffle() {}

  /** Every figure by which RAPIDS plans. Only JDK types, so any class loader can be asked. */
  public static Map<String, Object> sizesOf(String batch) {
    GpuMetric dataSize = new GpuMetric();
    byte[] block = write(KudoBatch.valueOf(batch), GpuHashPartitioning::new, dataSize);
    List<Long> symmetric = new ArrayList<>();
    List<Long> asymmetric = new ArrayList<>();
    List<Integer> recordCounts = new ArrayList<>();
    for (SpillableHostConcatResult probed : probe(block)) {
      symmetric.add(probed.getDataLen());
      probed.close();
    }
    read(block)
        .forEachRemaining(
            record -> {
              asymmetric.add(KudoSerializedTableColumn.of(record).spillableKudoTable().length());
              record.close();
            });
    new KudoGpuShuffleCoalesceIterator(read(block), GOAL_BYTES)
        .forEachRemaining(joined -> recordCounts.add(recordsOf(joined).size()));

    Map<String, Object> sizes = new LinkedHashMap<>();
    sizes.put("dataSize", dataSize.value());
    sizes.put("what a symmetric join chooses its build side by", symmetric);
    sizes.put("what an asymmetric join chooses it by", asymmetric);
    sizes.put("the records in each batch", recordCounts);
    return sizes;
  }

  static byte[] write(KudoBatch batch) {
    return write(batch, GpuHashPartitioning::new, new GpuMetric());
  }

  public static byte[] writeRoundRobin(String batch) {
    return write(KudoBatch.valueOf(batch), GpuRoundRobinPartitioning::new, new GpuMetric());
  }

  private static byte[] write(
      KudoBatch batch, IntFunction<GpuPartitioning> partitioning, GpuMetric dataSize) {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    try (Table table = batch.table()) {
      for (SlicedSerializedColumnVector slice :
          partitioning.apply(table.records().size()).slice(table)) {
        new KudoGpuSerializerInstance(dataSize).serializeStream(block).accept(slice);
        slice.close();
      }
    }
    return block.toByteArray();
  }

  static Iterator<ColumnarBatch> read(byte[] block) {
    return new KudoSerializedBatchIterator(new DataInputStream(new ByteArrayInputStream(block)));
  }

  /** The records as a symmetric join holds them. */
  static List<SpillableHostConcatResult> probe(byte[] block) {
    List<SpillableHostConcatResult> probed = new ArrayList<>();
    new SpillableHostConcatResultFromColumnarBatchIterator(read(block))
        .forEachRemaining(probed::add);
    return probed;
  }

  /** Closes the batches, and returns the records that reached the assembly. */
  static List<byte[]> joinOnGpu(Iterator<ColumnarBatch> batches) {
    List<byte[]> records = new ArrayList<>();
    new KudoGpuShuffleCoalesceIterator(batches, Long.MAX_VALUE)
        .forEachRemaining(joined -> records.addAll(recordsOf(joined)));
    return records;
  }

  /** Closes the batches, and returns the records that any other consumer gets. */
  static List<byte[]> joinOnCpu(Iterator<ColumnarBatch> batches) throws IOException {
    List<byte[]> records = new ArrayList<>();
    while (batches.hasNext()) {
      try (KudoSerializedTableColumn column = KudoSerializedTableColumn.of(batches.next())) {
        records.add(column.spillableKudoTable().makeKudoTable().takeBytes());
      }
    }
    return records;
  }

  private static List<byte[]> recordsOf(ColumnarBatch joined) {
    return ((GpuColumnVector) joined.column(0)).records;
  }
}
