package dev.shufflepack.spark;

import static dev.shufflepack.spark.Jobs.SUMS;
import static dev.shufflepack.spark.Jobs.assertAgreesWithStockSpark;
import static dev.shufflepack.spark.Jobs.sql;
import static dev.shufflepack.spark.Jobs.sumsByKey;
import static dev.shufflepack.spark.WatchedCodec.readersOpenedIn;
import static dev.shufflepack.spark.WatchedCodec.writersOpenedIn;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shufflepack.spark.Jobs.Job;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Shuffles give the answers that they give with Spark's own codec, and do go through ours. */
class ShuffleJobTest {
  private static final String EVERY_TYPE =
      String.join(
          ", ",
          "id % 3 = 0 AS flag",
          "tinyint(id % 200 - 100) AS tiny",
          "int(-id) AS negative",
          "float(id / 7) AS single",
          "IF(id % 13 = 0, double('NaN'), id / 100) AS price",
          "date_add(date'2020-01-01', int(id % 900)) AS day",
          "timestamp_seconds(1600000000 + id * 60) AS time",
          "CAST(id / 4 AS decimal(12, 2)) AS narrow",
          "IF(id % 5 = 0, NULL, CAST(xxhash64(id) AS decimal(38, 10))) AS wide",
          "IF(id % 7 = 0, NULL, repeat('é', int(id % 20))) AS text",
          "unhex(md5(string(id))) AS digest",
          "sequence(0, id % 4) AS list",
          "map(string(id % 9), id) AS pairs",
          "struct(id % 6 AS size, string(id) AS name) AS nested");

  @Test
  void theBypassWriterCarriesEveryType() throws IOException {
    assertAgreesWithStockSpark(LocalSpark.conf(), shuffleOf(EVERY_TYPE, 20_000));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isPositive();
    assertThat(readersOpenedIn("ShuffleBlockFetcherIterator")).isPositive();
  }

  @Test
  void theUnsafeWriterCarriesEveryType() throws IOException {
    assertAgreesWithStockSpark(
        LocalSpark.conf().set("spark.shuffle.sort.bypassMergeThreshold", "1"),
        shuffleOf(EVERY_TYPE, 20_000));
    assertThat(writersOpenedIn("UnsafeShuffleWriter")).isPositive();
  }

  @Test
  void theSortWriterCarriesSerialisedObjects() throws IOException {
    assertAgreesWithStockSpark(LocalSpark.conf(), spark -> sumsByKey(spark).collect());
    assertThat(writersOpenedIn("shuffle.sort.SortShuffleWriter")).isPositive();
  }

  @Test
  void rowsOfMoreThan64FieldsKeepTheirNulls() throws IOException {
    String columns =
        IntStream.range(2, 72)
            .mapToObj(n -> "nullif(id % " + n + ", 0) AS c" + n)
            .collect(joining(", "));
    assertAgreesWithStockSpark(LocalSpark.conf(), shuffleOf(columns, 5000));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isPositive();
  }

  @Test
  void rowsLargerThanAFrameMixWithSmallOnes() throws IOException {
    String text = "repeat(md5(string(id)), IF(id % 50 = 0, 10000, 1))";
    assertAgreesWithStockSpark(LocalSpark.conf(), shuffleOf(text, 500));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isPositive();
  }

  @Test
  void anEncryptedShuffleAgreesWithStockSpark() throws IOException {
    assertAgreesWithStockSpark(
        LocalSpark.conf().set("spark.io.encryption.enabled", "true"), sql(SUMS));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isPositive();
    assertThat(readersOpenedIn("ShuffleBlockFetcherIterator")).isPositive();
  }

  /** As JSON, which shows the content of every type. */
  private static Job shuffleOf(String columns, int rows) {
    String query = "SELECT /*+ REPARTITION(3, id) */ id, " + columns + " FROM range(" + rows + ")";
    return spark -> spark.sql(query).toJSON().collectAsList();
  }
}
