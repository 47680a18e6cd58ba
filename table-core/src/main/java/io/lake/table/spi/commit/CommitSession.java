package io.lake.table.spi.commit;

import io.lake.LakeException;
import io.lake.table.internal.journal.FencedException;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.session.CommitState;
import io.lake.table.internal.session.JobSession;
import io.lake.table.internal.session.SessionStats;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncTarget;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import java.io.Closeable;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of a job to write a table: it recovers the table, allocates instants, publishes what
 * the job's {@link TableWriter writers} have staged, and runs table services. One thread commits
 * and another calls {@link #maintain}; the other methods never wait for storage.
 */
public final class CommitSession implements Closeable {
  /** Stands for the start of the session where a checkpoint's id is asked for. */
  public static final long NO_BARRIER = JobSession.NO_BARRIER;

  /** The names that {@link #metric} takes. */
  public static final Set<String> METRICS = SessionStats.NAMES;

  private final JobSession session;

  private CommitSession(JobSession session) {
    this.session = session;
  }

  /**
   * Creates or takes over the table, and publishes what the restored checkpoint left pending.
   *
   * @param restored what {@link CommitLedger#seal} gave for that checkpoint
   * @return empty if the job has committed all of its input and the table has passed to others
   */
  public static Optional<CommitSession> start(
      TableLocation table, Job job, SyncOptions syncs, byte @Nullable [] restored)
      throws IOException {
    Storage storage = table.open();
    List<SyncTarget.Request> requests = syncs.requests();
    Holder holder = Holders.inThisProcess(job.id(), job.attempt(), job.recovery(), job.name());
    if (JobSession.isOver(storage, holder)) {
      return Optional.empty();
    }
    try {
      JobSession session =
          JobSession.start(
              storage,
              new JobSession.Writer(
                  holder, job.definition(), job.settings(), job.intent(), job.given()),
              Clock.systemUTC(),
              restored == null ? null : CommitState.fromBytes(restored));
      session.startSyncs(table, requests);
      return Optional.of(new CommitSession(session));
    } catch (LakeException refusal) {
      // Another writer may have come first just now, and finished this job's commit.
      if (JobSession.isOver(storage, holder)) {
        return Optional.empty();
      }
      throw refusal;
    }
  }

  /** Whether a failure only says that another owner has taken the table, as a new leader does. */
  public static boolean isFenced(Throwable failure) {
    return failure instanceof FencedException;
  }

  /** The number of this ownership of the table, under which writers stage their files. */
  public long epoch() {
    return session.epoch();
  }

  /** What a {@link CommitLedger} starts from. */
  public byte[] recovered() {
    Lineage lineage = session.startLineage();
    return new CommitState(
            session.tableId(), session.startVersion(), List.of(), lineage, lineage.last())
        .toBytes();
  }

  /** Whether a restored index describes the table. If not, writers must load it from the table. */
  public boolean isIndexValid() {
    return session.isIndexValid();
  }

  /** Whether an earlier session took all input, so that tasks that run again drop their rows. */
  public boolean endedEarlier() {
    return session.endedEarlier();
  }

  /** Whether all of the job's input has been taken. */
  public boolean hasEnded() {
    return session.hasEnded();
  }

  /** Whether the input has ended, the last compaction is done and the table is released. */
  public boolean isDrained() {
    return session.isDrained();
  }

  /** Whether a copy-on-write table's merges are so far behind that writers should slow down. */
  public boolean isMergeBehind() {
    return session.stats().isMergeBehind();
  }

  public long metric(String name) {
    return session.stats().get(name);
  }

  /** Reserves the instant for the rows that will follow a checkpoint's barrier. */
  public void beforeBarrier(long checkpointId) {
    session.beforeBarrier(checkpointId);
  }

  /** The instant of the rows that follow a barrier. */
  public InstantTime timeAfter(long checkpointId) {
    return session.timeAfter(checkpointId);
  }

  /**
   * Publishes what a {@link CommitLedger} has released.
   *
   * @param checkpointId {@link #NO_BARRIER} at an end of input that no checkpoint follows
   * @param last whether the input has ended
   */
  public void commit(long checkpointId, byte[] released, boolean last) throws IOException {
    List<PendingWork> work = CommitState.fromBytes(released).pending();
    if (checkpointId == NO_BARRIER) {
      session.commitUncheckpointed(work);
    } else if (last) {
      session.commitLast(work);
    } else {
      session.commit(checkpointId, work);
    }
  }

  /** Runs a round of table services. It throws only if the session cannot go on. */
  public void maintain() throws IOException {
    session.maintain();
  }

  /** The next task for a worker. Asking gives up any task of which it has not reported. */
  public Optional<Compaction> nextCompaction(int worker) {
    return session.compactionQueue().take(worker).map(Compaction::new);
  }

  /** Takes the outcome of a task. One that has failed is handed out again after a pause. */
  public void report(Compaction.Outcome outcome) {
    if (outcome.baseFile != null) {
      session.compactionQueue().succeeded(outcome.baseFile);
    } else {
      session.compactionQueue().failed(outcome.stagedPath, outcome.failure);
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
