package io.lake.table.internal.scan;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.scan.TableView.FileGroup;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the files that hold the changes between an earlier instant and a snapshot. */
final class ChangeFinder {
  private final TableSnapshot snapshot;
  private final TableView view;
  private final InstantTime after;
  private final boolean deletes;
  private final boolean lastWriteWins;

  /** Whether every file written in the range is still there. */
  private final boolean uncleaned;

  ChangeFinder(TableSnapshot snapshot, InstantTime after, boolean deletes) throws IOException {
    this.snapshot = snapshot;
    this.view = snapshot.view();
    this.after = after;
    this.deletes = deletes;
    this.lastWriteWins = snapshot.mergeRules().equals(MergeRules.COMMIT_TIME);
    this.uncleaned = !after.isBefore(snapshot.earliestRetained());
    InstantTime last = snapshot.time();
    if (last != null && last.isBefore(after)) {
      throw new LakeException(
          "The range of changes ends at " + last + ", before its start " + after + ". Swap them.");
    }
    if (deletes) {
      snapshot.requireRetained(after);
      view.requireNotUndone(after);
      view.requireEveryDeleteAfter(after);
    } else {
      snapshot.requireNotUndone(after);
    }
  }

  List<GroupRead> find(List<FileGroup> groups) throws IOException {
    List<GroupRead> reads = new ArrayList<>();
    for (FileGroup group : groups) {
      List<DataFile> written = writtenInRange(group);
      boolean replaced = group.replacedAt() != null && inRange(group.replacedAt());
      if (written.isEmpty() && !replaced) {
        continue;
      }
      if (lastWriteWins
          && uncleaned
          && !replaced
          && !snapshot.definition().isRewrittenAfter(after)
          && written.stream().allMatch(DataFile::isLog)) {
        reads.add(
            GroupRead.of(snapshot.definition(), new FileSlice(group.id(), null, written), null));
      } else {
        FileSlice before = deletes ? view.slice(group, after) : null;
        reads.add(GroupRead.of(snapshot.definition(), view.slice(group, snapshot.time()), before));
      }
    }
    snapshot.requireMergeable(
        reads.stream()
            .flatMap(
                read -> Stream.concat(Stream.of(read.slice()), Stream.ofNullable(read.before())))
            .toList());
    return reads;
  }

  /** The files that may hold a change of the range. */
  private List<DataFile> writtenInRange(FileGroup group) throws IOException {
    List<DataFile> written = new ArrayList<>();
    for (DataFile file : group.files()) {
      boolean mayChangeRows =
          file.isLog()
              ? view.features().appendsToLogs() || inRange(file.instant())
              : inRange(file.instant()) && !changesNothing(file, group);
      if (mayChangeRows) {
        written.add(file);
      }
    }
    return written;
  }

  /**
   * Whether a base file only repeats logs that are still there, or opens its group with no rows.
   */
  private boolean changesNothing(DataFile base, FileGroup group) throws IOException {
    if (!uncleaned || snapshot.definition().type() != TableDefinition.Type.MERGE_ON_READ) {
      return false;
    }
    boolean first =
        group.files().stream().noneMatch(file -> file.instant().isBefore(base.instant()));
    return (first && base.records() == 0) || view.commits().isCompaction(base.instant());
  }

  private boolean inRange(InstantTime time) {
    InstantTime last = snapshot.time();
    return time.isAfter(after) && (last == null || !time.isAfter(last));
  }
}
