package io.lake.table.internal.owner;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Publishes staged work, each instant once. The logs of a copy-on-write table become durable here,
 * but stay hidden until they are merged.
 */
public final class Committer {
  private final TableOwner owner;

  /** Null unless the job takes checkpoints. */
  private @Nullable Lineage lineage;

  private boolean firstOfSession = true;

  public Committer(TableOwner owner) {
    this.owner = owner;
  }

  /**
   * Records the commits from now on as those of a job with checkpoints, which stands where the
   * lineage says.
   */
  public void follow(Lineage from) {
    lineage = from;
  }

  /** Records in a transaction that the instants of the work are the lineage's next. */
  public void recordLineage(List<PendingWork> work, Transaction transaction) {
    for (InstantTime time : work.stream().map(PendingWork::instant).distinct().sorted().toList()) {
      if (lineage != null) {
        transaction.edit(
            new Edit.AddStreamCommit(time, lineage.id(), lineage.last(), firstOfSession));
        lineage = lineage.through(time);
        firstOfSession = false;
      }
    }
  }

  /**
   * Gives a new table an empty commit, as Hudi trusts any file that is older than the first one.
   */
  public void ensureFirstCommit() throws IOException {
    owner.runExclusively(
        state -> {
          if (state.schema().isEmpty()) {
            Transaction transaction =
                new Transaction().edit(new Edit.SetSchema(owner.definition().schema()));
            owner.publish(
                addCommit(state, owner.times().reserve(), transaction, List.of(), List.of()));
          }
        });
  }

  /**
   * Publishes, oldest first, the instants that the table does not have yet. The work must be all
   * that its instants will ever have.
   *
   * @return how many instants were published
   */
  public int commit(List<PendingWork> pending) throws IOException {
    return commit(pending, false);
  }

  /**
   * The same for all that is left of a job's input, as one entry that also records the job's end.
   */
  public int commitAndEndJob(List<PendingWork> pending) throws IOException {
    return commit(pending, true);
  }

  private int commit(List<PendingWork> pending, boolean endsJob) throws IOException {
    return owner.exclusively(
        state -> {
          List<PendingWork> work = unpublished(state, pending);
          pending.stream()
              .filter(part -> state.wasPublished(part.epoch(), part.instant()))
              .forEach(part -> lineage = lineage == null ? null : lineage.through(part.instant()));
          Map<InstantTime, List<PendingWork>> byInstant =
              work.stream()
                  .collect(
                      Collectors.groupingBy(
                          PendingWork::instant, TreeMap::new, Collectors.toList()));
          for (PendingWork part : work) {
            if (!owner.times().isFree(part.instant())) {
              throw unpublishable(part, "the table has been changed since");
            }
          }
          if (!endsJob && work.stream().allMatch(part -> part.positions().isEmpty())) {
            for (List<PendingWork> parts : byInstant.values()) {
              owner.publish(transactionOf(state, List.of(parts)));
            }
          } else {
            // Only the last instant ends at the input's position, so a crash must not part them.
            Transaction transaction = transactionOf(state, byInstant.values());
            owner.publish(
                endsJob ? transaction.edit(new Edit.EndJob(owner.holder().id())) : transaction);
          }
          return byInstant.size();
        });
  }

  private Transaction transactionOf(TableState state, Collection<List<PendingWork>> instants)
      throws IOException {
    List<PendingWork> work = instants.stream().flatMap(List::stream).toList();
    Transaction transaction = new Transaction();
    Retractions.record(work, state, transaction);
    // With no log to merge, no later commit would cover the positions, tombstones and retractions,
    // and a restore could not tell which side of its savepoint they are on.
    boolean hidden =
        owner.definition().mergesOnWrite()
            && (!PendingWork.filesOf(work).isEmpty() || state.waitingSince().isPresent());
    for (List<PendingWork> parts : instants) {
      InstantTime time = parts.get(0).instant();
      List<FileChange> moves = record(parts, transaction);
      if (hidden) {
        addHidden(time, transaction, PendingWork.filesOf(parts), moves);
      } else {
        addCommit(state, time, transaction, parts, moves);
      }
    }
    recordLineage(work, transaction);
    recordPositions(work, state, transaction);
    return transaction;
  }

  /**
   * The work that the table lacks. It is checked before any entry is created, since an entry
   * promises that its files can be moved.
   */
  public List<PendingWork> unpublished(TableState state, List<PendingWork> pending)
      throws IOException {
    List<PendingWork> work =
        pending.stream().filter(part -> !state.wasPublished(part.epoch(), part.instant())).toList();
    if (!work.isEmpty()) {
      WriteAccess.checkTimeline(owner.storage(), state);
      checkStaged(state, work);
    }
    return work;
  }

