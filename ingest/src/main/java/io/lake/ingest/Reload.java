package io.lake.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.ingest.input.LogPositions;
import io.lake.ingest.input.UnsentValues;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.value.ValueText;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which rows that were set aside can be loaded again, and makes an input of them. */
public final class Reload {
  /**
   * A column that names the row's file. It keeps a row that is set aside twice from looking like
   * input that has been read.
   */
  public static final String ORIGIN = "_lake_origin";

  /** Why a row is not loaded. Each continues a sentence that starts by counting rows. */
  public enum Obstacle {
    NO_COLUMNS(
        "could not be read as columns. Correct the text that `lake bad-rows list` shows, and ingest that."),
    RETRACTION("would take values back, which a file cannot. Correct the stored row with UPDATE."),
    NOT_PARTIAL(
        "lacked columns, and would pass for partial among the others. Run the command again."),
    NARROWER(
        "lacked a column that the query may take from other rows, and would store null there. Choose such rows with --instant, and leave the column out of the query."),
    NO_KEY("would delete from a table with no key."),
    SUPERSEDED("would replace a later change, as the table has no ordering field."),
    IN_DOUBT(
        "may be older than a change of the same key, as the table has no ordering field. Give --force to load such a row anyway.");

    public final String explanation;

    Obstacle(String explanation) {
      this.explanation = explanation;
    }
  }

  private final Storage storage;
  private final TableDefinition table;
  private final List<String> columns;
  private final List<SetAsideRow> rows = new ArrayList<>();
  private final Map<Obstacle, Integer> held = new EnumMap<>(Obstacle.class);
  private final Intent.@Nullable Basis basis;

  /** The time of the last change of the rows' keys, if it came after the oldest row. */
  private final Map<String, String> changedAt = new HashMap<>();

  /** The log positions of the rows that those changes have left. */
  private final Map<String, List<byte[]>> positions = new HashMap<>();

  /** Those of the changes that were deletes, by the line of each row with such a key. */
  private Map<String, byte[]> deletes = Map.of();

  private final boolean events;
  private final boolean partial;

  /** The table's columns that a query finds in an input of events, null wherever one lacks them. */
  private final List<String> queried;

  private boolean knowsDeletes = true;

  /** Splits rows into the lots that one run of {@code ingest} can load, the events last. */
  public static List<List<SetAsideRow>> lotsOf(List<SetAsideRow> rows) {
    Map<Boolean, List<SetAsideRow>> lots =
        rows.stream()
            .collect(
                Collectors.groupingBy(SetAsideRow::isEvent, TreeMap::new, Collectors.toList()));
    return List.copyOf(lots.values());
  }

  /**
   * @param chosen one of the {@link #lotsOf lots}
   * @param transforms whether the rows are to pass through a query
   */
  public Reload(Storage storage, List<SetAsideRow> chosen, boolean force, boolean transforms)
      throws IOException {
    this.storage = storage;
    InstantTime seen = Tables.likelyJob(storage).map(Tables.RunningJob::lastTime).orElse(null);
    Intent.Basis before = Tables.basis(storage).withReadAt(seen);
    SplitPlanner snapshot = SplitPlanner.latest(storage);
    table = snapshot.definition();
    columns = Schemas.columnNames(table.schema());
    events = chosen.stream().anyMatch(SetAsideRow::isEvent);
    partial = !table.isAppendOnly() && chosen.stream().anyMatch(this::isPartial);
    queried = events && transforms ? columnsOf(chosen) : List.of();
    boolean lastArrivalWins =
        !table.isAppendOnly()
            && table.orderingField() == null
            && !ColumnRule.keepsFirstRow(table.schema())
            && !(ColumnRule.accumulates(table.schema())
                && table.schema().getFields().stream()
                    .allMatch(
                        column ->
                            table.keyFields().contains(Schemas.nameOf(column))
                                || ColumnRule.of(column).merge().accumulates()));
    basis = lastArrivalWins ? before : null;
    if (lastArrivalWins && !chosen.isEmpty()) {
      readChanges(snapshot, chosen);
      readDeletes(chosen);
    }
    for (SetAsideRow row : chosen) {
      Obstacle obstacle = obstacleTo(row);
      if (obstacle == null || (force && obstacle == Obstacle.IN_DOUBT)) {
        rows.add(row);
      } else {
        held.merge(obstacle, 1, Integer::sum);
      }
    }
  }

