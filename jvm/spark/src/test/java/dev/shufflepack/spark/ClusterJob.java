package dev.shufflepack.spark;

import static java.util.Collections.singletonList;
import static java.util.Collections.singletonMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/**
 * The application of {@link ClusterTest}. Each of two executors compresses tables and Kudo records,
 * and reads those of the other. The tasks belong to a SparkSession, which on Spark 4 has a class
 * loader of its own.
 */
public final class ClusterJob {
  private ClusterJob() {}

  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    try {
      Map<String, List<byte[]>> written =
          onEachExecutor(spark, id -> ShuffleTasks.writeCompressed());
      Map<String, List<byte[]>> read =
          onEachExecutor(spark, id -> readAndCount(written.get(otherExecutor(id))));
      read.values().forEach(batches -> assertThat(batches).containsExactly(Keys.coalesced()));
      exchangeEnvelopes(spark);
    } finally {
      spark.stop();
    }
  }

  private static void exchangeEnvelopes(SparkSession spark) {
    List<byte[]> plain = KudoBatch.SINGLE_PARTITION.records();
    Map<String, List<byte[]>> written =
        onEachExecutor(spark, id -> singletonList(KudoShuffle.write(KudoBatch.SINGLE_PARTITION)));
    written
        .values()
        .forEach(blocks -> assertThat(blocks.get(0)).hasSizeLessThan(plain.get(0).length));
    MapFunction<String, List<byte[]>> readOthers =
        id -> KudoShuffle.joinOnGpu(KudoShuffle.read(written.get(otherExecutor(id)).get(0)));
    onEachExecutor(spark, readOthers)
        .values()
        .forEach(records -> assertThat(records).containsExactlyElementsOf(plain));
  }

  private static String otherExecutor(String id) {
    return id.equals("0") ? "1" : "0";
  }

  private static List<byte[]> readAndCount(List<byte[]> blocks) {
    List<byte[]> batches = ShuffleTasks.readRemote(blocks);
    assertThat(PluginMetrics.registry().counter("gpu.decompress.bytesOut").getCount())
        .isEqualTo(Keys.joined(0, 10).length);
    return batches;
  }

  /** Both tasks start at once, and an executor has one core. */
  private static Map<String, List<byte[]>> onEachExecutor(
      SparkSession spark, MapFunction<String, List<byte[]>> task) {
    MapFunction<Long, byte[]> run =
        row -> {
          String id = SparkEnv.get().executorId();
          return SerializationUtils.serialize(new HashMap<>(singletonMap(id, task.call(id))));
        };
    Map<String, List<byte[]>> results = new HashMap<>();
    for (byte[] result : spark.range(0, 2, 1, 2).map(run, Encoders.BINARY()).collectAsList()) {
      results.putAll(SerializationUtils.deserialize(result));
    }
    assertThat(results).containsOnlyKeys("0", "1");
    return results;
  }
}
