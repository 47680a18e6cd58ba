package io.lake.table.internal.admin;

import io.lake.LakeException;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.JournalEnd;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.Retractions;
import io.lake.table.internal.owner.SchemaCommits;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.InstantFiles;
import io.lake.table.internal.retention.Partitions;
import io.lake.table.internal.retention.Savepoints;
import io.lake.table.internal.retention.TombstoneCompactor;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataFiles;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Rolls back the newest commit, or restores a savepoint. Actions are removed newest first, each by
 * its own entry, so that a reader always sees a snapshot that once was the table. An interrupted
 * restore is finished by running it again.
 */
public final class Undo {

  /** An action to remove, with the data files that it wrote. */
  public record Step(TimelineInstant instant, List<DataFile> files) {}

  private final TableOwner owner;

  public Undo(TableOwner owner) {
    this.owner = owner;
  }

  /** What restoring a savepoint removes, newest first. */
  public static List<Step> planRestore(Storage storage, TableState state, InstantTime savepoint)
      throws IOException {
    return after(storage, state, Savepoints.find(storage, state, savepoint).time());
  }

  /**
   * What rolling back the newest commit of rows removes: later compactions, and last the commit.
   */
  public static List<Step> planRollback(
      Storage storage, TableState state, @Nullable InstantTime expected) throws IOException {
    List<TimelineInstant> commits = state.timeline().commits();
    int position = commits.size() - 1;
    while (position > 0 && !changesRows(storage, commits.get(position))) {
      position--;
    }
    TimelineInstant newest = commits.get(position);
    if (expected != null && !expected.equals(newest.time())) {
      throw refusal(
          storage,
          "only the newest commit, "
              + newest.time()
              + ", can be rolled back. Roll back one commit at a time, or restore a savepoint");
    }
    if (newest.equals(commits.get(0))) {
      throw refusal(
          storage,
          "there is no commit to roll back, as "
              + newest.time()
              + " is the first on the active timeline");
    }
    InstantTime target = newest.time().plusMillis(-1);
    InstantTime previous = commits.get(position - 1).time();
    if (target.isBefore(state.mark(Edit.Mark.EARLIEST_RETAINED))
        && !state.savepoints().contains(previous)) {
      throw refusal(
          storage,
          "the files from before commit "
              + newest.time()
              + " have been cleaned, so it cannot be rolled back. Restore a savepoint instead");
    }
    return after(storage, state, target);
  }

  /**
   * What a rollback removes if the journal ends in an entry with these edits, which no reader has
   * seen. None if it goes past them.
   */
  public static List<Step> planGivingUp(List<Edit> unseen, @Nullable InstantTime expected) {
    List<TimelineInstant> commits = JournalEnd.commitsIn(unseen);
    return expected != null && commits.stream().noneMatch(commit -> commit.time().equals(expected))
        ? List.of()
        : commits.stream().map(commit -> new Step(commit, List.of())).toList();
  }

  private static boolean changesRows(Storage storage, TimelineInstant commit) throws IOException {
    return commit.action() == Action.REPLACE_COMMIT
        ? !MetadataReader.read(storage, Staging.pathOf(commit))
            .path("operationType")
            .asText()
            .equals(Commit.CLUSTER)
        : commit.action() != Action.COMPACTION && !SchemaCommits.isSchemaCommit(storage, commit);
  }