  public List<SetAsideRow> rows() {
    return rows;
  }

  /** How many rows stay set aside, for each reason. */
  public Map<Obstacle, Integer> held() {
    return held;
  }

  /** The state of the table on which the choice rests, if it does. */
  public Intent.@Nullable Basis basis() {
    return basis;
  }

  /** Whether the rows are to leave the columns that they lack as they are. */
  public boolean isPartial() {
    return partial;
  }

  /** Whether the input is of Debezium's events, which keep their places in the database's log. */
  public boolean hasEvents() {
    return events;
  }

  /** Whether the input has a column that marks deletes. */
  public boolean hasDeletes() {
    return !events && rows.stream().anyMatch(SetAsideRow::delete);
  }

  /**
   * Writes JSON lines. The same rows get the same file name, so the table remembers which it has
   * loaded.
   */
  public void writeTo(Path directory) throws IOException {
    Optional<String> mark =
        TableSettings.read(storage)
            .deleteField()
            .filter(name -> Schemas.find(table.schema(), name) == null);
    boolean marksDeletes = hasDeletes();
    for (Map.Entry<String, List<SetAsideRow>> file :
        rows.stream().collect(Collectors.groupingBy(SetAsideRow::fileName)).entrySet()) {
      try (Writer out = Files.newBufferedWriter(directory.resolve(nameOf(file.getValue())))) {
        for (SetAsideRow row : file.getValue()) {
          Map<String, @Nullable Object> members = new LinkedHashMap<>(row.members());
          mark.ifPresent(
              name ->
                  members
                      .keySet()
                      .removeIf(member -> ColumnNames.find(List.of(name), member) == 0));
          members.remove(BadRows.PARTIAL);
          members.put(ORIGIN, file.getKey());
          if (marksDeletes) {
            members.put(BadRows.DELETE, row.delete());
          }
          out.write(ValueText.of(events ? eventOf(row, members) : members) + "\n");
        }
      }
    }
  }

  private Map<String, Object> eventOf(SetAsideRow row, Map<String, @Nullable Object> members) {
    boolean lacksValues = members.remove(BadRows.UNSENT) != null && !row.delete();
    for (String column : columns) {
      if (lacksValues && !members.containsKey(column)) {
        members.put(column, UnsentValues.TEXT);
      }
    }
    Map<String, Object> event = new LinkedHashMap<>();
    // A snapshot's row needs no old row, and says nothing of whether its key is new.
    event.put("op", row.delete() ? "d" : lacksValues ? "u" : "r");
    event.put(row.delete() ? "before" : "after", members);
    if (row.position() != null) {
      event.put("source", Map.of(BadRows.POSITION, row.position()));
    }
    return event;
  }

  private static String nameOf(List<SetAsideRow> ofOneFile) {
    String lines = ofOneFile.stream().map(SetAsideRow::line).collect(Collectors.joining());
    return ofOneFile.get(0).fileName()
        + "-"
        + UUID.nameUUIDFromBytes(lines.getBytes(UTF_8))
        + ".jsonl";
  }

  /** An event lacks only the columns that its job would have left alone, or did not know. */
  private boolean isPartial(SetAsideRow row) {
    return row.members().containsKey(BadRows.PARTIAL) || (row.isEvent() && lacks(row, columns));
  }

  private List<String> columnsOf(List<SetAsideRow> chosen) {
    return columns.stream()
        .filter(
            column ->
                chosen.stream()
                    .anyMatch(
                        row ->
                            row.members().containsKey(column)
                                || row.members().containsKey(BadRows.UNSENT)))
        .toList();
  }

  private static boolean lacks(SetAsideRow row, List<String> wanted) {
    return !row.delete()
        && !row.members().containsKey(BadRows.UNSENT)
        && !row.members().keySet().containsAll(wanted);
  }

