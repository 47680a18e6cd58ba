package io.lake.table.internal.session;

import io.lake.table.internal.compact.BaseFileCommits;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.compact.RewritePlan;
import io.lake.table.internal.compact.SmallFiles;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which base files a job's compactors write, and publishes them. For the thread of table
 * services.
 */
public final class RewriteScheduler {
  private static final int MOST_PENDING_PLANS = 8;
  private static final long NO_DEMAND = Long.MIN_VALUE;

  private final TableOwner owner;
  private final TableDefinition table;
  private final Job.Services settings;
  private final Committer committer;
  private final Compactions compactions;
  private final CompactionQueue queue;
  private final LiveSchema schema;
  private volatile @Nullable Publication statement;
  private @Nullable InstantTime statementTime;
  private boolean hasEarlierPlans;

  /** A command waits for the files that were published by this time to be compacted. */
  private long demanded = NO_DEMAND;

  public RewriteScheduler(
      TableOwner owner, Job.Services settings, Intent intent, Committer committer)
      throws IOException {
    this.owner = owner;
    this.table = owner.definition();
    this.settings = settings;
    this.committer = committer;
    this.compactions = new Compactions(owner);
    this.queue = new CompactionQueue(owner);
    this.schema = new LiveSchema(owner);
    // An overwrite ends file groups, which no plan may then name.
    if (settings.compaction() || intent.overwrite() != null) {
      queueEarlierPlans();
    }
  }

  private void queueEarlierPlans() throws IOException {
    if (!hasEarlierPlans) {
      compactions.pending().forEach(queue::add);
      hasEarlierPlans = true;
    }
  }

  /**
   * Has the files that were published by a time compacted, even if compaction is off, and returns
   * whether they are.
   */
  boolean demand(long time) throws IOException {
    queueEarlierPlans();
    boolean done =
        table.isAppendOnly()
            ? new SmallFiles(owner, settings.targetFileBytes()).isMergedUpTo(time)
            : owner.exclusively(Compactions::backlog).oldestLog().orElse(Long.MAX_VALUE) > time;
    demanded = done ? demanded : Math.max(demanded, time);
    return done;
  }

  void dropDemand() {
    demanded = NO_DEMAND;
  }

  public LiveSchema schema() {
    return schema;
  }

  public CompactionQueue queue() {
    return queue;
  }

  /** Takes a statement, from any thread, before the round in which the input has ended. */
  public void submit(Publication ended) {
    statement = ended;
  }

  /** Whether a statement has been submitted and is not published yet. */
  public boolean hasStatement() {
    return statement != null;
  }

  /**
   * Publishes the plans that are done, and makes the next one.
   *
   * @param ended whether the input has ended, so that every log is due
   * @param paused whether a statement needs rows to stay in their files. Compaction leaves its
   *     inputs in place, and so goes on
   */
  void advance(boolean ended, boolean paused) throws IOException {
    if (paused && table.mergesOnWrite()) {
      return;
    }
    completeFinished();
    if (!paused && !ended) {
      schema.advance(queue);
    }
    if (schema.isRewriting()) {
      queueEarlierPlans();
    }
    if (!paused || !table.isAppendOnly()) {
      planNext(ended).ifPresent(queue::add);
    }
  }

  private void completeFinished() throws IOException {
    for (CompactionQueue.Finished done : queue.finished()) {
      if (done.plan().complete(owner, done.baseFiles())) {
        queue.remove(done.plan());

        if (done.plan().time().equals(statementTime)) {
          statement = null;
        }
      }
    }
  }

  private Optional<RewritePlan> planNext(boolean ended) throws IOException {
    boolean idle = queue.plans() == 0;
    if (table.mergesOnWrite() && idle) {
      Optional<RewritePlan> merge = new BaseFileCommits(owner).planWaiting();
      if (merge.isPresent()) {
        return merge;
      }
    }
    Publication waiting = statement;
    if (waiting != null) {
      if (!idle) {
        return Optional.empty();
      }
      Optional<RewritePlan> plan = waiting.plan(owner, committer);
      statementTime = plan.map(RewritePlan::time).orElse(null);
      return plan;
    }
    if ((!settings.compaction() && demanded == NO_DEMAND && !schema.isRewriting())
        || table.mergesOnWrite()) {
      return Optional.empty();
    }
    // A quarter of the allowed lag is left for the work itself.
    long dueAt = owner.clock().millis() - settings.freshness().toMillis() / 4 * 3;
    if (table.isAppendOnly()) {
      SmallFiles files = new SmallFiles(owner, settings.targetFileBytes());
      return !idle
          ? Optional.empty()
          : demanded == NO_DEMAND ? files.plan(dueAt) : files.planPublishedBy(demanded);
    }
    return queue.plans() < MOST_PENDING_PLANS && queue.hasOnlyFailures()
        ? compactions.plan(ended ? Compactions.EVERYTHING : Math.max(dueAt, demanded))
        : Optional.empty();
  }
}
