package io.lake.table.internal.compact;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Retractions;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.Tally;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Plans the commits that publish only base files: those of a copy-on-write table, a first bulk
 * load, an overwrite, and the removal of rows from an append-only table. A plan exists only in
 * memory, and its file groups must be in no other plan until it completes.
 */
public final class BaseFileCommits {
  /** Few, as the stream's next rows show only after the merge. */
  private static final int OUTDATED_PER_MERGE = 32;

  private final TableOwner owner;

  public BaseFileCommits(TableOwner owner) {
    this.owner = owner;
  }

  /**
   * Whether the logs that wait would make up most of a merge's work. Until then, a slow merge only
   * takes more commits at once, and slowing the writers would not speed it up.
   */
  public static boolean isBehind(TableState state, long targetFileBytes) {
    HiddenLogs waiting = state.waitingLogs();
    long logRows = waiting.logs().stream().mapToLong(log -> log.file().estimatedRecords()).sum();
    long baseRows =
        rewrites(state, waiting).stream()
            .flatMap(rewrite -> rewrite.inputs().stream())
            .mapToLong(FileSlice::baseRows)
            .sum();
    // The target is a size before compression, so this is about two full file groups.
    return waiting.bytes() > targetFileBytes / 2 && logRows > baseRows;
  }

  /**
   * Plans one commit of all logs that wait, and of some groups that lack pending columns. Empty if
   * there is neither, or if no time is free.
   */
  public Optional<RewritePlan> planWaiting() throws IOException {
    return owner.exclusively(
        state -> {
          HiddenLogs waiting = state.waitingLogs();
          Set<FileGroupId> logged = waiting.byGroup().keySet();
          List<Rewrite> rewrites = new ArrayList<>(rewrites(state, waiting));
          state.slicesWithOldColumns().stream()
              .filter(
                  slice -> owner.definition().mergesOnWrite() && !logged.contains(slice.group()))
              .limit(OUTDATED_PER_MERGE)
              .forEach(slice -> rewrites.add(Rewrite.of(slice, HiddenLogs.NONE)));
          return rewrites.isEmpty()
              ? Optional.empty()
              : owner.times().nextForService().map(time -> planWaiting(time, rewrites, waiting));
        });
  }

  /**
   * Plans the one commit of a statement, whose input has ended. Nothing of it is durable before
   * that commit, so a statement that fails leaves the table as it was. No log may be waiting.
   */
  public RewritePlan planStatement(
      List<PendingWork> work, Intent.@Nullable Overwrite overwrite, Committer committer)
      throws IOException {
    return owner.exclusively(
        state -> {
          TableDefinition table = owner.definition();
          List<WrittenFile> files = PendingWork.filesOf(work);
          Set<FileGroupId> replaced =
              new LinkedHashSet<>(
                  overwrite == null ? List.of() : replacedBy(overwrite, state, table, files));
          boolean replacesAll = overwrite != null && overwrite.coversTable(table);
          // An append-only table's files are base files already, and bear the time of their commit.
          boolean ready = table.isAppendOnly() && !work.isEmpty();
          InstantTime time = ready ? work.get(0).instant() : owner.nextCommandTime();
          HiddenLogs logs =
              ready
                  ? HiddenLogs.NONE
                  : new HiddenLogs(
                      files.stream()
                          .filter(file -> !replaced.contains(file.file().group()))
                          .toList());
          List<Rewrite> rewrites = new ArrayList<>(rewrites(state, logs));
          RowRemoval removal = new RowRemoval(owner, state, time);
          if (ready) {
            removal.delete(files.stream().filter(written -> written.file().isLog()).toList());
            rewrites.addAll(removal.rewrites());
            replaced.addAll(removal.replaced());
          }
          if (overwrite != null) {
            Set<FileGroupId> rewritten = logs.byGroup().keySet();
            LoggedGroup.linkedToOverwrite(state, table).stream()
                .filter(
                    slice ->
                        !replaced.contains(slice.group()) && !rewritten.contains(slice.group()))
                .forEach(slice -> rewrites.add(Rewrite.of(slice, HiddenLogs.NONE)));
          }
          return new RewritePlan(
              time,
              rewrites,
              (current, completion, baseFiles) -> {
                WriteAccess.checkTimeline(owner.storage(), current);
                Transaction transaction =
                    new Transaction().edit(new Edit.SetMark(Edit.Mark.DATA_VERSION, time));
                if (replacesAll && !current.tombstones().isEmpty()) {
                  transaction.edit(new Edit.RetireTombstones(time, current.tombstones()));
                }
                transaction.edit(new Edit.EndJob(owner.holder().id()));
                Retractions.record(work, current, transaction);
                List<FileChange> moves = Committer.record(work, transaction);
                Committer.recordPositions(work, current, transaction);
                committer.recordLineage(work, transaction);
                if (work.isEmpty()) {
                  transaction.edit(new Edit.Published(owner.epoch(), time));
                  if (replacesAll && !current.retractions().isEmpty()) {
                    transaction.edit(new Edit.HoldRetractions(time, List.of()));
                  }
                }
                List<WrittenFile> committed =
                    new ArrayList<>(ready ? removal.toCommit(baseFiles) : baseFiles);
                files.stream()
                    .filter(written -> ready && !written.file().isLog())
                    .forEach(committed::add);
                Action action =
                    overwrite == null && !ready ? Commit.actionFor(table) : Action.REPLACE_COMMIT;
                Commit commit =
                    new Commit(
                        TimelineInstant.completed(time, action, completion),
                        ready
                            ? RowRemoval.operationOf(overwrite, table, files)
                            : operationOf(overwrite, table, files),
                        committed,
                        List.copyOf(replaced),
                        Tally.of(work));
                owner.publish(commit.addTo(transaction, moves, owner, current));
              });
        });
  }

