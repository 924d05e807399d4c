package dev.shufflepack.spark;

import dev.shufflepack.doubles.CudaDriver;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Marks tests that need a CUDA driver and a GPU; {@code -Dgroups=gpu} selects them. Without those
 * each is skipped, or fails if the environment has {@code SHUFFLEPACK_REQUIRE_GPU=1}.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Tag("gpu")
@ExtendWith(GpuTest.RequireGpu.class)
@interface GpuTest {
  final class RequireGpu implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
      try {
        CudaDriver.get();
      } catch (UnsatisfiedLinkError | IllegalStateException noGpu) {
        if ("1".equals(System.getenv("SHUFFLEPACK_REQUIRE_GPU"))) {
          throw new AssertionError("SHUFFLEPACK_REQUIRE_GPU=1, but there is no GPU", noGpu);
        }
        Assumptions.abort("no GPU: " + noGpu.getMessage());
      }
    }
  }
}
