package dev.shufflepack.spark;

import static dev.shufflepack.spark.Samples.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import ai.rapids.cudf.Cuda;
import dev.shufflepack.doubles.CudaDriver;
import dev.shufflepack.doubles.Device;
import dev.shufflepack.jni.DeviceCodec;
import dev.shufflepack.jni.NativeLibrary;
import dev.shufflepack.jni.TableFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The native methods keep the rules that {@code -Xcheck:jni} checks, when they throw too. */
class JniCheckerTest {
  @TempDir Path folder;

  @Test
  void streamsDrawNoWarning() throws Exception {
    assertThat(ChildJvm.outputOf(EveryHostCall.class, folder, "-Xcheck:jni")).isEmpty();
  }

  @Test
  @GpuTest
  void batchesDrawNoWarning() throws Exception {
    // JNA, through which only the doubles reach the driver, draws some. Each comes with its stack.
    assertThat(ChildJvm.outputOf(EveryDeviceCall.class, folder, "-Xcheck:jni"))
        .doesNotContainPattern("at dev.shufflepack.\\S+\\(Native Method");
  }

  static final class EveryHostCall {
    public static void main(String[] arguments) throws IOException {
      byte[] mixed = join(rows(9000), kudo(40_000), text(2 * FRAME), noise(FRAME));
      byte[] compressed = compress(mixed);
      assertThat(decompress(compressed)).isEqualTo(mixed);
      // An error is thrown from a header, from a pinned array and from scratch.
      for (byte[] original : new byte[][] {text(1000), rows(100)}) {
        for (int damagedByte : new int[] {4, 50}) {
          byte[] damaged = compress(original);
          damaged[damagedByte] ^= 1;
          assertThatIOException().isThrownBy(() -> decompress(damaged));
        }
      }
    }
  }

  static final class EveryDeviceCall {
    public static void main(String[] arguments) throws IOException {
      NativeLibrary.load("");
      CudaDriver driver = CudaDriver.get();
      driver.makeContextCurrent();
      long stream = Cuda.DEFAULT_STREAM.getStream();
      long[] last = new long[2];
      LongUnaryOperator allocate =
          bytes -> {
            last[1] = bytes;
            return last[0] = driver.allocate(bytes, stream);
          };
      DeviceCodec codec = new DeviceCodec(TableFormat.SHUFFLEPACK);
      PackedTable table = PackedTable.orders(100);
      long[] input = {Device.upload(table.buffer).getAddress(), table.buffer.length};
      long[] outputBytes = {table.buffer.length};

      // Unreadable metadata has the native side call back to log it.
      for (byte[] metadata : new byte[][] {table.metadata, noise(7)}) {
        ByteBuffer[] layouts = {ByteBuffer.wrap(metadata)};
        codec.compress(input, layouts, 65536, stream, allocate, allocate);
        long[] frame = last.clone();
        codec.decompress(frame, outputBytes, 65536, stream, allocate, allocate);
        frame[1]--;
        assertThatIOException()
            .isThrownBy(
                () -> codec.decompress(frame, outputBytes, 65536, stream, allocate, allocate));
      }
    }
  }
}
