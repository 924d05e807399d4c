package dev.shufflepack.spark;

/** Stops an application that asked for the GPU codec and cannot have it. */
final class PluginException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  PluginException(String reason) {
    this(reason, null);
  }

  PluginException(String reason, Throwable cause) {
    super("shufflepack cannot replace RAPIDS' LZ4 shuffle codec: " + reason, cause);
  }
}
