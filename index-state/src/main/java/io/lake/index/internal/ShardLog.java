package io.lake.index.internal;

import io.lake.table.spi.data.KeyHash;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** Each shard's entries in keyed list state: a blob of all of them, then blobs of changes. */
final class ShardLog {
  /** What a blob costs besides its entries, in entries. */
  private static final int BLOB_WEIGHT = 4;

  private final KeyedStore store;
  private final OrderingKind kind;
  private final BlobCodec codec;
  private final long[] weights = new long[KeyHash.SHARDS];
  private final BitSet mustFold = new BitSet();

  ShardLog(KeyedStore store, OrderingKind kind, FileGroups groups) {
    this.store = store;
    this.kind = kind;
    this.codec = new BlobCodec(kind, groups);
  }

  Shard replay(int number) throws Exception {
    Shard shard = new Shard(kind, Shard.Size.ZERO);
    Iterable<byte[]> blobs = store.blobs(number).get();
    for (byte[] blob : blobs == null ? List.<byte[]>of() : blobs) {
      BlobCodec.Decoded decoded = codec.decode(blob, number, shard);
      shard = decoded.shard();
      weights[number] += decoded.entries() + BLOB_WEIGHT;
    }
    shard.forgetChanges();
    return shard;
  }

  /** Notes that entries have left the shard, which no blob of changes can say. */
  void entriesRemoved(int number) {
    mustFold.set(number);
  }

  /** Whether the list must be rewritten, or would grow to about twice the shard. */
  boolean needsFolding(int number, long entries, int changes) {
    // Shards grow in step. Limits of 1.75 to 2.19 keep them from all folding at one barrier.
    long limit = entries * (28 + number % 8) / 16 + 8 * BLOB_WEIGHT;
    return mustFold.get(number) || weights[number] + changes > limit;
  }

  void append(int number, Shard shard) throws Exception {
    int changes = shard.changes();
    if (changes > 0) {
      store.blobs(number).add(codec.encodeChanges(shard));
      weights[number] += changes + BLOB_WEIGHT;
      shard.forgetChanges();
    }
  }

  void fold(int number, Shard shard) throws Exception {
    store.blobs(number).clear();
    weights[number] = 0;
    mustFold.clear(number);
    if (shard.entries() > 0) {
      store.blobs(number).add(codec.encodeAll(shard));
      weights[number] = (long) shard.entries() + BLOB_WEIGHT;
      shard.forgetChanges();
    }
  }

  boolean isOnHeap() {
    return store.isOnHeap();
  }

  /** Whether the blobs hold every entry of these shards. */
  boolean isComplete(ShardRange shards) throws Exception {
    for (int number = shards.first(); number <= shards.last(); number++) {
      if (store.isIncomplete(number)) {
        return false;
      }
    }
    return true;
  }

  /** Drops all blobs, and says whether there are entries that they should hold. */
  void reset(ShardRange shards, boolean incomplete) throws Exception {
    for (int number = shards.first(); number <= shards.last(); number++) {
      store.reset(number, incomplete);
    }
    Arrays.fill(weights, 0);
    mustFold.clear();
  }
}
