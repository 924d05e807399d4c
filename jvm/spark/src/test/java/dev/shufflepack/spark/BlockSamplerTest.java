package dev.shufflepack.spark;

import static dev.shufflepack.spark.Samples.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.util.Collections;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlockSamplerTest {
  /** The start alone would tell nothing of the rest. */
  @ParameterizedTest
  @ValueSource(ints = {1000, 2 * FRAME, PLAIN_WINDOW})
  void aFrameOfAnyLengthIsWeighedAsAWhole(int length) throws IOException {
    byte[] bytes = join(new byte[length / 4], text(length / 2), noise(length / 4));
    byte[] block = frame(bytes, 0, true);
    assertThat(BlockSampler.weightOf(block, new SparkConf(false)))
        .isCloseTo((double) sparkLz4(bytes).length / block.length, withinPercentage(2));
  }

  /** As when a session has switched Kudo off. The weight is then estimated. */
  @ParameterizedTest
  @ValueSource(ints = {0, 10, 1000})
  void otherBytesAreNotTakenForEnvelopes(int length) throws IOException {
    byte[] block = compress(text(length));
    assertThatIOException()
        .isThrownBy(() -> BlockSampler.weightOfEnvelopes(block, new SparkConf(false)));
  }

  /** The sample ends in the middle of a frame. */
  @Test
  void plainRecordsInThePlaceOfEnvelopesGetTheirUsualWeight() throws IOException {
    byte[] records = join(Collections.nCopies(9, kudo(9000)).toArray(new byte[0][]));
    byte[] block = compress(records);
    assertThat(BlockSampler.weightOfEnvelopes(block, new SparkConf(false)))
        .isCloseTo((double) sparkLz4(records).length / block.length, withinPercentage(5));
  }
}
