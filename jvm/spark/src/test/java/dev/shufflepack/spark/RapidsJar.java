package dev.shufflepack.spark;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.shufflepack.doubles.Tracker;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Packs the doubles into a jar that is laid out as RAPIDS' is. */
final class RapidsJar {
  static final String RELEASE = "26.06.0";
  static final String SHARED = "spark-shared/";

  enum Layout {
    /**
     * As released: cuDF, JNI and the entry classes at the root, and the rest under spark-shared/.
     */
    PARALLEL_WORLDS,
    /** A build for one Spark version, with everything at the root. */
    CONVENTIONAL
  }

  private RapidsJar() {}

  static URL write(Path folder, Layout layout) throws IOException, URISyntaxException {
    return write(folder, layout, files -> {});
  }

  /** {@code change} edits the jar's files, by path, to make another release of them. */
  static URL write(Path folder, Layout layout, Consumer<Map<String, byte[]>> change)
      throws IOException, URISyntaxException {
    boolean hasWorlds = layout == Layout.PARALLEL_WORLDS;
    Map<String, byte[]> files = new TreeMap<>();
    Jars.readModuleOf(Tracker.class)
        .forEach(
            (path, bytes) -> files.put(hasWorlds && isInner(path) ? SHARED + path : path, bytes));
    files.put("rapids4spark-version-info.properties", ("version=" + RELEASE).getBytes(US_ASCII));
    if (hasWorlds) {
      files.put(SHARED, new byte[0]);
    }
    change.accept(files);
    return Jars.write(Files.createTempFile(folder, "rapids", ".jar"), files).toUri().toURL();
  }

  private static boolean isInner(String path) {
    return path.startsWith(Rapids.FOLDER)
        && !path.startsWith(Rapids.FOLDER + "jni/")
        && !path.endsWith("/ShimLoader.class");
  }
}
