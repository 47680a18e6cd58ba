package io.lake.table.internal.scan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.scan.TableView.FileGroup;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.LookupKeys;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A table as of one point on its timeline. Later commits do not change it. */
public final class TableSnapshot {
  private final TableView view;
  private final @Nullable InstantTime asOf;
  private final TableDefinition definition;
  private final List<FileSlice> slices;

  private TableSnapshot(TableView view, @Nullable InstantTime asOf, Schema schema)
      throws IOException {
    this.view = view;
    this.asOf = asOf;
    this.definition = view.properties().definition(schema);
    List<FileSlice> live = new ArrayList<>();
    for (FileGroup group : view.groups()) {
      FileSlice slice = view.slice(group, asOf);
      if (!slice.files().isEmpty()) {
        live.add(slice);
      }
    }
    this.slices = List.copyOf(live);
  }

  /** Refuses a path that holds no table, and a table with a feature that Lake cannot read. */
  public static TableSnapshot latest(Storage storage) throws IOException {
    return latestOf(TableView.load(storage, true));
  }

  /**
   * For a check of the whole table, which names every altered timeline file itself and must go on
   * past them.
   */
  public static TableSnapshot latestDespiteAlteredTimeline(Storage storage) throws IOException {
    return latestOf(TableView.load(storage, false));
  }

  static TableSnapshot latestOf(TableView view) throws IOException {
    return new TableSnapshot(view, null, view.schema());
  }

  /** The table with the commits requested up to a time. Refuses a time that has been cleaned. */
  public TableSnapshot asOf(InstantTime time) throws IOException {
    requireRetained(time);
    Schema schema = view.timelineFiles().schema(time, view.features()).orElse(null);
    if (schema == null && definition.withSchema(view.schema()).isRewrittenAfter(time)) {
      throw view.error(
          "its columns at "
              + time
              + " are no longer known, and have been renamed or filled since. Read a later instant.");
    }
    return new TableSnapshot(view, time, requireNonNullElse(schema, view.schema()));
  }

  /** Reads an instant, a date or a timestamp as a time on this table's timeline. */
  public InstantTime parseTime(String text) {
    return PointInTime.parse(text, hasUtcTimeline());
  }

  public Storage storage() {
    return view.storage();
  }

  public TableProperties properties() {
    return view.properties();
  }

  public TableDefinition definition() {
    return definition;
  }

  /** The whole active timeline, whatever time this snapshot is of. */
  public Timeline timeline() {
    return view.timeline();
  }

  public MergeRules mergeRules() {
    MergeRules rules =
        new MergeRules(
            view.features().orderingColumn(definition),
            view.features().appendsToLogs() ? view.commits().visible() : null);
    return asOf == null ? rules : rules.upTo(asOf);
  }

  /** One slice for each file group, in the groups' order. */
  public List<FileSlice> slices() {
    requireMergeable(slices);
    return slices;
  }

  /** The same slices, for a caller that merges no logs, and so minds none that Lake cannot. */
  public List<FileSlice> allSlices() {
    return slices;
  }

  /** The slices that have a base file, without their logs. */
  public List<FileSlice> readOptimizedSlices() {
    return slices.stream()
        .filter(slice -> slice.base() != null)
        .map(slice -> new FileSlice(slice.group(), slice.base(), List.of()))
        .toList();
  }

  /**
   * The newest commit before which no write is still pending, or {@link InstantTime#ZERO}. A reader
   * that follows the table reads up to here, so that a slow writer's commit is not passed over.
   */
  public InstantTime settledUpTo() {
    // Only what has completed is archived.
    InstantTime settled =
        asOf != null && view.commits().mayBeArchived(asOf) ? asOf : InstantTime.ZERO;
    for (TimelineInstant instant : view.timeline().instants()) {
      if (!instant.action().writesFiles() || (!instant.isCompleted() && !isPendingWrite(instant))) {
        continue;
      }
      if (!instant.isCompleted() || (asOf != null && instant.time().isAfter(asOf))) {
        break;
      }
      settled = instant.time();
    }
    return settled;
  }

  /** The oldest action that has not completed and may change rows. */
  public Optional<TimelineInstant> firstPendingWrite() {
    return view.timeline().instants().stream().filter(TableSnapshot::isPendingWrite).findFirst();
  }

  private static boolean isPendingWrite(TimelineInstant instant) {
    Action action = instant.action();
    return !instant.isCompleted() && action.writesFiles() && action.completesAs() == action;
  }

  public boolean hasUtcTimeline() {
    return view.properties().hasUtcTimeline();
  }

  /** The earliest time that cleaning has spared; {@link InstantTime#ZERO} if it spared all. */
  public InstantTime earliestRetained() {
    return view.earliestRetained();
  }

