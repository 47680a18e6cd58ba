package io.lake.index.internal;

import io.lake.table.spi.data.KeyHash;

/** A run of shards, both ends included. */
record ShardRange(int first, int last) {
  static final ShardRange ALL = new ShardRange(0, KeyHash.SHARDS - 1);

  ShardRange {
    if (first < 0 || first > last || last >= KeyHash.SHARDS) {
      throw new IllegalArgumentException("There are no shards " + first + " to " + last);
    }
  }

  int size() {
    return last - first + 1;
  }

  boolean contains(int shard) {
    return shard >= first && shard <= last;
  }

  /** The number of shards in both ranges. */
  int overlap(ShardRange other) {
    return Math.max(0, Math.min(last, other.last) - Math.max(first, other.first) + 1);
  }
}
