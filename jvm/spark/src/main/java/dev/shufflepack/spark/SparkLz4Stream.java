package dev.shufflepack.spark;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import net.jpountz.xxhash.XXHash32;
import net.jpountz.xxhash.XXHashFactory;

/**
 * One stream that Spark's own {@code lz4} codec wrote, up to the empty block that ends it.
 *
 * <p>Spark's reader cannot be given damaged data. It takes a cut between blocks or in a header for
 * the end, allocates whatever a header claims, and decodes without bounds, which can crash the JVM.
 */
final class SparkLz4Stream {
  /** What Spark puts in a block unless it is told otherwise. */
  static final int USUAL_BLOCK_BYTES = 32 * 1024;

  // A block's header is the magic, a byte of method, its two lengths and a checksum.
  private static final byte[] MAGIC = "LZ4Block".getBytes(US_ASCII);
  private static final int METHOD_OFFSET = MAGIC.length;
  private static final int COMPRESSED_LENGTH_OFFSET = METHOD_OFFSET + 1;
  private static final int ORIGINAL_LENGTH_OFFSET = COMPRESSED_LENGTH_OFFSET + Integer.BYTES;
  private static final int CHECKSUM_OFFSET = ORIGINAL_LENGTH_OFFSET + Integer.BYTES;
  private static final int HEADER_BYTES = CHECKSUM_OFFSET + Integer.BYTES;
  private static final int METHOD_MASK = 0xf0; // The other bits have the writer's block size.
  private static final int STORED = 0x10;
  private static final int COMPRESSED = 0x20;
  private static final int CHECKSUM_SEED = 0x9747b28c;
  private static final int CHECKSUM_MASK = (1 << 28) - 1;
  private static final int MAX_BLOCK_BYTES = 32 << 20; // What lz4-java can write.
  private static final int MAX_RATIO = 255; // A byte of LZ4 adds at most this to a match.

  private static final LZ4SafeDecompressor DECODER =
      LZ4Factory.fastestInstance().safeDecompressor();
  private static final XXHash32 HASH = XXHashFactory.fastestInstance().hash32();

  private final CompressedInput input;

  // Of the block that has been read, and not yet decoded.
  private int method;
  private int compressedBytes;
  private int originalBytes;
  private int checksum;

  SparkLz4Stream(CompressedInput input) {
    this.input = input;
  }

  /** No frame of ours starts so, as the two magics overlap and differ. */
  static boolean startsAt(CompressedInput input, int offset) {
    return input.length() - offset >= MAGIC.length
        && ByteBuffer.wrap(input.bytes(), offset, MAGIC.length).equals(ByteBuffer.wrap(MAGIC));
  }

  /** Reads the next block, and returns its decoded length, which is 0 for the last. */
  int readBlock() throws IOException {
    require(HEADER_BYTES);
    ByteBuffer header = ByteBuffer.wrap(input.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    method = header.get(METHOD_OFFSET) & METHOD_MASK;
    compressedBytes = header.getInt(COMPRESSED_LENGTH_OFFSET);
    originalBytes = header.getInt(ORIGINAL_LENGTH_OFFSET);
    checksum = header.getInt(CHECKSUM_OFFSET);
    if (!startsAt(input, 0)) {
      throw damaged("lacks its magic", null);
    }
    // A block that would grow is stored as it is.
    boolean isPossible =
        compressedBytes >= 0
            && compressedBytes <= originalBytes
            && originalBytes <= Math.min(MAX_BLOCK_BYTES, (long) MAX_RATIO * compressedBytes);
    if (!isPossible) {
      throw damaged(
          String.format("claims to hold %d bytes in %d", originalBytes, compressedBytes), null);
    }
    require(HEADER_BYTES + compressedBytes);
    return originalBytes;
  }

  /** Decodes and verifies the block that was just read. */
  void decodeBlock(byte[] output) throws IOException {
    if (decodeBody(output) != originalBytes) {
      throw damaged("has another length than its header says", null);
    }
    int hash = originalBytes == 0 ? 0 : HASH.hash(output, 0, originalBytes, CHECKSUM_SEED);
    if ((hash & CHECKSUM_MASK) != checksum) {
      throw damaged("fails its checksum", null);
    }
    input.consume(HEADER_BYTES + compressedBytes);
  }

  private int decodeBody(byte[] output) throws IOException {
    if (method == STORED) {
      System.arraycopy(input.bytes(), HEADER_BYTES, output, 0, compressedBytes);
      return compressedBytes;
    }
    if (method != COMPRESSED) {
      throw damaged("has an unknown method", null);
    }
    try {
      return DECODER.decompress(
          input.bytes(), HEADER_BYTES, compressedBytes, output, 0, originalBytes);
    } catch (LZ4Exception cause) {
      throw damaged("cannot be decoded", cause);
    }
  }

  private void require(int bytes) throws IOException {
    input.fillTo(bytes);
    if (input.length() < bytes) {
      throw new IOException("shufflepack: truncated data: an lz4 stream stops before its end mark");
    }
  }

  private static IOException damaged(String fault, Exception cause) {
    return new IOException("shufflepack: damaged data: an lz4 block " + fault, cause);
  }
}
