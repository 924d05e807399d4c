package com.nvidia.spark.rapids;

import java.net.URL;
import java.net.URLClassLoader;

/**
 * Gives the loader of RAPIDS' inner classes. Where the jar keeps those under {@code spark-shared/},
 * as a released one does, that folder is first appended to the nearest URL class loader.
 */
public final class ShimLoader {
  private static ClassLoader shimLoader;

  private ShimLoader() {}

  public static synchronized ClassLoader getShimClassLoader() throws ReflectiveOperationException {
    if (shimLoader == null) {
      ClassLoader own = ShimLoader.class.getClassLoader();
      URL hidden = own.getResource("spark-shared/");
      shimLoader = hidden == null ? own : appendToNearestUrlLoader(hidden);
    }
    return shimLoader;
  }

  private static ClassLoader appendToNearestUrlLoader(URL folder)
      throws ReflectiveOperationException {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    while (!(loader instanceof URLClassLoader)) {
      loader = loader.getParent();
    }
    loader.getClass().getMethod("addURL", URL.class).invoke(loader, folder);
    return loader;
  }
}
