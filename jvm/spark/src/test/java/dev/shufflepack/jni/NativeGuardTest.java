package dev.shufflepack.jni;

import static dev.shufflepack.jni.HostCodec.ENDS_STREAM;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A wrong call is an exception that says what was wrong, and never a crash. */
class NativeGuardTest {
  private static final long[] ONE_SLICE = {0x1000, 64};

  @BeforeAll
  static void loadTheLibrary() {
    NativeLibrary.load("");
  }

  @Test
  void aRangeOutsideTheInputIsRejected() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> HostCodec.compress(new byte[8], 4, 5, 0, 0, ENDS_STREAM, new byte[0], new int[4]))
        .withMessageContaining("5 bytes at offset 4");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                HostCodec.compress(new byte[8], 0, -1, 0, 0, ENDS_STREAM, new byte[0], new int[4]))
        .withMessageContaining("-1");
  }

  @Test
  void aMissingOrShortArrayIsRejected() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> HostCodec.compress(null, 0, 0, 0, 0, ENDS_STREAM, new byte[0], new int[4]));
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                HostCodec.compress(new byte[8], 0, 8, 0, 0, ENDS_STREAM, new byte[0], new int[2]));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HostCodec.decompress(new byte[8], 9, new byte[0], new int[2]));
  }

  @Test
  void arraysThatDisagreeOnTheNumberOfTablesAreRejected() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> DeviceBatch.toDecompress(ONE_SLICE, new long[0], 65536))
        .withMessageContaining("1 inputs");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> DeviceBatch.toCompress(ONE_SLICE, new byte[3], new int[] {4}, TableFormat.LZ4, 1))
        .withMessageContaining("metadata");
  }

  @Test
  void stepsOutOfOrderOrAfterCloseAreRejected() {
    DeviceBatch batch =
        DeviceBatch.toCompress(ONE_SLICE, new byte[0], new int[1], TableFormat.SHUFFLEPACK, 65536);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> batch.write(ONE_SLICE))
        .withMessageContaining("step");
    batch.close();
    batch.close();
    assertThatIllegalArgumentException()
        .isThrownBy(batch::scratchBytes)
        .withMessageContaining("closed");
  }
}
