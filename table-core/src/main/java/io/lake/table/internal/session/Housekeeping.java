package io.lake.table.internal.session;

import io.lake.table.internal.journal.JournalWriter;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Archiver;
import io.lake.table.internal.retention.Cleaner;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.retention.Retention;
import io.lake.table.internal.retention.TombstoneCompactor;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One round of a job's table services. Rounds run on one thread, so that a time taken for a plan is
 * on the timeline before archiving could pass it.
 */
public final class Housekeeping {
  private static final Logger LOG = LoggerFactory.getLogger(Housekeeping.class);

  private static final Duration SWEEP_INTERVAL = Duration.ofHours(6);

  private final TableOwner owner;
  private final Job.Services settings;
  private final SessionStats stats;
  private final RewriteScheduler rewrites;
  private final Set<String> ownSettings;
  private final @Nullable RequestDesk desk;
  private Retention retention;
  private long nextSweep;
  private boolean leftoversDropped;

  public Housekeeping(
      TableOwner owner,
      Job job,
      SessionStats stats,
      RewriteScheduler rewrites,
      @Nullable RequestDesk desk)
      throws IOException {
    this.desk = desk;
    this.owner = owner;
    this.settings = job.settings();
    this.ownSettings = job.given().keySet();
    this.retention = new Retention(settings.retention(), settings.retainedCommits());
    this.stats = stats;
    this.rewrites = rewrites;
    this.nextSweep = owner.clock().millis() + SWEEP_INTERVAL.toMillis();
    observe();
  }

  /**
   * Runs every service, even if one fails.
   *
   * @param ended whether the input has ended, so that every log is due
   * @return the failure of planning or completing a compaction, if there was one
   */
  public Optional<Exception> run(boolean ended) {
    Optional<Exception> compaction =
        attempt("Compaction", () -> rewrites.advance(ended, !ended && pausesMerges()));
    List<Optional<Exception>> outcomes =
        List.of(
            compaction,
            attempt("Cleaning", this::clean),
            attempt("Archiving", this::archive),
            attempt("Folding tombstones", this::foldTombstones),
            attempt("Removing stray files", this::sweepIfDue),
            serveRequests(ended ? RequestDesk.Service.NONE : RequestDesk.Service.ALL),
            attempt("Summarising the journal", owner::summarizeJournal),
            attempt("Measuring the backlog", this::observe));
    if (outcomes.stream().allMatch(Optional::isEmpty)) {
      stats.servicesSucceeded();
    }
    return compaction;
  }

  /** See {@link RequestDesk#pausesMerges}. */
  public boolean pausesMerges() {
    return desk != null && desk.pausesMerges();
  }

  /** See {@link RequestDesk#serve}. */
  public Optional<Exception> serveRequests(RequestDesk.Service service) {
    RequestDesk open = desk;
    return open == null ? Optional.empty() : attempt("Serving requests", () -> open.serve(service));
  }

  /** The table may have been given a longer retention since the job was planned. */
  private void clean() throws IOException {
    if (desk != null && desk.holdsFiles()) {
      return;
    }
    // Settings and pins cost requests, so an idle table does not look at them.
    if (new Cleaner(owner, oldestRetainedCommit()).isDue(retention.age())) {
      retention = retention.following(TableSettings.read(owner.storage()).without(ownSettings));
      new Cleaner(owner, oldestRetainedCommit()).clean(retention.age());
    }
  }

  private void foldTombstones() throws IOException {
    if (desk == null || !desk.holdsFiles()) {
      new TombstoneCompactor(owner).fold(settings.tombstoneRetention());
    }
  }

  private void archive() throws IOException {
    new Archiver(owner)
        .archive(
            Stream.concat(rewrites.queue().earliestPlan().stream(), oldestRetainedCommit().stream())
                .min(Comparator.naturalOrder()));
  }

  private Optional<InstantTime> oldestRetainedCommit() throws IOException {
    return owner.exclusively(retention::oldestCommit);
  }

  // Lake leaves no stray itself, and finding others' takes a listing of every partition.
  private void sweepIfDue() throws IOException {
    boolean due = owner.clock().millis() >= nextSweep;
    // Rounds follow a completed checkpoint, so no other leader of this job can need its files any
    // more.
    if ((due || !leftoversDropped) && !rewrites.hasStatement()) {
      owner.staging().dropEarlierEpochs();
      leftoversDropped = true;
    }
    if (due) {
      nextSweep = owner.clock().millis() + SWEEP_INTERVAL.toMillis();
      for (String stray : Inventory.removeStrays(owner)) {
        LOG.warn(
            "Deleted {} from table {}: no commit wrote it.",
            Text.quote(stray),
            owner.storage().location());
      }
    }
  }

  private void observe() throws IOException {
    long failures = rewrites.queue().failures();
    owner.runExclusively(state -> stats.observe(state, failures, settings.targetFileBytes()));
  }

  private Optional<Exception> attempt(String name, JournalWriter.Chore service) {
    try {
      service.run();
      return Optional.empty();
    } catch (IOException | RuntimeException e) {
      if (owner.isUsable()) {
        stats.serviceFailed();
        LOG.warn(
            "{} failed for table {} and will be tried again.", name, owner.storage().location(), e);
      }
      return Optional.of(e);
    }
  }
}