  /**
   * For a command: removes the rows of some partitions or of all, and returns whether there was a
   * file to remove.
   */
  public boolean drop(Intent.Overwrite partitions, long memoryBytes) throws IOException {
    new Compactions(owner).finishPending(memoryBytes);
    boolean any =
        !owner
            .exclusively(state -> replacedBy(partitions, state, owner.definition(), List.of()))
            .isEmpty();
    if (any || partitions.coversTable(owner.definition())) {
      // A stopped job's staged work rests on rows that are about to go, so its times are free.
      owner.times().settleAll();
      new Compactions(owner).finishPending(memoryBytes);
      planStatement(List.of(), partitions, new Committer(owner)).run(owner, memoryBytes);
    }
    return any;
  }

  private RewritePlan planWaiting(InstantTime time, List<Rewrite> rewrites, HiddenLogs waiting) {
    return new RewritePlan(
        time,
        rewrites,
        (current, completion, baseFiles) -> {
          Transaction transaction = new Transaction();
          List<String> logs = waiting.logs().stream().map(WrittenFile::stagedPath).toList();
          logs.forEach(path -> transaction.edit(new Edit.DropWaitingLog(path)));
          TimelineInstant instant = TimelineInstant.completed(time, Action.COMMIT, completion);
          owner.publish(
              new Commit(instant, "UPSERT", baseFiles, List.of(), Tally.ofLogs(waiting.logs()))
                  .addTo(transaction, List.of(), owner, current)
                  .then(logs.stream().map(FileChange::delete).toList()));
        });
  }

  private static List<Rewrite> rewrites(TableState state, HiddenLogs logs) {
    InstantTime now = state.mark(Edit.Mark.LAST_TIME);
    return logs.byGroup().entrySet().stream()
        .map(
            group ->
                Rewrite.of(
                    group.getValue().onTopOf(List.of(state.sliceAsOf(group.getKey(), now))).get(0),
                    group.getValue()))
        .toList();
  }

  static String operationOf(
      Intent.@Nullable Overwrite overwrite, TableDefinition table, List<WrittenFile> files) {
    if (overwrite == null) {
      return "UPSERT";
    }
    return overwrite.coversTable(table)
        ? "INSERT_OVERWRITE_TABLE"
        : files.isEmpty() ? "DELETE_PARTITION" : "INSERT_OVERWRITE";
  }

  /** The live groups that end, given the files that the statement wrote. */
  public static List<FileGroupId> replacedBy(
      Intent.Overwrite overwrite,
      TableState state,
      TableDefinition table,
      List<WrittenFile> files) {
    Set<FileGroupId> live =
        state.slices().stream()
            .map(FileSlice::group)
            .collect(Collectors.toCollection(TreeSet::new));
    // A live group has a file only to delete keys that moved out of it.
    Set<String> written =
        files.stream()
            .map(file -> file.file().group())
            .filter(group -> !live.contains(group))
            .map(FileGroupId::partition)
            .collect(Collectors.toSet());
    Predicate<String> matches = new PartitionPaths(table).having(overwrite.partition());
    return live.stream()
        .filter(
            group ->
                matches.test(group.partition())
                    && (!overwrite.sparesUnwritten(table) || written.contains(group.partition())))
        .toList();
  }
}
