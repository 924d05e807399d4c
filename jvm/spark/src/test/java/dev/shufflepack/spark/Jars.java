package dev.shufflepack.spark;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import java.util.zip.Deflater;

/** Reads and writes the content of a jar as a map from each file's path to its bytes. */
final class Jars {
  private Jars() {}

  /** Maven gives a module as a folder before its package phase, and as a jar after it. */
  static Path moduleOf(Class<?> type) throws URISyntaxException {
    return Paths.get(IsolatedSpark.locationOf(type).toURI());
  }

  static Map<String, byte[]> readModuleOf(Class<?> type) throws IOException, URISyntaxException {
    Path module = moduleOf(type);
    if (Files.isDirectory(module)) {
      return readFolder(module);
    }
    try (FileSystem zip = FileSystems.newFileSystem(module, (ClassLoader) null)) {
      return readFolder(zip.getPath("/"));
    }
  }

  static Path write(Path jar, Map<String, byte[]> files) throws IOException {
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (Map.Entry<String, byte[]> file : files.entrySet()) {
        out.putNextEntry(new JarEntry(file.getKey()));
        out.write(file.getValue());
      }
    }
    return jar;
  }

  private static Map<String, byte[]> readFolder(Path root) throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path file : paths.filter(Files::isRegularFile).collect(toList())) {
        files.put(root.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    return files;
  }
}
