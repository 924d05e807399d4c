package ai.rapids.cudf;

import dev.shufflepack.doubles.Ledger;

public final class NvtxRange implements AutoCloseable {
  private final String name;

  public NvtxRange(String name, NvtxColor color) {
    this.name = name;
    Ledger.current().rangeBegan(name);
    Ledger.current().opened(this, 0);
  }

  @Override
  public void close() {
    Ledger.current().closed(this);
  }

  @Override
  public String toString() {
    return "NVTX range " + name;
  }
}
