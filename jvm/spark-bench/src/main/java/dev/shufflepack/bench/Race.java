package dev.shufflepack.bench;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Times every codec on some workloads, in rounds. The codecs take turns, so that a slow spell of
 * the machine falls on all of them. A turn goes through all the workloads, so that neither a codec
 * that keeps state between streams nor the branch predictor meets the same bytes twice running.
 */
final class Race {
  private static final int MIN_ROUNDS = 5;

  private final Map<Contender, List<Trial>> trials = new HashMap<>();
  private final List<Contender> order = new ArrayList<>(Contender.ALL);
  private final ByteArrayOutputStream sink = new ByteArrayOutputStream();

  private Race(List<Workload> workloads) {
    for (Contender contender : Contender.ALL) {
      trials.put(
          contender, workloads.stream().map(workload -> new Trial(contender, workload)).toList());
    }
  }

  /** Warms up for half the duration, then measures. Each codec's results follow the workloads. */
  static Map<Contender, List<Result>> run(List<Workload> workloads, Duration duration)
      throws IOException {
    Race race = new Race(workloads);
    race.runRounds(duration.dividedBy(2));
    race.trials.values().forEach(turn -> turn.forEach(Trial::forgetTimes));
    race.runRounds(duration);

    Map<Contender, List<Result>> results = new HashMap<>();
    race.trials.forEach(
        (contender, turn) -> results.put(contender, turn.stream().map(Trial::result).toList()));
    return results;
  }

  private void runRounds(Duration duration) throws IOException {
    long start = System.nanoTime();
    for (int round = 0;
        round < MIN_ROUNDS || System.nanoTime() - start < duration.toNanos();
        round++) {
      Collections.shuffle(order);
      for (Contender contender : order) {
        for (Trial trial : trials.get(contender)) {
          trial.compress(sink);
        }
        for (Trial trial : trials.get(contender)) {
          trial.decompress();
        }
      }
    }
  }
}
