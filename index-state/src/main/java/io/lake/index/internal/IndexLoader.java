package io.lake.index.internal;

import io.lake.LakeException;
import io.lake.table.internal.datum.Bytes;
import io.lake.table.internal.datum.DatumInput;
import io.lake.table.internal.datum.DatumOutput;
import io.lake.table.internal.datum.MalformedDataException;
import io.lake.table.internal.datum.RowCursor;
import io.lake.table.internal.datum.Schemas;
import io.lake.table.internal.key.Change;
import io.lake.table.internal.key.KeyHash;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.key.RecordKeys;
import io.lake.table.internal.layout.DamagedFileException;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.layout.TableDefinition;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.storage.Storage;
import io.lake.table.internal.timeline.InstantTime;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.tombstone.TombstoneReader;
import io.lake.table.internal.util.Text;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Fills an empty index from the table: live rows first, then tombstones of the other keys. */
final class IndexLoader {
  private static final long MERGE_BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
  private static final int BATCH_KEYS = 64;

  private final Storage storage;
  private final TableDefinition table;
  private final ShardRange owned;
  private final KeyIndex index;
  private final FileGroups groups;
  private final IndexStats stats;
  private final OrderingKind kind;
  private final Schema readSchema;
  private final @Nullable OrderingCodec codec;
  private final DatumInput row = new DatumInput();
  private final DatumOutput encoded = new DatumOutput();
  private final Bytes ordering = new Bytes();
  private final Bytes view = new Bytes();

  // Keys are put a few at a time, which hides the index's cache misses.
  private final Change[] batch =
      Stream.generate(Change::new).limit(BATCH_KEYS).toArray(Change[]::new);
  private final DatumOutput[] batchContent =
      Stream.generate(DatumOutput::new).limit(BATCH_KEYS).toArray(DatumOutput[]::new);
  private int batchSize;
  private long adoptionEpoch;

  IndexLoader(
      Storage storage,
      TableDefinition table,
      ShardRange owned,
      KeyIndex index,
      FileGroups groups,
      IndexStats stats) {
    this.storage = storage;
    this.table = table;
    this.owned = owned;
    this.index = index;
    this.groups = groups;
    this.stats = stats;
    kind = OrderingKind.of(table);
    readSchema = Schemas.project(table.schema(), Stream.ofNullable(table.orderingField()).toList());
    codec = kind == OrderingKind.NONE ? null : new OrderingCodec(readSchema.getFields().get(0));
  }

  void load(List<FileSlice> allSlices, MergeRules rules, List<TombstoneFile> allTombstones)
      throws Exception {
    adoptionEpoch = TableProperties.read(storage).map(TableProperties::adoptionEpoch).orElse(-1L);
    List<FileSlice> slices =
        allSlices.stream().filter(slice -> rangeOf(slice).overlap(owned) > 0).toList();
    allTombstones.forEach(file -> index.advanceTo(file.newest()));
    List<TombstoneFile> tombstones =
        allTombstones.stream()
            .filter(file -> !index.isExpired(Place.tombstone(file.newest())))
            .toList();
    double total =
        1.0
            + slices.stream().mapToLong(IndexLoader::bytesOf).sum()
            + tombstones.stream().mapToLong(TombstoneFile::length).sum();
    long done = 0;
    for (FileSlice slice : slices) {
      loadRows(slice, rules);
      done += bytesOf(slice);
      stats.loadProgress = done / total;
    }
    for (TombstoneFile file : tombstones) {
      loadTombstones(file);
      done += file.length();
      stats.loadProgress = done / total;
    }
    stats.loadProgress = 1;
  }

