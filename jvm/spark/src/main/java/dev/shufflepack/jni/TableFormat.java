package dev.shufflepack.jni;

/** What {@link DeviceCodec} writes. It reads both, and tells them apart by their first bytes. */
public enum TableFormat {
  /** One shufflepack frame a table. */
  SHUFFLEPACK,

  /** LZ4 chunks in cuDF's framing, as RAPIDS' own codec writes them. */
  LZ4
}
