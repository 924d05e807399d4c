package dev.shufflepack.bench;

import java.util.Arrays;

/** The compressed size of each of a workload's streams, and the median times for all of them. */
record Result(
    Workload workload, int[] compressedBytes, double compressNanos, double decompressNanos) {
  double ratio() {
    return (double) workload.bytes() / Arrays.stream(compressedBytes).asLongStream().sum();
  }

  double compressMegabytesPerSecond() {
    return 1e3 * workload.bytes() / compressNanos;
  }

  double decompressMegabytesPerSecond() {
    return 1e3 * workload.bytes() / decompressNanos;
  }
}
