package dev.shufflepack.spark;

/** Stops an application that asked for GPU shuffle compression and cannot safely have it. */
final class PluginException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  PluginException(String release, String reason, String remedy, Throwable cause) {
    super(
        String.format(
            "shufflepack cannot set up GPU shuffle compression in RAPIDS %s: %s. %s",
            release, reason, remedy),
        cause);
  }
}
