package io.lake.index.internal;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that a subtask's in-memory shards may take. */
final class MemoryBudget {
  private static final double SHARE_OF_HEAP = 0.4;

  /** The heap backend also holds each entry in up to two blobs. */
  private static final double HEAP_BACKEND_FACTOR = 2.5;

  /** What all subtasks in this JVM that have no budget of their own have taken. */
  private static final AtomicLong SHARED = new AtomicLong();

  private final AtomicLong account;
  private final long limit;
  private double factor;
  private final IndexStats.Figure tableBytes;
  private long charged;

  MemoryBudget(long ownBytes, boolean heapBackend, IndexStats stats) {
    account = ownBytes > 0 ? new AtomicLong() : SHARED;
    limit = ownBytes > 0 ? ownBytes : (long) (Runtime.getRuntime().maxMemory() * SHARE_OF_HEAP);
    factor = heapBackend ? HEAP_BACKEND_FACTOR : 1;
    tableBytes = stats.bytes;
  }

  long limit() {
    return limit;
  }

  /** Whether three quarters of the budget are still free. */
  boolean isAmple() {
    return account.get() < limit / 4;
  }

  /** Accounts for tables growing by so many bytes, if the budget allows. They may always shrink. */
  boolean tryGrow(long bytes) {
    boolean allowed = bytes <= 0 || account.get() + chargeFor(bytes) <= limit;
    if (allowed) {
      grow(bytes);
    }
    return allowed;
  }

  /** Accounts for memory that the index cannot do without, even beyond the limit. */
  void grow(long bytes) {
    long charge = chargeFor(bytes);
    account.addAndGet(charge);
    charged += charge;
    tableBytes.add(bytes);
  }

  /** Notes that the heap backend no longer holds the entries. */
  void releaseState() {
    factor = 1;
    grow(0);
  }

  void releaseAll() {
    grow(-tableBytes.get());
  }

  private long chargeFor(long bytes) {
    return (long) ((tableBytes.get() + bytes) * factor) - charged;
  }
}