  private void loadRows(FileSlice slice, MergeRules rules) throws Exception {
    Group group = groups.of(slice.group());
    ShardRange range = rangeOf(slice);
    KeyHash partition = KeyHash.of(Bytes.utf8(slice.group().partition()));
    boolean keysPerPartition = table.indexScope() == TableDefinition.IndexScope.PARTITION;
    // An adoption has checked every key.
    boolean spellingUnknown =
        adoptionEpoch < 0 && FileIds.rangeOf(slice.group().fileId()).isEmpty();
    try (RowCursor rows = SliceReader.open(storage, slice, readSchema, rules, MERGE_BYTES)) {
      while (rows.next()) {
        throwIfInterrupted();
        if (spellingUnknown) {
          requireOurSpelling(rows.key(), group);
          spellingUnknown = false;
        }
        KeyHash hash =
            keysPerPartition ? KeyHash.of(rows.key()).within(partition) : KeyHash.of(rows.key());
        if (owned.contains(hash.shard())) {
          DatumOutput entry = batchContent[batchSize];
          entry.clear();
          Change.write(entry, hash, rows.key(), Bytes.NONE, orderingOf(rows.row()), null);
          Bytes position = index.hasLogPositions() ? rows.logPosition() : Bytes.NONE;
          batch[batchSize++].wrap(
              position.length() == 0
                  ? entry.view(view)
                  : Change.withLogPosition(entry.view(view), position.copy()));
          if (batchSize == BATCH_KEYS) {
            putBatch(group);
          }
        } else if (!range.contains(hash.shard())) {
          // The subtask that owns the key may skip this group, and would then insert the key again.
          throw refusal(
              rows.key(),
              group,
              "does not belong in that group, so another writer has put it there. Write with a parallelism of 1, or copy the rows to a new table.");
        }
      }
    }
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

  private void loadTombstones(TombstoneFile file) throws Exception {
    try (TombstoneReader reader = TombstoneReader.open(storage, file)) {
      InstantTime instant = null;
      int tombstone = Place.NONE;
      while (reader.next()) {
        throwIfInterrupted();
        if (!reader.instant().equals(instant)) {
          instant = reader.instant();
          tombstone = Place.tombstone(instant);
        }
        if (!kind.allows(reader.ordering().length())) {
          throw new DamagedFileException(
              storage, file.path(), "it was written for another ordering field");
        }
        if (owned.contains(KeyHash.shardOf(reader.hashHigh()))
            && !index.isExpired(tombstone)
            && supersedes(tombstone, reader, index.seek(reader.hashHigh(), reader.hashLow()))) {
          index.put(tombstone, reader.ordering(), reader.logPosition());
        }
      }
    }
  }

  /**
   * A key's later tombstone is the greater, unless the earlier had expired and so does not count.
   */
  private boolean supersedes(int tombstone, TombstoneReader reader, int known) {
    if (!Place.isTombstone(known)) {
      return known == Place.NONE;
    }
    if (tombstone != known) {
      return Place.minuteOf(tombstone) > Place.minuteOf(known);
    }
    int inLog = index.compareLogPosition(reader.logPosition());
    return (inLog != 0 ? inLog : index.compareOrdering(reader.ordering())) > 0;
  }

  /** A null, which only another writer stores, ranks below every value. */
  private Bytes orderingOf(Bytes datum) {
    encoded.clear();
    if (codec != null) {
      row.reset(datum);
      Schema type = readSchema.getFields().get(0).schema();
      if (!type.isUnion() || row.readInt() == Schemas.valueBranch(type)) {
        codec.encode(row, encoded);
      } else if (kind == OrderingKind.NARROW) {
        encoded.writeFixedLong(0);
      }
    }
    return encoded.view(ordering);
  }

  /** Keys spelled another way would never be found, and every update would add a second row. */
  private void requireOurSpelling(Bytes key, Group group) {
    try {
      new RecordKeys(table).parse(key);
    } catch (MalformedDataException e) {
      throw refusal(
          key,
          group,
          "is not spelled as Lake spells this table's keys: "
              + e.getMessage()
              + ". Copy the rows to a new table.");
    }
  }

  private LakeException refusal(Bytes key, Group group, String problem) {
    return new LakeException(
        "Table "
            + storage.location()
            + ": the key "
            + Text.quote(key.toString())
            + " in file group "
            + group.id
            + " "
            + problem);
  }

  /** Another writer may have put any key into the groups from before an adoption. */
  private ShardRange rangeOf(FileSlice slice) {
    if (FileIds.generationOf(slice.group().fileId()).orElse(Long.MAX_VALUE) <= adoptionEpoch) {
      return ShardRange.ALL;
    }
    return FileIds.rangeOf(slice.group().fileId()).orElse(ShardRange.ALL);
  }

  private static long bytesOf(FileSlice slice) {
    return slice.baseBytes() + slice.logBytes();
  }

  private static void throwIfInterrupted() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("Interrupted while loading the index.");
    }
  }
}
