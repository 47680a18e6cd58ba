package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The entries that have left memory, as a few {@link Run}s for each shard. A newer run hides the
 * older ones' entries of its keys. Runs of like size are merged, so each is several times the next.
 */
final class SpilledShards {
  private static final int SIZE_RATIO = 4;
  private static final int MOST_BITS_PER_KEY = 10;

  private final OrderingKind kind;
  private final MemoryBudget budget;
  private final IndexStats stats;
  private final SpillSpace space;

  /** For each shard, oldest first. */
  private final Run[][] runs = new Run[KeyHash.SHARDS][0];

  private final DatumOutput block = new DatumOutput(0);

  SpilledShards(OrderingKind kind, MemoryBudget budget, IndexStats stats, Path directory) {
    this.kind = kind;
    this.budget = budget;
    this.stats = stats;
    this.space = new SpillSpace(directory);
  }

  boolean has(int number) {
    return runs[number].length > 0;
  }

  /** A key counts once for each run that has it. */
  long entries(int number) {
    return Arrays.stream(runs[number]).mapToLong(run -> run.size().entries()).sum();
  }

  /** Returns the key's place, and points the view at its ordering value until the next call. */
  int find(long high, long low, Bytes ordering) throws IOException {
    Run[] own = runs[KeyHash.shardOf(high)];
    int place = Place.NONE;
    for (int i = own.length - 1; i >= 0 && place == Place.NONE; i--) {
      place = own[i].find(high, low, space, block, ordering);
    }
    return place;
  }

  /** Takes a shard's newest entries. */
  void add(int number, Shard newest, int horizon) throws IOException {
    Run[] own = runs[number];
    int kept = own.length;
    long entries = newest.entries();
    while (kept > 0 && own[kept - 1].size().entries() < SIZE_RATIO * entries) {
      entries += own[--kept].size().entries();
    }
    Shard merged = merge(number, kept, newest, horizon);
    for (Run replaced : Arrays.copyOfRange(own, kept, own.length)) {
      replaced.free(space);
      count(replaced, -1);
    }
    runs[number] = Arrays.copyOf(own, kept + (merged.entries() > 0 ? 1 : 0));
    if (merged.entries() > 0) {
      runs[number][kept] = new Run(merged, kind, bitsPerKey(merged.entries()), space);
      count(runs[number][kept], 1);
    }
  }

  /** All of a shard's entries that have not expired, with its newest on top. */
  Shard readAll(int number, Shard newest, int horizon) throws IOException {
    return merge(number, 0, newest, horizon);
  }

  void release() {
    Arrays.fill(runs, new Run[0]);
    space.file.close();
  }

  /**
   * An expired tombstone is dropped only if no older run is left in which it could hide an entry.
   */
  private Shard merge(int number, int firstRun, Shard newest, int horizon) throws IOException {
    Run[] merging = Arrays.copyOfRange(runs[number], firstRun, runs[number].length);
    Shard merged = newest;
    if (merging.length > 0) {
      Shard.Size all = newest.measure(Place.KEEP_ALL);
      merged = new Shard(kind, Arrays.stream(merging).map(Run::size).reduce(all, Shard.Size::plus));
      for (Run run : merging) {
        run.copyTo(merged, space);
      }
      Bytes view = new Bytes();
      for (int slot = newest.nextEntry(0); slot >= 0; slot = newest.nextEntry(slot + 1)) {
        long high = newest.high(slot);
        long low = newest.low(slot);
        merged.put(
            merged.find(high, low), high, low, newest.place(slot), newest.ordering(slot, view));
      }
    }
    Shard.Size live = merged.measure(firstRun == 0 ? horizon : Place.KEEP_ALL);
    return live.entries() < merged.entries() ? merged.copy(live, horizon) : merged;
  }

  /** The filters may take about half of the index's memory. */
  private int bitsPerKey(int newEntries) {
    long bits = stats.bytes() / 2 * Byte.SIZE / (stats.overflowEntries() + newEntries);
    return bits < 2 ? 0 : (int) Math.min(MOST_BITS_PER_KEY, bits);
  }

  private void count(Run run, int sign) {
    budget.grow(sign * run.memoryBytes());
    stats.overflowEntries.add((long) sign * run.size().entries());
  }
}
