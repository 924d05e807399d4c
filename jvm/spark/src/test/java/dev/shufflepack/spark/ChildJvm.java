package dev.shufflepack.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A JVM that a test starts, for what a process can do only once. */
final class ChildJvm {
  /** A process that lives for seconds does not earn back the optimising JIT. */
  static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private static final String LOG = "output.log";

  private ChildJvm() {}

  static ProcessBuilder of(List<String> arguments) {
    ProcessBuilder jvm = new ProcessBuilder();
    jvm.command().add(Paths.get(System.getProperty("java.home"), "bin", "java").toString());
    Collections.addAll(jvm.command(), QUICK_START.split(" "));
    jvm.command().addAll(arguments);
    return jvm;
  }

  /** Runs a test's own class in {@code folder}, and returns what it printed if it succeeds. */
  static String outputOf(Class<?> main, Path folder, String... options)
      throws IOException, InterruptedException {
    ProcessBuilder jvm = of(Arrays.asList(options));
    Collections.addAll(jvm.command(), "-cp", System.getProperty("java.class.path"), main.getName());
    // A JVM prints a line when it picks these up.
    jvm.environment().remove("JAVA_TOOL_OPTIONS");
    assertSucceeds(jvm, folder);
    return new String(Files.readAllBytes(folder.resolve(LOG)), UTF_8);
  }

  /** Runs it in {@code folder}, and shows its output if it fails. */
  static void assertSucceeds(ProcessBuilder jvm, Path folder)
      throws IOException, InterruptedException {
    Path log = folder.resolve(LOG);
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
