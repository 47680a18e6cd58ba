package io.lake.index.internal;

import io.lake.table.spi.data.KeyHash;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** Flink keys that put each shard in the key group of the same number. */
public final class ShardKeys {
  /** The maximum parallelism that the keyed operator must have. */
  public static final int MAX_PARALLELISM = KeyHash.SHARDS;

  private static final Integer[] KEYS = search();

  private ShardKeys() {}

  /** The least non-negative key in the shard's key group. State is stored under it. */
  public static Integer keyOf(int shard) {
    return KEYS[shard];
  }

  private static Integer[] search() {
    Integer[] keys = new Integer[KeyHash.SHARDS];
    for (int key = 0, found = 0; found < keys.length; key++) {
      int keyGroup = KeyGroupRangeAssignment.assignToKeyGroup(key, MAX_PARALLELISM);
      if (keys[keyGroup] == null) {
        keys[keyGroup] = key;
        found++;
      }
    }
    return keys;
  }
}
