package ai.rapids.cudf;

public final class ColumnVector extends ColumnView {
  /** Only the double has this constructor. */
  public ColumnVector(DType.DTypeEnum type, ColumnVector... children) {
    super(new DType(type), children);
  }

  @Override
  public void close() {
    throw new IllegalStateException("a table only lends its columns");
  }
}