  private @Nullable Obstacle obstacleTo(SetAsideRow row) {
    if (row.members().containsKey(BadRows.TEXT) || row.members().isEmpty()) {
      return Obstacle.NO_COLUMNS;
    }
    if (row.members().containsKey(BadRows.RETRACTION)) {
      return Obstacle.RETRACTION;
    }
    if (partial && !isPartial(row) && lacks(row, columns)) {
      return Obstacle.NOT_PARTIAL;
    }
    if (lacks(row, queried)) {
      return Obstacle.NARROWER;
    }
    if (row.delete() && table.isAppendOnly()) {
      return Obstacle.NO_KEY;
    }
    if (basis == null) {
      return null;
    }
    String key = Tables.keyOfBadRow(table, row.line()).orElse(null);
    String changed = key == null ? null : changedAt.get(key);
    if (changed == null) {
      return key != null && knowsDeletes ? null : Obstacle.IN_DOUBT;
    }
    List<byte[]> stored =
        positions.getOrDefault(key, Stream.ofNullable(deletes.get(row.line())).toList());
    if (isOrderedByLog(row, stored)) {
      return null;
    }
    int order = changed.compareTo(row.instant());
    // A copy-on-write table gives a row the time of its merge, which may be that of earlier rows
    // too. And a later delete may have been delayed.
    boolean unsure = order == 0 || table.mergesOnWrite() || (events && stored.isEmpty());
    return order < 0 ? null : unsure ? Obstacle.IN_DOUBT : Obstacle.SUPERSEDED;
  }

  /** If so, the writer takes from the row only what is newer than the stored values. */
  private static boolean isOrderedByLog(SetAsideRow row, List<byte[]> stored) {
    if (row.position() == null || stored.isEmpty()) {
      return false;
    }
    Bytes own = Bytes.of(LogPositions.decode(row.position()).encode());
    return stored.stream().allMatch(other -> LogPosition.order(own, Bytes.of(other)) != 0);
  }

  private void readDeletes(List<SetAsideRow> chosen) throws IOException {
    Map<String, InstantTime> deletedAt = new HashMap<>();
    for (SetAsideRow row : events ? chosen : List.<SetAsideRow>of()) {
      Tables.keyOfBadRow(table, row.line())
          .filter(key -> !positions.containsKey(key))
          .map(changedAt::get)
          .ifPresent(time -> deletedAt.put(row.line(), new InstantTime(time)));
    }
    if (!deletedAt.isEmpty()) {
      deletes = Tables.positionsOfDeletes(storage, table, deletedAt);
    }
  }

  private void readChanges(SplitPlanner snapshot, List<SetAsideRow> chosen) throws IOException {
    Set<String> keys =
        chosen.stream()
            .flatMap(row -> Tables.keyOfBadRow(table, row.line()).stream())
            .collect(Collectors.toCollection(HashSet::new));
    ScanRequest request = ScanRequest.ALL.withKeys(keys);
    InstantTime before = new InstantTime(chosen.get(0).instant()).plusMillis(-1);
    List<Split> splits;
    try {
      splits = snapshot.plan(request.changesAfter(before, true));
    } catch (LakeException historyIsGone) {
      knowsDeletes = false;
      splits = snapshot.plan(request);
    }
    for (Split split : splits) {
      try (RowCursor changes =
          split.open(storage, Schemas.project(table.schema(), List.of()), Split.MERGE_BYTES)) {
        while (changes.next()) {
          changedAt.merge(
              changes.key().toString(),
              changes.commitTime().toString(),
              BinaryOperator.maxBy(Comparator.naturalOrder()));
          if (events && !changes.isDelete()) {
            positions
                .computeIfAbsent(changes.key().toString(), key -> new ArrayList<>())
                .add(changes.logPosition().copy());
          }
        }
      }
    }
    keys.removeAll(changedAt.keySet());
    if (knowsDeletes && !keys.isEmpty()) {
      Tables.tracesOfKeys(storage, table, before, keys)
          .forEach((key, time) -> changedAt.put(key, time.text()));
    }
  }
}
