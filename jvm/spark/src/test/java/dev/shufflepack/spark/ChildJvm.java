package dev.shufflepack.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.List;

/** A JVM that a test starts, for what a process can do only once. */
final class ChildJvm {
  /** A process that lives for seconds does not earn back the optimising JIT. */
  static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private ChildJvm() {}

  static ProcessBuilder of(List<String> arguments) {
    ProcessBuilder jvm = new ProcessBuilder();
    jvm.command().add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    Collections.addAll(jvm.command(), QUICK_START.split(" "));
    jvm.command().addAll(arguments);
    return jvm;
  }

  /** Runs it in {@code folder}, and shows its output if it fails. */
  static void assertSucceeds(ProcessBuilder jvm, Path folder)
      throws IOException, InterruptedException {
    Path log = folder.resolve("output.log");
    Process process =
        jvm.directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      boolean succeeded = process.waitFor(5, MINUTES) && process.exitValue() == 0;
      assertThat(succeeded)
          .withFailMessage("%s", new String(Files.readAllBytes(log), UTF_8))
          .isTrue();
    } finally {
      process.destroy();
    }
  }
}
