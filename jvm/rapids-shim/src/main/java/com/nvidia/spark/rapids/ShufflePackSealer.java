package com.nvidia.spark.rapids;

import ai.rapids.cudf.ColumnView;
import ai.rapids.cudf.Cuda;
import ai.rapids.cudf.DeviceMemoryBuffer;
import ai.rapids.cudf.NvtxColor;
import ai.rapids.cudf.Table;
import com.nvidia.spark.rapids.jni.kudo.KudoGpuSerializer;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The only writer of envelopes. It turns a batch's Kudo records into them, on the GPU. */
public final class ShufflePackSealer {
  private static volatile boolean isOn;

  private ShufflePackSealer() {}

  /** Called by the plugin, once it knows that every executor can read envelopes. */
  public static void switchTo(boolean on) {
    isOn = on;
  }

  /** Leaves out the end of the last partition, if that follows the first row of each. */
  public static int[] firstRows(int[] bounds, int partitionCount) {
    return bounds.length > partitionCount ? Arrays.copyOf(bounds, partitionCount) : bounds;
  }

  /**
   * In place of {@code KudoGpuSerializer.splitAndSerializeToDevice}. Like that it gives the caller
   * the records and their offsets. RAPIDS repeats the whole call on a retry exception.
   */
  public static DeviceMemoryBuffer[] splitAndSeal(Table table, int[] splits) {
    DeviceMemoryBuffer[] split = KudoGpuSerializer.splitAndSerializeToDevice(table, splits);
    if (!isOn || split[0].getLength() == 0) {
      return split;
    }
    try (DeviceMemoryBuffer records = split[0];
        DeviceMemoryBuffer offsets = split[1]) {
      int[] schema = schemaOf(table);
      long sealedBytes =
          new ShufflePackBatch(Cuda.DEFAULT_STREAM)
              .run(
                  "shufflepack compress",
                  NvtxColor.ORANGE,
                  batch -> ShufflePackEnvelopeBridge.seal(records, offsets, schema, batch));
      // RAPIDS copies the whole buffer to the host, and ends the last record where that ends.
      DeviceMemoryBuffer sealed = records.slice(0, sealedBytes);
      offsets.incRefCount();
      return new DeviceMemoryBuffer[] {sealed, offsets};
    }
  }

  /** Each column's type ID and number of children, depth first and parents first. */
  private static int[] schemaOf(Table table) {
    IntStream.Builder schema = IntStream.builder();
    for (int i = 0; i < table.getNumberOfColumns(); i++) {
      describe(table.getColumn(i), schema);
    }
    return schema.build().toArray();
  }

  private static void describe(ColumnView column, IntStream.Builder schema) {
    int childCount = column.getNumChildren();
    schema.add(column.getType().getTypeId().getNativeId()).add(childCount);
    for (int i = 0; i < childCount; i++) {
      try (ColumnView child = column.getChildColumnView(i)) {
        describe(child, schema);
      }
    }
  }
}
