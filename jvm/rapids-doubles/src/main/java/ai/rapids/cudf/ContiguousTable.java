package ai.rapids.cudf;

import java.nio.ByteBuffer;

public final class ContiguousTable implements AutoCloseable {
  private final DeviceMemoryBuffer buffer;
  private final byte[] metadata;
  private boolean closed;

  /** Only the double has a public constructor. It takes over the caller's reference. */
  public ContiguousTable(DeviceMemoryBuffer buffer, byte[] metadata) {
    this.buffer = buffer;
    this.metadata = metadata;
  }

  public DeviceMemoryBuffer getBuffer() {
    requireOpen();
    return buffer;
  }

  public ByteBuffer getMetadataDirectBuffer() {
    requireOpen();
    ByteBuffer direct = ByteBuffer.allocateDirect(metadata.length);
    direct.duplicate().put(metadata);
    return direct.asReadOnlyBuffer();
  }

  @Override
  public void close() {
    requireOpen();
    closed = true;
    buffer.close();
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the table is already closed");
    }
  }
}
