package dev.shufflepack.spark;

import static dev.shufflepack.spark.Bytecode.calls;
import static dev.shufflepack.spark.Bytecode.instructions;
import static dev.shufflepack.spark.Bytecode.isGetLength;
import static dev.shufflepack.spark.Bytecode.redirect;
import static dev.shufflepack.spark.Rapids.FOLDER;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * The changes to RAPIDS' bytecode that make it write and read envelopes.
 *
 * <p>As in {@link RapidsFixes}, each brings one call of the shim into a method, and must match
 * exactly once. Scala puts such expressions in lambdas, whose names vary, so they are found by what
 * they call.
 */
final class EnvelopeChanges {
  static final String RECORD_COLUMN = "KudoSerializedTableColumn$";
  static final String RECORD_READER = "KudoSerializedBatchIterator";
  static final String MEMORY_COUNTER = "SerializedTableColumn$";
  static final String COALESCER = "KudoGpuShuffleCoalesceIterator";
  static final String JOIN_PROBE = "SpillableHostConcatResultFromColumnarBatchIterator";
  static final String SERIALIZER = "KudoGpuSerializerInstance";
  static final String PARTITIONING = "GpuPartitioning";

  static final String SEALER = "ShufflePackSealer";
  static final String RECORDS = "ShufflePackRecords";
  static final String OPERATOR = "ShufflePackKudoOperator";

  private static final String RECORD = FOLDER + "SpillableKudoTable";
  private static final String STOCK_OPERATOR = FOLDER + "KudoGpuTableOperator";
  private static final String SLICE = FOLDER + "SlicedSerializedColumnVector";

  private final Rapids rapids;
  private final Map<String, ClassNode> changed = new LinkedHashMap<>();

  private EnvelopeChanges(Rapids rapids) {
    this.rapids = rapids;
  }

  /** The changed classes by name, readers first. It loads and defines nothing. */
  static Map<String, ClassNode> of(Rapids rapids) {
    EnvelopeChanges changes = new EnvelopeChanges(rapids);
    changes.recogniseEnvelopes();
    changes.countMemoryByStoredBytes();
    changes.openOnTheGpu();
    changes.probeWithoutOpening();
    ClassNode stream = changes.streamOfTheSerializer();
    changes.countDataSizeByPlainBytes(stream);
    changes.failRatherThanDropRows(stream);
    changes.splitOnceForEachPartition();
    changes.sealAfterTheSplit();
    return changes.changed;
  }

  /** Every record that is read from a shuffle passes here, whatever the manager. */
  private void recogniseEnvelopes() {
    String task = "wraps Kudo records";
    ClassNode reader = read(RECORD_READER);
    boolean wrapsSomeItself =
        instructions(reader.methods, MethodInsnNode.class)
            .anyMatch(call -> call.owner.startsWith(RECORD));
    if (wrapsSomeItself || calls(reader.methods, FOLDER + RECORD_COLUMN, "from").isEmpty()) {
      throw unknownWay(reader, task);
    }
    redirect(onlyCall(change(RECORD_COLUMN), RECORD + "$", "apply", task), RECORDS, "received");
  }

  /**
   * In 26.02 the threaded reader takes the length in a record's header from its {@code
   * maxBytesInFlight}, and gives back this figure. Giving back more would lift the limit.
   */
  private void countMemoryByStoredBytes() {
    MethodInsnNode call = onlyCall(change(MEMORY_COUNTER), RECORD, "length", "counts memory");
    redirect(call, RECORDS, "storedBytes");
  }

  private void openOnTheGpu() {
    String task = "joins records";
    ClassNode type = change(COALESCER);
    onlyUse(type, Opcodes.NEW, STOCK_OPERATOR, task).desc = FOLDER + OPERATOR;
    onlyCall(type, STOCK_OPERATOR, "<init>", task).owner = FOLDER + OPERATOR;
  }

  private void probeWithoutOpening() {
    String owner = FOLDER + "SpillableHostConcatResult$";
    redirect(onlyCall(change(JOIN_PROBE), owner, "from", "sizes a join"), RECORDS, "probed");
  }

  /**
   * Broadcast joins are chosen by {@code dataSize}. The serializer's stream has {@code val record =
   * slice.getWrap; val length = record.getLength; dataSize += length}, and then copies that length.
   * So only the operand of the addition may change.
   */
  private void countDataSizeByPlainBytes(ClassNode stream) {
    String task = "counts the data size";
    MethodInsnNode getWrap = onlyCall(stream, SLICE, "getWrap", task);
    MethodNode method = methodWith(getWrap, stream);
    List<AbstractInsnNode> code =
        Arrays.stream(method.instructions.toArray())
            .filter(step -> step.getOpcode() >= 0) // Not a label, a line number or a stack map.
            .collect(toList());
    List<AbstractInsnNode> after = code.subList(code.indexOf(getWrap) + 1, code.size());

    int record = variableOf(after.get(0), Opcodes.ASTORE);
    boolean takesLength =
        record >= 0
            && variableOf(after.get(1), Opcodes.ALOAD) == record
            && isGetLength(after.get(2));
    int length = takesLength ? variableOf(after.get(3), Opcodes.LSTORE) : -1;
    List<AbstractInsnNode> operands =
        calls(singletonList(method), FOLDER + "GpuMetric", "$plus$eq").stream()
            .map(addition -> code.get(code.indexOf(addition) - 1))
            .filter(operand -> length >= 0 && variableOf(operand, Opcodes.LLOAD) == length)
            .collect(toList());
    AbstractInsnNode operand = only(operands, stream, task);

    String descriptor = "(Lai/rapids/cudf/HostMemoryBuffer;)J";
    method.instructions.insertBefore(operand, new VarInsnNode(Opcodes.ALOAD, record));
    method.instructions.set(
        operand,
        new MethodInsnNode(Opcodes.INVOKESTATIC, FOLDER + RECORDS, "plainBytes", descriptor));
  }

