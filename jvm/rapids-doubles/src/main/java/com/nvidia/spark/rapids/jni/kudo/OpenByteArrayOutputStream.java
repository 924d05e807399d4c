package com.nvidia.spark.rapids.jni.kudo;

import java.io.ByteArrayOutputStream;

public class OpenByteArrayOutputStream extends ByteArrayOutputStream {
  public OpenByteArrayOutputStream(int capacity) {
    super(capacity);
  }
}
