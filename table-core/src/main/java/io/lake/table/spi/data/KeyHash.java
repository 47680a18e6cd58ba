package io.lake.table.spi.data;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hasher128;
import com.dynatrace.hash4j.hashing.Hashing;

/**
 * A key's identity: 128 bits of XXH3. Checkpoints, tombstone files and file group ids all depend on
 * this function, so it can never change.
 */
public record KeyHash(long high, long low) {
  /** The number of shards that keys are spread over, and so the greatest writer parallelism. */
  public static final int SHARDS = 1024;

  private static final Hasher128 XXH3 = Hashing.xxh3_128();
  private static final int SHARD_SHIFT = Long.SIZE - Integer.numberOfTrailingZeros(SHARDS);

  public static KeyHash of(Bytes key) {
    HashValue128 hash = XXH3.hashBytesTo128Bits(key.array(), key.offset(), key.length());
    return new KeyHash(hash.getMostSignificantBits(), hash.getLeastSignificantBits());
  }

  /** The identity of a key that is unique only within the partition whose path has this hash. */
  public KeyHash within(KeyHash partition) {
    // Not XOR, under which key a in partition b would be key b in partition a.
    return new KeyHash(
        high + Long.rotateLeft(partition.low, 17), low + Long.rotateLeft(partition.high, 43));
  }

  public static int shardOf(long high) {
    return (int) (high >>> SHARD_SHIFT);
  }

  public int shard() {
    return shardOf(high);
  }
}
