package dev.shufflepack.spark;

import ai.rapids.cudf.ContiguousTable;
import ai.rapids.cudf.Cuda;
import ai.rapids.cudf.DeviceMemoryBuffer;
import com.nvidia.spark.rapids.BatchedBufferDecompressor;
import com.nvidia.spark.rapids.BatchedTableCompressor;
import com.nvidia.spark.rapids.CompressedTable;
import com.nvidia.spark.rapids.TableCompressionCodec;
import com.nvidia.spark.rapids.TableCompressionCodecConfig;
import com.nvidia.spark.rapids.format.BufferMeta;
import dev.shufflepack.doubles.Device;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/** Calls the codec as the two sides of a RAPIDS shuffle do, with host memory between them. */
public final class GpuShuffle implements UnaryOperator<byte[]> {
  /** A compressed table on its way between executors. */
  static final class Block {
    final byte[] bytes;
    final BufferMeta meta;

    Block(byte[] bytes, BufferMeta meta) {
      this.bytes = bytes;
      this.meta = meta;
    }
  }

  long maxBatchBytes = 1L << 30;
  long lz4ChunkBytes = 64 * 1024;

  List<Block> compress(List<PackedTable> tables) {
    TableCompressionCodec codec = TableCompressionCodec.getCodec("lz4", config());
    try (BatchedTableCompressor compressor =
        codec.createBatchCompressor(maxBatchBytes, Cuda.DEFAULT_STREAM)) {
      for (PackedTable table : tables) {
        compressor.addTableToCompress(
            new ContiguousTable(Device.upload(table.buffer), table.metadata));
      }
      List<Block> blocks = new ArrayList<>();
      for (CompressedTable table : compressor.finish()) {
        blocks.add(new Block(Device.download(table.buffer()), table.meta().bufferMeta()));
        table.close();
      }
      return blocks;
    }
  }

  List<byte[]> decompress(List<Block> blocks) {
    byte codecId = blocks.get(0).meta.codecOfDescriptor();
    TableCompressionCodec codec = TableCompressionCodec.getCodec(codecId, config());
    try (BatchedBufferDecompressor decompressor =
        codec.createBatchDecompressor(maxBatchBytes, Cuda.DEFAULT_STREAM)) {
      for (Block block : blocks) {
        decompressor.addBufferToDecompress(Device.upload(block.bytes), block.meta);
      }
      List<byte[]> buffers = new ArrayList<>();
      for (DeviceMemoryBuffer buffer : decompressor.finishAsync()) {
        buffers.add(Device.download(buffer));
        buffer.close();
      }
      return buffers;
    }
  }

  /** A round trip, for a caller in another class loader. */
  @Override
  public byte[] apply(byte[] buffer) {
    PackedTable table = new PackedTable(buffer, new byte[0]);
    return decompress(compress(Collections.singletonList(table))).get(0);
  }

  private TableCompressionCodecConfig config() {
    return new TableCompressionCodecConfig(lz4ChunkBytes);
  }
}
