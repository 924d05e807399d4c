package dev.shufflepack.spark;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;

/** Seeded bytes, and whole streams of them. */
final class Samples {
  static final int FRAME = FrameOutputStream.FRAME_INPUT_BYTES;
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

  static InputStream open(byte[] compressed) {
    return CODEC.compressedInputStream(new ByteArrayInputStream(compressed));
  }

  static byte[] decompress(byte[] compressed) throws IOException {
    try (InputStream stream = open(compressed)) {
      return IOUtils.toByteArray(stream);
    }
  }
}
