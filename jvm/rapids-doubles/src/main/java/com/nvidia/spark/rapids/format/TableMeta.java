package com.nvidia.spark.rapids.format;

/** A flatbuffer in RAPIDS. The double holds the one field that reaches a decompressor. */
public final class TableMeta {
  private final BufferMeta bufferMeta;

  public TableMeta(BufferMeta bufferMeta) {
    this.bufferMeta = bufferMeta;
  }

  public BufferMeta bufferMeta() {
    return bufferMeta;
  }
}
