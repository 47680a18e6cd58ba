package io.lake.index.internal;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.StoredKeys;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fills an empty index from the table: live rows first, then tombstones of the other keys. */
final class IndexLoader {
  private static final int BATCH_KEYS = 64;

  private final StoredKeys stored;
  private final ShardRange owned;
  private final KeyIndex index;
  private final FileGroups groups;
  private final Bytes view = new Bytes();

  // Keys are put a few at a time, which hides the index's cache misses.
  private final Change[] batch =
      Stream.generate(Change::new).limit(BATCH_KEYS).toArray(Change[]::new);
  private final DatumOutput[] batchContent =
      Stream.generate(DatumOutput::new).limit(BATCH_KEYS).toArray(DatumOutput[]::new);
  private int batchSize;

  IndexLoader(StoredKeys stored, ShardRange owned, KeyIndex index, FileGroups groups) {
    this.stored = stored;
    this.owned = owned;
    this.index = index;
    this.groups = groups;
  }

  void loadRows(IndexStats stats) throws Exception {
    Map<FileGroupId, Long> sizes = new LinkedHashMap<>(stored.groups());
    sizes.keySet().removeIf(group -> rangeOf(group).overlap(owned) == 0);
    double total = 1.0 + sizes.values().stream().mapToLong(Long::longValue).sum();
    long done = 0;
    for (Map.Entry<FileGroupId, Long> group : sizes.entrySet()) {
      loadRows(groups.of(group.getKey()));
      done += group.getValue();
      stats.loadProgress = done / total;
    }
  }

  private void loadRows(Group group) throws Exception {
    ShardRange range = rangeOf(group.id);
    // An adoption has checked every key.
    boolean foreign = stored.adoptionEpoch() < 0 && FileIds.rangeOf(group.id.fileId()).isEmpty();
    stored.readKeys(
        group.id,
        foreign,
        index.hasLogPositions(),
        shard -> owned.contains(shard) || !range.contains(shard),
        entry -> {
          int shard = KeyHash.shardOf(entry.hashHigh());
          if (owned.contains(shard)) {
            batchContent[batchSize].clear();
            entry.copyTo(batchContent[batchSize]);
            batch[batchSize].wrap(batchContent[batchSize].view(view));
            if (++batchSize == BATCH_KEYS) {
              putBatch(group);
            }
          } else {
            // The subtask that owns the key may skip this group, and would then insert it again.
            throw refusal(
                entry.key(),
                group,
                "does not belong in that group, so another writer has put it there. Write with a parallelism of 1, or copy the rows to a new table.");
          }
        });
    putBatch(group);
  }

  private void putBatch(Group group) throws Exception {
    index.prefetch(batch, batchSize);
    for (int i = 0; i < batchSize; i++) {
      int place = index.seek(batch[i].hashHigh(), batch[i].hashLow());
      if (place != Place.NONE) {
        throw refusal(
            batch[i].key(),
            group,
            "is also live in "
                + groups.at(place).id
                + ". Remove one of the two rows, or, if keys are unique only within a partition, use the partition index scope.");
      }
      index.put(group.place, batch[i].ordering(), batch[i].logPosition());
    }
    batchSize = 0;
  }

  /**
   * Loads the tombstones of keys with no row. One also outranks older rows of a key whose row has
   * no ordering value.
   *
   * @param noValue what such a row has in the index; null if the table has no ordering field, or
   *     the job takes change events
   */
  void loadTombstones(@Nullable Bytes noValue) throws Exception {
    Set<KeyHash> raised = new HashSet<>();
    index.advanceTo(stored.newestTombstone());
    // Parsing an instant costs more than all else that is done for a tombstone.
    Map<InstantTime, Integer> places = new HashMap<>();
    stored.readTombstones(
        time -> !index.isExpired(Place.tombstone(time)),
        owned::contains,
        (time, entry) -> {
          int tombstone = places.computeIfAbsent(time, Place::tombstone);
          if (index.isExpired(tombstone)) {
            return;
          }
          int known = index.seek(entry.hashHigh(), entry.hashLow());
          if (supersedes(tombstone, entry, known)) {
            index.put(tombstone, entry.ordering(), entry.logPosition());
          } else if (noValue != null
              && Place.isLive(known)
              && index.compareOrdering(entry.ordering()) > 0
              && (index.compareOrdering(noValue) == 0 || raised.contains(entry.hash()))) {
            raised.add(entry.hash());
            index.put(known, entry.ordering(), index.logPosition());
          }
        });
  }

  /**
   * A key's later tombstone is the greater, unless the earlier had expired and so does not count.
   */
  private boolean supersedes(int tombstone, Change entry, int known) {
    if (!Place.isTombstone(known)) {
      return known == Place.NONE;
    }
    if (tombstone != known) {
      return Place.minuteOf(tombstone) > Place.minuteOf(known);
    }
    int inLog = index.compareLogPosition(entry.logPosition());
    return (inLog != 0 ? inLog : index.compareOrdering(entry.ordering())) > 0;
  }

  private LakeException refusal(Bytes key, Group group, String problem) {
    return new LakeException(
        "Table %s: the key %s in file group %s %s"
            .formatted(stored.location(), Text.quote(key.toString()), group.id, problem));
  }

  private ShardRange rangeOf(FileGroupId group) {
    return FileIds.rangeOf(group, stored.adoptionEpoch());
  }
}
