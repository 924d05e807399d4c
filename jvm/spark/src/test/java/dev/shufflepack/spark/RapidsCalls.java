package dev.shufflepack.spark;

import ai.rapids.cudf.ContiguousTable;
import ai.rapids.cudf.DeviceMemoryBuffer;
import com.nvidia.spark.rapids.BufferColumn;
import com.nvidia.spark.rapids.GpuCompressionAwareCoalesceIterator;
import com.nvidia.spark.rapids.ShuffleReceivedBufferCatalog;
import com.nvidia.spark.rapids.TableCompressionCodecConfig;
import com.nvidia.spark.rapids.format.BufferMeta;
import com.nvidia.spark.rapids.format.TableMeta;
import dev.shufflepack.doubles.Device;
import java.nio.ByteBuffer;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.Iterator;

/**
 * The calls for which the doubles have simpler signatures than RAPIDS. With another version of this
 * class, the tests compile against a release of RAPIDS.
 */
final class RapidsCalls {
  private RapidsCalls() {}

  static TableCompressionCodecConfig config(long lz4ChunkBytes) {
    return new TableCompressionCodecConfig(lz4ChunkBytes);
  }

  /** Takes over the caller's reference to {@code buffer}. */
  static ContiguousTable table(DeviceMemoryBuffer buffer, byte[] metadata) {
    return new ContiguousTable(buffer, metadata);
  }

  static byte codecId(TableMeta meta) {
    return meta.bufferMeta().codecOfDescriptor();
  }

  static byte[] serialize(TableMeta meta) {
    BufferMeta of = meta.bufferMeta();
    ByteBuffer bytes = ByteBuffer.allocate(17).put(codecId(meta));
    return bytes.putLong(of.size()).putLong(of.uncompressedSize()).array();
  }

  static TableMeta parse(byte[] serialized) {
    ByteBuffer bytes = ByteBuffer.wrap(serialized);
    return new TableMeta(new BufferMeta(bytes.get(), bytes.getLong(), bytes.getLong()));
  }

  /** Through the catalog of blocks from other executors, which takes over {@code buffer}. */
  static ColumnarBatch receive(DeviceMemoryBuffer buffer, TableMeta meta) {
    return new ShuffleReceivedBufferCatalog().receive(buffer, meta);
  }

  static Iterator<ColumnarBatch> coalesce(
      java.util.Iterator<ColumnarBatch> batches,
      long goalBytes,
      TableCompressionCodecConfig config) {
    return new GpuCompressionAwareCoalesceIterator(batches, goalBytes, config);
  }

  /** The values of a batch that has one column of longs. */
  static byte[] download(ColumnarBatch batch) {
    return Device.download(((BufferColumn) batch.column(0)).getTableBuffer());
  }
}
