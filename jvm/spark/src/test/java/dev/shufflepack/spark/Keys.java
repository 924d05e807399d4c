package dev.shufflepack.spark;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.stream.IntStream;

/** Ten tables of consecutive longs, which together compress to less than one of them. */
final class Keys {
  private static final int ROWS = 2048;

  /** Room for four and a half tables. */
  static final long GOAL_BYTES = 9L * ROWS * Long.BYTES / 2;

  private Keys() {}

  static List<PackedTable> tables() {
    return IntStream.range(0, 10).mapToObj(i -> PackedTable.keys(i * ROWS, ROWS)).collect(toList());
  }

  /** The tables in batches of at most the goal. */
  static byte[][] coalesced() {
    return new byte[][] {joined(0, 4), joined(4, 8), joined(8, 10)};
  }

  static byte[] joined(int firstTable, int endTable) {
    return PackedTable.keys(firstTable * ROWS, (endTable - firstTable) * ROWS).buffer;
  }
}
