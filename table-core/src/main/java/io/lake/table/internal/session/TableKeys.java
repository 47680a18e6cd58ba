package io.lake.table.internal.session;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.key.RecordKeys;
import io.lake.table.internal.key.StoredOrdering;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.tombstone.TombstoneReader;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.RetractionFormat;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.StoredKeys;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/** A table's keys, read from its file slices and tombstone files. */
public final class TableKeys implements StoredKeys {
  private final Storage storage;
  private final TableDefinition table;
  private final Map<FileGroupId, FileSlice> slices = new LinkedHashMap<>();
  private final List<TombstoneFile> tombstones;
  private final List<RetractionFile> retractions;
  private final boolean hasLogPositions;
  private final long adoptionEpoch;
  private final StoredOrdering ordering;
  private final DatumOutput entry = new DatumOutput();

  private final Bytes view = new Bytes();
  private final Change change = new Change();

  public TableKeys(
      Storage storage,
      TableDefinition table,
      List<FileSlice> live,
      List<TombstoneFile> tombstones,
      List<RetractionFile> retractions,
      boolean hasLogPositions)
      throws IOException {
    this.storage = storage;
    this.table = table;
    live.forEach(slice -> slices.put(slice.group(), slice));
    this.tombstones = tombstones;
    this.retractions = retractions;
    this.hasLogPositions = hasLogPositions;
    adoptionEpoch = TableProperties.read(storage).map(TableProperties::adoptionEpoch).orElse(-1L);
    ordering = new StoredOrdering(table);
  }

  /** The committed keys, with those that a copy-on-write table has yet to merge. */
  public static TableKeys of(Storage storage, TableDefinition table) throws IOException {
    TableState state =
        Journal.read(storage)
            .orElseThrow(
                () ->
                    new IOException(
                        "This TaskManager does not see the table "
                            + storage.location()
                            + ". Use storage that all machines share."))
            .state();
    HiddenLogs waiting = state.waitingLogs();
    return new TableKeys(
        waiting.within(storage),
        table,
        waiting.onTopOf(state.slices()),
        state.tombstones(),
        state.retractions(),
        state.positions().all().containsKey(LogPosition.IN_USE));
  }

  @Override
  public String location() {
    return storage.location();
  }

  @Override
  public long adoptionEpoch() {
    return adoptionEpoch;
  }

  @Override
  public boolean hasLogPositions() {
    return hasLogPositions;
  }

  @Override
  public Map<FileGroupId, Long> groups() {
    Map<FileGroupId, Long> sizes = new LinkedHashMap<>();
    slices.forEach((group, slice) -> sizes.put(group, slice.baseBytes() + slice.logBytes()));
    return sizes;
  }

  @Override
  public void readKeys(
      FileGroupId group,
      boolean foreign,
      boolean logPositions,
      IntPredicate shards,
      Visitor visitor)
      throws Exception {
    KeyHash partition = KeyHash.of(Bytes.utf8(group.partition()));
    boolean perPartition = table.indexScope() == TableDefinition.IndexScope.PARTITION;
    FileSlice slice = requireNonNull(slices.get(group));
    // The index takes the rest of the heap.
    long memory = Math.min(64 << 20, SliceReader.MERGE_BYTES);
    try (RowCursor rows =
        SliceReader.open(storage, slice, ordering.schema(), MergeRules.COMMIT_TIME, memory)) {
      for (boolean first = true; rows.next(); first = false) {
        if (foreign && first) {
          requireOurSpelling(rows.key(), group);
        }
        KeyHash own = KeyHash.of(rows.key());
        KeyHash hash = perPartition ? own.within(partition) : own;
        if (shards.test(hash.shard())) {
          visitor.accept(
              entryOf(
                  hash,
                  rows.key(),
                  ordering.of(rows.row()),
                  logPositions ? rows.logPosition() : Bytes.NONE));
        }
      }
    }
  }

  @Override
  public InstantTime newestTombstone() {
    return tombstones.stream()
        .map(TombstoneFile::newest)
        .reduce(InstantTime.ZERO, InstantTime::max);
  }

  @Override
  public void readTombstones(
      Predicate<InstantTime> wanted, IntPredicate shards, TombstoneVisitor visitor)
      throws Exception {
    for (TombstoneFile file :
        tombstones.stream().filter(each -> wanted.test(each.newest())).toList()) {
      try (TombstoneReader reader = TombstoneReader.open(storage, file)) {
        while (reader.next()) {
          if (!ordering.allowsLength(reader.ordering().length())) {
            throw new DamagedFileException(
                storage, file.path(), "it was written for another ordering field");
          }
          KeyHash hash = new KeyHash(reader.hashHigh(), reader.hashLow());
          if (shards.test(hash.shard())) {
            visitor.accept(
                reader.instant(),
                entryOf(hash, Bytes.NONE, reader.ordering(), reader.logPosition()));
          }
        }
      }
    }
  }

  @Override
  public List<byte[]> retractions() throws IOException {
    List<byte[]> all = new ArrayList<>();
    for (RetractionFile file : retractions) {
      all.addAll(RetractionFormat.read(storage, file));
    }
    return all;
  }

  private Change entryOf(KeyHash hash, Bytes key, Bytes value, Bytes logPosition)
      throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("Interrupted while loading the index.");
    }
    entry.clear();
    Change.write(entry, hash, key, Bytes.NONE, value, null);
    return change.wrap(
        logPosition.length() == 0
            ? entry.view(view)
            : Change.withLogPosition(entry.view(view), logPosition.copy()));
  }

  /** Keys spelled another way would never be found, and every update would add a second row. */
  private void requireOurSpelling(Bytes key, FileGroupId group) {
    try {
      new RecordKeys(table).parse(key);
    } catch (MalformedDataException e) {
      throw new LakeException(
          "Table %s: the key %s in file group %s is not spelled as Lake spells this table's keys: %s. Copy the rows to a new table."
              .formatted(location(), Text.quote(key.toString()), group, e.getMessage()),
          e);
    }
  }
}
