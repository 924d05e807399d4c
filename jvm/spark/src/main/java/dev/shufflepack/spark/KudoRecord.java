package dev.shufflepack.spark;

import static org.apache.spark.unsafe.Platform.BYTE_ARRAY_OFFSET;

import dev.shufflepack.jni.EnvelopeCodec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.apache.spark.unsafe.Platform;

/** A Kudo record or an envelope on the heap, for the driver's samples. It needs no RAPIDS. */
final class KudoRecord {
  private static final int MAGIC = 0x4B554430; // "KUD0"
  private static final int BODY_BYTES_AT = 20;
  private static final int COLUMN_COUNT_AT = 24;

  /** A bit for each column follows these. */
  private static final int FIXED_HEADER_BYTES = 28;

  /** The driver holds a record whole, and opened too. */
  private static final int MAX_BYTES = 64 << 20;

  private final byte[] header;
  private final byte[] body;

  private KudoRecord(byte[] header, byte[] body) {
    this.header = header;
    this.body = body;
  }

  /** Empty at the end of the input. */
  static Optional<KudoRecord> read(InputStream input) throws IOException {
    int first = input.read();
    if (first < 0) {
      return Optional.empty();
    }
    byte[] fixed = new byte[FIXED_HEADER_BYTES];
    fixed[0] = (byte) first;
    IOUtils.readFully(input, fixed, 1, fixed.length - 1);
    if (ByteBuffer.wrap(fixed).getInt() != MAGIC) {
      throw new IOException("the block does not hold Kudo records");
    }
    int flagBytes = (countAt(COLUMN_COUNT_AT, fixed) + Byte.SIZE - 1) / Byte.SIZE;
    byte[] header = Arrays.copyOf(fixed, fixed.length + flagBytes);
    IOUtils.readFully(input, header, fixed.length, flagBytes);
    byte[] body = IOUtils.readFully(input, countAt(BODY_BYTES_AT, header));
    return Optional.of(new KudoRecord(header, body));
  }

  int length() {
    return header.length + body.length;
  }

  /** Writes the record that RAPIDS made, which for a plain one is this. */
  void writeOpened(OutputStream output) throws IOException {
    long address = Platform.allocateMemory(body.length);
    try {
      Platform.copyMemory(body, BYTE_ARRAY_OFFSET, null, address, body.length);
      byte[] plainHeader = new EnvelopeCodec().plainHeader(header, address, body.length);
      output.write(plainHeader == null ? header : plainHeader);
      output.write(plainHeader == null ? body : open(address, countAt(BODY_BYTES_AT, plainHeader)));
    } finally {
      Platform.freeMemory(address);
    }
  }

  private byte[] open(long bodyAddress, int plainBytes) throws IOException {
    long address = Platform.allocateMemory(plainBytes);
    try {
      new EnvelopeCodec().openOnHost(header, bodyAddress, body.length, address, plainBytes);
      byte[] plain = new byte[plainBytes];
      Platform.copyMemory(null, address, plain, BYTE_ARRAY_OFFSET, plainBytes);
      return plain;
    } finally {
      Platform.freeMemory(address);
    }
  }

  private static int countAt(int position, byte[] header) throws IOException {
    int count = ByteBuffer.wrap(header).getInt(position);
    if (count < 0 || count > MAX_BYTES) {
      throw new IOException("a Kudo record is too large to sample");
    }
    return count;
  }
}
