package dev.shufflepack.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Streams that are timed together, one after another. */
record Workload(String name, List<byte[]> streams) {
  /** A workload of one stream for a file, or for each file in a folder, empty ones aside. */
  static List<Workload> read(Path fileOrFolder) throws IOException {
    List<Workload> workloads = new ArrayList<>();
    for (Path file : files(fileOrFolder)) {
      if (Files.size(file) > 0) {
        workloads.add(
            new Workload(file.getFileName().toString(), List.of(Files.readAllBytes(file))));
      }
    }
    if (workloads.isEmpty()) {
      throw new IOException(fileOrFolder + " holds nothing to compress");
    }
    return workloads;
  }

  private static List<Path> files(Path fileOrFolder) throws IOException {
    if (!Files.isDirectory(fileOrFolder)) {
      return List.of(fileOrFolder);
    }
    try (Stream<Path> entries = Files.list(fileOrFolder)) {
      return entries.filter(Files::isRegularFile).sorted().toList();
    }
  }

  long bytes() {
    return streams.stream().mapToLong(stream -> stream.length).sum();
  }
}
