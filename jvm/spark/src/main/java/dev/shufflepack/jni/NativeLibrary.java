package dev.shufflepack.jni;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the jar's native library, once for each class loader that loads this class. */
final class NativeLibrary {
  // Kept, because the JVM reports the cause of a failed initialiser only the first time.
  private static final Throwable FAILURE = tryToLoad();

  private NativeLibrary() {}

  /** Returns if the library is loaded, and otherwise says why it is not. */
  static void require() {
    if (FAILURE != null) {
      throw new IllegalStateException(
          "shufflepack cannot load its native library: " + FAILURE, FAILURE);
    }
  }

  private static Throwable tryToLoad() {
    try {
      load(System.getProperty("os.name") + "/" + System.getProperty("os.arch"));
      return null;
    } catch (IOException | UnsatisfiedLinkError failure) {
      return failure;
    }
  }

  private static void load(String platform) throws IOException {
    String resource = "/dev/shufflepack/native/" + platform + "/libshufflepack.so";
    try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
      if (library == null) {
        throw new FileNotFoundException("this jar has none for " + platform);
      }
      // The JVM lets only one class loader load a file, so each gets its own, in a private folder.
      Path folder = Files.createTempDirectory("shufflepack").toAbsolutePath();
      Path copy = folder.resolve("libshufflepack.so");
      try {
        Files.copy(library, copy);
        System.load(copy.toString());
      } finally {
        Files.deleteIfExists(copy);
        Files.delete(folder);
      }
    }
  }
}
