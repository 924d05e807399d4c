package dev.shufflepack.spark;

import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * Real Spark jobs, the data that they make for themselves, and their comparison with stock Spark.
 */
final class Jobs {
  static final int MAP_TASKS = 4;
  static final String ORDERS =
      "(SELECT id, id % 997 AS customer, concat('note ', id % 7919) AS note,"
          + " IF(id % 11 = 0, NULL, id / 8) AS price FROM range(0, 40000, 1, "
          + MAP_TASKS
          + "))";
  static final String SUMS =
      "SELECT customer, sum(price), max(note) FROM " + ORDERS + " GROUP BY customer";

  /** Counts the tasks that have computed a partition of {@link #pairs}. */
  static final AtomicInteger MAP_RUNS = new AtomicInteger();

  /** The work of one application, which gives the rows of its answer in any order. */
  interface Job {
    List<?> run(SparkSession spark) throws IOException;
  }

  private Jobs() {}

  static Job sql(String query) {
    return spark -> spark.sql(query).collectAsList();
  }

  static JavaPairRDD<Integer, Long> pairs(SparkSession spark) {
    return context(spark)
        .parallelize(Arrays.asList(1, 2, 3, 4), MAP_TASKS)
        .flatMapToPair(
            factor -> {
              MAP_RUNS.incrementAndGet();
              return IntStream.range(0, 2000)
                  .mapToObj(key -> new Tuple2<>(key, (long) key * factor))
                  .iterator();
            });
  }

  static JavaPairRDD<Integer, Long> sumsByKey(SparkSession spark) {
    return pairs(spark).reduceByKey(Long::sum, 2);
  }

  static JavaSparkContext context(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  /**
   * Runs the job with Spark's codec and then with ours, whose streams {@link WatchedCodec} notes.
   */
  static void assertAgreesWithStockSpark(SparkConf conf, Job job) throws IOException {
    List<String> stock = sortedAnswer(conf, job);
    assertThat(sortedAnswer(withOurCodec(conf), job)).isNotEmpty().isEqualTo(stock);
  }

  static SparkConf withOurCodec(SparkConf conf) {
    return conf.clone().set("spark.io.compression.codec", WatchedCodec.class.getName());
  }

  static List<String> sortedAnswer(SparkConf conf, Job job) throws IOException {
    WatchedCodec.forget();
    try (SparkSession spark = start(conf)) {
      return job.run(spark).stream().map(Object::toString).sorted().collect(toList());
    }
  }

  static SparkSession start(SparkConf conf) {
    return SparkSession.builder().config(conf).getOrCreate();
  }

  static List<Path> shuffleFiles(SparkSession spark) throws IOException {
    File folder = spark.sparkContext().env().blockManager().diskBlockManager().localDirs()[0];
    return filesMatching(folder.toPath(), "shuffle_.*\\.data");
  }

  static List<Path> filesMatching(Path folder, String name) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.getFileName().toString().matches(name)).collect(toList());
    }
  }

  /** Throws unless the file is made of our streams. */
  static long uncompressedBytes(Path file) throws IOException {
    ShufflePackCodec codec = new ShufflePackCodec(new SparkConf(false));
    try (InputStream stream = codec.compressedInputStream(Files.newInputStream(file))) {
      return IOUtils.consume(stream);
    }
  }
}
