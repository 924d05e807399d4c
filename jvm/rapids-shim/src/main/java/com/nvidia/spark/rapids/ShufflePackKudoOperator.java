package com.nvidia.spark.rapids;

import ai.rapids.cudf.Cuda;
import ai.rapids.cudf.DeviceMemoryBuffer;
import ai.rapids.cudf.HostMemoryBuffer;
import ai.rapids.cudf.NvtxColor;
import ai.rapids.cudf.Table;
import com.nvidia.spark.rapids.jni.kudo.KudoGpuSerializer;
import com.nvidia.spark.rapids.jni.kudo.KudoTableHeader;
import java.util.Arrays;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Joins Kudo records into a batch on the GPU, to which envelopes cross still compressed. */
public final class ShufflePackKudoOperator extends KudoGpuTableOperator {
  private final DataType[] types;

  public ShufflePackKudoOperator(DataType[] types) {
    super(types);
    this.types = types;
  }

  /** Only borrows the records, so RAPIDS can repeat the call with some or all of them. */
  @Override
  public ColumnarBatch concat(KudoSerializedTableColumn[] columns) {
    SpillableKudoTable[] records =
        Arrays.stream(columns)
            .map(KudoSerializedTableColumn::spillableKudoTable)
            .toArray(SpillableKudoTable[]::new);
    if (Arrays.stream(records).noneMatch(ShufflePackEnvelope.class::isInstance)) {
      return super.concat(columns);
    }
    SpillableKudoTable[] stored =
        Arrays.stream(records)
            .map(ShufflePackEnvelope::asStored)
            .toArray(SpillableKudoTable[]::new);
    long[] plainOffsets = offsetsOf(records);
    try (DeviceMemoryBuffer offsets = upload(plainOffsets);
        DeviceMemoryBuffer plain = open(stored, plainOffsets[records.length]);
        Table table =
            KudoGpuSerializer.assembleFromDeviceRaw(GpuColumnVector.from(types), plain, offsets)) {
      return GpuColumnVector.from(table, types);
    }
  }

  /** The upload and the scratch are freed here, before the assembly needs its memory. */
  private static DeviceMemoryBuffer open(SpillableKudoTable[] stored, long plainBytes) {
    long[] offsets = offsetsOf(stored);
    try (HostMemoryBuffer joined = HostMemoryBuffer.allocate(offsets[stored.length])) {
      for (int i = 0; i < stored.length; i++) {
        long bodyStart = stored[i].header().writeTo(joined, offsets[i]);
        try (HostMemoryBuffer body = stored[i].makeKudoTable().getBuffer()) {
          joined.copyFromHostBuffer(bodyStart, body, 0, body.getLength());
        }
      }
      try (DeviceMemoryBuffer upload = upload(joined)) {
        return new ShufflePackBatch(Cuda.DEFAULT_STREAM)
            .run(
                "shufflepack decompress",
                NvtxColor.GREEN,
                batch ->
                    ShufflePackEnvelopeBridge.openOnDevice(
                        joined, upload, offsets, plainBytes, batch));
      }
    }
  }

  /** Where each whole record starts if they lie back to back, and where the last ends. */
  private static long[] offsetsOf(SpillableKudoTable[] records) {
    long[] offsets = new long[records.length + 1];
    for (int i = 0; i < records.length; i++) {
      KudoTableHeader header = records[i].header();
      offsets[i + 1] = offsets[i] + header.getSerializedSize() + header.getTotalDataLen();
    }
    return offsets;
  }

  private static DeviceMemoryBuffer upload(long[] values) {
    try (HostMemoryBuffer host = HostMemoryBuffer.allocate((long) Long.BYTES * values.length)) {
      host.setLongs(0, values, 0, values.length);
      return upload(host);
    }
  }

  /** The copy has ended on return. */
  private static DeviceMemoryBuffer upload(HostMemoryBuffer host) {
    try (DeviceMemoryBuffer device =
        DeviceMemoryBuffer.allocate(host.getLength(), Cuda.DEFAULT_STREAM)) {
      device.copyFromHostBuffer(host);
      device.incRefCount();
      return device;
    }
  }
}
