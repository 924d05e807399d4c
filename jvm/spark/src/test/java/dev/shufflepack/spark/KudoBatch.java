package dev.shufflepack.spark;

import static dev.shufflepack.spark.HostColumn.ints;
import static dev.shufflepack.spark.HostColumn.lists;
import static dev.shufflepack.spark.HostColumn.longs;
import static dev.shufflepack.spark.HostColumn.strings;
import static dev.shufflepack.spark.HostColumn.structs;
import static java.util.stream.Collectors.toList;

import ai.rapids.cudf.Table;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** A batch that a map task cuts into partitions, at the given rows. */
enum KudoBatch {
  SINGLE_PARTITION(orders(), 0, 600),
  FLAT(orders(), 0, 401, 810, 1200),
  NESTED_WITH_NULLS(nested(), 0, 403, 900),
  /** Only two are long enough for an envelope. */
  EMPTY_AND_SHORT_PARTITIONS(orders(), 0, 0, 500, 501, 501, 510, 1000, 1000),
  NOISE(new HostColumn[] {longs(KudoBatch::noise)}, 0, 500, 1000),
  NO_ROWS(orders(), 0),
  /** The records are not what the table's types say. */
  WRONG_SCHEMA(orders(), 0, 600, 1200) {
    @Override
    Table table() {
      return new Table(records(), HostColumn.typesOf(nested()));
    }
  };

  private final HostColumn[] columns;
  private final int[] bounds;

  KudoBatch(HostColumn[] columns, int... bounds) {
    this.columns = columns;
    this.bounds = bounds;
  }

  List<byte[]> records() {
    return IntStream.range(1, bounds.length)
        .mapToObj(i -> HostColumn.record(bounds[i - 1], bounds[i], columns))
        .collect(toList());
  }

  Table table() {
    return new Table(records(), HostColumn.typesOf(columns));
  }

  private static HostColumn[] orders() {
    return new HostColumn[] {
      longs(row -> 7L * row), strings(KudoBatch::mode), ints(KudoBatch::digit)
    };
  }

  private static HostColumn[] nested() {
    HostColumn fields = structs(strings(KudoBatch::mode).withNullEvery(5), ints(KudoBatch::digit));
    return new HostColumn[] {
      lists(row -> row % 3, fields.withNullEvery(11)).withNullEvery(3),
      lists(row -> 0, lists(row -> 1, longs(row -> 0))),
      structs(longs(row -> 7L * row).withNullEvery(7))
    };
  }

  private static String mode(int row) {
    return new String[] {"REGULAR AIR", "RAIL", "TRUCK", "SHIP", "MAIL"}[digit(row) / 2];
  }

  private static int digit(int row) {
    return new SplittableRandom(row).nextInt(10);
  }

  private static long noise(int row) {
    return new SplittableRandom(row).nextLong();
  }
}
