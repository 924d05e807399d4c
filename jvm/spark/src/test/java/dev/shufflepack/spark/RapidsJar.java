package dev.shufflepack.spark;

import static java.util.stream.Collectors.toList;

import dev.shufflepack.doubles.Ledger;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;

/** Packs the doubles into a jar that is laid out as RAPIDS' is. */
final class RapidsJar {
  enum Layout {
    /** As released: cuDF and the entry classes at the root, and the rest under spark-shared/. */
    PARALLEL_WORLDS,
    /** A build for one Spark version, with everything at the root. */
    CONVENTIONAL
  }

  private RapidsJar() {}

  /** A null {@code version} leaves out the file that states it. */
  static URL write(Path folder, Layout layout, String version)
      throws IOException, URISyntaxException {
    Path jar = folder.resolve("rapids.jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      if (version != null) {
        out.putNextEntry(new JarEntry("rapids4spark-version-info.properties"));
        out.write(("version=" + version).getBytes(StandardCharsets.US_ASCII));
      }
      if (layout == Layout.PARALLEL_WORLDS) {
        out.putNextEntry(new JarEntry("spark-shared/"));
      }
      // Maven gives the doubles as a folder before its package phase, and as a jar after it.
      Path doubles = Paths.get(IsolatedSpark.locationOf(Ledger.class).toURI());
      if (Files.isDirectory(doubles)) {
        copyClasses(doubles, layout, out);
      } else {
        try (FileSystem zip = FileSystems.newFileSystem(doubles, (ClassLoader) null)) {
          copyClasses(zip.getPath("/"), layout, out);
        }
      }
    }
    return jar.toUri().toURL();
  }

  private static void copyClasses(Path root, Layout layout, JarOutputStream out)
      throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).collect(toList())) {
        String name = root.relativize(file).toString();
        boolean inner = name.startsWith("com/nvidia/") && !name.endsWith("/ShimLoader.class");
        boolean hidden = inner && layout == Layout.PARALLEL_WORLDS;
        out.putNextEntry(new JarEntry(hidden ? "spark-shared/" + name : name));
        Files.copy(file, out);
      }
    }
  }
}
