package com.nvidia.spark.rapids.jni.kudo;

import ai.rapids.cudf.HostMemoryBuffer;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** The double keeps the header's bytes: seven big-endian words, and a bit for each column. */
public final class KudoTableHeader {
  private static final int MAGIC = 0x4B554430;
  private static final int WORDS = 7;

  private final byte[] bytes;

  private KudoTableHeader(byte[] bytes) {
    this.bytes = bytes;
  }

  /** The double needs a stream that knows how many bytes it has left. */
  public static Optional<KudoTableHeader> readFrom(DataInputStream input) throws IOException {
    if (input.available() == 0) {
      return Optional.empty();
    }
    byte[] words = new byte[WORDS * Integer.BYTES];
    input.readFully(words);
    KudoTableHeader start = new KudoTableHeader(words);
    if (start.word(0) != MAGIC) {
      throw new IOException("not a Kudo record");
    }
    int flagBytes = (start.getNumColumns() + 7) / 8;
    if (flagBytes < 0 || flagBytes > input.available()) {
      throw new IOException("the header is cut");
    }
    byte[] whole = Arrays.copyOf(words, words.length + flagBytes);
    input.readFully(whole, words.length, flagBytes);
    return Optional.of(new KudoTableHeader(whole));
  }

  public int getNumRows() {
    return word(2);
  }

  public int getTotalDataLen() {
    return word(5);
  }

  public int getNumColumns() {
    return word(6);
  }

  public int getSerializedSize() {
    return bytes.length;
  }

  public void writeTo(DataWriter writer) throws IOException {
    writer.write(bytes, 0, bytes.length);
  }

  /** Returns where the header ends. */
  public long writeTo(HostMemoryBuffer buffer, long offset) {
    buffer.setBytes(offset, bytes);
    return offset + bytes.length;
  }

  private int word(int index) {
    return ByteBuffer.wrap(bytes).getInt(index * Integer.BYTES);
  }
}
