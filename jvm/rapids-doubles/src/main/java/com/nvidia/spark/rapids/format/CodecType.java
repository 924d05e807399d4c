package com.nvidia.spark.rapids.format;

public final class CodecType {
  public static final byte UNCOMPRESSED = 0;
  public static final byte NVCOMP_LZ4 = 1;

  private CodecType() {}
}