  private static List<Step> after(Storage storage, TableState state, InstantTime target)
      throws IOException {
    if (state.waitingSince().isPresent()) {
      throw refusal(
          storage,
          "a stopped job left rows that wait to be merged. Run `lake compact` first, which commits them");
    }
    Optional<String> rewritten = state.schema().flatMap(ColumnHistory::rewrittenAt);
    if (rewritten.filter(time -> target.isBefore(new InstantTime(time))).isPresent()) {
      throw refusal(
          storage,
          "a column was renamed or filled at "
              + rewritten.get()
              + ", and the earlier files lack it, so the table cannot go back before that."
              + " Read the earlier rows as of their instant, and write them with INSERT OVERWRITE");
    }
    for (InstantTime savepoint : state.savepoints()) {
      if (savepoint.isAfter(target)) {
        throw refusal(
            storage,
            "this would destroy the savepoint at " + savepoint + ". Delete that savepoint first");
      }
    }
    Map<InstantTime, List<DataFile>> files =
        state.files().stream().collect(Collectors.groupingBy(DataFile::instant));
    List<Step> steps = new ArrayList<>();
    for (TimelineInstant instant : state.timeline().instants()) {
      if (instant.action().writesFiles()
          && instant.time().isAfter(target)
          && !SchemaCommits.isSchemaCommit(storage, instant)) {
        steps.add(new Step(instant, files.getOrDefault(instant.time(), List.of())));
      }
    }
    steps.sort(Comparator.comparing((Step step) -> step.instant().time()).reversed());
    return steps;
  }

  public List<Step> rollback(@Nullable InstantTime expected) throws IOException {
    return owner.exclusively(
        state -> {
          List<Step> unfinished = planGivingUp(owner.givenUp(), expected);
          if (!unfinished.isEmpty()) {
            dropRowsOfMerge(state);
            return unfinished;
          }
          List<Step> steps = planRollback(owner.storage(), state, expected);
          Step commit = steps.get(steps.size() - 1);
          InstantTime time = removeAll(state, steps, commit.instant().time().plusMillis(-1));
          record(
              time,
              Action.ROLLBACK,
              MetadataFiles.rollbackPlan(describe(commit)),
              MetadataFiles.rollback(time, describe(commit)));
          return steps;
        });
  }

  /**
   * The rows of a merge that cannot be published go with it, or the next merge would be stuck the
   * same way.
   */
  private void dropRowsOfMerge(TableState state) throws IOException {
    if (owner.givenUp().stream().anyMatch(Edit.DropWaitingLog.class::isInstance)) {
      owner.times().settleAll();
      InstantTime time = owner.nextCommandTime();
      Transaction transaction = changeOfRows(time);
      List<FileChange> deletes =
          new ArrayList<>(forgetAfter(commitBefore(state, time), state, transaction));
      for (WrittenFile log : state.waitingLogs().logs()) {
        transaction.edit(new Edit.DropWaitingLog(log.stagedPath()));
        deletes.add(FileChange.delete(log.stagedPath()));
      }
      owner.publish(transaction.then(deletes));
    }
  }

  public List<Step> restore(InstantTime savepoint) throws IOException {
    return owner.exclusively(
        state -> {
          List<Step> steps = planRestore(owner.storage(), state, savepoint);
          if (!steps.isEmpty()) {
            InstantTime time = removeAll(state, steps, savepoint);
            List<MetadataFiles.Undone> undone = steps.stream().map(this::describe).toList();
            record(
                time,
                Action.RESTORE,
                MetadataFiles.restorePlan(savepoint, undone),
                MetadataFiles.restore(time, undone));
          }
          return steps;
        });
  }

  /** Returns the time of the action that undoes the steps. */
  private InstantTime removeAll(TableState state, List<Step> steps, InstantTime target)
      throws IOException {
    // A stopped job's staged work rests on rows that are about to go, so its times are free.
    owner.times().settleAll();
    InstantTime time = owner.nextCommandTime();
    // Snapshots between the target and the earliest retained time are partly cleaned. They go in
    // one entry, so that Lake's readers never see one.
    InstantTime whole = state.mark(Edit.Mark.EARLIEST_RETAINED);
    for (int i = 0; i < steps.size(); i++) {
      if (!steps.get(i).instant().time().isAfter(whole)) {
        remove(state, steps.subList(i, steps.size()), time, Optional.of(target));
        break;
      }
      remove(state, List.of(steps.get(i)), time, Optional.empty());
    }
    return time;
  }

