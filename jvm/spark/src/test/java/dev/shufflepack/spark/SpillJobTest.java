package dev.shufflepack.spark;

import static dev.shufflepack.spark.Jobs.ORDERS;
import static dev.shufflepack.spark.Jobs.SUMS;
import static dev.shufflepack.spark.Jobs.assertAgreesWithStockSpark;
import static dev.shufflepack.spark.Jobs.sql;
import static dev.shufflepack.spark.Jobs.sumsByKey;
import static dev.shufflepack.spark.WatchedCodec.readersOpenedIn;
import static dev.shufflepack.spark.WatchedCodec.writersOpenedIn;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoSerializer;
import org.junit.jupiter.api.Test;

/**
 * Jobs that spill give the answers that they give with Spark's own codec, and spill through ours.
 */
class SpillJobTest {
  @Test
  void shuffleSpillsAreMergedWithoutBeingDecompressed() throws IOException {
    assertAgreesWithStockSpark(spillingShuffle(), sql(SUMS));
    assertThat(writersOpenedIn("ShuffleExternalSorter.spill")).isPositive();
    assertThat(readersOpenedIn("mergeSpills")).isZero();
  }

  @Test
  void encryptedShuffleSpillsAreMergedWithoutBeingDecompressed() throws IOException {
    assertAgreesWithStockSpark(
        spillingShuffle().set("spark.io.encryption.enabled", "true"), sql(SUMS));
    assertThat(writersOpenedIn("ShuffleExternalSorter.spill")).isPositive();
    assertThat(readersOpenedIn("mergeSpills")).isZero();
  }

  @Test
  void shuffleSpillsAreRecompressedIfFastMergeIsOff() throws IOException {
    assertAgreesWithStockSpark(
        spillingShuffle().set("spark.shuffle.unsafe.fastMergeEnabled", "false"), sql(SUMS));
    assertThat(readersOpenedIn("mergeSpills")).isPositive();
  }

  @Test
  void aSortThatSpillsAgreesWithStockSpark() throws IOException {
    String ranks = "SELECT *, row_number() OVER (ORDER BY note, id) FROM " + ORDERS;
    assertAgreesWithStockSpark(spillingEvery(10_000), sql(ranks));
    assertThat(readersOpenedIn("UnsafeSorterSpillReader")).isPositive();
  }

  @Test
  void anAggregationThatSpillsAgreesWithStockSpark() throws IOException {
    assertAgreesWithStockSpark(
        // Spark's own switch for making a hash aggregation give up after so many rows.
        LocalSpark.conf().set("spark.sql.TungstenAggregate.testFallbackStartsAt", "0, 5000"),
        sql("SELECT note, count(*), sum(price) FROM " + ORDERS + " GROUP BY note"));
    assertThat(writersOpenedIn("UnsafeKVExternalSorter")).isPositive();
    assertThat(readersOpenedIn("UnsafeSorterSpillReader")).isPositive();
  }

  @Test
  void anRddThatSpillsKryoAgreesWithStockSpark() throws IOException {
    assertAgreesWithStockSpark(
        spillingEvery(500).set("spark.serializer", KryoSerializer.class.getName()),
        spark -> sumsByKey(spark).collect());
    assertThat(readersOpenedIn("ExternalSorter$SpillReader")).isPositive();
    assertThat(readersOpenedIn("ExternalAppendOnlyMap")).isPositive();
  }

  private static SparkConf spillingShuffle() {
    return spillingEvery(300).set("spark.shuffle.sort.bypassMergeThreshold", "1");
  }

  private static SparkConf spillingEvery(int records) {
    return LocalSpark.conf()
        .set("spark.shuffle.spill.numElementsForceSpillThreshold", Integer.toString(records));
  }
}
