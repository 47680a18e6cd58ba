package io.lake.table.spi.commit;

import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.session.CommitState;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps staged work from its arrival until it is published, however many writers there are. Its
 * state belongs in checkpoints.
 */
public final class CommitLedger {
  private final String tableId;
  private final List<PendingWork> unsealed = new ArrayList<>();
  private final NavigableMap<Long, List<PendingWork>> sealed = new TreeMap<>();
  private final Queue<List<PendingWork>> publishing = new ArrayDeque<>();
  private InstantTime dataVersion;
  private InstantTime released = InstantTime.ZERO;
  private Lineage lineage;

  /** The last instant of the lineage that is known to be published. */
  private InstantTime published;

  /**
   * @param recovered from {@link CommitSession#recovered}; null for a job that has no session left
   */
  public CommitLedger(byte @Nullable [] recovered) {
    CommitState start =
        recovered == null ? CommitState.of(List.of()) : CommitState.fromBytes(recovered);
    tableId = start.tableId();
    dataVersion = start.dataVersion();
    lineage = start.lineage();
    published = lineage.last();
  }

  /** Takes work that a writer has staged, and returns the epoch in which it did. */
  public synchronized long add(byte[] staged) {
    PendingWork work = PendingWork.fromBytes(staged);
    // The owner would take it for a repeat and skip it.
    if (!work.instant().isAfter(released)) {
      throw new IllegalStateException(
          "Files for instant %s arrived after instant %s was released."
              .formatted(work.instant(), released));
    }
    unsealed.add(work);
    lineage = lineage.through(work.instant());
    dataVersion = InstantTime.max(dataVersion, work.instant());
    return work.epoch();
  }

  /** Assigns the work so far to a checkpoint, and returns that checkpoint's state. */
  public synchronized byte[] seal(long checkpointId) {
    assignTo(checkpointId);
    List<PendingWork> pending = new ArrayList<>();
    publishing.forEach(pending::addAll);
    sealed.values().forEach(pending::addAll);
    return new CommitState(tableId, dataVersion, pending, lineage, published).toBytes();
  }

  /**
   * The work of a completed checkpoint and all before it, for {@link CommitSession#commit}. It
   * stays in the state until {@link #forgetOldest}.
   *
   * @param checkpointId {@link CommitSession#NO_BARRIER} for all work
   */
  public synchronized byte[] release(long checkpointId) {
    if (checkpointId == CommitSession.NO_BARRIER) {
      assignTo(Long.MAX_VALUE);
      return release(Long.MAX_VALUE);
    }
    SortedMap<Long, List<PendingWork>> completed = sealed.headMap(checkpointId, true);
    List<PendingWork> work = completed.values().stream().flatMap(List::stream).toList();
    completed.clear();
    publishing.add(work);
    work.forEach(part -> released = InstantTime.max(released, part.instant()));
    return CommitState.of(work).toBytes();
  }

  /** Drops the oldest release from the state, now that it is published. Any thread may call it. */
  public synchronized void forgetOldest() {
    publishing.remove().forEach(part -> published = InstantTime.max(published, part.instant()));
  }

  private void assignTo(long checkpointId) {
    if (!unsealed.isEmpty()) {
      sealed.put(checkpointId, carryRetractions(unsealed));
      unsealed.clear();
    }
  }

  /**
   * Moves each writer's last retraction file into a checkpoint's last instant. A writer that missed
   * the barrier of an aborted checkpoint ends the next checkpoint in an earlier instant than those
   * that saw the barrier, whose commit would otherwise replace its retractions.
   */
  private static List<PendingWork> carryRetractions(List<PendingWork> work) {
    InstantTime last =
        work.stream().map(PendingWork::instant).reduce(InstantTime.ZERO, InstantTime::max);
    Map<String, InstantTime> lastOfWriter = new HashMap<>();
    for (PendingWork part : work) {
      for (RetractionFile file : part.work().retractions()) {
        lastOfWriter.merge(InstantWriter.writerOf(file), part.instant(), InstantTime::max);
      }
    }
    List<PendingWork> carried = new ArrayList<>();
    for (PendingWork part : work) {
      StagedWork staged = part.work();
      if (part.instant().equals(last)
          || staged.retractions().stream()
              .noneMatch(
                  file -> part.instant().equals(lastOfWriter.get(InstantWriter.writerOf(file))))) {
        carried.add(part);
        continue;
      }
      StagedWork rest =
          new StagedWork(
              part.instant(), staged.files(), staged.tombstones(), staged.badRows(), List.of());
      if (!rest.isEmpty() || !part.tally().isEmpty()) {
        carried.add(new PendingWork(part.epoch(), rest, Map.of(), part.tally()));
      }
      carried.add(
          new PendingWork(
              part.epoch(),
              new StagedWork(last, List.of(), List.of(), List.of(), staged.retractions())));
    }
    return List.copyOf(carried);
  }
}
