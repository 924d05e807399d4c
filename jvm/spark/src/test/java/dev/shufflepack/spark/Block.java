package dev.shufflepack.spark;

import com.nvidia.spark.rapids.format.TableMeta;
import java.nio.ByteBuffer;

/** A table on its way between executors. */
final class Block {
  final byte[] bytes;
  final TableMeta meta;

  Block(byte[] bytes, TableMeta meta) {
    this.bytes = bytes;
    this.meta = meta;
  }

  /** As bytes alone, which any process or class loader can take. */
  byte[] toMessage() {
    byte[] head = RapidsCalls.serialize(meta);
    ByteBuffer message = ByteBuffer.allocate(Integer.BYTES + head.length + bytes.length);
    return message.putInt(head.length).put(head).put(bytes).array();
  }

  static Block fromMessage(byte[] message) {
    ByteBuffer rest = ByteBuffer.wrap(message);
    byte[] head = new byte[rest.getInt()];
    byte[] bytes = new byte[rest.get(head).remaining()];
    rest.get(bytes);
    return new Block(bytes, RapidsCalls.parse(head));
  }
}
