package io.lake.table.internal.complete;

import io.lake.table.spi.common.SpillFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Hands out zeroed buffers: from the heap within a budget, and beyond it from a mapped local file.
 */
final class CacheMemory implements AutoCloseable {
  /** A process may have only some 65,000 mappings. */
  private static final int MAPPED_BYTES = 32 << 20;

  /** The heap that some caches may take between them. */
  record Budget(long limit, AtomicLong used) {
    private static final Budget SHARED =
        new Budget(Runtime.getRuntime().maxMemory() / 8, new AtomicLong());

    /**
     * @param bytes 0 for a share of the heap that all writers in the process draw on
     */
    static Budget of(long bytes) {
      return bytes == 0 ? SHARED : new Budget(bytes, new AtomicLong());
    }
  }

  private final Budget budget;
  private final SpillFile file;
  private long onHeap;
  private long onDisk;
  private ByteBuffer mapped = ByteBuffer.allocate(0);

  CacheMemory(Budget budget, Path spillDirectory) {
    this.budget = budget;
    this.file = new SpillFile(spillDirectory, "cache of stored rows");
  }

  ByteBuffer allocate(int bytes) throws IOException {
    if (budget.used().get() + bytes <= budget.limit()) {
      count(bytes);
      return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
    }
    if (mapped.remaining() < bytes) {
      mapped = file.map(onDisk, (int) Math.max(bytes, Math.min(MAPPED_BYTES, onDisk)));
      onDisk += mapped.capacity();
    }
    ByteBuffer buffer = mapped.slice(mapped.position(), bytes).order(ByteOrder.nativeOrder());
    mapped.position(mapped.position() + bytes);
    return buffer;
  }

  /** Space in the file comes back only when all of it does. */
  void free(ByteBuffer buffer) {
    count(buffer.isDirect() ? 0 : -buffer.capacity());
  }

  @Override
  public void close() {
    count(-onHeap);
    file.close();
  }

  private void count(long bytes) {
    onHeap += bytes;
    budget.used().addAndGet(bytes);
  }
}
