package ai.rapids.cudf;

public final class DType {
  public enum DTypeEnum {
    INT32(3),
    INT64(4),
    STRING(23),
    LIST(24),
    STRUCT(28);

    private final int nativeId;

    DTypeEnum(int nativeId) {
      this.nativeId = nativeId;
    }

    public int getNativeId() {
      return nativeId;
    }
  }

  private final DTypeEnum typeId;

  DType(DTypeEnum typeId) {
    this.typeId = typeId;
  }

  public DTypeEnum getTypeId() {
    return typeId;
  }
}
