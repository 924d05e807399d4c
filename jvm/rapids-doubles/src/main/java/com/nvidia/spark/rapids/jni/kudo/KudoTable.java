package com.nvidia.spark.rapids.jni.kudo;

import ai.rapids.cudf.HostMemoryBuffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/** A header, and a reference to its body that the receiver must close. */
public class KudoTable {
  private final KudoTableHeader header;
  private final HostMemoryBuffer body;

  public KudoTable(KudoTableHeader header, HostMemoryBuffer body) {
    this.header = header;
    this.body = body;
  }

  public HostMemoryBuffer getBuffer() {
    return body;
  }

  /** Only the double has this. It gives the whole record, and closes the body. */
  public byte[] takeBytes() throws IOException {
    ByteArrayOutputStream record = new ByteArrayOutputStream();
    header.writeTo(record::write);
    try (HostMemoryBuffer taken = body) {
      record.write(taken == null ? new byte[0] : taken.toArray());
    }
    return record.toByteArray();
  }
}
