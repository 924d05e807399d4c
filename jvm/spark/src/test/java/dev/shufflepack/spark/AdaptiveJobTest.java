package dev.shufflepack.spark;

import static dev.shufflepack.spark.Jobs.MAP_TASKS;
import static dev.shufflepack.spark.Jobs.SUMS;
import static dev.shufflepack.spark.Jobs.assertAgreesWithStockSpark;
import static dev.shufflepack.spark.Jobs.shuffleFiles;
import static dev.shufflepack.spark.Jobs.sql;
import static dev.shufflepack.spark.Jobs.start;
import static dev.shufflepack.spark.Jobs.uncompressedBytes;
import static dev.shufflepack.spark.Jobs.withOurCodec;
import static dev.shufflepack.spark.WatchedCodec.readersOpenedIn;
import static dev.shufflepack.spark.WatchedCodec.writersOpenedIn;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** What adaptive execution does with our streams, and with their sizes. */
class AdaptiveJobTest {
  @Test
  void adjacentBlocksAreFetchedAsOne() throws IOException {
    assertAgreesWithStockSpark(
        LocalSpark.conf().set("spark.sql.shuffle.partitions", "200"), sql(SUMS));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isGreaterThan(150 * MAP_TASKS);
    assertThat(readersOpenedIn("ShuffleBlockFetcherIterator")).isEqualTo(MAP_TASKS);
  }

  @Test
  void aSkewedJoinThatIsSplitAgreesWithStockSpark() throws IOException {
    SparkConf conf =
        withoutPlannedBroadcasts()
            .set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k")
            .set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1k");
    String join =
        "SELECT a.id, digest FROM (SELECT id, md5(string(id)) AS digest FROM range(0, 20000, 1, 4)) a"
            + " JOIN range(1000) b ON b.id = IF(a.id < 1000, a.id, 0)";
    assertAgreesWithStockSpark(conf, spark -> collectExpecting("skew=true", spark.sql(join)));
    assertThat(readersOpenedIn("ShuffleBlockFetcherIterator")).isPositive();
  }

  /** Otherwise a better ratio would broadcast tables that the executors have no room for. */
  @Test
  void broadcastsAreChosenByUncompressedSize() throws IOException {
    String threshold = "spark.sql.adaptive.autoBroadcastJoinThreshold";
    String join = "SELECT * FROM range(50000) a JOIN range(50000) b USING (id)";
    try (SparkSession spark = start(withOurCodec(withoutPlannedBroadcasts()))) {
      collectExpecting("SortMergeJoin", spark.sql(join));
      long compressed = 0;
      long uncompressed = 0;
      for (Path file : shuffleFiles(spark)) {
        compressed += Files.size(file);
        uncompressed += uncompressedBytes(file);
      }

      spark.conf().set(threshold, compressed);
      collectExpecting("SortMergeJoin", spark.sql(join));
      spark.conf().set(threshold, uncompressed);
      collectExpecting("BroadcastHashJoin", spark.sql(join));
    }
  }

  private static SparkConf withoutPlannedBroadcasts() {
    return LocalSpark.conf().set("spark.sql.autoBroadcastJoinThreshold", "-1");
  }

  private static List<Row> collectExpecting(String operator, Dataset<Row> query) {
    List<Row> rows = query.collectAsList();
    String plans = query.queryExecution().executedPlan().toString();
    assertThat(plans.split("== Initial Plan ==")[0]).contains("== Final Plan ==", operator);
    return rows;
  }
}