  /** Fixes a fault of Kudo's write mode GPU: the stream skips a batch that is not yet a record. */
  private void failRatherThanDropRows(ClassNode stream) {
    TypeInsnNode test = onlyUse(stream, Opcodes.INSTANCEOF, SLICE, "tells records from columns");
    String descriptor = "(Ljava/lang/Object;)Z";
    methodWith(test, stream)
        .instructions
        .set(
            test,
            new MethodInsnNode(
                Opcodes.INVOKESTATIC, FOLDER + RECORDS, "requireRecord", descriptor));
  }

  /** It is an anonymous class, whose number depends on the rest of its source file. */
  private ClassNode streamOfTheSerializer() {
    ClassNode serializer = read(SERIALIZER);
    Stream<String> nested =
        serializer.innerClasses.stream()
            .filter(inner -> inner.name.startsWith(serializer.name + "$"))
            .map(inner -> inner.name.substring(FOLDER.length()));
    List<String> streams =
        nested
            .filter(name -> !calls(read(name).methods, SLICE, "getWrap").isEmpty())
            .collect(toList());
    return change(only(streams, serializer, "writes records"));
  }

  /**
   * Fixes a fault of Kudo's write mode GPU, which we switch on. From 26.04, round-robin
   * partitioning passes one bound too many, and so gets a record too many. With under 8 partitions
   * RAPIDS then misreads their offsets, and with more the last partition's slice holds two records.
   */
  private void splitOnceForEachPartition() {
    ClassNode type = change(PARTITIONING);
    List<MethodNode> slicers =
        Bytecode.methods(type, "sliceAndSerializeOnGpu").stream()
            .filter(it -> (it.access & Opcodes.ACC_STATIC) == 0 && it.desc.startsWith("(I[I"))
            .collect(toList());
    if (calls(type.methods, type.name, "numPartitions").isEmpty()) {
      throw unknownWay(type, "counts partitions");
    }
    MethodNode slicer = only(slicers, type, "slices a batch");
    int bounds = 2; // After `this` and the number of rows.
    InsnList prefix = new InsnList();
    prefix.add(new VarInsnNode(Opcodes.ALOAD, bounds));
    prefix.add(new VarInsnNode(Opcodes.ALOAD, 0));
    prefix.add(new MethodInsnNode(Opcodes.INVOKEINTERFACE, type.name, "numPartitions", "()I"));
    prefix.add(new MethodInsnNode(Opcodes.INVOKESTATIC, FOLDER + SEALER, "firstRows", "([II)[I"));
    prefix.add(new VarInsnNode(Opcodes.ASTORE, bounds));
    slicer.instructions.insert(prefix);
  }

  /** Every kind of partitioning ends here, if Kudo's write mode is GPU. */
  private void sealAfterTheSplit() {
    String owner = FOLDER + "jni/kudo/KudoGpuSerializer";
    MethodInsnNode call =
        onlyCall(change(PARTITIONING), owner, "splitAndSerializeToDevice", "splits a batch");
    redirect(call, SEALER, "splitAndSeal");
  }

  /** The local variable that the instruction uses, or -1 if it has another opcode. */
  private static int variableOf(AbstractInsnNode instruction, int opcode) {
    return instruction.getOpcode() == opcode ? ((VarInsnNode) instruction).var : -1;
  }

  private static MethodNode methodWith(AbstractInsnNode instruction, ClassNode type) {
    return type.methods.stream()
        .filter(it -> it.instructions.contains(instruction))
        .findAny()
        .get();
  }

  private TypeInsnNode onlyUse(ClassNode user, int opcode, String used, String task) {
    List<TypeInsnNode> uses =
        instructions(user.methods, TypeInsnNode.class)
            .filter(step -> step.getOpcode() == opcode && step.desc.equals(used))
            .collect(toList());
    return only(uses, user, task);
  }

  private MethodInsnNode onlyCall(ClassNode caller, String owner, String name, String task) {
    return only(calls(caller.methods, owner, name), caller, task);
  }

  private <T> T only(List<T> matches, ClassNode type, String task) {
    if (matches.size() != 1) {
      throw unknownWay(type, task);
    }
    return matches.get(0);
  }

  private PluginException unknownWay(ClassNode type, String task) {
    String name = type.name.substring(FOLDER.length());
    return rapids.refusal("its " + name + " " + task + " in an unknown way", null);
  }

  private ClassNode change(String name) {
    return changed.computeIfAbsent(name, this::read);
  }

  private ClassNode read(String name) {
    return Bytecode.read(rapids.classFile(name));
  }
}
