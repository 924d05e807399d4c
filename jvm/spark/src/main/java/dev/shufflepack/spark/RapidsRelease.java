package dev.shufflepack.spark;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The version that a RAPIDS jar states: a year, a month and more, as in {@code 25.02.1}. */
final class RapidsRelease {
  static final RapidsRelease UNKNOWN = new RapidsRelease("(version unknown)");

  private static final Pattern YEAR_AND_MONTH = Pattern.compile("(\\d\\d)\\.(\\d\\d?)\\b");

  private final String version;

  RapidsRelease(String version) {
    this.version = version;
  }

  /** False also for a version that cannot be read. */
  boolean isKnownToPrecede(int year, int month) {
    Matcher matcher = YEAR_AND_MONTH.matcher(version);
    if (!matcher.lookingAt()) {
      return false;
    }
    int ownYear = Integer.parseInt(matcher.group(1));
    int ownMonth = Integer.parseInt(matcher.group(2));
    return ownYear < year || (ownYear == year && ownMonth < month);
  }

  @Override
  public String toString() {
    return version;
  }
}
