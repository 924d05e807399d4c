package dev.shufflepack.spark;

import static dev.shufflepack.spark.Samples.*;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.NullOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loads that need a JVM of their own, for its options. */
class StreamLoadTest {
  @TempDir Path folder;

  @Test
  @Tag("slow")
  void threeGibibytesStreamThroughASmallHeap() throws Exception {
    assertThat(ChildJvm.outputOf(ThreeGibibytes.class, folder, "-Xmx256m")).isEmpty();
  }

  @Test
  void droppedStreamsLeaveResidentMemoryFlat() throws Exception {
    // With the heap resident from the start and no optimising compiler, any growth is ours.
    String[] options = {"-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"};
    assertThat(ChildJvm.outputOf(DroppedStreams.class, folder, options)).isEmpty();
  }

  static final class ThreeGibibytes {
    public static void main(String[] arguments) throws Exception {
      byte[] unit = join(rows(50_000), kudo(500_000), text(1_000_003), noise(100_001));
      long unitCount = (3L << 30) / unit.length + 1;
      Pipe pipe = Pipe.open();
      FutureTask<Void> writer =
          new FutureTask<>(
              () -> {
                try (OutputStream stream =
                    CODEC.compressedOutputStream(Channels.newOutputStream(pipe.sink()))) {
                  for (long i = 0; i < unitCount; i++) {
                    stream.write(unit);
                  }
                }
                return null;
              });
      Thread writing = new Thread(writer);
      writing.setDaemon(true);
      writing.start();

      InputStream stream = CODEC.compressedInputStream(Channels.newInputStream(pipe.source()));
      byte[] restored = new byte[unit.length];
      for (long i = 0; i < unitCount; i++) {
        IOUtils.readFully(stream, restored);
        assertThat(Arrays.equals(restored, unit)).as("unit %d", i).isTrue();
      }
      assertThat(stream.read()).isEqualTo(-1);
      writer.get();
    }
  }

  static final class DroppedStreams {
    public static void main(String[] arguments) throws IOException {
      drop(5_000);
      long warm = residentBytes();
      drop(50_000);
      // Under 42 bytes for each of the 100,000.
      assertThat(residentBytes() - warm).isLessThan(4 << 20);
    }

    private static void drop(int pairCount) throws IOException {
      byte[] window = new byte[FRAME + 1];
      byte[] compressed = compress(rows(100));
      for (int i = 0; i < pairCount; i++) {
        // Enough that each has called the native side, and holds bytes.
        CODEC.compressedOutputStream(NullOutputStream.INSTANCE).write(window);
        assertThat(open(compressed).read()).isZero();
      }
    }

    private static long residentBytes() throws IOException {
      String status = new String(Files.readAllBytes(Paths.get("/proc/self/status")), UTF_8);
      return 1024 * Long.parseLong(status.replaceAll("(?s).*VmRSS:\\s*(\\d+) kB.*", "$1"));
    }
  }
}
