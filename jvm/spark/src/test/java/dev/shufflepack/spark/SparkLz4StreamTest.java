package dev.shufflepack.spark;

import static dev.shufflepack.spark.Samples.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shufflepack.metrics.CodecMetrics;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Our codec reads what Spark's lz4 codec wrote. */
class SparkLz4StreamTest {
  private static final int BLOCK = SparkLz4Stream.USUAL_BLOCK_BYTES;
  private static final int HEADER_BYTES = 21;
  private static final int METHOD_OFFSET = 8;

  @ParameterizedTest
  @ValueSource(ints = {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 1_000_003})
  void textAndNoiseComeBackExactly(int length) throws IOException {
    assertThat(decompress(sparkLz4(text(length)))).isEqualTo(text(length));
    assertThat(decompress(sparkLz4(noise(length)))).isEqualTo(noise(length));
  }

  /** Zeros have LZ4's highest ratio, and these sizes are its least and its most. */
  @ParameterizedTest
  @ValueSource(ints = {64, 1 << 20, 32 << 20})
  void theWritersBlockSizeNeedNotBeKnown(int blockBytes) throws IOException {
    byte[] bytes = join(new byte[blockBytes], text(1000));
    assertThat(Arrays.equals(decompress(sparkLz4(bytes, blockBytes)), bytes)).isTrue();
  }

  @Test
  void streamsOfBothCodecsConcatenateInAnyOrder() throws IOException {
    byte[][] originals = {text(10), new byte[0], noise(FRAME + 1)};
    for (byte[] first : originals) {
      for (byte[] second : originals) {
        byte[] both = join(first, second);
        assertThat(decompress(join(sparkLz4(first), sparkLz4(second)))).isEqualTo(both);
        assertThat(decompress(join(sparkLz4(first), compress(second)))).isEqualTo(both);
        assertThat(decompress(join(compress(first), sparkLz4(second)))).isEqualTo(both);
      }
    }
  }

  /** Spark's class alone recurses once for each. */
  @Test
  void fiftyThousandEmptyStreamsAreSkipped() throws IOException {
    byte[][] streams = new byte[50_001][];
    Arrays.fill(streams, sparkLz4(new byte[0]));
    streams[50_000] = sparkLz4(text(10));
    assertThat(decompress(join(streams))).isEqualTo(text(10));
  }

  @Test
  void everyTruncationIsAnError() throws IOException {
    byte[] stream = sparkLz4(join(text(300), noise(100)), 128);
    for (int length = 1; length < stream.length; length++) {
      assertDamaged(Arrays.copyOf(stream, length), "truncated");
    }
  }

  @Test
  void aFlippedBitIsAnErrorOrChangesNothing() throws IOException {
    byte[] original = join(text(300), noise(100));
    byte[] stream = sparkLz4(original, 128);
    int errors = 0;
    for (int bit = 0; bit < 8 * stream.length; bit++) {
      byte[] flipped = stream.clone();
      flipped[bit / 8] ^= (byte) (1 << bit % 8);
      try {
        assertThat(decompress(flipped)).isEqualTo(original);
      } catch (IOException damage) {
        assertThat(damage).isExactlyInstanceOf(IOException.class);
        assertThat(damage).hasMessageStartingWith("shufflepack");
        errors++;
      }
    }
    // The harmless ones are in a block's size class, or in what LZ4 itself ignores.
    assertThat(errors).isGreaterThan(8 * stream.length - 50);
  }

  @Test
  void aStreamOfEitherCodecMustEndBeforeOneOfTheOtherStarts() throws IOException {
    byte[] lz4 = sparkLz4(text(100));
    byte[] unended = Arrays.copyOf(lz4, lz4.length - HEADER_BYTES);
    assertDamaged(join(unended, compress(text(100))), "damaged");

    assertDamaged(join(frame(text(FRAME), 0, false), lz4), "truncated");
    assertDamaged(join(lz4, text(100)), "not a shufflepack frame");
  }

  @ParameterizedTest
  @CsvSource({
    "2147483000, 100, claims",
    "-1, 100, claims",
    "50, 33554432, claims",
    "33554432, 33554432, truncated"
  })
  void nothingIsAllocatedForWhatAHeaderOnlyClaims(
      int compressedBytes, int originalBytes, String cause) throws IOException {
    byte[] stream = sparkLz4(text(100));
    assertThat(decompress(stream)).isEqualTo(text(100));
    ByteBuffer header = ByteBuffer.wrap(stream).order(ByteOrder.LITTLE_ENDIAN);
    header.put(METHOD_OFFSET, (byte) 0x2f); // LZ4, in the largest size class
    header.putInt(METHOD_OFFSET + 1, compressedBytes).putInt(METHOD_OFFSET + 5, originalBytes);
    assertDamaged(stream, cause);
    assertThat(Heap.bytesAllocatedBy(() -> assertDamaged(stream, cause))).isLessThan(1 << 20);
  }

  /** Spark's own reader would copy these 30 MB of literals from beyond the block's 120 KB. */
  @Test
  void aBlockIsNotDecodedPastItsEnd() throws IOException {
    int lengthBytes = 120_000;
    byte[] body = new byte[1 + lengthBytes + 1];
    body[0] = (byte) 0xf0;
    Arrays.fill(body, 1, 1 + lengthBytes, (byte) 255);
    ByteBuffer header = ByteBuffer.wrap(Arrays.copyOf(sparkLz4(text(100)), HEADER_BYTES));
    header.order(ByteOrder.LITTLE_ENDIAN).put(METHOD_OFFSET, (byte) 0x2f);
    header.putInt(METHOD_OFFSET + 1, body.length).putInt(METHOD_OFFSET + 5, 15 + 255 * lengthBytes);
    assertDamaged(join(header.array(), body), "cannot be decoded");
  }

  @Test
  void damageIsCountedOnce() throws IOException {
    long damaged = CodecMetrics.CPU.damagedFrames.getCount();
    byte[] stream = sparkLz4(text(1000));
    decompress(stream);
    stream[50] ^= 1;
    assertDamaged(stream, "damaged");
    assertThat(CodecMetrics.CPU.damagedFrames.getCount()).isEqualTo(damaged + 1);
  }

  private static void assertDamaged(byte[] compressed, String cause) {
    InputStream stream = open(compressed);
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> IOUtils.consume(stream))
          .isExactlyInstanceOf(IOException.class)
          .hasMessageContaining(cause);
    }
  }
}
