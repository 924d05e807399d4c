package dev.shufflepack.spark;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Properties;

/**
 * The RAPIDS Accelerator in this JVM, reached by reflection alone.
 *
 * <p>Its jar keeps most classes in folders that it appends to one of Spark's class loaders at run
 * time. Which loader that is depends on how the jar was added, and it may not be ours.
 */
final class Rapids {
  static final String PACKAGE = "com.nvidia.spark.rapids.";

  private static final String VERSION_RESOURCE = "rapids4spark-version-info.properties";

  /** {@code TableCompressionCodec}, in whose loader and package the stock codec would be. */
  private final Class<?> codecInterface;

  private Rapids(Class<?> codecInterface) {
    this.codecInterface = codecInterface;
  }

  static Rapids find() {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    try {
      Class<?> shimLoader = Class.forName(PACKAGE + "ShimLoader", true, context);
      ClassLoader loader = (ClassLoader) shimLoader.getMethod("getShimClassLoader").invoke(null);
      return new Rapids(loader.loadClass(PACKAGE + "TableCompressionCodec"));
    } catch (InvocationTargetException failure) {
      throw new PluginException("RAPIDS failed: " + failure.getCause(), failure.getCause());
    } catch (ReflectiveOperationException failure) {
      throw new PluginException(
          "the RAPIDS Accelerator's jar is not on the class path (" + failure + ")", failure);
    }
  }

  RapidsRelease release() {
    try (InputStream resource = loader().getResourceAsStream(VERSION_RESOURCE)) {
      Properties properties = new Properties();
      if (resource != null) {
        properties.load(resource);
      }
      String version = properties.getProperty("version");
      return version == null ? RapidsRelease.UNKNOWN : new RapidsRelease(version);
    } catch (IOException failure) {
      throw new PluginException("cannot read " + VERSION_RESOURCE + ": " + failure, failure);
    }
  }

  ClassLoader loader() {
    return codecInterface.getClassLoader();
  }

  /**
   * Defines a class of {@link #PACKAGE} as if it were in RAPIDS' jar.
   *
   * @throws InvocationTargetException around a {@link LinkageError} if that name is already loaded
   */
  void define(byte[] classFile) throws ReflectiveOperationException {
    if (System.getProperty("java.specification.version").equals("1.8")) {
      Method defineClass =
          ClassLoader.class.getDeclaredMethod(
              "defineClass", String.class, byte[].class, int.class, int.class);
      defineClass.setAccessible(true);
      defineClass.invoke(loader(), null, classFile, 0, classFile.length);
    } else {
      Object lookup =
          MethodHandles.class
              .getMethod("privateLookupIn", Class.class, Lookup.class)
              .invoke(null, codecInterface, MethodHandles.lookup());
      Lookup.class.getMethod("defineClass", byte[].class).invoke(lookup, (Object) classFile);
    }
  }
}
