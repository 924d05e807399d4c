package dev.shufflepack.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shufflepack.jni.HostCodec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.io.LZ4CompressionCodec;

/** Seeded bytes, and whole streams of them. */
final class Samples {
  /** The shortest window. */
  static final int FRAME = HostCodec.WINDOW_BYTES;

  /** That of bytes with no columns. */
  static final int PLAIN_WINDOW = 1 << 20;

  static final int LONGEST_WINDOW = 4 << 20;

  private static final long NO_STREAM = -1;

  /** The bits of a frame's first word that are its length. */
  static final int FRAME_BYTES_MASK = (1 << 28) - 1;

  static final ShufflePackCodec CODEC = new ShufflePackCodec(new SparkConf(false));

  private Samples() {}

  static byte[] text(int length) {
    Random random = new Random(length);
    StringBuilder text = new StringBuilder();
    while (text.length() < length) {
      text.append("order ").append(random.nextInt(100)).append(" was shipped late\n");
    }
    return Arrays.copyOf(text.toString().getBytes(StandardCharsets.US_ASCII), length);
  }

  static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  /** Shuffled rows of a rising key and a string of one letter, 36 bytes each. */
  static byte[] rows(int rowCount) {
    Random random = new Random(rowCount);
    ByteBuffer rows = ByteBuffer.allocate(36 * rowCount).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < rowCount; row++) {
      rows.putInt(Integer.reverseBytes(32)).putLong(0).putLong(7L * row);
      rows.putInt(1).putInt(24).putLong('A' + random.nextInt(4));
    }
    return rows.array();
  }

  /** Shuffled rows of a struct, which holds a rising key and an array of two small ints. */
  static byte[] nestedRows(int rowCount) {
    Random random = new Random(rowCount);
    ByteBuffer rows = ByteBuffer.allocate(68 * rowCount).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < rowCount; row++) {
      rows.putInt(Integer.reverseBytes(64)).putLong(0).putInt(48).putInt(16);
      rows.putLong(0).putLong(7L * row).putInt(24).putInt(24);
      rows.putLong(2).putLong(0).putInt(random.nextInt(4)).putInt(random.nextInt(4));
    }
    return rows.array();
  }

  /** Rows of zeros that ask for the longest window, and fill any multiple of 8 KiB. */
  static byte[] longRows(int bytes) {
    ByteBuffer rows = ByteBuffer.allocate(bytes);
    for (int at = 0; at < bytes; at += 8192) {
      rows.putInt(at, 4088).putInt(at + 4092, 4096);
    }
    return rows.array();
  }

  /** A Kudo record of one column of small longs. */
  static byte[] kudo(int rowCount) {
    Random random = new Random(rowCount);
    ByteBuffer record = ByteBuffer.allocate(32 + 8 * rowCount);
    record.putInt(0x4B554430).putInt(0).putInt(rowCount).putInt(3).putInt(0);
    record.putInt(3 + 8 * rowCount).putInt(1).putInt(0).order(ByteOrder.LITTLE_ENDIAN);
    while (record.hasRemaining()) {
      record.putLong(random.nextInt(16));
    }
    return record.array();
  }

  static byte[] join(byte[]... parts) {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      joined.write(part, 0, part.length);
    }
    return joined.toByteArray();
  }

  static byte[] compress(byte[] bytes) throws IOException {
    ByteArrayOutputStream sink = new ByteArrayOutputStream();
    try (OutputStream stream = CODEC.compressedOutputStream(sink)) {
      stream.write(bytes);
    }
    return sink.toByteArray();
  }

  /** One frame, which must take all of the input. Unless it is last, that must fill a window. */
  static byte[] frame(byte[] input, int index, boolean last) {
    int[] lengths = new int[HostCodec.COMPRESS_LENGTHS];
    int supply = last ? HostCodec.ENDS_STREAM : input.length;
    byte[] frame =
        HostCodec.compress(input, 0, input.length, NO_STREAM, index, supply, new byte[0], lengths);
    HostCodec.abandon(NO_STREAM);
    assertThat(lengths[HostCodec.TAKEN_BYTES]).isEqualTo(input.length);
    return Arrays.copyOf(frame, lengths[HostCodec.FRAME_BYTES]);
  }

  /** A thread's encoder chooses by what it has met before, and a new one has met nothing. */
  static <T> T onNewThread(Callable<T> work) throws Exception {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task.get();
  }

  static byte[] sparkLz4(byte[] bytes) throws IOException {
    return sparkLz4(bytes, SparkLz4Stream.USUAL_BLOCK_BYTES);
  }

  static byte[] sparkLz4(byte[] bytes, int blockBytes) throws IOException {
    SparkConf conf =
        new SparkConf(false).set("spark.io.compression.lz4.blockSize", blockBytes + "b");
    ByteArrayOutputStream sink = new ByteArrayOutputStream();
    try (OutputStream stream = new LZ4CompressionCodec(conf).compressedOutputStream(sink)) {
      stream.write(bytes);
    }
    return sink.toByteArray();
  }

  static InputStream open(byte[] compressed) {
    return CODEC.compressedInputStream(new ByteArrayInputStream(compressed));
  }

  static byte[] decompress(byte[] compressed) throws IOException {
    try (InputStream stream = open(compressed)) {
      return IOUtils.toByteArray(stream);
    }
  }
}
