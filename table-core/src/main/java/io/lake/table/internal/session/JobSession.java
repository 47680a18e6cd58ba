package io.lake.table.internal.session;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.FullDisk;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.OrphanedFiles;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.view.SyncRunner;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncTarget;
import io.lake.table.spi.sync.options.SyncMemory;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import java.io.Closeable;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt of a job to write a table, from recovery to the end of input or a failure. One thread
 * commits and another runs {@link #maintain}; the other methods never wait for storage.
 */
public final class JobSession implements Closeable {
  /** Stands for the start of the session where a barrier's id is asked for. */
  public static final long NO_BARRIER = -1;

  private static final Logger LOG = LoggerFactory.getLogger(JobSession.class);
  private static final int ATTEMPTS_AT_END = 4;

  /**
   * Who writes, what, and how.
   *
   * @param given the options that the table is to remember
   */
  public record Writer(
      Holder holder,
      TableDefinition definition,
      Job.Services settings,
      Intent intent,
      Map<String, String> given) {}

  /** The states of a session, in the order in which it passes through them. */
  private enum Phase {
    /** Writers may be loading the index from files that table services would delete. */
    RECOVERED,
    /** A checkpoint has completed, so table services run. */
    WRITING,
    /** All input is taken, and the last compaction and syncs remain. */
    ENDED,
    /** The table is released. */
    DRAINED
  }

  private final TableOwner owner;
  private final Committer committer;
  private final SessionStats stats;
  private final Writer job;
  private final RewriteScheduler rewrites;
  private final Housekeeping housekeeping;
  private final SyncRunner syncs;
  private final InstantTime startVersion;
  private final boolean indexValid;
  private final Lineage startLineage;
  private final NavigableMap<Long, InstantTime> timeAfterBarrier = new ConcurrentSkipListMap<>();

  /** Whether the table had all of the job's input before this session began. */
  private final boolean endedEarlier;

  private volatile Phase phase = Phase.RECOVERED;

  /** Whether a commit or a savepoint may have come to name this session's staged files. */
  private volatile boolean filesClaimed;

  private int failuresAtEnd;

  private JobSession(TableOwner owner, Writer job, @Nullable CommitState restored)
      throws IOException {
    this.owner = owner;
    this.job = job;
    committer = new Committer(owner);
    boolean committed = owner.exclusively(state -> state.hasEnded(job.holder()));
    Recovery recovery = new Recovery(owner, job, restored, committer);
    indexValid = !committed && recovery.run();
    startLineage = recovery.lineage();
    startVersion = owner.exclusively(state -> state.mark(Edit.Mark.DATA_VERSION));
    InstantTime first =
        isBatch() ? new BatchAttempts(owner).reserveInstant() : owner.times().reserve();
    owner.times().settleBefore(first);
    timeAfterBarrier.put(NO_BARRIER, first);
    syncs = new SyncRunner(owner);
    stats = new SessionStats(owner.clock(), job.settings().freshness(), syncs);
    rewrites = new RewriteScheduler(owner, job.settings(), job.intent(), committer);
    housekeeping = new Housekeeping(owner, job, stats, rewrites);
    OrphanedFiles.dropForJob(owner);
    if (!committed && !job.given().isEmpty()) {
      TableSettings.remember(owner.storage(), job.given());
      SyncMemory.read(owner.storage()).remember(job.given(), true);
    }
    if (committed) {
      commitLast(List.of());
    } else if (isBatch()) {
      Optional<List<PendingWork>> saved = new BatchAttempts(owner).savedWork();
      if (saved.isPresent()) {
        commitUncheckpointed(saved.get());
      }
    }
    endedEarlier = hasEnded();
  }

  /**
   * Creates or takes over the table, publishes what the restored checkpoint left pending, and drops
   * the staged files that nobody will commit. A first start is the same with nothing restored. If
   * the job has committed all of its input already, the session only finishes the table services.
   */
  public static JobSession start(
      Storage storage, Writer job, Clock clock, @Nullable CommitState restored) throws IOException {
    if (restored != null && TableProperties.read(storage).isEmpty()) {
      throw new LakeException(
          "There is no table at "
              + Text.quote(storage.location())
              + ", though the checkpoint was writing to one. Put the table back, or start without state and replay the input.");
    }
    return FullDisk.startJob(
        storage,
        job.holder(),
        restored == null ? List.of() : restored.pending(),
        () -> {
          WriteAccess.createIfAbsent(storage, job.definition());
          TableOwner owner = TableOwner.takeOver(storage, job.holder(), clock);
          try {
            return new JobSession(owner, job, restored);
          } catch (IOException | RuntimeException e) {
            owner.close();
            throw e;
          }
        });
  }

  /**
   * Whether a job has committed all of its input and the table has had another owner since. If
   * Flink runs such a job again, it must leave the table alone.
   */
  public static boolean isOver(Storage storage, Holder job) throws IOException {
    return Journal.read(storage)
        .map(Journal::state)
        .filter(state -> state.hasEnded(job))
        .flatMap(TableState::owner)
        .filter(last -> !last.holder().isSameJob(job))
        .isPresent();
  }

  /**
   * Whether an earlier session took all of the job's input, so that tasks which run again must drop
   * their rows.
   */
  public boolean endedEarlier() {
    return endedEarlier;
  }

  /** Whether the session has taken all of the job's input. */
  public boolean hasEnded() {
    return phase == Phase.ENDED || phase == Phase.DRAINED;
  }

  public long epoch() {
    return owner.epoch();
  }

  public String tableId() {
    return owner.tableId();
  }

  /** The table's last commit of rows when recovery ended. */
  public InstantTime startVersion() {
    return startVersion;
  }

  /**
   * Whether the restored index describes the table. If not, writers must load it from the table.
   */
  public boolean isIndexValid() {
    return indexValid;
  }

  /** Where the job stood when recovery ended. */
  public Lineage startLineage() {
    return startLineage;
  }

  public SessionStats stats() {
    return stats;
  }

  public CompactionQueue compactionQueue() {
    return rewrites.queue();
  }

  /** Starts to keep other systems current, until the session is closed. */
  public void startSyncs(TableLocation location, List<SyncTarget.Request> requests) {
    syncs.start(location, requests);
  }

  /** Reserves, in memory only, the time for the rows that will follow a barrier. */
  public void beforeBarrier(long checkpointId) {
    filesClaimed = true;
    if (!hasEnded()) {
      timeAfterBarrier.put(checkpointId, owner.times().reserve());
    }
  }

  /** The instant of the rows that follow a barrier. */
  public InstantTime timeAfter(long checkpointId) {
    InstantTime time = timeAfterBarrier.get(checkpointId);
    if (time == null) {
      throw new IllegalStateException(
          "No instant is reserved for the rows after checkpoint " + checkpointId + ".");
    }
    return time;
  }

  /** Publishes the work of a completed checkpoint, which every writer has therefore passed. */
  public void commit(long checkpointId, List<PendingWork> work) throws IOException {
    publish(
        () -> committer.commit(work),
        work,
        () -> {
          InstantTime next = timeAfterBarrier.get(checkpointId);
          if (next != null) {
            owner.times().settleBefore(next);
            timeAfterBarrier.headMap(checkpointId).clear();
          }
        });
  }

  /** Publishes the last work of an input that has ended. */
  public void commitLast(List<PendingWork> work) throws IOException {
    publish(() -> committer.commit(work), work, this::endInput);
  }

  private void endInput() {
    owner.times().settleAll();
    phase = Phase.ENDED;
  }

  /**
   * Publishes all work of an input that has ended with no checkpoint to follow. An overwrite, a
   * first load and a copy-on-write commit become visible later, when their base files are written.
   */
  public void commitUncheckpointed(List<PendingWork> work) throws IOException {
    if (hasEnded()) {
      // A batch committer that is run again brings the work that it brought before.
      return;
    }
    filesClaimed = true;
    if (isBatch() && work.stream().map(PendingWork::instant).distinct().count() > 1) {
      throw new LakeException(
          "Table "
              + owner.storage().location()
              + " was used by another writer while this job recovered, so its rows cannot be one commit. None of them is in the table. Run the job again.");
    }
    Publication publication = owner.exclusively(state -> prepare(state, work));
    List<PendingWork> visible = publication.needsMerge() ? List.of() : work;
    publish(() -> publication.commitNow(committer), visible, this::endInput);
  }

  private Publication prepare(TableState state, List<PendingWork> work) throws IOException {
    Publication publication = Publication.of(owner, state, job, committer, work);
    if (publication.needsMerge()) {
      if (isBatch()) {
        new BatchAttempts(owner).saveWork(publication.work());
      }
      owner.times().settleAll();
      rewrites.submit(publication);
    }
    return publication;
  }

  private boolean isBatch() {
    return owner.holder().recovery() == Job.Recovery.BATCH;
  }

  private void publish(Threads.IoSupplier<Integer> commit, List<PendingWork> work, Runnable settle)
      throws IOException {
    if (hasEnded()) {
      return;
    }
    long startedAt = owner.clock().millis();
    // Under one lock, so that services only ever see the table as a completed checkpoint left it.
    owner.exclusively(
        state -> {
          if (commit.get() > 0) {
            stats.committed(
                startedAt,
                PendingWork.filesOf(work).stream().anyMatch(written -> written.file().isLog()));
          }
          phase = Phase.WRITING;
          settle.run();
          return state;
        });
    syncs.observe();
  }

  /**
   * Runs a round of table services. A service that fails is tried again in the next round; this
   * throws only if the session cannot go on.
   */
  public void maintain() throws IOException {
    if (phase == Phase.RECOVERED || phase == Phase.DRAINED) {
      return;
    }
    boolean last = hasEnded();
    Optional<Exception> failure = housekeeping.run(last);
    owner.checkUsable();
    syncs.observe();
    if (!last) {
      return;
    }
    Optional<String> hopeless =
        failure.isPresent() && ++failuresAtEnd >= ATTEMPTS_AT_END
            ? failure.map(Exception::toString)
            : compactionQueue().failureAfter(ATTEMPTS_AT_END);
    if (hopeless.isPresent()) {
      throw new LakeException(
          "Table "
              + owner.storage().location()
              + (rewrites.hasStatement()
                  ? ": no row is committed, as writing base files keeps failing: "
                  : owner.definition().mergesOnWrite()
                      ? ": every row is safe, but readers will see the last ones only after `lake compact`, as merging them keeps failing: "
                      : ": every row is committed, but the final compaction keeps failing: ")
              + hopeless.get());
    }
    if (failure.isEmpty()
        && compactionQueue().plans() == 0
        && !rewrites.hasStatement()
        && syncs.finish()) {
      owner.staging().dropEarlierEpochs();
      owner.storage().deleteTree(owner.staging().directory());
      close();
      phase = Phase.DRAINED;
    }
  }

  /** Whether the input has ended, the final compaction is done and the table is released. */
  public boolean isDrained() {
    return phase == Phase.DRAINED;
  }

  @Override
  public void close() {
    syncs.close();
    boolean abandoned =
        owner.holder().recovery() == Job.Recovery.RERUN && !filesClaimed && owner.isUsable();
    owner.close();
    if (abandoned) {
      dropStagedFiles();
    }
  }

  /** A load that fails for want of room should not keep the disk full. */
  private void dropStagedFiles() {
    try {
      owner.storage().deleteTree(owner.staging().directory());
    } catch (IOException e) {
      LOG.info(
          "The next writer of table {} will delete the staged files: {}",
          owner.storage().location(),
          e.toString());
    }
  }
}
