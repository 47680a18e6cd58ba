package io.lake.table.internal.ingest;

import io.lake.table.internal.layout.TableDefinition;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.service.Compactions;
import io.lake.table.internal.service.Merges;
import io.lake.table.internal.service.Overwrite;
import io.lake.table.internal.service.RewritePlan;
import io.lake.table.internal.service.ServiceSettings;
import io.lake.table.internal.service.SmallFiles;
import io.lake.table.internal.timeline.InstantTime;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which base files a job's compactors write, and publishes them. For the thread of table
 * services.
 */
final class Rewrites {
  private static final int MOST_PENDING_PLANS = 8;

  /** The input of a job that is published as one commit of base files. */
  record Statement(List<PendingWork> work, @Nullable Overwrite overwrite, Committer committer) {}

  private final TableOwner owner;
  private final TableDefinition table;
  private final ServiceSettings settings;
  private final Compactions compactions;
  private final CompactionQueue queue;
  private volatile @Nullable Statement statement;
  private @Nullable InstantTime statementTime;

  Rewrites(TableOwner owner, ServiceSettings settings, Intent intent) throws IOException {
    this.owner = owner;
    this.table = owner.definition();
    this.settings = settings;
    this.compactions = new Compactions(owner);
    this.queue = new CompactionQueue(owner);
    // An overwrite ends file groups, which no plan may then name.
    if (settings.compaction() || intent.overwrite() != null) {
      compactions.pending().forEach(queue::add);
    }
  }

  CompactionQueue queue() {
    return queue;
  }

  /** Takes a statement, from any thread, before the round in which the input has ended. */
  void submit(Statement ended) {
    statement = ended;
  }

  /** Whether a statement has been submitted and is not published yet. */
  boolean hasStatement() {
    return statement != null;
  }

  /**
   * Publishes the plans that are done, and makes the next one.
   *
   * @param ended whether the input has ended, so that every log is due
   */
  void advance(boolean ended) throws IOException {
    completeFinished();
    planNext(ended).ifPresent(queue::add);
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
      Optional<RewritePlan> merge = new Merges(owner).planWaiting();
      if (merge.isPresent()) {
        return merge;
      }
    }
    Statement waiting = statement;
    if (waiting != null) {
      if (!idle) {
        return Optional.empty();
      }
      RewritePlan plan =
          new Merges(owner).planStatement(waiting.work(), waiting.overwrite(), waiting.committer());
      statementTime = plan.time();
      return Optional.of(plan);
    }
    if (!settings.compaction() || table.mergesOnWrite()) {
      return Optional.empty();
    }
    // A quarter of the allowed lag is left for the work itself.
    long dueAt = owner.clock().millis() - settings.freshness().toMillis() / 4 * 3;
    if (table.isAppendOnly()) {
      return idle
          ? new SmallFiles(owner, settings.targetFileBytes()).plan(dueAt)
          : Optional.empty();
    }
    return queue.plans() < MOST_PENDING_PLANS && queue.hasOnlyFailures()
        ? compactions.plan(ended ? Compactions.EVERYTHING : dueAt)
        : Optional.empty();
  }
}
