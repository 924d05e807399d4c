package com.nvidia.spark.rapids.format;

/** A flatbuffer in RAPIDS. The double holds the fields, and at most one descriptor, plainly. */
public final class BufferMeta {
  private final byte codec;
  private final long size;
  private final long uncompressedSize;

  public BufferMeta(byte codec, long size, long uncompressedSize) {
    this.codec = codec;
    this.size = size;
    this.uncompressedSize = uncompressedSize;
  }

  public long size() {
    return size;
  }

  public long uncompressedSize() {
    return uncompressedSize;
  }

  public int codecBufferDescrsLength() {
    return codec == CodecType.UNCOMPRESSED ? 0 : 1;
  }

  /** Only the double has this: it stands for {@code codecBufferDescrs(0).codec()}. */
  public byte codecOfDescriptor() {
    return codec;
  }
}
