package io.lake.index.internal;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The place and ordering value of each key in a subtask's shards. A key is in its in-memory shard
 * or in the overflow, never in both. Use is in pairs: {@link #seek} a key, then maybe {@link #put}.
 */
final class KeyIndex {
  /** What the index keeps in keyed state. */
  private record State(ShardLog log, Overflow overflow, boolean onHeap) {}

  private final String tableName;
  private final ShardRange owned;
  private final OrderingKind kind;

  /** Whether each value is a log position with its length, and then the ordering value. */
  private final boolean withLogPositions;

  private final Duration retention;
  private final FileGroups groups;
  private final IndexStats stats;
  private final MemoryBudget budget;
  private final MemoryShards memory;
  private final @Nullable State state;
  private int horizon;
  private int nextToSweep;

  @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping the loads of prefetch.
  private int prefetched;

  // The key last sought.
  private final Bytes ordering = new Bytes();
  private final Bytes logPosition = new Bytes();
  private final DatumInput unpacked = new DatumInput();
  private final DatumOutput packed = new DatumOutput();
  private final Bytes packedView = new Bytes();
  private final byte[] narrow = new byte[Long.BYTES];
  private long high;
  private long low;
  private int found;
  private int storedPlace;

  KeyIndex(
      TableDefinition table,
      IndexSettings settings,
      boolean withLogPositions,
      ShardRange owned,
      @Nullable KeyedStore store,
      FileGroups groups,
      IndexStats stats) {
    this.tableName = table.name();
    this.owned = owned;
    this.withLogPositions = withLogPositions;
    this.kind = withLogPositions ? OrderingKind.WIDE : OrderingKind.of(table);
    this.retention = settings.tombstoneRetention();
    this.groups = groups;
    this.stats = stats;
    state =
        store == null
            ? null
            : new State(
                new ShardLog(store, kind, groups),
                new Overflow(store, kind, groups, stats),
                store.isOnHeap());
    budget = new MemoryBudget(settings.memoryBytes(), state != null && state.onHeap(), stats);
    memory = new MemoryShards(kind, budget, state == null ? null : state.log());
    // With no ordering value a tombstone outranks nothing. It only carries the delete into state.
    horizon = kind == OrderingKind.NONE ? Place.KEEP_NONE : Place.KEEP_ALL;
    nextToSweep = owned.first();
  }

  /** Lets tombstones expire that are older than the retention at this time. */
  void advanceTo(InstantTime now) {
    horizon = Math.max(horizon, Place.horizon(now, retention));
  }

  boolean hasLogPositions() {
    return withLogPositions;
  }

  boolean isExpired(int place) {
    return Place.isExpired(place, horizon);
  }

  /** Loads the slots of keys that are about to be sought, so that their cache misses overlap. */
  void prefetch(Change[] changes, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
      sum += memory.get(KeyHash.shardOf(changes[i].hashHigh())).prefetch(changes[i].hashLow());
    }
    prefetched = sum;
  }

  /** The place of a key of these shards. An expired tombstone is no place. */
  int seek(long hashHigh, long hashLow) throws Exception {
    high = hashHigh;
    low = hashLow;
    Shard shard = memory.get(KeyHash.shardOf(high));
    found = shard.find(high, low);
    if (found >= 0) {
      storedPlace = shard.place(found);
      if (kind == OrderingKind.NARROW) {
        // Copied, as pointing the view at another shard's array for every row costs more.
        shard.copyNarrowOrdering(found, narrow);
        ordering.set(narrow, 0, narrow.length);
      } else if (kind == OrderingKind.WIDE) {
        shard.ordering(found, ordering);
      }
    } else {
      storedPlace = state == null ? Place.NONE : state.overflow().get(high, low, ordering);
    }
    if (withLogPositions && storedPlace != Place.NONE) {
      unpacked.reset(ordering).readBytes(logPosition);
      ordering.set(ordering.array(), unpacked.position(), unpacked.remaining());
    }
    return isExpired(storedPlace) ? Place.NONE : storedPlace;
  }

  /** The ordering value of the key last sought, if it has a place; valid until {@link #put}. */
  Bytes ordering() {
    return ordering;
  }

  /** Compares a value with that of the key last sought. */
  int compareOrdering(Bytes value) {
    return Arrays.compareUnsigned(
        value.array(),
        value.offset(),
        value.end(),
        ordering.array(),
        ordering.offset(),
        ordering.end());
  }

  /** The {@link LogPosition#order} of a position against that of the key last sought. */
  int compareLogPosition(Bytes position) {
    return LogPosition.order(position, logPosition);
  }

  /** Sets the entry of the key last sought. */
  void put(int place, Bytes orderingValue, Bytes position) throws Exception {
    Bytes value = orderingValue;
    if (withLogPositions) {
      packed.clear();
      packed.writeBytes(position);
      packed.writeRaw(orderingValue);
      value = packed.view(packedView);
    }
    if (found < 0 && storedPlace != Place.NONE) {
      if (isExpired(place)) {
        overflow().remove(high, low);
      } else {
        overflow().replace(high, low, place, value);
      }
    } else if (!putInMemory(found, high, low, place, value)) {
      putInOverflow(place, value);
    }
    if (place != storedPlace) {
      count(storedPlace, -1);
      count(place, 1);
    }
  }

  /** Brings keyed state up to date. */
  void snapshot() throws Exception {
    if (state == null) {
      return;
    }
    for (int number = owned.first(); number <= owned.last(); number++) {
      if (state.log().needsFolding(number, memory.get(number))) {
        memory.dropExpired(number, horizon);
        state.log().fold(number, memory.get(number));
      } else {
        state.log().append(number, memory.get(number));
      }
    }
    memory.forgetRefusals();
    // One shard a barrier, as this reads all of its overflow.
    if (state.overflow().mayHoldExpired(nextToSweep, horizon)) {
      state.overflow().retain(nextToSweep, (hashHigh, hashLow, place, value) -> !isExpired(place));
    }
    nextToSweep = nextToSweep == owned.last() ? owned.first() : nextToSweep + 1;
  }

  /**
   * Fills the empty index from keyed state, moving entries in or out of memory to suit the budget.
   */
  void restore() throws Exception {
    State restored = requireNonNull(state, "there is no keyed state to restore from");
    for (int number = owned.first(); number <= owned.last(); number++) {
      Shard shard = restored.log().replay(number);
      if (memory.adopt(number, shard, horizon)) {
        for (int slot = shard.nextEntry(0); slot >= 0; slot = shard.nextEntry(slot + 1)) {
          count(shard.place(slot), 1);
        }
      } else {
        // These are counted with the rest of the overflow.
        spill(number, shard);
      }
      stats.loadProgress = 0.5 * (number - owned.first() + 1) / owned.size();
    }
    for (int number = owned.first(); number <= owned.last(); number++) {
      restored.overflow().retain(number, this::staysInOverflow);
      stats.loadProgress = 0.5 + 0.5 * (number - owned.first() + 1) / owned.size();
    }
  }

  void clearState() {
    if (state != null) {
      for (int number = owned.first(); number <= owned.last(); number++) {
        state.log().clear(number);
        state.overflow().clear(number);
      }
    }
  }

  void release() {
    memory.release();
  }

  private boolean staysInOverflow(long hashHigh, long hashLow, int place, Bytes value) {
    count(place, 1);
    int free = memory.get(KeyHash.shardOf(hashHigh)).find(hashHigh, hashLow);
    if (free >= 0) {
      throw new MalformedDataException("it holds a key twice");
    }
    if (putInMemory(free, hashHigh, hashLow, place, value)) {
      return false;
    }
    if (!canOverflow()) {
      throw outOfMemory();
    }
    return true;
  }

  private boolean putInMemory(int slot, long hashHigh, long hashLow, int place, Bytes value) {
    int number = KeyHash.shardOf(hashHigh);
    Shard shard = memory.get(number);
    if (shard.fits(slot, value)) {
      shard.put(slot, hashHigh, hashLow, place, value);
      return true;
    }
    if (!memory.grow(number, value, horizon)) {
      return false;
    }
    Shard grown = memory.get(number);
    grown.put(grown.find(hashHigh, hashLow), hashHigh, hashLow, place, value);
    return true;
  }

  private void putInOverflow(int place, Bytes value) throws Exception {
    if (found >= 0) {
      // The key is in memory and its new ordering value is too long. No entry leaves a shard alone.
      int number = KeyHash.shardOf(high);
      spill(number, memory.get(number));
    }
    if (found >= 0 && !isExpired(storedPlace)) {
      overflow().replace(high, low, place, value);
    } else {
      overflow().add(high, low, place, value);
    }
  }

  private void spill(int number, Shard shard) throws Exception {
    Overflow overflow = overflow();
    Bytes view = new Bytes();
    for (int slot = shard.nextEntry(0); slot >= 0; slot = shard.nextEntry(slot + 1)) {
      if (!isExpired(shard.place(slot))) {
        overflow.add(
            shard.high(slot), shard.low(slot), shard.place(slot), shard.ordering(slot, view));
      }
    }
    memory.evict(number);
  }

  private void count(int place, int change) {
    if (Place.isLive(place)) {
      groups.at(place).liveKeys += change;
      stats.keys.add(change);
    }
  }

  private boolean canOverflow() {
    return state != null && !state.onHeap();
  }

  private Overflow overflow() {
    if (!canOverflow()) {
      throw outOfMemory();
    }
    return requireNonNull(state).overflow();
  }

  private LakeException outOfMemory() {
    return new LakeException(
        "Table "
            + Text.quote(tableName)
            + ": the index has used up its "
            + (budget.limit() >> 20)
            + " MB of heap, with "
            + stats.keys()
            + " keys in this subtask. "
            + (state == null ? "Run in streaming mode with" : "Set")
            + " state.backend.type: rocksdb, which takes the keys that do not fit, or give the job more heap or more TaskManagers. If you have set the index's memory, raise it.");
  }
}
