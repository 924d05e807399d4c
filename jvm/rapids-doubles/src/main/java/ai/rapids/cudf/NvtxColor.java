package ai.rapids.cudf;

public enum NvtxColor {
  GREEN,
  ORANGE
}
