package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.MalformedDataException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;

/**
 * The index entries that do not fit in memory, stored individually in keyed map state.
 *
 * <p>The map's key is the 16 bytes of hash. Its value is the header of a blob, then a tombstone's
 * {@link Place} or else zero and a {@link Group#name}, and last the ordering value.
 */
final class Overflow {
  /** Decides what stays in the map. */
  interface Filter {
    boolean keeps(long high, long low, int place, Bytes ordering);
  }

  private final KeyedStore store;
  private final OrderingKind kind;
  private final FileGroups groups;
  private final IndexStats.Figure total;
  private final long[] entries = new long[KeyHash.SHARDS];

  /** No tombstone of the shard is from before this minute. */
  private final int[] oldestTombstones = new int[KeyHash.SHARDS];

  private final DatumInput in = new DatumInput();
  private final DatumOutput out = new DatumOutput();

  Overflow(KeyedStore store, OrderingKind kind, FileGroups groups, IndexStats stats) {
    this.store = store;
    this.kind = kind;
    this.groups = groups;
    this.total = stats.overflowEntries;
    Arrays.fill(oldestTombstones, Integer.MAX_VALUE);
  }

  /** Returns the key's place, and points the view at its ordering value. */
  int get(long high, long low, Bytes ordering) throws Exception {
    int shard = KeyHash.shardOf(high);
    byte[] value = entries[shard] == 0 ? null : store.overflow(shard).get(key(high, low));
    return value == null ? Place.NONE : decode(value, ordering);
  }

  /** Sets the entry of a key that is not here yet. */
  void add(long high, long low, int place, Bytes ordering) throws Exception {
    replace(high, low, place, ordering);
    count(KeyHash.shardOf(high), 1);
  }

  /** Sets the entry of a key that is here. */
  void replace(long high, long low, int place, Bytes ordering) throws Exception {
    int shard = KeyHash.shardOf(high);
    store.overflow(shard).put(key(high, low), encode(place, ordering));
    noteAge(shard, place);
  }

  /** Removes a key that is here. */
  void remove(long high, long low) throws Exception {
    int shard = KeyHash.shardOf(high);
    store.overflow(shard).remove(key(high, low));
    count(shard, -1);
  }

  boolean mayHoldExpired(int shard, int horizon) {
    return oldestTombstones[shard] < horizon;
  }

  /** Shows the filter each entry of the shard, and counts those that stay. */
  void retain(int shard, Filter filter) throws Exception {
    resetCounts(shard);
    Bytes ordering = new Bytes();
    Iterator<Map.Entry<byte[], byte[]>> stored = store.overflow(shard).iterator();
    while (stored.hasNext()) {
      Map.Entry<byte[], byte[]> entry = stored.next();
      in.reset(entry.getKey(), 0, entry.getKey().length);
      long high = in.readFixedLong();
      long low = in.readFixedLong();
      int place = decode(entry.getValue(), ordering);
      if (filter.keeps(high, low, place, ordering)) {
        count(shard, 1);
        noteAge(shard, place);
      } else {
        stored.remove();
      }
    }
    if (entries[shard] == 0 && store.isOnHeap()) {
      clear(shard);
    }
  }

  void clear(int shard) {
    store.overflow(shard).clear();
    resetCounts(shard);
  }

  private void resetCounts(int shard) {
    count(shard, -entries[shard]);
    oldestTombstones[shard] = Integer.MAX_VALUE;
  }

  private void count(int shard, long change) {
    entries[shard] += change;
    total.add(change);
  }

  private void noteAge(int shard, int place) {
    if (Place.isTombstone(place)) {
      oldestTombstones[shard] = Math.min(oldestTombstones[shard], Place.minuteOf(place));
    }
  }

  private byte[] key(long high, long low) {
    out.clear();
    out.writeFixedLong(high);
    out.writeFixedLong(low);
    return out.toByteArray();
  }

  private byte[] encode(int place, Bytes ordering) {
    out.clear();
    BlobCodec.writeHeader(out, kind);
    if (Place.isLive(place)) {
      out.writeLong(0);
      out.writeRaw(groups.at(place).name);
    } else {
      out.writeLong(place);
    }
    out.writeRaw(ordering);
    return out.toByteArray();
  }

  private int decode(byte[] value, Bytes ordering) {
    BlobCodec.readHeader(in.reset(value, 0, value.length), kind);
    int reference = in.readInt();
    int place = reference == 0 ? groups.read(in).place : reference;
    if (reference > 0 || !kind.allows(in.remaining())) {
      throw new MalformedDataException("an overflow entry is malformed");
    }
    ordering.set(value, in.position(), in.remaining());
    return place;
  }
}
