package dev.shufflepack.spark;

import static dev.shufflepack.spark.WatchedCodec.readersOpenedIn;
import static dev.shufflepack.spark.WatchedCodec.writersOpenedIn;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import scala.Tuple2;

/** Real jobs give the answers that they give with Spark's own codec, and do go through ours. */
class SparkJobTest {
  private static final int MAP_TASKS = 4;
  private static final String ORDERS =
      "(SELECT id, id % 997 AS customer, concat('note ', id % 7919) AS note,"
          + " IF(id % 11 = 0, NULL, id / 8) AS price FROM range(0, 100000, 1, "
          + MAP_TASKS
          + "))";
  private static final String SUMS =
      "SELECT customer, sum(price), max(note) FROM " + ORDERS + " GROUP BY customer";
  private static final AtomicInteger MAP_RUNS = new AtomicInteger();

  enum Damage {
    FLIPPED_BIT,
    ZEROED_END
  }

  @Test
  void aJoinWithABroadcastAgreesWithStockSpark() {
    String join =
        "SELECT /*+ BROADCAST(b) */ a.customer, count(*), sum(b.price) FROM "
            + (ORDERS + " a JOIN " + ORDERS + " b ON a.id = b.id * 3 GROUP BY a.customer");
    assertAgreesWithStockSpark(LocalSpark.conf(), sql(join));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isPositive();
    assertThat(readersOpenedIn("ShuffleBlockFetcherIterator")).isPositive();
    assertThat(writersOpenedIn("TorrentBroadcast")).isPositive();
    assertThat(readersOpenedIn("decodeUnsafeRows")).isPositive();
  }

  @Test
  void adjacentBlocksAreFetchedAsOne() {
    assertAgreesWithStockSpark(
        LocalSpark.conf().set("spark.sql.shuffle.partitions", "50"), sql(SUMS));
    assertThat(writersOpenedIn("BypassMergeSortShuffleWriter")).isEqualTo(50 * MAP_TASKS);
    assertThat(readersOpenedIn("ShuffleBlockFetcherIterator")).isEqualTo(MAP_TASKS);
  }

  @Test
  void shuffleSpillsAreMergedWithoutBeingDecompressed() {
    assertAgreesWithStockSpark(spillingShuffle(), sql(SUMS));
    assertThat(writersOpenedIn("ShuffleExternalSorter.spill")).isPositive();
    assertThat(readersOpenedIn("mergeSpills")).isZero();
  }

  @Test
  void shuffleSpillsAreRecompressedIfFastMergeIsOff() {
    assertAgreesWithStockSpark(
        spillingShuffle().set("spark.shuffle.unsafe.fastMergeEnabled", "false"), sql(SUMS));
    assertThat(readersOpenedIn("mergeSpills")).isPositive();
  }

  @Test
  void aSortThatSpillsAgreesWithStockSpark() {
    assertAgreesWithStockSpark(
        LocalSpark.conf().set("spark.shuffle.spill.numElementsForceSpillThreshold", "10000"),
        sql("SELECT * FROM " + ORDERS + " ORDER BY note, id"));
    assertThat(readersOpenedIn("UnsafeSorterSpillReader")).isPositive();
  }

  @Test
  void anEncryptedRddShuffleAgreesWithStockSpark() {
    assertAgreesWithStockSpark(
        LocalSpark.conf().set("spark.io.encryption.enabled", "true"),
        spark -> sumsByKey(spark).collect());
    assertThat(writersOpenedIn("shuffle.sort.SortShuffleWriter")).isPositive();
  }

  @ParameterizedTest
  @EnumSource
  void aDamagedShuffleFileIsRecomputed(Damage damage) throws IOException {
    SparkConf conf =
        LocalSpark.conf().set("spark.io.compression.codec", ShufflePackCodec.class.getName());
    try (SparkSession spark = SparkSession.builder().config(conf).getOrCreate()) {
      JavaPairRDD<Integer, Long> sums = sumsByKey(spark);
      List<Tuple2<Integer, Long>> answer = sums.collect();

      Path file = shuffleDataFiles(spark).get(0);
      byte[] bytes = Files.readAllBytes(file);
      assertThat(Samples.decompress(bytes)).as("the file is of our streams").isNotEmpty();
      if (damage == Damage.FLIPPED_BIT) {
        bytes[bytes.length / 4] ^= 1;
      } else {
        Arrays.fill(bytes, bytes.length - 20, bytes.length, (byte) 0);
      }
      Files.write(file, bytes);

      MAP_RUNS.set(0);
      assertThat(sums.collect()).hasSameSizeAs(answer).hasSameElementsAs(answer);
      assertThat(MAP_RUNS).hasPositiveValue();
    }
  }

  private static SparkConf spillingShuffle() {
    return LocalSpark.conf()
        .set("spark.sql.shuffle.partitions", "20")
        .set("spark.shuffle.sort.bypassMergeThreshold", "10")
        .set("spark.shuffle.spill.numElementsForceSpillThreshold", "300");
  }

  private static JavaPairRDD<Integer, Long> sumsByKey(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext())
        .parallelize(Arrays.asList(1, 2, 3, 4), MAP_TASKS)
        .flatMapToPair(
            factor -> {
              MAP_RUNS.incrementAndGet();
              return IntStream.range(0, 2000)
                  .mapToObj(key -> new Tuple2<>(key, (long) key * factor))
                  .iterator();
            })
        .reduceByKey(Long::sum, 2);
  }

  private static List<Path> shuffleDataFiles(SparkSession spark) throws IOException {
    Path folder =
        spark.sparkContext().env().blockManager().diskBlockManager().localDirs()[0].toPath();
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().endsWith(".data")).collect(toList());
    }
  }

  private static Function<SparkSession, List<?>> sql(String query) {
    return spark -> spark.sql(query).collectAsList();
  }

  private static void assertAgreesWithStockSpark(
      SparkConf conf, Function<SparkSession, List<?>> job) {
    List<String> stock = sortedAnswer(conf, job);
    WatchedCodec.forget();
    List<String> ours =
        sortedAnswer(conf.set("spark.io.compression.codec", WatchedCodec.class.getName()), job);
    assertThat(ours).isNotEmpty().isEqualTo(stock);
  }

  private static List<String> sortedAnswer(SparkConf conf, Function<SparkSession, List<?>> job) {
    SparkSession spark = SparkSession.builder().config(conf).getOrCreate();
    try {
      return job.apply(spark).stream().map(Object::toString).sorted().collect(toList());
    } finally {
      spark.stop();
    }
  }
}
