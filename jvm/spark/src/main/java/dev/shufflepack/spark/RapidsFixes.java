package dev.shufflepack.spark;

import static dev.shufflepack.spark.Bytecode.calls;
import static dev.shufflepack.spark.Bytecode.isGetLength;
import static dev.shufflepack.spark.Bytecode.methods;
import static dev.shufflepack.spark.Bytecode.redirect;
import static dev.shufflepack.spark.Bytecode.write;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Fixes two faults that RAPIDS has with any GPU shuffle codec, in the bytecode of the installed
 * release and before that is loaded.
 *
 * <p>Each fix turns one expression into a call of {@code ShufflePackFixes}, in the shim. That takes
 * the same operands and gives the same type, so the method's stack map holds and nothing else
 * changes.
 *
 * <p>The code decides, never the version. It either has the fault in exactly the known shape, or is
 * known not to have it, or stops the application.
 */
final class RapidsFixes {
  static final String CATALOG = "ShuffleReceivedBufferCatalog";
  static final String COALESCER = "AbstractGpuCoalesceIterator";

  private static final String FIXES = "ShufflePackFixes";
  static final List<String> SHIM_CLASSES = Arrays.asList(FIXES + "$", FIXES);

  private static final String META_UTILS = Rapids.FOLDER + "MetaUtils$";
  private static final String COMPRESSED = Rapids.FOLDER + "GpuCompressedColumnVector";
  private static final String BUFFER_META = Rapids.FOLDER + "format/BufferMeta";
  private static final String GET_BATCH_DESCRIPTOR =
      "(Lai/rapids/cudf/DeviceMemoryBuffer;Lcom/nvidia/spark/rapids/format/TableMeta;"
          + "[Lorg/apache/spark/sql/types/DataType;)Lorg/apache/spark/sql/vectorized/ColumnarBatch;";

  private RapidsFixes() {}

  /** Returns the classes that needed a fix in this release. May be repeated. */
  static List<String> apply(Rapids rapids) {
    Map<String, byte[]> fixed = new LinkedHashMap<>();
    ClassNode catalog = read(rapids, CATALOG);
    if (keepReceivedTablesCompressed(rapids, catalog)) {
      fixed.put(CATALOG, write(catalog));
    }
    ClassNode coalescer = read(rapids, COALESCER);
    if (countUncompressedBytes(rapids, coalescer)) {
      fixed.put(COALESCER, write(coalescer));
    }
    // Our class is defined last: if it is there, so are the fixed ones.
    if (!fixed.isEmpty() && !rapids.load(FIXES).isPresent()) {
      fixed.forEach(rapids::define);
      SHIM_CLASSES.forEach(name -> RapidsShim.define(rapids, name));
    }
    return new ArrayList<>(fixed.keySet());
  }

  /**
   * From 25.02, the catalog of blocks from other executors hands every buffer to {@code
   * MetaUtils.getBatchFromMeta}, which takes compressed bytes for columns.
   */
  private static boolean keepReceivedTablesCompressed(Rapids rapids, ClassNode catalog) {
    List<MethodInsnNode> faulty = calls(catalog.methods, META_UTILS, "getBatchFromMeta");
    // Up to 24.12 it makes no batches: it returns buffers that know whether they are compressed.
    boolean returnsBuffers = faulty.isEmpty() && !methods(catalog, "acquireBuffer").isEmpty();
    if (returnsBuffers || !calls(catalog.methods, COMPRESSED, "from").isEmpty()) {
      return false;
    }
    if (faulty.size() != 1 || !faulty.get(0).desc.equals(GET_BATCH_DESCRIPTOR)) {
      String fault =
          "makes its batches in an unknown way, and may take compressed bytes for columns";
      throw rapids.refusal("its " + CATALOG + " " + fault, null);
    }
    redirect(faulty.get(0), FIXES, "receivedBatch");
    return true;
  }

  /**
   * Coalescing fills a batch up to its goal by {@code getTableBuffer.getLength}, the compressed
   * bytes. Once decompressed, that batch is the goal times the ratio.
   */
  private static boolean countUncompressedBytes(Rapids rapids, ClassNode coalescer) {
    List<MethodNode> sizers = methods(coalescer, "getBatchDataSize");
    if (!calls(sizers, BUFFER_META, "uncompressedSize").isEmpty()) {
      return false;
    }
    List<MethodInsnNode> faulty = calls(sizers, COMPRESSED, "getTableBuffer");
    if (sizers.size() != 1 || faulty.size() != 1 || !isGetLength(faulty.get(0).getNext())) {
      String fault = "sizes its batches in an unknown way, and may count compressed bytes";
      throw rapids.refusal("its " + COALESCER + " " + fault, null);
    }
    sizers.get(0).instructions.remove(faulty.get(0).getNext());
    faulty.get(0).desc = "()J";
    redirect(faulty.get(0), FIXES, "uncompressedBytes");
    return true;
  }

  private static ClassNode read(Rapids rapids, String name) {
    return Bytecode.read(rapids.classFile(name));
  }
}
