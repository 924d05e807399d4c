package dev.shufflepack.spark;

import dev.shufflepack.jni.DeviceCodec;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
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
  static final String FOLDER = "/dev/shufflepack/rapids-shim/com/nvidia/spark/rapids/";

  private static final String BRIDGE = "ShufflePackBridge";

  /**
   * In the order of definition. The JVM verifies each as it is defined, and for the codec that
   * loads the two before it. The bridge is last: if it is there, so is all the rest.
   */
  static final List<String> CLASSES =
      Arrays.asList(
          "ShufflePackBatch",
          "ShufflePackCompressor",
          "ShufflePackDecompressor",
          "NvcompLZ4CompressionCodec",
          BRIDGE + "$",
          BRIDGE);

  private RapidsShim() {}

  /** May be repeated, as when a JVM starts a second SparkContext. The last codec is then used. */
  static void install(Rapids rapids, DeviceCodec codec) {
    Object inEffect;
    try {
      inEffect =
          defineOnce(rapids)
              .getMethod("connect", MethodHandle.class, MethodHandle.class)
              .invoke(
                  null,
                  bind(codec, "compress", ByteBuffer[].class),
                  bind(codec, "decompress", long[].class));
    } catch (InvocationTargetException failure) {
      throw new PluginException(
          "its own codec is already loaded, or this release's interfaces differ ("
              + failure.getCause()
              + ")",
          failure.getCause());
    } catch (IOException | ReflectiveOperationException | LinkageError failure) {
      throw new PluginException(failure.toString(), failure);
    }
    if (!inEffect.equals("shufflepack")) {
      throw new PluginException("RAPIDS still uses its codec '" + inEffect + "'");
    }
  }

  /** Returns the bridge. Asks RAPIDS' loader, as another copy of this class may have defined it. */
  private static Class<?> defineOnce(Rapids rapids)
      throws IOException, ReflectiveOperationException {
    try {
      return rapids.loader().loadClass(Rapids.PACKAGE + BRIDGE);
    } catch (ClassNotFoundException notYetDefined) {
      for (String name : CLASSES) {
        rapids.define(classFile(name));
      }
      return rapids.loader().loadClass(Rapids.PACKAGE + BRIDGE);
    }
  }

  private static byte[] classFile(String name) throws IOException {
    String resource = FOLDER + name + ".class";
    try (InputStream file = RapidsShim.class.getResourceAsStream(resource)) {
      if (file == null) {
        throw new FileNotFoundException("shufflepack's jar lacks " + resource);
      }
      return IOUtils.toByteArray(file);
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
