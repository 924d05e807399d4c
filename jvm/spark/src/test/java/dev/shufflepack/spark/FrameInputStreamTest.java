package dev.shufflepack.spark;

import static dev.shufflepack.spark.Samples.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shufflepack.jni.HostCodec;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BrokenInputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class FrameInputStreamTest {
  @BeforeAll
  static void loadTheLibrary() {
    HostCodec.load();
  }

  @Test
  void concatenatedStreamsReadAsOne() throws IOException {
    byte[] emptyLastFrame = frame(new byte[0], 0, true);
    byte[] joined =
        join(
            emptyLastFrame,
            compress(text(10)),
            compress(noise(2 * FRAME)),
            emptyLastFrame,
            emptyLastFrame,
            compress(text(300)),
            emptyLastFrame);
    assertThat(decompress(joined)).isEqualTo(join(text(10), noise(2 * FRAME), text(300)));
  }

  @Test
  void singleByteReadsAreUnsignedAndTheEndRepeats() throws IOException {
    byte[] noise = noise(FRAME + 300);
    InputStream stream = open(compress(noise));
    int[] expected = new int[noise.length + 2];
    int[] actual = new int[expected.length];
    for (int i = 0; i < expected.length; i++) {
      expected[i] = i < noise.length ? noise[i] & 0xff : -1;
      actual[i] = stream.read();
    }
    assertThat(actual).isEqualTo(expected);
  }

  @Test
  void skipAndAvailableCountDecodedBytes() throws IOException {
    byte[] text = text(FRAME + 100);
    InputStream stream = open(compress(text));
    assertThat(stream.skip(FRAME + 40)).isEqualTo(FRAME + 40);
    assertThat(stream.available()).isEqualTo(60);
    assertThat(stream.read(new byte[0])).isZero();
    assertThat(stream.read()).isEqualTo(text[FRAME + 40]);
  }

  @Test
  void aSourceMayGiveOneByteARead() throws IOException {
    InputStream trickle =
        new ByteArrayInputStream(compress(text(FRAME + 1))) {
          @Override
          public synchronized int read(byte[] bytes, int offset, int length) {
            return super.read(bytes, offset, Math.min(length, 1));
          }
        };
    assertThat(IOUtils.toByteArray(CODEC.compressedInputStream(trickle)))
        .isEqualTo(text(FRAME + 1));
  }

  @Test
  void framesLargerThanOursAreRead() throws IOException {
    assertThat(decompress(frame(noise(5 * FRAME), 0, true))).isEqualTo(noise(5 * FRAME));
  }

  @Test
  void aFramePastTheLimitIsRefusedBeforeAnythingIsAllocatedForIt() {
    int pastTheLimit = (16 << 20) + 1;
    assertDamaged(frame(new byte[pastTheLimit], 0, true), "limit");
    assertDamaged(Arrays.copyOf(frame(noise(pastTheLimit), 0, true), 100), "limit");
  }

  @Test
  void everyTruncationIsAnError() {
    byte[] stream = join(frame(text(200), 0, false), frame(text(100), 1, true));
    for (int length = 1; length < stream.length; length++) {
      assertDamaged(Arrays.copyOf(stream, length), "truncated");
    }
  }

  @Test
  void everyFlippedBitIsAnError() {
    byte[] stream = join(frame(text(200), 0, false), frame(noise(30), 1, true));
    for (int bit = 0; bit < 8 * stream.length; bit++) {
      byte[] flipped = stream.clone();
      flipped[bit / 8] ^= (byte) (1 << bit % 8);
      assertDamaged(flipped, "shufflepack");
    }
  }

  @Test
  void aLostOrRepeatedFrameIsAnError() {
    byte[] first = frame(text(10), 0, false);
    byte[] middle = frame(text(20), 1, false);
    byte[] last = frame(text(30), 2, true);
    assertDamaged(join(middle, last), "where frame 0 should");
    assertDamaged(join(first, last), "where frame 1 should");
    assertDamaged(join(first, middle, middle, last), "where frame 2 should");
    assertDamaged(join(first, middle, frame(text(10), 0, true)), "where frame 2 should");
  }

  @Test
  void foreignBytesAreAnError() throws IOException {
    assertDamaged(text(100), "not a shufflepack frame");
    assertDamaged(join(compress(text(100)), text(100)), "not a shufflepack frame");
  }

  @Test
  void anEofExceptionOfTheSourceIsNotPassedOffAsTheEnd() {
    InputStream source =
        new SequenceInputStream(
            new ByteArrayInputStream(frame(text(10), 0, false)),
            new BrokenInputStream(() -> new EOFException()));
    assertFailsForGood(CODEC.compressedInputStream(source), "cut short");
  }

  @Test
  void closingTwiceClosesTheSourceOnceAndEndsReading() throws IOException {
    AtomicInteger closes = new AtomicInteger();
    InputStream stream =
        CODEC.compressedInputStream(
            new ByteArrayInputStream(compress(text(10))) {
              @Override
              public void close() {
                closes.incrementAndGet();
              }
            });
    assertThat(stream.read()).isEqualTo('o');
    stream.close();
    stream.close();
    assertThat(closes).hasValue(1);
    assertThatThrownBy(stream::read).isInstanceOf(IOException.class).hasMessageContaining("closed");
  }

  private static byte[] frame(byte[] input, int index, boolean last) {
    byte[] frame = new byte[HostCodec.maxFrameBytes(input.length)];
    return Arrays.copyOf(frame, HostCodec.compress(input, 0, input.length, index, last, frame));
  }

  private static void assertDamaged(byte[] compressed, String cause) {
    assertFailsForGood(open(compressed), cause);
  }

  private static void assertFailsForGood(InputStream stream, String cause) {
    assertThatThrownBy(() -> IOUtils.toByteArray(stream))
        .isExactlyInstanceOf(IOException.class)
        .hasMessageContaining(cause);
    assertThatThrownBy(stream::read)
        .isExactlyInstanceOf(IOException.class)
        .hasMessageContaining(cause);
  }
}
