package io.lake.table;

import io.lake.LakeException;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Action;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a key's versions by going back from each to the snapshot before it, so the cost follows the
 * versions and not the commits.
 */
final class KeyHistory {
  private final List<?> key;
  private final TableSnapshot latest;

  /** The commits that may have deleted a row, which a later snapshot has no trace of. */
  private final NavigableSet<InstantTime> deleting = new TreeSet<>();

  KeyHistory(Storage storage, List<?> key) throws IOException {
    this.key = key;
    this.latest = TableSnapshot.latest(storage);
    Optional<TableState> state = Journal.read(storage).map(Journal::state);
    latest.timeline().commits().stream()
        .filter(
            commit ->
                state.isEmpty()
                    || (commit.action() != Action.DELTA_COMMIT
                        && commit.action() != Action.COMPACTION))
        .forEach(commit -> deleting.add(commit.time()));
    state.ifPresent(
        known -> {
          known.groups().values().stream()
              .flatMap(List::stream)
              .filter(
                  tracked ->
                      tracked.file().isLog()
                          ? tracked.deletesKeys()
                          : latest.definition().mergesOnWrite())
              .forEach(tracked -> deleting.add(tracked.file().instant()));
          known.replaced().values().forEach(end -> deleting.add(end.time()));
        });
  }

  /** Oldest first. */
  List<Row> read() throws IOException {
    boolean unique = latest.definition().indexScope() == TableDefinition.IndexScope.GLOBAL;
    Deque<Row> versions = new ArrayDeque<>();
    InstantTime point = latest.settledUpTo();
    List<Row> rows = rowsOf(latest);
    while (true) {
      InstantTime change =
          Stream.concat(
                  rows.stream().map(row -> new InstantTime(row.instant())),
                  Stream.ofNullable(unique && !rows.isEmpty() ? null : deleting.floor(point)))
              .max(Comparator.naturalOrder())
              .orElse(null);
      if (change == null) {
        break;
      }
      point = (change.isBefore(point) ? change : point).plusMillis(-1);
      Optional<List<Row>> before = rowsAt(point);
      if (before.isEmpty()) {
        rows.forEach(versions::addFirst);
        break;
      }
      List<Row> after = rows;
      after.stream().filter(row -> row.instant().equals(change.text())).forEach(versions::addFirst);
      before.get().stream()
          .filter(
              old ->
                  after.stream()
                      .noneMatch(row -> unique || identityOf(row).equals(identityOf(old))))
          .forEach(old -> versions.addFirst(deleted(old, change)));
      rows = before.get();
    }
    return List.copyOf(versions);
  }

  /** Empty if that time is cleaned, or is before the table's first commit. */
  private Optional<List<Row>> rowsAt(InstantTime time) throws IOException {
    TableSnapshot snapshot;
    try {
      snapshot = latest.asOf(time);
    } catch (LakeException notRetained) {
      return Optional.empty();
    }
    return Optional.of(rowsOf(snapshot));
  }

  private List<Row> rowsOf(TableSnapshot snapshot) throws IOException {
    try (Stream<Row> rows = new Snapshot(snapshot).scan().keys(List.of(key)).rows()) {
      return rows.toList();
    }
  }

  private List<@Nullable Object> identityOf(Row row) {
    return latest.definition().partitionFields().stream().map(row::get).toList();
  }

  private Row deleted(Row old, InstantTime time) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>(old.values());
    TableDefinition table = latest.definition();
    values.replaceAll(
        (column, value) ->
            table.keyFields().contains(column) || table.partitionFields().contains(column)
                ? value
                : null);
    return new Row(values, time.text(), true);
  }
}
