package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A subtask's in-memory shards, which grow and shrink within a budget. */
final class MemoryShards {
  private final OrderingKind kind;
  private final MemoryBudget budget;
  private final @Nullable ShardLog log;
  private final Shard[] shards = new Shard[KeyHash.SHARDS];

  /** Has room for nothing, and so is never written to. */
  private final Shard empty;

  /** Shards that the budget has refused, and that do not ask again before the next barrier. */
  private final BitSet refused = new BitSet();

  MemoryShards(OrderingKind kind, MemoryBudget budget, @Nullable ShardLog log) {
    this.kind = kind;
    this.budget = budget;
    this.log = log;
    this.empty = new Shard(kind, Shard.Size.ZERO);
    Arrays.fill(shards, empty);
  }

  Shard get(int number) {
    return shards[number];
  }

  /** Makes room for one more entry with this ordering value, if the budget allows. */
  boolean grow(int number, Bytes ordering, int horizon) {
    if (refused.get(number)) {
      return false;
    }
    Shard shard = shards[number];
    boolean grown =
        install(
            number, shard, shard.measure(horizon).plus(shard.sizeOf(ordering)).withRoom(), horizon);
    refused.set(number, !grown);
    return grown;
  }

  /** Takes in a restored shard, if the budget allows, at a size no larger than it had before. */
  boolean adopt(int number, Shard restored, int horizon) {
    return install(number, restored, restored.measure(horizon), horizon);
  }

  void dropExpired(int number, int horizon) {
    Shard shard = shards[number];
    Shard.Size kept = shard.measure(horizon);
    if (kept.entries() < shard.entries()) {
      install(number, shard, kept.withRoom().atMost(shard.limit()), horizon);
    }
  }

  /** Empties a shard whose entries have gone elsewhere. */
  void evict(int number) {
    install(number, empty, Shard.Size.ZERO, Place.KEEP_ALL);
    entriesRemoved(number);
  }

  void forgetRefusals() {
    refused.clear();
  }

  void release() {
    Arrays.fill(shards, empty);
    budget.releaseAll();
  }

  private boolean install(int number, Shard source, Shard.Size limit, int horizon) {
    if (!budget.tryGrow(
        Shard.bytesFor(kind, limit) - Shard.bytesFor(kind, shards[number].limit()))) {
      return false;
    }
    shards[number] = source.copy(limit, horizon);
    if (shards[number].entries() < source.entries()) {
      entriesRemoved(number);
    }
    return true;
  }

  private void entriesRemoved(int number) {
    if (log != null) {
      log.entriesRemoved(number);
    }
  }
}
