package com.nvidia.spark.rapids.jni.kudo;

import ai.rapids.cudf.DeviceMemoryBuffer;
import ai.rapids.cudf.Schema;
import ai.rapids.cudf.Table;
import dev.shufflepack.doubles.Device;
import dev.shufflepack.doubles.Tracker;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Moves a table's records to and from the device. Like libcudf, it trusts what it is given. */
public final class KudoGpuSerializer {
  private static final byte[] RECORD_WITHOUT_ROWS =
      ByteBuffer.allocate(28).put(new byte[] {'K', 'U', 'D', '0'}).array();

  private KudoGpuSerializer() {}

  /** The records back to back, and their 64-bit offsets. The double's table is already cut. */
  public static DeviceMemoryBuffer[] splitAndSerializeToDevice(Table table, int... splits) {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    List<byte[]> cut = new ArrayList<>(table.records());
    while (!cut.isEmpty() && cut.size() < splits.length + 1) {
      cut.add(RECORD_WITHOUT_ROWS);
    }
    ByteBuffer offsets = ByteBuffer.allocate(Long.BYTES * (cut.size() + 1));
    offsets.order(ByteOrder.LITTLE_ENDIAN).putLong(0);
    for (byte[] record : cut) {
      joined.write(record, 0, record.length);
      offsets.putLong(joined.size());
    }
    try (DeviceMemoryBuffer records = Device.upload(joined.toByteArray())) {
      DeviceMemoryBuffer[] split = {records, Device.upload(offsets.array())};
      records.incRefCount();
      return split;
    }
  }

  public static Table assembleFromDeviceRaw(
      Schema schema, DeviceMemoryBuffer records, DeviceMemoryBuffer offsets) {
    Tracker.current().beforeAllocation();
    byte[] joined = Device.download(records);
    int[] bounds = downloadOffsets(offsets);
    if (bounds[0] != 0 || bounds[bounds.length - 1] != joined.length) {
      throw new IllegalArgumentException("the offsets do not cover the records");
    }
    List<byte[]> cut = new ArrayList<>();
    for (int i = 1; i < bounds.length; i++) {
      cut.add(Arrays.copyOfRange(joined, bounds[i - 1], bounds[i]));
    }
    return new Table(cut);
  }

  /** Only the double has this. */
  public static int[] downloadOffsets(DeviceMemoryBuffer offsets) {
    ByteBuffer bytes = ByteBuffer.wrap(Device.download(offsets)).order(ByteOrder.LITTLE_ENDIAN);
    int[] bounds = new int[bytes.remaining() / Long.BYTES];
    Arrays.setAll(bounds, i -> Math.toIntExact(bytes.getLong(i * Long.BYTES)));
    return bounds;
  }
}
