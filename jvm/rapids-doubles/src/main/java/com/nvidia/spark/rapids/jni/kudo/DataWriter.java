package com.nvidia.spark.rapids.jni.kudo;

import java.io.IOException;

public interface DataWriter {
  void write(byte[] bytes, int offset, int length) throws IOException;
}
