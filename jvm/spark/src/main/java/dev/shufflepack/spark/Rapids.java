package dev.shufflepack.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.Properties;
import org.apache.commons.io.IOUtils;

/**
 * The RAPIDS Accelerator in this JVM, reached by reflection alone.
 *
 * <p>Its jar keeps most classes in folders that it appends to one of Spark's class loaders at run
 * time. Which loader that is depends on how the jar was added, and it may not be ours.
 *
 * <p>Classes are named without their package, which is always {@link #PACKAGE}.
 */
final class Rapids {
  static final String PACKAGE = "com.nvidia.spark.rapids.";
  static final String FOLDER = "com/nvidia/spark/rapids/";

  private static final String VERSION_RESOURCE = "rapids4spark-version-info.properties";

  /** {@code TableCompressionCodec}, in whose loader and package the stock codec would be. */
  private final Class<?> codecInterface;

  private final String remedy;

  private Rapids(Class<?> codecInterface, String remedy) {
    this.codecInterface = codecInterface;
    this.remedy = remedy;
  }

  /**
   * Empty if its jar is not on the class path.
   *
   * @param remedy what a refusal tells the user to do
   */
  static Optional<Rapids> find(String remedy) {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    if (context.getResource(FOLDER + "ShimLoader.class") == null) {
      return Optional.empty();
    }
    try {
      Method getLoader = context.loadClass(PACKAGE + "ShimLoader").getMethod("getShimClassLoader");
      ClassLoader loader = (ClassLoader) getLoader.invoke(null);
      return Optional.of(new Rapids(loader.loadClass(PACKAGE + "TableCompressionCodec"), remedy));
    } catch (ReflectiveOperationException failure) {
      Throwable cause = unwrap(failure);
      throw new PluginException(
          release(context), "its classes do not load (" + cause + ")", remedy, cause);
    }
  }

  /** The version that it states. Which changes it needs is told from its code. */
  String release() {
    return release(loader());
  }

  /** Empty if there is no such class. */
  Optional<Class<?>> load(String name) {
    try {
      return Optional.of(loader().loadClass(PACKAGE + name));
    } catch (ClassNotFoundException absent) {
      return Optional.empty();
    }
  }

  /** Reads one of RAPIDS' classes that {@link #define} can replace, without loading it. */
  byte[] classFile(String name) {
    String resource = FOLDER + name + ".class";
    ClassLoader parent = loader().getParent();
    // The parent's classes would go on using its own copy.
    if (parent != null && parent.getResource(resource) != null) {
      throw refusal("its " + name + " is in another class loader than its codecs", null);
    }
    return visibleClassFile(FOLDER + name)
        .orElseThrow(() -> refusal("it has no class " + name, null));
  }

  /** Reads any class that RAPIDS can see, by its whole name with slashes. */
  Optional<byte[]> visibleClassFile(String path) {
    try (InputStream file = loader().getResourceAsStream(path + ".class")) {
      return file == null ? Optional.empty() : Optional.of(IOUtils.toByteArray(file));
    } catch (IOException failure) {
      throw refusal("its " + path + " cannot be read", failure);
    }
  }

  /** Defines a class as if it were in RAPIDS' jar, whose own of that name is then never loaded. */
  void define(String name, byte[] classFile) {
    try {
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
    } catch (ReflectiveOperationException failure) {
      throw refusal(name + " is already loaded, or does not fit this release", failure);
    }
  }

  /** The exception that stops the application. {@code failure} may be null. */
  PluginException refusal(String reason, Throwable failure) {
    Throwable cause = unwrap(failure);
    return new PluginException(
        release(), cause == null ? reason : reason + " (" + cause + ")", remedy, cause);
  }

  private ClassLoader loader() {
    return codecInterface.getClassLoader();
  }

  private static Throwable unwrap(Throwable failure) {
    return failure instanceof InvocationTargetException ? failure.getCause() : failure;
  }

  private static String release(ClassLoader loader) {
    Properties properties = new Properties();
    try (InputStream resource = loader.getResourceAsStream(VERSION_RESOURCE)) {
      if (resource != null) {
        properties.load(resource);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException("cannot read " + VERSION_RESOURCE, failure);
    }
    return properties.getProperty("version", "(version unknown)");
  }
}
