package dev.shufflepack.metrics;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;

/**
 * What a codec has done in this JVM. Internal to shufflepack.
 *
 * <p>The counters are static because Spark constructs codecs freely, and tells them of no plugin.
 */
public final class CodecMetrics {
  public static final CodecMetrics CPU = new CodecMetrics("cpu");
  public static final CodecMetrics GPU = new CodecMetrics("gpu");

  /** The part of the CPU codec's input that got zstd or was stored. The GPU is told its columns. */
  public static final Counter BYTES_NOT_AS_COLUMNS = new Counter();

  public final Work compress = new Work();
  public final Work decompress = new Work();
  public final Counter damagedFrames = new Counter();

  private final String name;

  private CodecMetrics(String name) {
    this.name = name;
  }

  public void registerIn(MetricRegistry registry) {
    compress.registerIn(registry, name + ".compress");
    decompress.registerIn(registry, name + ".decompress");
    registry.register(name + ".damagedFrames", damagedFrames);
    if (this == CPU) {
      registry.register(name + ".compress.bytesNotAsColumns", BYTES_NOT_AS_COLUMNS);
      Gauge<Double> share =
          () -> (double) BYTES_NOT_AS_COLUMNS.getCount() / Math.max(1, compress.bytesIn.getCount());
      registry.register(name + ".compress.shareNotAsColumns", share);
    }
  }

  /** The batches that went one way through a codec. On the CPU a batch is one frame. */
  public static final class Work {
    private final Counter batches = new Counter();
    private final Counter bytesIn = new Counter();
    private final Counter bytesOut = new Counter();
    private final Counter nanos = new Counter();

    private Work() {}

    /** Counts a batch that has just ended, and began at that {@link System#nanoTime}. */
    public void count(long startNanos, long inputBytes, long outputBytes) {
      nanos.inc(System.nanoTime() - startNanos);
      batches.inc();
      bytesIn.inc(inputBytes);
      bytesOut.inc(outputBytes);
    }

    private void registerIn(MetricRegistry registry, String prefix) {
      registry.register(prefix + ".batches", batches);
      registry.register(prefix + ".bytesIn", bytesIn);
      registry.register(prefix + ".bytesOut", bytesOut);
      registry.register(prefix + ".nanos", nanos);
    }
  }
}
