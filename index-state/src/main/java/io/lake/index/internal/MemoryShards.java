package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** A subtask's in-memory shards, which grow and shrink within a budget. */
final class MemoryShards {
  private final OrderingKind kind;
  private final MemoryBudget budget;
  private final IntConsumer entriesDropped;
  private final Shard[] shards = new Shard[KeyHash.SHARDS];

  /** Has room for nothing, and so is never written to. */
  private final Shard empty;

  /**
   * @param entriesDropped takes the number of a shard that has lost expired entries
   */
  MemoryShards(OrderingKind kind, MemoryBudget budget, IntConsumer entriesDropped) {
    this.kind = kind;
    this.budget = budget;
    this.entriesDropped = entriesDropped;
    this.empty = new Shard(kind, Shard.Size.ZERO);
    Arrays.fill(shards, empty);
  }

  Shard get(int number) {
    return shards[number];
  }

  /** The number of the shard with the most entries. */
  int largest(ShardRange among) {
    int largest = among.first();
    for (int number = among.first(); number <= among.last(); number++) {
      largest = shards[number].entries() > shards[largest].entries() ? number : largest;
    }
    return largest;
  }

  /**
   * Makes room for one more entry with this ordering value, if the budget allows or it is forced.
   */
  boolean grow(int number, Bytes ordering, int horizon, boolean forced) {
    Shard shard = shards[number];
    Shard.Size needed = shard.measure(horizon).plus(shard.sizeOf(ordering));
    // Doubling copies less, and leaves emptier tables that are quicker to search.
    Shard.Size limit = budget.isAmple() ? needed.plus(needed.withRoom()) : needed.withRoom();
    return install(number, shard, limit, horizon, forced);
  }

  /** Takes in a restored shard, if the budget allows, at a size no larger than it had before. */
  boolean adopt(int number, Shard restored, int horizon) {
    return install(number, restored, restored.measure(horizon), horizon, false);
  }

  void dropExpired(int number, int horizon) {
    Shard shard = shards[number];
    Shard.Size kept = shard.measure(horizon);
    if (kept.entries() < shard.entries()) {
      install(number, shard, kept.withRoom().atMost(shard.limit()), horizon, true);
    }
  }

  /** Empties a shard whose entries have gone elsewhere. */
  void evict(int number) {
    budget.grow(-Shard.bytesFor(kind, shards[number].limit()));
    shards[number] = empty;
  }

  void release() {
    Arrays.fill(shards, empty);
    budget.releaseAll();
  }

  private boolean install(int number, Shard source, Shard.Size limit, int horizon, boolean forced) {
    long growth = Shard.bytesFor(kind, limit) - Shard.bytesFor(kind, shards[number].limit());
    if (forced) {
      budget.grow(growth);
    } else if (!budget.tryGrow(growth)) {
      return false;
    }
    shards[number] = source.copy(limit, horizon);
    if (shards[number].entries() < source.entries()) {
      entriesDropped.accept(number);
    }
    return true;
  }
}