  /** Decides what a query reads. {@link SplitReader} reads each split, in any process. */
  public List<ScanSplit> plan(ScanRequest request) throws IOException {
    return new ScanPlanner(this, request, false).plan();
  }

  /**
   * A split for each file that the table keeps, and so for every version of every row. It takes a
   * request's keys.
   */
  public List<ScanSplit> planEveryFile(ScanRequest request) {
    return new ScanPlanner(this, request, false).planEveryFile();
  }

  /** Plans all rows, under the record keys that {@link #lookupKeys} spells. */
  public List<ScanSplit> planForLookups() throws IOException {
    return new ScanPlanner(this, ScanRequest.ALL, true).plan();
  }

  /** Adds {@link ScanSplit#former} rows to those splits of a plan that report deletes. */
  public List<ScanSplit> withFormerRows(
      List<ScanSplit> plan, boolean inDeletes, @Nullable InstantTime through) throws IOException {
    Map<FileGroupId, FileGroup> groups = new HashMap<>();
    view.groups().forEach(group -> groups.put(group.id(), group));
    List<ScanSplit> splits = new ArrayList<>();
    for (ScanSplit split : plan) {
      if (split.deletes() == null) {
        splits.add(split);
        continue;
      }
      if (split.after() != null && definition.isRewrittenAfter(split.after())) {
        throw view.error(
            "a column has been renamed or filled since "
                + split.after()
                + ", so the rows of that time cannot be given in today's columns. Start from a later instant, or from a snapshot.");
      }
      List<GroupRead> earlier = new ArrayList<>();
      for (GroupRead read : split.groups()) {
        FileSlice slice =
            view.slice(requireNonNull(groups.get(read.slice().group())), split.after());
        requireMergeable(List.of(slice));
        earlier.add(GroupRead.of(definition, slice, null));
      }
      splits.add(split.withFormer(new ScanSplit.Former(earlier, inDeletes, through)));
    }
    return splits;
  }

  /** Whether Lake made or adopted the table, and so has seen to it that its keys are unique. */
  public boolean isLakesOwn() {
    return view.properties().tableId() != null;
  }

  /**
   * Refuses a time whose rows a rollback or a restore has taken back. Hudi's rollbacks are passed
   * over, as most are of writes that failed.
   */
  public void requireNotUndone(InstantTime time) throws IOException {
    if (isLakesOwn()) {
      view.requireNotUndone(time);
    }
  }

  /** Whether Hudi's DeltaStreamer made one of the active timeline's commits. */
  public boolean hasStreamerCheckpoint() throws IOException {
    return view.timelineFiles().hasStreamerCheckpoint();
  }

  /** False if a key generator formats partition paths, as when it makes a day of a timestamp. */
  public boolean hasPlainPaths() {
    return view.features().hasPlainKeys();
  }

  /** Refuses a table whose record keys do not follow from its columns in the usual way. */
  public LookupKeys lookupKeys() {
    if (!view.features().hasPlainKeys()) {
      throw new LakeException(
          "Table "
              + view.storage().location()
              + " has a custom key generator, so its keys cannot be looked up. Scan it and filter the rows.");
    }
    return new LookupKeys(definition);
  }

  /**
   * Refuses a read whose columns have been renamed, dropped or filled between its planning and this
   * snapshot.
   */
  public void requireColumns(Schema planned) {
    for (Schema.Field column : Schemas.withoutMetaColumns(planned).getFields()) {
      if (!ColumnHistory.isReadable(column, definition.schema())) {
        throw view.error(
            "the column "
                + Text.quote(Schemas.nameOf(column))
                + " of this query is not in it"
                + (asOf == null ? "" : " at " + asOf)
                + ", as a column has been renamed, dropped or added with a default. Query it with the columns of that time, or read from a later instant.");
      }
    }
  }

  TableView view() {
    return view;
  }

  @Nullable InstantTime time() {
    return asOf;
  }

  void requireMergeable(List<FileSlice> toRead) {
    String obstacle = view.features().mergeObstacle(definition);
    if (obstacle != null && toRead.stream().anyMatch(slice -> !slice.logs().isEmpty())) {
      throw view.features().refusal(obstacle);
    }
  }

  void requireRetained(InstantTime time) {
    InstantTime earliest = earliestRetained();
    if (time.isBefore(earliest) && !view.timelineFiles().isSaved(time)) {
      throw view.error(
          "instant "
              + time
              + " has been cleaned, so it cannot be read. The earliest one left is "
              + earliest
              + ". Start from that or later, or raise 'clean.retention'.");
    }
  }
}
