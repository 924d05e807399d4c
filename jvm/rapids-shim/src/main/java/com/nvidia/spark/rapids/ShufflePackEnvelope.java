package com.nvidia.spark.rapids;

import ai.rapids.cudf.HostMemoryBuffer;
import ai.rapids.cudf.NvtxColor;
import ai.rapids.cudf.NvtxRange;
import com.nvidia.spark.rapids.jni.kudo.KudoTable;
import com.nvidia.spark.rapids.jni.kudo.KudoTableHeader;
import com.nvidia.spark.rapids.jni.kudo.OpenByteArrayOutputStream;
import com.nvidia.spark.rapids.jni.kudo.OpenByteArrayOutputStreamWriter;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;

/**
 * An envelope in host memory, which stays compressed there and when it is spilled.
 *
 * <p>To RAPIDS it is the original record: it has that header and length, and gives those bytes. So
 * any consumer is right, whether we know it or not.
 */
final class ShufflePackEnvelope extends SpillableKudoTable {
  private final SpillableKudoTable stored;

  private ShufflePackEnvelope(KudoTableHeader plainHeader, SpillableKudoTable stored) {
    super(plainHeader, plainHeader.getTotalDataLen(), null);
    this.stored = stored;
  }

  /** Takes any record. The result owns {@code body}, which stays the caller's if it is damaged. */
  static SpillableKudoTable wrap(KudoTableHeader header, HostMemoryBuffer body) throws IOException {
    byte[] original = ShufflePackEnvelopeBridge.plainHeader(serialize(header), body);
    if (original == null) {
      return SpillableKudoTable$.MODULE$.apply(header, body);
    }
    KudoTableHeader plainHeader =
        KudoTableHeader.readFrom(new DataInputStream(new ByteArrayInputStream(original))).get();
    return new ShufflePackEnvelope(plainHeader, SpillableKudoTable$.MODULE$.apply(header, body));
  }

  /** The record as it was read from the shuffle, whether it is an envelope or not. */
  static SpillableKudoTable asStored(SpillableKudoTable record) {
    return record instanceof ShufflePackEnvelope ? ((ShufflePackEnvelope) record).stored : record;
  }

  /** Decompresses on the CPU, anew at each call. */
  @Override
  public KudoTable makeKudoTable() {
    NvtxRange range = new NvtxRange("shufflepack decompress on the CPU", NvtxColor.GREEN);
    try (HostMemoryBuffer body = stored.makeKudoTable().getBuffer();
        HostMemoryBuffer plain = HostMemoryBuffer.allocate(length(), /* preferPinned= */ false)) {
      ShufflePackEnvelopeBridge.openOnHost(serialize(stored.header()), body, plain);
      plain.incRefCount();
      return new KudoTable(header(), plain);
    } finally {
      range.close();
    }
  }

  @Override
  public void close() {
    stored.close();
  }

  private static byte[] serialize(KudoTableHeader header) {
    OpenByteArrayOutputStream bytes = new OpenByteArrayOutputStream(header.getSerializedSize());
    try {
      header.writeTo(new OpenByteArrayOutputStreamWriter(bytes));
    } catch (IOException impossible) {
      throw new AssertionError("an array cannot fail", impossible);
    }
    return bytes.toByteArray();
  }
}
