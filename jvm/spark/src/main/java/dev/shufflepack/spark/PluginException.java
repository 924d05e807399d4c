package dev.shufflepack.spark;

/** Stops an application that asked for GPU shuffle compression and cannot safely have it. */
final class PluginException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  PluginException(String release, String reason, Throwable cause) {
    super(
        String.format(
            "shufflepack cannot set up GPU shuffle compression in RAPIDS %s: %s. Use a release"
                + " from 23.12 to 26.06 in a fresh JVM, or compress on the CPU with"
                + " %s=MULTITHREADED and %s=%s",
            release,
            reason,
            Settings.RAPIDS_MODE,
            Settings.SPARK_CODEC,
            ShufflePackCodec.class.getName()),
        cause);
  }
}