  private void remove(
      TableState state,
      List<Step> steps,
      InstantTime undoTime,
      Optional<InstantTime> earliestRetained)
      throws IOException {
    InstantTime oldest = steps.get(steps.size() - 1).instant().time();
    Transaction transaction = changeOfRows(undoTime);
    earliestRetained.ifPresent(
        time -> transaction.edit(new Edit.SetMark(Edit.Mark.EARLIEST_RETAINED, time)));
    // A commit of merged logs is later than their tombstones, so the cut is at the commit before
    // it.
    List<FileChange> deletes = forgetAfter(commitBefore(state, oldest), state, transaction);
    transaction.commitPoint(InstantFiles.delete(steps.get(0).instant()));
    for (Step step : steps) {
      TimelineInstant instant = step.instant();
      transaction.edit(new Edit.DropInstant(instant.time(), instant.action()));
      step.files()
          .forEach(file -> transaction.edit(new Edit.DropFile(file.partition(), file.name())));
      transaction
          .then(InstantFiles.delete(instant))
          .then(step.files().stream().map(file -> FileChange.delete(file.path())).toList())
          .then(InstantFiles.delete(InstantFiles.inflight(instant)))
          .then(InstantFiles.delete(InstantFiles.requested(instant)));
    }
    owner.publish(transaction.then(deletes));
  }

  private Transaction changeOfRows(InstantTime time) {
    return new Transaction()
        .edit(new Edit.Published(owner.epoch(), time))
        .edit(new Edit.SetMark(Edit.Mark.DATA_VERSION, time))
        .edit(new Edit.SetMark(Edit.Mark.LAST_TIME, time));
  }

  /**
   * Drops the positions, tombstones and retractions of later instants. Returns the deletes, which
   * must come last.
   */
  private List<FileChange> forgetAfter(InstantTime kept, TableState state, Transaction transaction)
      throws IOException {
    if (state.positions().movedAfter(kept)) {
      transaction.edit(new Edit.DropPositions(kept));
    }
    if (state.streamCommits().anyAfter(kept)) {
      transaction.edit(new Edit.DropStreamCommits(kept));
    }
    List<FileChange> deletes = new ArrayList<>(Retractions.dropAfter(kept, state, transaction));
    deletes.addAll(
        new TombstoneCompactor(owner)
            .rewrite(
                TombstoneCompactor.reviveAfter(kept, state, transaction).stream()
                    .filter(file -> file.newest().isAfter(kept))
                    .toList(),
                time -> !time.isAfter(kept),
                transaction));
    return deletes;
  }

  /** A change of schema does not count, as logs may have waited across it. */
  private InstantTime commitBefore(TableState state, InstantTime time) throws IOException {
    List<TimelineInstant> commits = state.timeline().commits();
    for (int i = commits.size() - 1; i >= 0; i--) {
      TimelineInstant commit = commits.get(i);
      if (commit.time().isBefore(time) && !SchemaCommits.isSchemaCommit(owner.storage(), commit)) {
        return commit.time();
      }
    }
    return state.mark(Edit.Mark.ARCHIVED_THROUGH);
  }

  private void record(InstantTime time, Action action, byte[] plan, byte[] metadata)
      throws IOException {
    TimelineInstant completed = TimelineInstant.completed(time, action, owner.nextCommandTime());
    Staging staging = owner.staging();
    owner.publish(
        new Transaction()
            .edit(new Edit.PutInstant(completed, owner.clock().millis(), List.of()))
            .then(staging.stage(InstantFiles.requested(completed), plan))
            .then(staging.stage(InstantFiles.inflight(completed), new byte[0]))
            .commitPoint(staging.stage(completed, metadata)));
  }

  private MetadataFiles.Undone describe(Step step) {
    String root = owner.storage().location();
    return new MetadataFiles.Undone(
        step.instant(),
        Partitions.group(
            step.files().stream().map(DataFile::path).toList(), path -> root + "/" + path));
  }

  private static LakeException refusal(Storage storage, String reason) {
    return new LakeException("Table " + storage.location() + ": " + reason + ".");
  }
}
