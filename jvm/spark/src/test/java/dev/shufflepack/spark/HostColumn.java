package dev.shufflepack.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.rapids.cudf.ColumnVector;
import ai.rapids.cudf.DType.DTypeEnum;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A column's values, any range of which can be laid out as a Kudo record. */
final class HostColumn {
  private static final int MAGIC = 0x4B554430;

  private final DTypeEnum type;
  private final HostColumn[] children;
  private IntPredicate isValid; // Null if the column has no mask.
  private IntUnaryOperator lengths; // Of strings and lists.
  private IntFunction<byte[]> values;

  private HostColumn(DTypeEnum type, HostColumn... children) {
    this.type = type;
    this.children = children;
  }

  static HostColumn longs(IntToLongFunction value) {
    HostColumn column = new HostColumn(DTypeEnum.INT64);
    column.values = row -> littleEndian(Long.BYTES).putLong(value.applyAsLong(row)).array();
    return column;
  }

  static HostColumn ints(IntUnaryOperator value) {
    HostColumn column = new HostColumn(DTypeEnum.INT32);
    column.values = row -> littleEndian(Integer.BYTES).putInt(value.applyAsInt(row)).array();
    return column;
  }

  static HostColumn strings(IntFunction<String> value) {
    HostColumn column = new HostColumn(DTypeEnum.STRING);
    column.values = row -> value.apply(row).getBytes(UTF_8);
    column.lengths = row -> column.values.apply(row).length;
    return column;
  }

  static HostColumn lists(IntUnaryOperator length, HostColumn elements) {
    HostColumn column = new HostColumn(DTypeEnum.LIST, elements);
    column.lengths = length;
    return column;
  }

  static HostColumn structs(HostColumn... fields) {
    return new HostColumn(DTypeEnum.STRUCT, fields);
  }

  HostColumn withNullEvery(int step) {
    isValid = row -> row % step != 0;
    return this;
  }

  static ColumnVector[] typesOf(HostColumn... columns) {
    return Stream.of(columns)
        .map(column -> new ColumnVector(column.type, typesOf(column.children)))
        .toArray(ColumnVector[]::new);
  }

  /** The Kudo record of the rows from {@code start} up to {@code end}. */
  static byte[] record(int start, int end, HostColumn... columns) {
    Sections sections = new Sections();
    Stream.of(columns).forEach(column -> column.addTo(sections, start, end));
    byte[] flags = Arrays.copyOf(sections.hasMask.toByteArray(), (sections.columnCount + 7) / 8);
    // The masks are padded so that the offsets are aligned within the record.
    byte[] masks = padded(sections.masks, flags.length);
    byte[] body = Samples.join(masks, sections.offsets.toByteArray(), padded(sections.data, 0));
    int[] words = {
      MAGIC,
      start,
      end - start,
      masks.length,
      sections.offsets.size(),
      body.length,
      sections.columnCount
    };
    ByteBuffer header = ByteBuffer.allocate(Integer.BYTES * words.length);
    header.asIntBuffer().put(words);
    return Samples.join(header.array(), flags, body);
  }

  private void addTo(Sections sections, int start, int end) {
    boolean hasRows = start < end;
    sections.hasMask.set(sections.columnCount++, isValid != null && hasRows);
    // Whole bytes of the mask, with the bits of other rows.
    for (int first = start / 8 * 8; isValid != null && hasRows && first < end; first += 8) {
      sections.masks.write(maskByte(first));
    }
    int childStart = start;
    int childEnd = end;
    if (lengths != null) {
      childStart = IntStream.range(0, start).map(lengths).sum();
      childEnd = childStart;
      for (int row = start; hasRows && row <= end; row++) {
        append(sections.offsets, littleEndian(Integer.BYTES).putInt(childEnd).array());
        childEnd += row < end ? lengths.applyAsInt(row) : 0;
      }
    }
    if (values != null) {
      IntStream.range(start, end).forEach(row -> append(sections.data, values.apply(row)));
    }
    for (HostColumn child : children) {
      child.addTo(sections, childStart, childEnd);
    }
  }

  private int maskByte(int firstRow) {
    return IntStream.range(0, 8)
        .filter(bit -> isValid.test(firstRow + bit))
        .map(bit -> 1 << bit)
        .sum();
  }

  private static byte[] padded(ByteArrayOutputStream section, int bytesBefore) {
    int padding = Math.floorMod(-(bytesBefore + section.size()), Integer.BYTES);
    return Arrays.copyOf(section.toByteArray(), section.size() + padding);
  }

  private static void append(ByteArrayOutputStream section, byte[] bytes) {
    section.write(bytes, 0, bytes.length);
  }

  private static ByteBuffer littleEndian(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static final class Sections {
    final BitSet hasMask = new BitSet();
    final ByteArrayOutputStream masks = new ByteArrayOutputStream();
    final ByteArrayOutputStream offsets = new ByteArrayOutputStream();
    final ByteArrayOutputStream data = new ByteArrayOutputStream();
    int columnCount;
  }
}
