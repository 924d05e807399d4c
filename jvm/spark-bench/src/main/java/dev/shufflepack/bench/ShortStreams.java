package dev.shufflepack.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Size and time for the short streams that many partitions make, where set-up and headers count.
 */
final class ShortStreams {
  private static final List<Integer> LENGTHS = List.of(200, 512, 1024, 2048, 4096, 8192);
  private static final int STREAMS_PER_FILE = 32;

  private ShortStreams() {}

  static void report(String name, List<Workload> files, Duration duration) throws IOException {
    List<Workload> workloads =
        LENGTHS.stream()
            .map(length -> cut(files, length))
            .filter(cut -> !cut.streams().isEmpty())
            .toList();
    if (workloads.isEmpty()) {
      return;
    }
    Map<Contender, List<Result>> results = Race.run(workloads, duration);

    Table table =
        new Table(name + ", cut short: bytes a stream, then microseconds to write and to read it");
    for (int i = 0; i < workloads.size(); i++) {
      int length = i;
      table.add(label(workloads.get(length)), codec -> cell(results.get(codec).get(length)));
    }
    table.add(
        "larger than lz4's",
        codec -> largerStreams(results.get(codec), results.get(Contender.LZ4)));
    table.print();
  }

  private static Workload cut(List<Workload> files, int length) {
    return new Workload(
        "streams of about " + length + " bytes",
        files.stream()
            .flatMap(file -> file.streams().stream())
            .flatMap(stream -> Cutter.cut(stream, length).limit(STREAMS_PER_FILE))
            .toList());
  }

  private static String label(Workload workload) {
    return workload.bytes() / workload.streams().size() + " bytes";
  }

  private static String cell(Result result) {
    double streams = result.compressedBytes().length;
    return Table.format(
        "%.0f %5.1f %5.1f",
        IntStream.of(result.compressedBytes()).sum() / streams,
        result.compressNanos() / 1e3 / streams,
        result.decompressNanos() / 1e3 / streams);
  }

  private static String largerStreams(List<Result> results, List<Result> baseline) {
    int[] sizes = sizes(results);
    int[] baselineSizes = sizes(baseline);
    return IntStream.range(0, sizes.length).filter(i -> sizes[i] > baselineSizes[i]).count()
        + " of "
        + sizes.length;
  }

  private static int[] sizes(List<Result> results) {
    return results.stream()
        .flatMapToInt(result -> IntStream.of(result.compressedBytes()))
        .toArray();
  }
}
