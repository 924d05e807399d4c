package ai.rapids.cudf;

import dev.shufflepack.doubles.Tracker;

/** The double has a type and children, but no values. */
public class ColumnView implements AutoCloseable {
  private final DType type;
  private final ColumnView[] children;

  ColumnView(DType type, ColumnView[] children) {
    this.type = type;
    this.children = children;
  }

  public final DType getType() {
    return type;
  }

  public final int getNumChildren() {
    return children.length;
  }

  /** A new view, which the caller must close. */
  public final ColumnView getChildColumnView(int index) {
    ColumnView view = new ColumnView(children[index].type, children[index].children);
    Tracker.current().opened(view, 0);
    return view;
  }

  @Override
  public void close() {
    Tracker.current().closed(this);
  }
}
