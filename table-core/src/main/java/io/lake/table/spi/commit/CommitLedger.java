package io.lake.table.spi.commit;

import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.session.CommitState;
import io.lake.table.internal.session.WorkLedger;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Keeps staged work from its arrival until it is published. Its state belongs in checkpoints. */
public final class CommitLedger {
  private final WorkLedger ledger;
  private final Queue<List<PendingWork>> released = new ConcurrentLinkedQueue<>();

  /**
   * @param recovered from {@link CommitSession#recovered}; null for a job that has no session left
   */
  public CommitLedger(byte @Nullable [] recovered) {
    CommitState start =
        recovered == null ? CommitState.of(List.of()) : CommitState.fromBytes(recovered);
    ledger = new WorkLedger(start.tableId(), start.dataVersion(), start.lineage());
  }

  /** Takes work that a writer has staged, and returns the epoch in which it did. */
  public long add(byte[] staged) {
    PendingWork work = PendingWork.fromBytes(staged);
    ledger.add(work);
    return work.epoch();
  }

  /** Assigns the work so far to a checkpoint, and returns that checkpoint's state. */
  public byte[] seal(long checkpointId) {
    return ledger.seal(checkpointId).toBytes();
  }

  /**
   * The work of a completed checkpoint and all before it, for {@link CommitSession#commit}.
   *
   * @param checkpointId {@link CommitSession#NO_BARRIER} for all work
   */
  public byte[] release(long checkpointId) {
    List<PendingWork> work =
        checkpointId == CommitSession.NO_BARRIER
            ? ledger.releaseAll()
            : ledger.release(checkpointId);
    released.add(work);
    return CommitState.of(work).toBytes();
  }

  /** Drops the oldest release from the state, now that it is published. Any thread may call it. */
  public void forgetOldest() {
    ledger.forget(released.remove());
  }
}
