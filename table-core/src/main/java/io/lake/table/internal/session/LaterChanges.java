package io.lake.table.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.key.StoredOrdering;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.KeySearch;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.avro.Schema;

/**
 * What has been committed to a table with a key since a statement read it. The table's files must
 * stay as they are meanwhile.
 */
public final class LaterChanges {
  private final Storage storage;
  private final TableDefinition table;
  private final InstantTime seen;
  private final TableState state;
  private final Schema noColumn;

  public LaterChanges(Storage storage, TableDefinition table, InstantTime seen) throws IOException {
    this.state = Journal.read(storage).orElseThrow().state();
    this.storage = state.waitingLogs().within(storage);
    this.table = table;
    this.seen = seen;
    this.noColumn = Schemas.project(table.schema(), List.of());
  }

  /** Gives the keys of some groups that have been changed or deleted. */
  public void readKeys(Predicate<FileGroupId> wanted, Consumer<KeyHash> keys) throws IOException {
    List<FileSlice> logs = new ArrayList<>(state.waitingLogs().onTopOf(List.of()));
    for (Map.Entry<FileGroupId, List<TrackedFile>> group : state.groups().entrySet()) {
      List<DataFile> later =
          group.getValue().stream()
              .map(TrackedFile::file)
              .filter(file -> file.instant().isAfter(seen))
              .toList();
      if (!table.mergesOnWrite()) {
        logs.add(
            new FileSlice(group.getKey(), null, later.stream().filter(DataFile::isLog).toList()));
      } else if (!later.isEmpty() && wanted.test(group.getKey())) {
        compareBaseFiles(group.getKey(), keys);
      }
    }
    for (FileSlice slice : logs) {
      if (!slice.logs().isEmpty() && wanted.test(slice.group())) {
        try (RowCursor changes = open(slice, noColumn, Selection.ALL)) {
          while (changes.next()) {
            keys.accept(table.identityOf(changes.key(), slice.group().partition()));
          }
        }
      }
    }
  }

  /**
   * The ordering value that each of these record keys had for the statement, if it had a row, by
   * its hash in the index.
   */
  public Map<KeyHash, byte[]> orderingValuesSeen(Predicate<FileGroupId> wanted, List<Bytes> keys)
      throws IOException {
    StoredOrdering ordering = new StoredOrdering(table);
    Selection selection = Selection.of(keys);
    Map<KeyHash, byte[]> values = new HashMap<>();
    for (FileSlice slice :
        state.slicesAsOf(seen).stream().filter(each -> wanted.test(each.group())).toList()) {
      try (RowCursor rows = open(slice, ordering.schema(), selection)) {
        while (rows.next()) {
          if (!rows.isDelete()) {
            values.put(
                table.identityOf(rows.key(), slice.group().partition()),
                ordering.of(rows.row()).copy());
          }
        }
      }
    }
    return values;
  }

  /**
   * For those of some record keys that have come and gone again, which leaves no difference between
   * two snapshots: a time no later than that of the last delete, and no earlier than the last
   * row's.
   */
  public Map<String, InstantTime> tracesOf(Set<String> keys) throws IOException {
    Selection selection = Selection.of(keys.stream().map(Bytes::utf8).toList());
    Map<String, InstantTime> times = new HashMap<>();
    for (TrackedFile tracked : state.groups().values().stream().flatMap(List::stream).toList()) {
      DataFile file = tracked.file();
      if (!file.instant().isAfter(seen)
          || !(file.isLog() ? tracked.deletesKeys() : table.mergesOnWrite())) {
        continue;
      }
      FileSlice slice =
          file.isLog()
              ? new FileSlice(file.group(), null, List.of(file))
              : new FileSlice(file.group(), file, List.of());
      try (RowCursor changes = open(slice, noColumn, selection)) {
        while (changes.next()) {
          times.merge(
              changes.key().toString(),
              file.isLog() ? file.instant() : new InstantTime(changes.commitTime().toString()),
              BinaryOperator.maxBy(Comparator.naturalOrder()));
        }
      }
    }
    return times;
  }

  /** A copy-on-write table keeps no log once it is merged. */
  private void compareBaseFiles(FileGroupId group, Consumer<KeyHash> keys) throws IOException {
    KeySearch.Keys before = () -> open(state.sliceAsOf(group, seen), noColumn, Selection.ALL);
    KeySearch.Keys now =
        () ->
            open(state.sliceAsOf(group, state.mark(Edit.Mark.LAST_TIME)), noColumn, Selection.ALL);
    byte[] time = seen.text().getBytes(UTF_8);
    try (RowCursor rows = now.open()) {
      while (rows.next()) {
        if (rows.commitTime().compare(time) > 0) {
          keys.accept(table.identityOf(rows.key(), group.partition()));
        }
      }
    }
    BitSet deleted = KeySearch.missing(before, now, SliceReader.MERGE_BYTES);
    try (RowCursor rows = before.open()) {
      for (int position = 0; position < deleted.length() && rows.next(); position++) {
        if (deleted.get(position)) {
          keys.accept(table.identityOf(rows.key(), group.partition()));
        }
      }
    }
  }

  private RowCursor open(FileSlice slice, Schema columns, Selection selection) throws IOException {
    return SliceReader.openWithDeletes(
        storage, slice, columns, MergeRules.COMMIT_TIME, selection, SliceReader.MERGE_BYTES);
  }
}
