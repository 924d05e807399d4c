package dev.shufflepack.spark;

import static dev.shufflepack.spark.EnvelopeChanges.OPERATOR;
import static dev.shufflepack.spark.EnvelopeChanges.RECORDS;
import static dev.shufflepack.spark.EnvelopeChanges.SEALER;
import static java.util.stream.Collectors.toList;

import dev.shufflepack.jni.EnvelopeCodec;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.objectweb.asm.tree.ClassNode;

/**
 * Has RAPIDS compress the Kudo records of its default shuffle on the GPU, into envelopes.
 *
 * <p>An envelope passes for a Kudo record, so an unchanged reader would take it for columns. Hence
 * every change is worked out and checked before any is made, and nothing writes an envelope until
 * all are in place and {@link #switchTo} is called. Until then the changed classes act as before.
 */
final class RapidsEnvelopes {
  static final String REMEDY =
      "Use a release from 26.02 to 26.06 in a fresh JVM, or unset " + Settings.ENVELOPES;

  private static final String FIRST_RELEASE = "26.02";
  private static final String BRIDGE = "ShufflePackEnvelopeBridge";

  /** All that the changed classes need but the sealer, in the order of definition. */
  static final List<String> READER_CLASSES =
      Arrays.asList(
          RapidsShim.BATCH,
          BRIDGE + "$",
          BRIDGE,
          "ShufflePackEnvelope",
          "ShufflePackProbedEnvelope",
          OPERATOR,
          RECORDS);

  private final Rapids rapids;
  private final List<String> changedClasses;

  private RapidsEnvelopes(Rapids rapids, List<String> changedClasses) {
    this.rapids = rapids;
    this.changedClasses = changedClasses;
  }

  /** May be repeated, as when a JVM starts a second SparkContext. */
  static RapidsEnvelopes install(Rapids rapids, EnvelopeCodec codec) {
    requireRelease(rapids);
    Map<String, ClassNode> changed = EnvelopeChanges.of(rapids);
    List<ClassNode> shim =
        Stream.concat(READER_CLASSES.stream(), Stream.of(SEALER))
            .map(name -> Bytecode.read(RapidsShim.classFile(name)))
            .collect(toList());
    ShimLinks.require(rapids, shim, changed.values());

    READER_CLASSES.forEach(name -> RapidsShim.define(rapids, name));
    call(rapids, BRIDGE, "connect", Map.class, handlesOf(codec));
    // The sealer is defined last: if it is there, so is all the rest.
    if (!rapids.load(SEALER).isPresent()) {
      changed.forEach((name, type) -> rapids.define(name, Bytecode.write(type)));
      RapidsShim.define(rapids, SEALER);
    }
    return new RapidsEnvelopes(rapids, new ArrayList<>(changed.keySet()));
  }

  List<String> changedClasses() {
    return changedClasses;
  }

  /** Whether this process writes envelopes. It reads them in any case. */
  void switchTo(boolean on) {
    call(rapids, SEALER, "switchTo", boolean.class, on);
  }

  /**
   * RAPIDS' single partitioning reads Kudo's write mode from its task's properties. Those hold SQL
   * settings only in a SQL execution, which {@code Dataset.rdd}, for one, is not. It would then go
   * by the default, CPU, and give the GPU's serializer batches that it cannot write.
   */
  static void tellWriteMode(Properties task) {
    if (task.getProperty("spark.sql.execution.id") == null) {
      task.putIfAbsent(Settings.KUDO_WRITE_MODE, "GPU");
    }
  }

  /** 25.12 has the same code at each change, but cannot halve a batch whose split lacks memory. */
  private static void requireRelease(Rapids rapids) {
    String release = rapids.release();
    if (release.matches("\\d\\d\\.\\d\\d.*") && release.compareTo(FIRST_RELEASE) < 0) {
      throw rapids.refusal("envelopes need " + FIRST_RELEASE + " or later", null);
    }
  }

  private static Map<String, MethodHandle> handlesOf(EnvelopeCodec codec) {
    Map<String, MethodHandle> handles = new HashMap<>();
    for (Method method : EnvelopeCodec.class.getDeclaredMethods()) {
      if (Modifier.isPublic(method.getModifiers()) && !Modifier.isStatic(method.getModifiers())) {
        try {
          handles.put(method.getName(), MethodHandles.lookup().unreflect(method).bindTo(codec));
        } catch (IllegalAccessException impossible) {
          throw new AssertionError(method + " is public", impossible);
        }
      }
    }
    return handles;
  }

  private static void call(
      Rapids rapids, String shimClass, String method, Class<?> parameter, Object argument) {
    try {
      rapids.load(shimClass).get().getMethod(method, parameter).invoke(null, argument);
    } catch (ReflectiveOperationException | LinkageError failure) {
      throw rapids.refusal(shimClass + " does not fit this release", failure);
    }
  }
}
