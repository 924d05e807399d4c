package dev.shufflepack.spark;

import static dev.shufflepack.spark.Settings.KUDO;
import static dev.shufflepack.spark.Settings.KUDO_READ_MODE;
import static dev.shufflepack.spark.Settings.KUDO_WRITE_MODE;
import static dev.shufflepack.spark.Settings.RAPIDS_CODEC;
import static dev.shufflepack.spark.Settings.RAPIDS_MODE;
import static dev.shufflepack.spark.Settings.RAPIDS_PLUGIN;
import static dev.shufflepack.spark.Settings.SPARK_CODEC;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;

/** Which of shufflepack's codecs will compress the shuffle, or else which settings are missing. */
final class SetUpReport {
  private final SparkConf conf;
  private final Settings settings;

  /** What RAPIDS lacks to keep shuffled tables on the device, where no CPU codec sees them. */
  private final List<String> gpuShuffleNeeds = new ArrayList<>();

  /** What RAPIDS lacks to run any query on the GPU. */
  private final List<String> rapidsNeeds = new ArrayList<>();

  private final List<String> gpuCodecNeeds = new ArrayList<>();
  private final List<String> cpuCodecNeeds = new ArrayList<>();

  SetUpReport(SparkConf conf) {
    this.conf = conf;
    settings = new Settings(conf);
    checkRapids();
    checkGpuShuffle();
    gpuCodecNeeds.addAll(gpuShuffleNeeds);
    require(gpuCodecNeeds, RAPIDS_CODEC, "lz4", "none");
    if (!is(KUDO, "false", "true")) {
      require(gpuCodecNeeds, KUDO_WRITE_MODE, "CPU", "CPU");
    }
    if (!settings.hasCpuCodec()) {
      require(cpuCodecNeeds, SPARK_CODEC, ShufflePackCodec.class.getName(), "lz4");
    }
    if (!settings.hasKnownManager()) {
      cpuCodecNeeds.add(
          "a shuffle manager that calls it, as Spark's and RAPIDS' do (now "
              + settings.shuffleManager()
              + ")");
    }
    require(cpuCodecNeeds, "spark.shuffle.compress", "true", "true");
  }

  /** Whether the user probably meant something else. */
  boolean isWarning() {
    if (settings.asksForEnvelopes()) {
      return !rapidsNeeds.isEmpty();
    }
    return !usesGpuCodec() && (!usesCpuCodec() || asksForGpuCodec());
  }

  String message() {
    if (!settings.asksForEnvelopes()) {
      return messageOfTheCodecs();
    }
    if (!rapidsNeeds.isEmpty()) {
      return messageOfTheCodecs() + " Envelopes need " + String.join(", ", rapidsNeeds) + ".";
    }
    String inUse = "shufflepack's GPU codec compresses the shuffle's Kudo records into envelopes.";
    return is(KUDO_READ_MODE, "CPU", "GPU")
        ? inUse + " The CPU decompresses them, because of " + KUDO_READ_MODE + "=CPU."
        : inUse;
  }

  private String messageOfTheCodecs() {
    if (usesGpuCodec()) {
      return String.format(
          "shufflepack's GPU codec compresses the %s shuffle, in the %s format.",
          settings.rapidsMode(), settings.format().name().toLowerCase(Locale.ROOT));
    }
    String gpuAdvice = " The GPU codec needs " + String.join(", ", gpuCodecNeeds) + ".";
    if (usesCpuCodec()) {
      return "shufflepack's CPU codec compresses the shuffle."
          + (asksForGpuCodec() ? gpuAdvice : "");
    }
    String neither = "shufflepack does NOT compress the shuffle.";
    if (gpuShuffleNeeds.isEmpty()) {
      return neither + " RAPIDS' " + settings.rapidsMode() + " mode uses no CPU codec." + gpuAdvice;
    }
    String cpuAdvice = " The CPU codec needs " + String.join(", ", cpuCodecNeeds) + ".";
    return neither + cpuAdvice + (hasRapidsPlugin() || asksForGpuCodec() ? gpuAdvice : "");
  }

  boolean usesGpuCodec() {
    return gpuCodecNeeds.isEmpty();
  }

  boolean usesCpuCodec() {
    return cpuCodecNeeds.isEmpty() && !gpuShuffleNeeds.isEmpty();
  }

  private boolean asksForGpuCodec() {
    return settings.hasGpuMode() || settings.hasLz4();
  }

  private void checkRapids() {
    if (!hasRapidsPlugin()) {
      rapidsNeeds.add(RAPIDS_PLUGIN + " in spark.plugins");
    }
    require(rapidsNeeds, "spark.rapids.sql.enabled", "true", "true");
    require(rapidsNeeds, "spark.rapids.sql.mode", "executeOnGPU", "executeOnGPU");
  }

  /** If any of these is missing, RAPIDS falls back on shuffle files without an error. */
  private void checkGpuShuffle() {
    gpuShuffleNeeds.addAll(rapidsNeeds);
    if (!settings.hasRapidsManager()) {
      gpuShuffleNeeds.add(
          Settings.SHUFFLE_MANAGER + "=" + Rapids.PACKAGE + "sparkNNN.RapidsShuffleManager");
    }
    if (!settings.hasGpuMode()) {
      gpuShuffleNeeds.add(RAPIDS_MODE + "=UCX or CACHE_ONLY (now " + settings.rapidsMode() + ")");
    }
    require(gpuShuffleNeeds, "spark.shuffle.service.enabled", "false", "false");
    require(gpuShuffleNeeds, "spark.authenticate", "false", "false");
    require(gpuShuffleNeeds, "spark.rapids.shuffle.enabled", "true", "true");
  }

  private boolean hasRapidsPlugin() {
    return settings.hasPlugin(RAPIDS_PLUGIN);
  }

  private void require(List<String> needs, String key, String wanted, String byDefault) {
    if (!is(key, wanted, byDefault)) {
      needs.add(key + "=" + wanted + " (now " + conf.get(key, byDefault) + ")");
    }
  }

  private boolean is(String key, String wanted, String byDefault) {
    return conf.get(key, byDefault).trim().equalsIgnoreCase(wanted);
  }
}
