package io.lake.table.internal.session;

import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The committer's record of staged work, from its arrival until it is known to be published. It
 * does not depend on how many writers there are.
 */
public final class WorkLedger {
  private final String tableId;
  private final List<PendingWork> unsealed = new ArrayList<>();
  private final NavigableMap<Long, List<PendingWork>> sealed = new TreeMap<>();
  private final List<PendingWork> publishing = new ArrayList<>();
  private InstantTime dataVersion;
  private InstantTime released = InstantTime.ZERO;

  private Lineage lineage;

  /** The last instant of the lineage that is known to be published. */
  private InstantTime published;

  public WorkLedger(String tableId, InstantTime dataVersion, Lineage lineage) {
    this.lineage = lineage;
    this.published = lineage.last();
    this.tableId = tableId;
    this.dataVersion = dataVersion;
  }

  public synchronized void add(PendingWork work) {
    // The owner would take it for a repeat and skip it.
    if (!work.instant().isAfter(released)) {
      throw new IllegalStateException(
          "Files for instant "
              + work.instant()
              + " arrived after instant "
              + released
              + " was released.");
    }
    unsealed.add(work);
    lineage = lineage.through(work.instant());
    dataVersion = InstantTime.max(dataVersion, work.instant());
  }

  /** Assigns the work so far to a checkpoint, and returns that checkpoint's state. */
  public synchronized CommitState seal(long checkpointId) {
    if (!unsealed.isEmpty()) {
      sealed.put(checkpointId, SkippedBarriers.carryRetractions(unsealed));
      unsealed.clear();
    }
    List<PendingWork> pending = new ArrayList<>(publishing);
    sealed.values().forEach(pending::addAll);
    return new CommitState(tableId, dataVersion, pending, lineage, published);
  }

  /**
   * The work of a completed checkpoint and all before it, which stays in state until {@link
   * #forget}.
   */
  public synchronized List<PendingWork> release(long checkpointId) {
    SortedMap<Long, List<PendingWork>> completed = sealed.headMap(checkpointId, true);
    List<PendingWork> work = completed.values().stream().flatMap(List::stream).toList();
    completed.clear();
    publishing.addAll(work);
    work.forEach(part -> released = InstantTime.max(released, part.instant()));
    return work;
  }

  /** All work, at an end of input that no checkpoint follows. */
  public synchronized List<PendingWork> releaseAll() {
    seal(Long.MAX_VALUE);
    return release(Long.MAX_VALUE);
  }

  /** Drops the oldest released work, now that it is published. */
  public synchronized void forget(List<PendingWork> work) {
    publishing.subList(0, work.size()).clear();
    work.forEach(part -> published = InstantTime.max(published, part.instant()));
  }
}
