package com.nvidia.spark.rapids.jni.kudo;

public class OpenByteArrayOutputStreamWriter implements DataWriter {
  private final OpenByteArrayOutputStream sink;

  public OpenByteArrayOutputStreamWriter(OpenByteArrayOutputStream sink) {
    this.sink = sink;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    sink.write(bytes, offset, length);
  }
}
