package com.nvidia.spark.rapids;

/**
 * An envelope that a symmetric join holds while it finds its smaller side. RAPIDS takes a record
 * apart for that and sizes it by its buffer, which would decompress it on the CPU.
 */
final class ShufflePackProbedEnvelope extends KudoSpillableHostConcatResult {
  private final long plainBytes;

  /** Takes its own reference to the bytes. The base class later wraps them as a record again. */
  ShufflePackProbedEnvelope(SpillableKudoTable stored, long plainBytes) {
    super(stored.header(), stored.makeKudoTable().getBuffer());
    this.plainBytes = plainBytes;
  }

  @Override
  public long getDataLen() {
    return plainBytes;
  }
}
