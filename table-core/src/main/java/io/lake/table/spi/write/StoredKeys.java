package io.lake.table.spi.write;

import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/** The stored keys of a table, from which an index is bootstrapped. */
public interface StoredKeys {
  /** Takes a key's hash, ordering value and log position, which are valid during the call. */
  interface Visitor {
    void accept(Change entry) throws Exception;
  }

  /** The same for a deleted key, with the instant that deleted it. */
  interface TombstoneVisitor {
    void accept(InstantTime deletedAt, Change entry) throws Exception;
  }

  /** The table's location, for messages. */
  String location();

  /** The epoch of the table's last adoption; negative if there was none. */
  long adoptionEpoch();

  /** Whether the table has taken change events, so that its rows may have log positions. */
  boolean hasLogPositions();

  /** The live file groups, with the bytes that each takes. */
  Map<FileGroupId, Long> groups();

  /**
   * Shows each live key of a group whose shard is wanted.
   *
   * @param foreign whether another writer made the group, so that its keys' spelling needs a check
   */
  void readKeys(
      FileGroupId group,
      boolean foreign,
      boolean logPositions,
      IntPredicate shards,
      Visitor visitor)
      throws Exception;

  /** The instant of the newest tombstone; {@link InstantTime#ZERO} if there is none. */
  InstantTime newestTombstone();

  /** Shows the tombstones of some shards, but may pass over those whose instants are not wanted. */
  void readTombstones(Predicate<InstantTime> wanted, IntPredicate shards, TombstoneVisitor visitor)
      throws Exception;

  /** The encoded first halves of updates that the last commit's writers held. */
  List<byte[]> retractions() throws IOException;
}
