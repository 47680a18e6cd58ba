package io.lake.table.internal.view;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A snapshot, or an owner's state, as syncs see it.
 *
 * @param slices asked late, since only a sync that merges logs needs them to be mergeable
 */
record SnapshotView(
    TableDefinition definition,
    Timeline timeline,
    List<FileSlice> files,
    Supplier<List<FileSlice>> slices,
    MergeRules rules,
    boolean hasPlainPaths)
    implements SyncTable {

  static SnapshotView of(TableSnapshot snapshot) {
    return new SnapshotView(
        snapshot.definition(),
        snapshot.timeline(),
        snapshot.allSlices(),
        snapshot::slices,
        snapshot.mergeRules(),
        snapshot.hasPlainPaths());
  }

  static SnapshotView of(TableDefinition definition, Timeline timeline, List<FileSlice> slices) {
    return new SnapshotView(
        definition, timeline, slices, () -> slices, MergeRules.COMMIT_TIME, true);
  }

  @Override
  public List<BaseFile> baseFiles() {
    return bases()
        .map(file -> new BaseFile(file.partition(), file.name().toString(), file.path()))
        .toList();
  }

  private Stream<DataFile> bases() {
    return files.stream().flatMap(slice -> Stream.ofNullable(slice.base()));
  }

  @Override
  public boolean hasLogs() {
    return files.stream().anyMatch(slice -> !slice.logs().isEmpty());
  }

  @Override
  public List<Delta> deltas() {
    return slices.get().stream()
        .filter(slice -> !slice.logs().isEmpty())
        .<Delta>map(slice -> new DeltaFile(definition, rules, slice))
        .toList();
  }

  @Override
  public void writeEmptyFile(Storage storage, String path) throws IOException {
    try (ParquetWriter out = DeltaFile.open(storage, path, definition.schema())) {
      out.finish(Map.of());
    }
  }

  @Override
  public List<String> partitions() {
    return files.stream().map(slice -> slice.group().partition()).distinct().sorted().toList();
  }

  @Override
  public InstantTime lastCommit() {
    return timeline.commits().stream()
        .map(TimelineInstant::time)
        .reduce(InstantTime.ZERO, InstantTime::max);
  }

  @Override
  public InstantTime pinAt() {
    Stream<InstantTime> rewritten =
        definition.isAppendOnly() ? Stream.empty() : bases().map(DataFile::instant);
    Stream<InstantTime> replaced =
        timeline.commits().stream()
            .filter(commit -> commit.action().completesAs() == Action.REPLACE_COMMIT)
            .map(TimelineInstant::time);
    InstantTime pending =
        timeline.instants().stream()
            .filter(instant -> instant.action().writesFiles() && !instant.isCompleted())
            .map(TimelineInstant::time)
            .findFirst()
            .orElse(null);
    return Stream.concat(rewritten, replaced)
        .filter(time -> pending == null || time.isBefore(pending))
        .reduce(InstantTime.ZERO, InstantTime::max);
  }
}
