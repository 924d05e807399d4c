package dev.shufflepack.spark;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.immutable.List$;
import scala.collection.immutable.Seq;

/**
 * Has adaptive execution see each finished shuffle at the size that it would have had without
 * shufflepack. Spark merges partitions and finds skew by compressed bytes, so a better ratio would
 * otherwise put more rows in each task.
 *
 * <p>It plans nothing. A strategy is the one extension that every Spark from 3.3 calls after a
 * stage has finished and before those rules run. They still decide, so no answer can change.
 */
final class WeighingStrategy extends SparkStrategy {
  private static final Logger LOG = LoggerFactory.getLogger(WeighingStrategy.class);
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private WeighingStrategy() {}

  static void injectInto(SparkSessionExtensions extensions) {
    WeighingStrategy strategy = new WeighingStrategy();
    extensions.injectPlannerStrategy(session -> strategy);
  }

  /** This return type is that of Scala 2.13. The compiler's bridge method has that of 2.12. */
  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (FinishedShuffle.isQueryStage(plan)
        && Settings.parseSwitch(
            Settings.WEIGHING, SQLConf.get().getConfString(Settings.WEIGHING, "true"))) {
      try {
        FinishedShuffle.forEachNew(plan, WeighingStrategy::weigh);
      } catch (RuntimeException | LinkageError failure) {
        if (!WARNED.getAndSet(true)) {
          LOG.warn("shufflepack could not weigh a shuffle, and leaves it as it is.", failure);
        }
      }
    }
    return List$.MODULE$.empty();
  }

  private static void weigh(FinishedShuffle shuffle) {
    if (shuffle.partitionBytes().length > 1 && shuffle.uncompressedBytes() >= smallestSize()) {
      long skewBytes = (Long) SQLConf.get().getConf(SQLConf.SKEW_JOIN_SKEWED_PARTITION_THRESHOLD());
      ShuffleKind.of(shuffle.exchangeName(), shuffle.handleName(), SparkEnv.get().conf())
          .ifPresent(kind -> shuffle.scale(PartitionWeights.of(shuffle, kind, skewBytes)));
    }
  }

  /** A shuffle below all the sizes that adaptive execution goes by is not worth a sample. */
  private static long smallestSize() {
    return Stream.of(
            SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES(),
            SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE(),
            SQLConf.SKEW_JOIN_SKEWED_PARTITION_THRESHOLD())
        .mapToLong(size -> (Long) SQLConf.get().getConf(size))
        .min()
        .getAsLong();
  }
}
