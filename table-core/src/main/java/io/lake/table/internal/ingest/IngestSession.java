package io.lake.table.internal.ingest;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.TableDefinition;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.FullDisk;
import io.lake.table.internal.owner.Leftovers;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.service.ServiceSettings;
import io.lake.table.internal.settings.TableSettings;
import io.lake.table.internal.storage.Storage;
import io.lake.table.internal.storage.TableLocation;
import io.lake.table.internal.sync.SyncMemory;
import io.lake.table.internal.sync.SyncOptions;
import io.lake.table.internal.sync.SyncRunner;
import io.lake.table.internal.timeline.InstantTime;
import io.lake.table.internal.util.Text;
import io.lake.table.internal.util.Threads;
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
 * One attempt of a job at a table, from recovery to the end of input or a failure. One thread
 * commits and another runs {@link #maintain}; the other methods never wait for storage.
 */
public final class IngestSession implements Closeable {
  /** Stands for the start of the session where a barrier's id is asked for. */
  public static final long NO_BARRIER = -1;

  private static final Logger LOG = LoggerFactory.getLogger(IngestSession.class);
  private static final int ATTEMPTS_AT_END = 4;

  /**
   * Who writes, what, and how.
   *
   * @param given the options that the table is to remember
   */
  public record Job(
      Holder holder,
      TableDefinition definition,
      ServiceSettings settings,
      Intent intent,
      Map<String, String> given) {}

  private final TableOwner owner;
  private final Committer committer;
  private final IngestStats stats;
  private final ServiceSettings settings;
  private final Intent intent;
  private final Rewrites rewrites;
  private final Housekeeping housekeeping;
  private final SyncRunner syncs;
  private final InstantTime startVersion;
  private final boolean indexValid;
  private final Lineage startLineage;
  private final NavigableMap<Long, InstantTime> timeAfterBarrier = new ConcurrentSkipListMap<>();

  /** Whether the table had all of the job's input before this session began. */
  private final boolean endedEarlier;

  private volatile boolean writersReady;
  private volatile boolean ended;
  private volatile boolean drained;

  /** Whether a commit or a savepoint may have come to name this session's staged files. */
  private volatile boolean filesClaimed;

  private int failuresAtEnd;

  private IngestSession(TableOwner owner, Job job, @Nullable CommitState restored)
      throws IOException {
    this.owner = owner;
    this.settings = job.settings();
    this.intent = job.intent();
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
    stats = new IngestStats(owner.clock(), settings.freshness(), syncs);
    rewrites = new Rewrites(owner, settings, intent);
    housekeeping = new Housekeeping(owner, job, stats, rewrites);
    Leftovers.dropForJob(owner);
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
    endedEarlier = ended;
  }

  /**
   * Creates or takes over the table, publishes what the restored checkpoint left pending, and drops
   * the staged files that nobody will commit. A first start is the same with nothing restored. If
   * the job has committed all of its input already, the session only finishes the table services.
   */
  public static IngestSession start(
      Storage storage, Job job, Clock clock, @Nullable CommitState restored) throws IOException {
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
            return new IngestSession(owner, job, restored);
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
    return ended;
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

  public IngestStats stats() {
    return stats;
  }

  public CompactionQueue compactionQueue() {
    return rewrites.queue();
  }

  /** Starts to keep other systems current, until the session is closed. */
  public void startSyncs(TableLocation location, List<SyncOptions.Request> requests) {
    syncs.start(location, requests);
  }

  /** Reserves, in memory only, the time for the rows that will follow a barrier. */
  public void beforeBarrier(long checkpointId) {
    filesClaimed = true;
    if (!ended) {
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
    ended = true;
  }

  /**
   * Publishes all work of an input that has ended with no checkpoint to follow. An overwrite, a
   * first load and a copy-on-write commit become visible later, when their base files are written.
   */
  public void commitUncheckpointed(List<PendingWork> work) throws IOException {
    if (ended) {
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
    if (owner.exclusively(state -> submitStatement(state, work))) {
      commitLast(List.of());
    } else {
      publish(() -> committer.commitAndEndJob(work), work, this::endInput);
    }
  }

  /** Hands the work to the compactors, if it is to be published as base files. */
  private boolean submitStatement(TableState state, List<PendingWork> work) throws IOException {
    if (!writesBaseFilesFirst(state)) {
      return false;
    }
    List<PendingWork> unpublished = committer.unpublished(state, work);
    if (unpublished.isEmpty() && (!work.isEmpty() || intent.overwrite() == null)) {
      return false;
    }
    if (isBatch()) {
      new BatchAttempts(owner).saveWork(unpublished);
    }
    owner.times().settleAll();
    rewrites.submit(new Rewrites.Statement(unpublished, intent.overwrite(), committer));
    return true;
  }

  private boolean isBatch() {
    return owner.holder().recovery() == Holder.Recovery.BATCH;
  }

  private boolean writesBaseFilesFirst(TableState state) {
    TableDefinition table = owner.definition();
    boolean firstLoad = settings.compaction() && !table.isAppendOnly() && state.slices().isEmpty();
    return intent.overwrite() != null || table.mergesOnWrite() || firstLoad;
  }

  private void publish(Threads.IoSupplier<Integer> commit, List<PendingWork> work, Runnable settle)
      throws IOException {
    if (ended) {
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
          settle.run();
          return state;
        });
    writersReady = true;
    syncs.observe();
  }

  /**
   * Runs a round of table services. A service that fails is tried again in the next round; this
   * throws only if the session cannot go on.
   */
  public void maintain() throws IOException {
    // Until the first commit, writers may be loading the index from files that services would
    // delete.
    if (!writersReady || drained) {
      return;
    }
    boolean last = ended;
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
      drained = true;
    }
  }

  /** Whether the input has ended, the final compaction is done and the table is released. */
  public boolean isDrained() {
    return drained;
  }

  @Override
  public void close() {
    syncs.close();
    boolean abandoned =
        owner.holder().recovery() == Holder.Recovery.RERUN && !filesClaimed && owner.isUsable();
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
