package dev.shufflepack.spark;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;

/** A table in host memory, laid out and described as cuDF's {@code contiguous_split} does it. */
final class PackedTable {
  private static final int INT32 = 3;
  private static final int INT64 = 4;
  private static final int FLOAT64 = 10;
  private static final int STRING = 23;
  private static final int ABSENT = -1;

  final byte[] buffer;
  final byte[] metadata;

  PackedTable(byte[] buffer, byte[] metadata) {
    this.buffer = buffer;
    this.metadata = metadata;
  }

  static PackedTable empty() {
    return new PackedTable(new byte[0], new byte[0]);
  }

  /** One column that counts up from {@code first}. A multiple of 8 rows needs no padding. */
  static PackedTable keys(long first, int rows) {
    ByteBuffer data = ByteBuffer.allocate(8 * rows).order(ByteOrder.LITTLE_ENDIAN);
    LongStream.range(first, first + rows).forEach(data::putLong);
    ByteBuffer metadata = ByteBuffer.allocate(2 * 40).order(ByteOrder.LITTLE_ENDIAN);
    describe(metadata, 0, 1, 0, ABSENT, ABSENT, 0);
    describe(metadata, INT64, rows, 0, 0, ABSENT, 0);
    return new PackedTable(data.array(), metadata.array());
  }

  /** Rising keys, prices of which some are null, and a short string. */
  static PackedTable orders(int rows) {
    Random random = new Random(rows);
    ByteBuffer data = ByteBuffer.allocate(40 * rows + 512).order(ByteOrder.LITTLE_ENDIAN);

    for (int row = 0; row < rows; row++) {
      data.putLong(7_000_000_000L + 4L * row + random.nextInt(4));
    }
    int validity = pad(data);
    for (int row = 0; row < rows; row += 32) {
      data.putInt(~1);
    }
    int prices = pad(data);
    for (int row = 0; row < rows; row++) {
      data.putDouble(random.nextInt(10_000) / 100.0);
    }
    int characters = pad(data);
    int[] ends = new int[rows + 1];
    for (int row = 0; row < rows; row++) {
      data.put(("clerk " + random.nextInt(20)).getBytes(StandardCharsets.US_ASCII));
      ends[row + 1] = data.position() - characters;
    }
    int offsets = pad(data);
    Arrays.stream(ends).forEach(data::putInt);

    ByteBuffer metadata = ByteBuffer.allocate(5 * 40).order(ByteOrder.LITTLE_ENDIAN);
    describe(metadata, 0, 3, 0, ABSENT, ABSENT, 0); // The prefix: three columns follow.
    describe(metadata, INT64, rows, 0, 0, ABSENT, 0);
    describe(metadata, FLOAT64, rows, (rows + 31) / 32, prices, validity, 0);
    describe(metadata, STRING, rows, 0, characters, ABSENT, 1);
    describe(metadata, INT32, rows + 1, 0, offsets, ABSENT, 0);
    return new PackedTable(Arrays.copyOf(data.array(), pad(data)), metadata.array());
  }

  /** Pads to the 64 bytes at which every piece starts, and returns that offset. */
  private static int pad(ByteBuffer data) {
    data.put(new byte[-data.position() & 63]);
    return data.position();
  }

  private static void describe(
      ByteBuffer metadata, int type, int size, int nulls, long data, long validity, int children) {
    metadata.putInt(type).putInt(0).putInt(size).putInt(nulls);
    metadata.putLong(data).putLong(validity).putInt(children).putInt(0);
  }
}
