package dev.shufflepack.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.apache.commons.math3.stat.StatUtils;

/** Ratio and speeds with each file as one stream. */
final class WholeStreams {
  private WholeStreams() {}

  static void report(String name, List<Workload> files, Duration duration) throws IOException {
    Map<Contender, List<Result>> results = Race.run(files, duration);
    Table table = new Table(name + ": ratio, then MB/s to compress and to decompress");
    for (int i = 0; i < files.size(); i++) {
      int file = i;
      table.add(
          files.get(file).name(), codec -> Means.of(List.of(results.get(codec).get(file))).cell());
    }
    table.add("geometric mean", codec -> Means.of(results.get(codec)).cell());
    for (Contender rival : List.of(Contender.LZ4, Contender.ZSTD)) {
      Means baseline = Means.of(results.get(rival));
      table.add(
          "times " + rival.name() + "'s",
          codec -> Means.of(results.get(codec)).cellRelativeTo(baseline));
    }
    table.print();
  }

  private record Means(double ratio, double compress, double decompress) {
    static Means of(List<Result> results) {
      return new Means(
          mean(results, Result::ratio),
          mean(results, Result::compressMegabytesPerSecond),
          mean(results, Result::decompressMegabytesPerSecond));
    }

    private static double mean(List<Result> results, ToDoubleFunction<Result> figure) {
      return StatUtils.geometricMean(results.stream().mapToDouble(figure).toArray());
    }

    String cell() {
      return Table.format("%.2f %5.0f %5.0f", ratio, compress, decompress);
    }

    String cellRelativeTo(Means other) {
      return Table.format(
          "%.2f %5.2f %5.2f",
          ratio / other.ratio, compress / other.compress, decompress / other.decompress);
    }
  }
}
