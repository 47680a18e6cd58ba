package io.lake.index.internal;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The place and ordering value of each key in a subtask's shards. Each shard has its newest entries
 * in memory and, once memory has run out, the others on the local disk. Use is in pairs: {@link
 * #seek} a key, then maybe {@link #put}.
 */
final class KeyIndex {
  private static final Logger LOG = LoggerFactory.getLogger(KeyIndex.class);

  /** A shard may hold this many entries whatever the budget, as a smaller run would not pay. */
  private static final int FEWEST_SPILLED = 32;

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
  private final SpilledShards spilled;

  /** Null if checkpoints do not hold the index. */
  private @Nullable ShardLog log;

  private int horizon;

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
      IndexStats stats,
      Path spillDirectory) {
    this.tableName = table.name();
    this.owned = owned;
    this.withLogPositions = withLogPositions;
    this.kind = withLogPositions ? OrderingKind.WIDE : OrderingKind.of(table);
    this.retention = settings.tombstoneRetention();
    this.groups = groups;
    this.stats = stats;
    log = store == null ? null : new ShardLog(store, kind, groups);
    budget = new MemoryBudget(settings.memoryBytes(), store != null && store.isOnHeap(), stats);
    memory = new MemoryShards(kind, budget, log == null ? number -> {} : log::entriesRemoved);
    spilled = new SpilledShards(kind, budget, stats, spillDirectory);
    // With no ordering value a tombstone outranks nothing. It only carries the delete into state.
    horizon = kind == OrderingKind.NONE ? Place.KEEP_NONE : Place.KEEP_ALL;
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
      storedPlace = spilled.find(high, low, ordering);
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

  /**
   * The log position of the key last sought, with any {@link KeptValues}. Like {@link #ordering}.
   */
  Bytes logPosition() {
    return logPosition;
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
    if (kind == OrderingKind.NONE && place == storedPlace) {
      return;
    }
    int number = KeyHash.shardOf(high);
    if (!memory.get(number).fits(found, value)) {
      makeRoom(number, value);
      found = memory.get(number).find(high, low);
    }
    memory.get(number).put(found, high, low, place, value);
    if (place != storedPlace) {
      count(storedPlace, -1);
      count(place, 1);
    }
  }

  /** Brings keyed state up to date. */
  void snapshot() throws Exception {
    for (int number = owned.first(); log != null && number <= owned.last(); number++) {
      Shard newest = memory.get(number);
      if (!log.needsFolding(number, newest.entries() + spilled.entries(number), newest.changes())) {
        log.append(number, newest);
      } else if (spilled.has(number)) {
        log.fold(number, spilled.readAll(number, newest, horizon));
        newest.forgetChanges();
      } else {
        memory.dropExpired(number, horizon);
        log.fold(number, memory.get(number));
      }
    }
  }

  /**
   * Fills the empty index from keyed state. Returns false, doing nothing, if that lacks entries.
   */
  boolean restore() throws Exception {
    ShardLog state = requireNonNull(log, "there is no keyed state to restore from");
    if (!state.isComplete(owned)) {
      return false;
    }
    for (int number = owned.first(); number <= owned.last(); number++) {
      Shard shard = state.replay(number);
      for (int slot = shard.nextEntry(0); slot >= 0; slot = shard.nextEntry(slot + 1)) {
        count(shard.place(slot), 1);
      }
      if (!memory.adopt(number, shard, horizon)) {
        spilled.add(number, shard, horizon);
      }
      stats.loadProgress = (number - owned.first() + 1.0) / owned.size();
    }
    return true;
  }

  void clearState() throws Exception {
    if (log != null) {
      log.reset(owned, false);
    }
  }

  void release() {
    memory.release();
    spilled.release();
  }

  private void makeRoom(int number, Bytes value) throws Exception {
    boolean forced = false;
    // An expired tombstone may still have to hide an entry on disk.
    while (!memory.grow(number, value, spilled.has(number) ? Place.KEEP_ALL : horizon, forced)) {
      int largest = memory.largest(owned);
      if (log != null && log.isOnHeap()) {
        leaveCheckpoints(log);
      } else if (memory.get(largest).entries() >= FEWEST_SPILLED) {
        spill(largest);
      } else {
        forced = true;
      }
    }
  }

  /** State on the heap cannot spill, and it only repeats what the table's files say. */
  private void leaveCheckpoints(ShardLog state) throws Exception {
    LOG.warn(
        "The index of table {} has outgrown its {} MB of heap. It goes on using the local disk, but checkpoints"
            + " no longer hold it, so a restart will load it from the table. With state.backend.type: rocksdb they would.",
        Text.quote(tableName),
        budget.limit() >> 20);
    state.reset(owned, true);
    log = null;
    budget.releaseState();
  }

  private void spill(int number) throws Exception {
    if (log != null) {
      log.append(number, memory.get(number));
    }
    spilled.add(number, memory.get(number), horizon);
    memory.evict(number);
  }

  private void count(int place, int change) {
    if (Place.isLive(place)) {
      groups.at(place).liveKeys += change;
      stats.keys.add(change);
    }
  }
}
