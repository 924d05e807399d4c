package dev.shufflepack.spark;

import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import ai.rapids.cudf.CudaFatalException;
import ai.rapids.cudf.DeviceMemoryBuffer;
import com.nvidia.spark.rapids.BatchedTableCompressor;
import dev.shufflepack.doubles.CudaDriver;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A kernel's illegal access spoils the context for good, so this has a process of its own. */
@GpuTest
class FatalCudaErrorTest {
  private static final long UNMAPPED_ADDRESS = 0x1000;

  @Test
  void aLostContextIsTheExceptionOnWhichRapidsRetiresTheExecutor(@TempDir Path folder)
      throws Exception {
    assumeFalse(CudaDriver.get().deviceName().contains("emulation"), "it would crash the host");
    String classPath = System.getProperty("java.class.path");
    ChildJvm.assertSucceeds(ChildJvm.of(asList("-cp", classPath, getClass().getName())), folder);
  }

  public static void main(String[] arguments) {
    new ShufflePackPlugin(LocalSpark.gpuShuffleConf());
    PackedTable table = PackedTable.keys(0, 1024);
    DeviceMemoryBuffer wild = DeviceMemoryBuffer.fromRmm(UNMAPPED_ADDRESS, table.buffer.length, 0);
    BatchedTableCompressor compressor = new GpuShuffle().compressor();
    compressor.addTableToCompress(RapidsCalls.table(wild, table.metadata));

    Throwable failure = catchThrowable(compressor::finish);
    assertThat(failure).isInstanceOf(CudaFatalException.class);
    assertThat(failure.getSuppressed()[0])
        .hasMessageContainingAll("shufflepack", "ILLEGAL_ADDRESS");
  }
}
