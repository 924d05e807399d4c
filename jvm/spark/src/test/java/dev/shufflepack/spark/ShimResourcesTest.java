package dev.shufflepack.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the shim's class files must be for one jar to serve every RAPIDS. */
class ShimResourcesTest {
  private final Path root = Paths.get(IsolatedSpark.locationOf(RapidsShim.class).toURI());
  private final Path shim = root.resolve(RapidsShim.FOLDER.substring(1));

  ShimResourcesTest() throws URISyntaxException {}

  @Test
  void thePluginDefinesEveryClassOfTheShim() throws IOException {
    assertThat(filesUnder(shim))
        .map(file -> file.getFileName().toString().replace(".class", ""))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(
                    RapidsShim.CODEC_CLASSES,
                    RapidsFixes.SHIM_CLASSES,
                    RapidsEnvelopes.READER_CLASSES,
                    singletonList(EnvelopeChanges.SEALER))
                .flatMap(List::stream)
                .distinct()
                .collect(toList()));
  }

  @Test
  void nothingIsShippedOutsideOurOwnPackage() throws IOException {
    assertThat(filesUnder(root))
        .filteredOn(file -> !file.startsWith(root.resolve("META-INF")))
        .allMatch(file -> file.startsWith(root.resolve("dev/shufflepack")));
  }

  @Test
  void theShimLinksNeitherToShufflepackNorToWhatDiffersBetweenScalas() throws IOException {
    Pattern linked = Pattern.compile("(dev/shufflepack|scala)/[\\w/]+");
    for (Path file : filesUnder(shim)) {
      Matcher names = linked.matcher(new String(Files.readAllBytes(file), ISO_8859_1));
      while (names.find()) {
        assertThat(names.group())
            .as("named in %s", file.getFileName())
            .matches("scala/(Option|None|reflect/Scala(Long)?Signature|runtime/LambdaDeserialize)");
      }
    }
  }

  private static List<Path> filesUnder(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(Files::isRegularFile).collect(toList());
    }
  }
}