  /**
   * Records in a transaction that the work is published, and returns the moves of all but its data
   * files.
   */
  public static List<FileChange> record(List<PendingWork> work, Transaction transaction) {
    work.stream()
        .map(part -> new Edit.Published(part.epoch(), part.instant()))
        .distinct()
        .sorted(Comparator.comparing(Edit.Published::time))
        .forEach(transaction::edit);
    List<FileChange> moves = new ArrayList<>();
    for (PendingWork part : work) {
      for (TombstoneFile file : part.work().tombstones()) {
        transaction.edit(new Edit.AddTombstones(file));
        moves.add(FileChange.move(part.stagedPath(file.name()), file.path()));
      }
      part.work()
          .badRows()
          .forEach(file -> moves.add(FileChange.move(part.stagedPath(file.name()), file.path())));
    }
    return moves;
  }

  /**
   * Records in a transaction how far the work takes the table's inputs, if it says so, and the
   * statements that it holds.
   */
  public static void recordPositions(
      List<PendingWork> work, TableState state, Transaction transaction) {
    List<PendingWork> inOrder =
        work.stream().sorted(Comparator.comparing(PendingWork::instant)).toList();
    Map<String, String> positions = new HashMap<>();
    inOrder.forEach(part -> positions.putAll(Receipts.record(part, state, transaction)));
    if (positions.isEmpty()) {
      return;
    }
    InstantTime last = inOrder.get(inOrder.size() - 1).instant();
    inOrder.stream()
        .map(PendingWork::instant)
        .distinct()
        .filter(last::isAfter)
        .forEach(time -> transaction.edit(new Edit.MovePositions(time, Map.of(), false)));
    transaction.edit(new Edit.MovePositions(last, positions, true));
  }

  private Transaction addCommit(
      TableState state,
      InstantTime time,
      Transaction transaction,
      List<PendingWork> work,
      List<FileChange> otherMoves)
      throws IOException {
    TableDefinition table = owner.definition();
    TimelineInstant completed =
        TimelineInstant.completed(time, Commit.actionFor(table), time.plusMillis(1));
    owner.times().markUsed(completed.completedAt());
    transaction.edit(new Edit.SetMark(Edit.Mark.DATA_VERSION, time));
    return new Commit(
            completed,
            table.isAppendOnly() ? "INSERT" : "UPSERT",
            PendingWork.filesOf(work),
            List.of(),
            Tally.of(work))
        .addTo(transaction, otherMoves, owner, state);
  }

  private void addHidden(
      InstantTime time,
      Transaction transaction,
      List<WrittenFile> logs,
      List<FileChange> otherMoves) {
    owner.times().markUsed(time);
    List<FileChange> moves = new ArrayList<>(otherMoves);
    for (WrittenFile log : logs) {
      String path =
          HiddenLogs.DIRECTORY + log.stagedPath().substring(log.stagedPath().lastIndexOf('/'));
      moves.add(FileChange.move(log.stagedPath(), path));
      transaction.edit(
          new Edit.AddWaitingLog(
              new WrittenFile(path, log.file(), log.inserts(), log.updates(), log.deletes()),
              owner.clock().millis()));
    }
    if (!moves.isEmpty()) {
      FileChange last = moves.remove(moves.size() - 1);
      transaction.then(moves).commitPoint(last);
    }
    transaction
        .edit(new Edit.SetMark(Edit.Mark.DATA_VERSION, time))
        .edit(new Edit.SetMark(Edit.Mark.LAST_TIME, time));
  }

  private void checkStaged(TableState state, List<PendingWork> work) throws IOException {
    Map<String, Long> staged = new HashMap<>();
    for (long epoch : work.stream().map(PendingWork::epoch).distinct().toList()) {
      String directory = Staging.directoryOf(epoch);
      owner
          .storage()
          .list(directory)
          .forEach(child -> staged.put(directory + "/" + child.name(), child.length()));
    }
    for (PendingWork part : work) {
      // The work placed its keys by an index that a later change to the rows has made wrong.
      if (state.lastWritingEpoch() > part.epoch()) {
        throw unpublishable(part, "the table has been changed since");
      }
      for (Map.Entry<String, Long> file : part.stagedFiles().entrySet()) {
        if (!file.getValue().equals(staged.get(file.getKey()))) {
          throw unpublishable(part, "its staged file " + file.getKey() + " is gone or damaged");
        }
      }
    }
  }

  private LakeException unpublishable(PendingWork part, String reason) throws IOException {
    // A fenced owner's view proves nothing, and its job may well go on after a restart.
    owner.checkNotFenced();
    if (owner.holder().recovery() != Job.Recovery.CHECKPOINT) {
      return owner.refusal(
          ": the job's rows cannot be committed: "
              + reason
              + ". None of them is in the table. Run the job again.");
    }
    return owner.refusal(
        ": the checkpoint holds the rows of instant "
            + part.instant()
            + ", which cannot be committed: "
            + reason
            + ". Going on would lose them. Restore the checkpoint of the job that wrote last, or start without state and replay the input from an earlier point.");
  }
}
