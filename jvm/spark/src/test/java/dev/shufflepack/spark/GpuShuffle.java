package dev.shufflepack.spark;

import static org.assertj.core.api.Assertions.assertThat;

import ai.rapids.cudf.ContiguousTable;
import ai.rapids.cudf.Cuda;
import ai.rapids.cudf.DeviceMemoryBuffer;
import com.nvidia.spark.rapids.BatchedBufferDecompressor;
import com.nvidia.spark.rapids.BatchedTableCompressor;
import com.nvidia.spark.rapids.CompressedTable;
import com.nvidia.spark.rapids.TableCompressionCodec;
import com.nvidia.spark.rapids.TableCompressionCodecConfig;
import dev.shufflepack.doubles.Device;
import java.util.ArrayList;
import java.util.List;

/** Calls the codec as the two sides of a RAPIDS shuffle do, with host memory between them. */
final class GpuShuffle {
  long maxBatchBytes = 1L << 30;
  long lz4ChunkBytes = 64 * 1024;

  static ContiguousTable upload(PackedTable table) {
    return RapidsCalls.table(Device.upload(table.buffer), table.metadata);
  }

  BatchedTableCompressor compressor() {
    return TableCompressionCodec.getCodec("lz4", config())
        .createBatchCompressor(maxBatchBytes, Cuda.DEFAULT_STREAM);
  }

  List<Block> compress(List<PackedTable> tables) {
    try (BatchedTableCompressor compressor = compressor()) {
      tables.forEach(table -> compressor.addTableToCompress(upload(table)));
      List<Block> blocks = new ArrayList<>();
      for (CompressedTable table : compressor.finish()) {
        blocks.add(new Block(Device.download(table.buffer()), table.meta()));
        table.close();
      }
      return blocks;
    }
  }

  List<byte[]> decompress(List<Block> blocks) {
    byte codecId = RapidsCalls.codecId(blocks.get(0).meta);
    TableCompressionCodec codec = TableCompressionCodec.getCodec(codecId, config());
    try (BatchedBufferDecompressor decompressor =
        codec.createBatchDecompressor(maxBatchBytes, Cuda.DEFAULT_STREAM)) {
      for (Block block : blocks) {
        decompressor.addBufferToDecompress(Device.upload(block.bytes), block.meta.bufferMeta());
      }
      List<byte[]> buffers = new ArrayList<>();
      for (DeviceMemoryBuffer buffer : decompressor.finishAsync()) {
        buffers.add(Device.download(buffer));
        buffer.close();
      }
      return buffers;
    }
  }

  List<Block> assertRoundTrip(List<PackedTable> tables) {
    List<Block> blocks = compress(tables);
    assertDecompressesTo(blocks, tables);
    return blocks;
  }

  void assertDecompressesTo(List<Block> blocks, List<PackedTable> tables) {
    assertThat(decompress(blocks).toArray(new byte[0][]))
        .isDeepEqualTo(tables.stream().map(table -> table.buffer).toArray(byte[][]::new));
  }

  TableCompressionCodecConfig config() {
    return RapidsCalls.config(lz4ChunkBytes);
  }
}
