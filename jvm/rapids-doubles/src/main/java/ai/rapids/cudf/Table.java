package ai.rapids.cudf;

import dev.shufflepack.doubles.Tracker;
import java.util.List;

/** The double holds its values as the Kudo records that it splits into, or was joined from. */
public final class Table implements AutoCloseable {
  private final ColumnVector[] columns;
  private final List<byte[]> records;

  /** Only the double has this constructor. */
  public Table(List<byte[]> records, ColumnVector... columns) {
    this.columns = columns;
    this.records = records;
    Tracker.current().opened(this, 0);
  }

  public int getNumberOfColumns() {
    return columns.length;
  }

  public ColumnVector getColumn(int index) {
    return columns[index];
  }

  /** Only the double has this. */
  public List<byte[]> records() {
    return records;
  }

  @Override
  public void close() {
    Tracker.current().closed(this);
  }
}
