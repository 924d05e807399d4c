package dev.shufflepack.spark;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.shufflepack.spark.FinishedShuffle.Block;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.io.LZ4CompressionCodec;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.storage.BlockId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches shuffle blocks to the driver as a reducer would, and compresses them again with LZ4. */
final class BlockSampler {
  private static final Logger LOG = LoggerFactory.getLogger(BlockSampler.class);
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  /** The query is not planned further meanwhile. */
  private static final int WAIT_SECONDS = 5;

  /** Several of LZ4's blocks, which are independent, so that more would tell little. */
  private static final int UNCOMPRESSED_BYTES_PER_BLOCK = 256 << 10;

  private static final String LZ4_BLOCK_SIZE = "spark.io.compression.lz4.blockSize";

  /** The last sample that took too long. Spark may go on trying to connect for minutes. */
  private static volatile Future<?> overdue = CompletableFuture.completedFuture(null);

  /** A driver that is shut out of the executors' ports would otherwise wait in every query. */
  private static final int MAX_TIMEOUTS_IN_A_ROW = 2;

  private static final Map<SparkEnv, Integer> TIMEOUTS_IN_A_ROW =
      Collections.synchronizedMap(new WeakHashMap<>());

  private BlockSampler() {}

  /**
   * LZ4's bytes for each of ours, or empty if there are no blocks or they cannot be had soon.
   *
   * @param blocks each with its share in the mean
   */
  static OptionalDouble meanWeight(Map<Block, Double> blocks, ShuffleKind kind) {
    SparkEnv env = SparkEnv.get();
    boolean isShutOut = TIMEOUTS_IN_A_ROW.getOrDefault(env, 0) >= MAX_TIMEOUTS_IN_A_ROW;
    if (blocks.isEmpty() || isShutOut || !overdue.isDone()) {
      return OptionalDouble.empty();
    }
    FutureTask<Double> sample = new FutureTask<>(() -> fetchAndMeasure(blocks, kind, env));
    // Connecting blocks the caller, and has no time limit but Spark's.
    Thread thread = new Thread(sample, "shufflepack-sampler");
    thread.setDaemon(true);
    thread.start();
    try {
      double weight = sample.get(WAIT_SECONDS, SECONDS);
      TIMEOUTS_IN_A_ROW.remove(env);
      return OptionalDouble.of(weight);
    } catch (TimeoutException late) {
      overdue = sample;
      TIMEOUTS_IN_A_ROW.merge(env, 1, Integer::sum);
      warnOnce("no answer in " + WAIT_SECONDS + " s");
    } catch (ExecutionException failure) {
      warnOnce(failure.getCause().toString());
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
    }
    return OptionalDouble.empty();
  }

  /** LZ4's bytes for each of ours, over the block's first frames. */
  static double weightOf(byte[] block, SparkConf conf) throws IOException {
    ByteArrayInputStream ours = new ByteArrayInputStream(block);
    ByteArrayOutputStream decoded = new ByteArrayOutputStream();
    try (InputStream input = new FrameInputStream(ours)) {
      // Whole frames only: all of a frame counts as read once its first byte has been.
      for (int first;
          decoded.size() < UNCOMPRESSED_BYTES_PER_BLOCK && (first = input.read()) >= 0; ) {
        decoded.write(first);
        decoded.write(IOUtils.readFully(input, input.available()));
      }
    }
    return lz4Bytes(decoded.toByteArray(), conf) / (block.length - ours.available());
  }

  /** The same over the block's first records, where LZ4 would have had them plain. */
  static double weightOfEnvelopes(byte[] block, SparkConf conf) throws IOException {
    ByteArrayInputStream ours = new ByteArrayInputStream(block);
    ByteArrayOutputStream opened = new ByteArrayOutputStream();
    try (InputStream input = new FrameInputStream(ours)) {
      double recordBytes = 0;
      for (Optional<KudoRecord> record;
          opened.size() < UNCOMPRESSED_BYTES_PER_BLOCK
              && (record = KudoRecord.read(input)).isPresent(); ) {
        recordBytes += record.get().length();
        record.get().writeOpened(opened);
      }
      if (recordBytes == 0) {
        throw new IOException("the block holds no record");
      }
      // The last frame may hold further records, which take their share of it.
      double shareOfFrames = recordBytes / (recordBytes + input.available());
      double ourBytes = shareOfFrames * (block.length - ours.available());
      return lz4Bytes(opened.toByteArray(), conf) / ourBytes;
    }
  }

  /** A frame may hold MiBs, and then only some of LZ4's blocks are made, at even steps. */
  private static double lz4Bytes(byte[] bytes, SparkConf conf) throws IOException {
    int blockBytes = (int) conf.getSizeAsBytes(LZ4_BLOCK_SIZE, SparkLz4Stream.USUAL_BLOCK_BYTES);
    long stepBytes = (long) blockBytes * Math.max(1, bytes.length / UNCOMPRESSED_BYTES_PER_BLOCK);
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    int sampledBytes = 0;
    try (OutputStream lz4 = new LZ4CompressionCodec(conf).compressedOutputStream(compressed)) {
      for (long start = 0; start < bytes.length; start += stepBytes) {
        int length = (int) Math.min(blockBytes, bytes.length - start);
        lz4.write(bytes, (int) start, length);
        sampledBytes += length;
      }
    }
    double scale = sampledBytes == bytes.length ? 1 : (double) bytes.length / sampledBytes;
    return scale * compressed.size();
  }

  private static double fetchAndMeasure(Map<Block, Double> blocks, ShuffleKind kind, SparkEnv env)
      throws Exception {
    double sum = 0;
    for (Block block : blocks.keySet()) {
      try (InputStream stored = open(block, env);
          InputStream decrypted = env.serializerManager().wrapForEncryption(stored)) {
        byte[] bytes = IOUtils.toByteArray(decrypted);
        double weight =
            kind == ShuffleKind.ENVELOPES
                ? weightOfEnvelopes(bytes, env.conf())
                : weightOf(bytes, env.conf());
        sum += blocks.get(block) * weight;
      }
    }
    return sum / blocks.values().stream().mapToDouble(Double::doubleValue).sum();
  }

  /** In local mode the driver wrote the block, and the port that it gives may have no service. */
  private static InputStream open(Block block, SparkEnv env) throws Exception {
    if (block.location.executorId().equals(env.executorId())) {
      return env.blockManager().getLocalBlockData(BlockId.apply(block.name)).createInputStream();
    }
    return new ByteArrayInputStream(fetch(block, env).get());
  }

  private static Future<byte[]> fetch(Block block, SparkEnv env) {
    CompletableFuture<byte[]> bytes = new CompletableFuture<>();
    BlockFetchingListener listener =
        new BlockFetchingListener() {
          @Override
          public void onBlockFetchSuccess(String name, ManagedBuffer buffer) {
            // Spark releases the buffer when this returns.
            try {
              bytes.complete(IOUtils.toByteArray(buffer.createInputStream()));
            } catch (IOException failure) {
              bytes.completeExceptionally(failure);
            }
          }

          @Override
          public void onBlockFetchFailure(String name, Throwable failure) {
            bytes.completeExceptionally(failure);
          }
        };
    env.blockManager()
        .blockStoreClient()
        .fetchBlocks(
            block.location.host(),
            block.location.port(),
            block.location.executorId(),
            new String[] {block.name},
            listener,
            null);
    return bytes;
  }

  private static void warnOnce(String reason) {
    if (!WARNED.getAndSet(true)) {
      LOG.warn("shufflepack cannot sample a shuffle ({}), and estimates its weight.", reason);
    }
  }
}
