package dev.shufflepack.spark;

import java.util.Arrays;
import java.util.Comparator;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * For each partition of a shuffle, how many bytes Spark's LZ4 would have written for one of ours.
 *
 * <p>That is measured on some of its blocks. No constant can stand for LZ4, whose ratio runs from 1
 * on random floats to over 50 on rows of nulls. Large partitions get samples of their own, as the
 * rows of a frequent key compress unlike the rest: so well, at times, that it barely stands out. So
 * the few largest are each measured alone, however little larger they are.
 */
final class PartitionWeights {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionWeights.class);

  /** Where each group of large partitions starts, as a multiple of the median size. */
  private static final double[] LARGE_FROM = {1.25, 3};

  /** The group of all partitions that are not large. */
  private static final int USUAL_GROUP = 0;

  /** How many of the largest partitions are each a group. Every group costs a sample. */
  private static final int MEASURED_ALONE = 3;

  /** An estimate is a guess, so it may make tasks only this many times smaller. */
  private static final double MAX_ESTIMATE = 8;

  /** A map task reports a block's size as the next power of 1.1. */
  private static final double SPARKS_ROUNDING = 0.1;

  private PartitionWeights() {}

  /**
   * @param skewBytes the least size at which Spark takes a partition for skewed
   */
  static double[] of(FinishedShuffle shuffle, ShuffleKind kind, long skewBytes) {
    long[] bytes = shuffle.partitionBytes();
    int[] groups = groups(bytes, shuffle.uncompressedBytes() >= skewBytes);
    OptionalDouble measured =
        kind.isInFiles ? measure(shuffle, kind, groups, USUAL_GROUP) : OptionalDouble.empty();
    double estimate = estimate(shuffle.uncompressedBytes(), LongStream.of(bytes).sum(), kind);
    double usual = measured.orElse(estimate);

    double[] groupWeights = new double[1 + IntStream.of(groups).max().orElse(USUAL_GROUP)];
    Arrays.fill(groupWeights, usual);
    for (int group = USUAL_GROUP + 1;
        measured.isPresent() && group < groupWeights.length;
        group++) {
      groupWeights[group] = measure(shuffle, kind, groups, group).orElse(usual);
    }
    LOG.info(
        String.format(
            "shufflepack weighs shuffle %d by %.2f, as %s, and no partition by more than %.2f.",
            shuffle.id(),
            usual,
            measured.isPresent() ? "measured" : "estimated",
            DoubleStream.of(groupWeights).max().getAsDouble()));
    return IntStream.of(groups).mapToDouble(group -> groupWeights[group]).toArray();
  }

  /** The group of each partition. Those of a group share a sample, and so a weight. */
  private static int[] groups(long[] bytes, boolean mayBeSkewed) {
    long median = medianOfNonEmpty(bytes);
    int[] groups = LongStream.of(bytes).mapToInt(size -> groupOf(size, median)).toArray();
    if (mayBeSkewed) {
      int nextGroup = 1 + LARGE_FROM.length;
      for (int partition : largestAbove(median, bytes)) {
        groups[partition] = nextGroup++;
      }
    }
    return groups;
  }

  private static int groupOf(long size, long median) {
    return (int) DoubleStream.of(LARGE_FROM).filter(multiple -> size > multiple * median).count();
  }

  private static int[] largestAbove(long median, long[] bytes) {
    return IntStream.range(0, bytes.length)
        .filter(partition -> bytes[partition] > median)
        .boxed()
        .sorted(Comparator.comparingLong(partition -> -bytes[partition]))
        .limit(MEASURED_ALONE)
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** For want of a sample: our ratio over the usual one. */
  static double estimate(long uncompressedBytes, long compressedBytes, ShuffleKind kind) {
    double ratio = (double) uncompressedBytes / Math.max(1, compressedBytes);
    return Math.max(1, Math.min(MAX_ESTIMATE, ratio / kind.usualRatio));
  }

  private static OptionalDouble measure(
      FinishedShuffle shuffle, ShuffleKind kind, int[] groups, int group) {
    long[] bytes = shuffle.partitionBytes().clone();
    Arrays.setAll(bytes, partition -> groups[partition] == group ? bytes[partition] : 0);
    OptionalDouble weight = BlockSampler.meanWeight(BlockSelection.of(shuffle, bytes), kind);
    // One odd block must not make the partitions look larger than the shuffle is uncompressed.
    double limit = Math.max(1, (double) shuffle.uncompressedBytes() / LongStream.of(bytes).sum());
    return weight.isPresent()
        ? OptionalDouble.of(Math.min(withMargin(weight.getAsDouble()), limit))
        : weight;
  }

  /**
   * Spark might have rounded LZ4's blocks up by more than ours. It is better to err towards smaller
   * tasks, which neither spill nor hide skew. Blocks of the same size need no margin.
   */
  static double withMargin(double weight) {
    return weight + Math.min(SPARKS_ROUNDING * weight, Math.abs(weight - 1));
  }

  private static long medianOfNonEmpty(long[] sizes) {
    long[] sorted = Arrays.stream(sizes).filter(size -> size > 0).sorted().toArray();
    return sorted.length == 0 ? 0 : sorted[(sorted.length - 1) / 2];
  }
}
