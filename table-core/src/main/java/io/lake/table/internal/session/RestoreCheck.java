package io.lake.table.internal.session;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.StreamCommits;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a checkpoint from which a job would skip rows, or append or count them twice. It runs
 * before the checkpoint's work is published, so a refusal changes nothing.
 */
record RestoreCheck(TableOwner owner, TableState state, Intent intent) {

  /**
   * With no checkpoint, the job may still be one that Flink has started over after it committed.
   */
  void run(@Nullable CommitState checkpoint, Lineage lineage) {
    StreamCommits.Standing standing;
    if (checkpoint == null) {
      standing = state.streamCommits().standingOf(lineage.id(), InstantTime.ZERO);
    } else if (!checkpoint.tableId().equals(owner.tableId())) {
      if (hadRows(checkpoint)) {
        throw owner.refusal(
            " is not the table that the checkpoint was writing to: it has been deleted and made again. It lacks the rows from before the checkpoint. Put the old table back, or start without state and replay the input.");
      }
      return;
    } else {
      standing = standingOf(checkpoint);
    }
    if (standing == StreamCommits.Standing.ABANDONED) {
      throw owner.refusal(
          " lacks rows that the job had read before the restored checkpoint: they were rolled back, or a job has since gone back to an older checkpoint. Going on would skip them. Restore a checkpoint from before those rows or the one that wrote last, or start without state and replay the input.");
    }
    String harm =
        standing == StreamCommits.Standing.BEHIND && intent.input() == null ? harmOfReplay() : null;
    if (harm != null) {
      throw owner.refusal(
          " has rows that the job read after the restored checkpoint. "
              + harm
              + " Restore the job's newest checkpoint or savepoint, or first take the table back"
              + (checkpoint == null ? "" : " to commit " + checkpoint.dataVersion())
              + " with `lake restore` or `lake rollback`.");
    }
  }

  /** Null if the table converges when rows come a second time. */
  private @Nullable String harmOfReplay() {
    TableDefinition table = owner.definition();
    if (table.isAppendOnly()) {
      return "It has no key, so they would be appended twice.";
    }
    if (table.schema().getFields().stream()
        .anyMatch(column -> ColumnRule.of(column).merge() == ColumnRule.Merge.SUM)) {
      return "It keeps a sum, so they would be counted twice.";
    }
    boolean outlivesDeletes =
        ColumnRule.mergesRows(table.schema()) || intent.has(Intent.Trait.UNORDERED_ROWS);
    return table.orderingField() != null && outlivesDeletes
        ? "Its ordering field would drop their deletes as stale, but not the values that those deletes had removed."
        : null;
  }

  private static boolean hadRows(CommitState checkpoint) {
    return !checkpoint.pending().isEmpty() || !checkpoint.lineage().last().equals(InstantTime.ZERO);
  }

  private StreamCommits.Standing standingOf(CommitState checkpoint) {
    // Work that is still to be published says nothing yet, and is refused if other rows have come
    // since.
    InstantTime published =
        checkpoint.pending().stream()
            .filter(work -> state.wasPublished(work.epoch(), work.instant()))
            .map(PendingWork::instant)
            .reduce(checkpoint.previous(), InstantTime::max);
    if (!checkpoint.lineage().id().isEmpty() && state.streamCommits().remembers(published)) {
      return state.streamCommits().standingOf(checkpoint.lineage().id(), published);
    }
    return byTimeline(checkpoint.dataVersion());
  }

  /** For a checkpoint whose lineage is not known. Every later commit may then be the job's own. */
  private StreamCommits.Standing byTimeline(InstantTime version) {
    if (!version.isBefore(state.mark(Edit.Mark.DATA_VERSION))) {
      return StreamCommits.Standing.CURRENT;
    }
    if (!version.isAfter(state.mark(Edit.Mark.ARCHIVED_THROUGH))
        && !state.mark(Edit.Mark.ARCHIVED_THROUGH).equals(InstantTime.ZERO)) {
      return StreamCommits.Standing.BEHIND;
    }
    List<TimelineInstant> since =
        state.timeline().instants().stream()
            .filter(
                instant ->
                    !instant.time().isBefore(version)
                        && instant.isCompleted()
                        && (instant.action().writesFiles() || isUndo(instant)))
            .toList();
    // The checkpoint's last commit comes first, unless it is gone.
    if (!since.isEmpty() && isUndo(since.get(0)) && since.get(0).time().isAfter(version)) {
      return StreamCommits.Standing.ABANDONED;
    }
    return since.stream()
            .anyMatch(
                instant ->
                    instant.time().isAfter(version)
                        && instant.action() == Commit.actionFor(owner.definition()))
        ? StreamCommits.Standing.BEHIND
        : StreamCommits.Standing.CURRENT;
  }

  private static boolean isUndo(TimelineInstant instant) {
    return instant.action() == Action.ROLLBACK || instant.action() == Action.RESTORE;
  }
}
