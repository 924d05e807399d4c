package dev.shufflepack.spark;

import dev.shufflepack.jni.DeviceCodec;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.apache.commons.io.IOUtils;

/**
 * Installs the classes of the {@code rapids-shim} module in RAPIDS.
 *
 * <p>The jar holds them as resources. On the class path they would replace the stock codec without
 * the plugin's checks, and could be found by a loader that does not see RAPIDS.
 */
final class RapidsShim {
  static final String FOLDER = "/dev/shufflepack/rapids-shim/" + Rapids.FOLDER;
  static final String CODEC = "NvcompLZ4CompressionCodec";
  static final String BATCH = "ShufflePackBatch";
  static final String REMEDY =
      String.format(
          "Use a release from 23.12 to 26.06 in a fresh JVM, or compress on the CPU with"
              + " %s=MULTITHREADED and %s=%s",
          Settings.RAPIDS_MODE, Settings.SPARK_CODEC, ShufflePackCodec.class.getName());

  private static final String BRIDGE = "ShufflePackBridge";

  /**
   * In the order of definition. The JVM verifies each as it is defined, and for the codec that
   * loads the two before it. The bridge is last: if it is there, so is all the rest.
   */
  static final List<String> CODEC_CLASSES =
      Arrays.asList(
          BATCH, "ShufflePackCompressor", "ShufflePackDecompressor", CODEC, BRIDGE + "$", BRIDGE);

  private RapidsShim() {}

  /** May be repeated, as when a JVM starts a second SparkContext. The last codec is then used. */
  static void replaceCodec(Rapids rapids, DeviceCodec codec) {
    // Asks RAPIDS' loader, as another copy of this class may have defined them.
    if (!rapids.load(BRIDGE).isPresent()) {
      CODEC_CLASSES.forEach(name -> define(rapids, name));
    }
    Object inEffect;
    try {
      inEffect =
          rapids
              .load(BRIDGE)
              .get()
              .getMethod("connect", MethodHandle.class, MethodHandle.class)
              .invoke(
                  null,
                  bind(codec, "compress", ByteBuffer[].class),
                  bind(codec, "decompress", long[].class));
    } catch (ReflectiveOperationException | LinkageError failure) {
      throw rapids.refusal("its codecs have other interfaces than shufflepack's", failure);
    }
    if (!inEffect.equals("shufflepack")) {
      throw rapids.refusal("it still uses its codec '" + inEffect + "'", null);
    }
  }

  /** Skips one of ours that is there already. To ask for the codec would load RAPIDS' own. */
  static void define(Rapids rapids, String name) {
    if (name.equals(CODEC) || !rapids.load(name).isPresent()) {
      rapids.define(name, classFile(name));
    }
  }

  static byte[] classFile(String name) {
    try (InputStream file = RapidsShim.class.getResourceAsStream(FOLDER + name + ".class")) {
      return IOUtils.toByteArray(file);
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot read " + name + " from shufflepack's jar", failure);
    }
  }

  /** The codec's two methods differ only in their second parameter. */
  private static MethodHandle bind(DeviceCodec codec, String method, Class<?> secondParameter)
      throws ReflectiveOperationException {
    MethodType type =
        MethodType.methodType(
            void.class,
            long[].class,
            secondParameter,
            long.class,
            long.class,
            LongUnaryOperator.class,
            LongUnaryOperator.class);
    return MethodHandles.lookup().bind(codec, method, type);
  }
}
