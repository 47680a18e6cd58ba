package io.lake.table.spi.commit;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FencedException;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.FullDisk;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.OrphanedFiles;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.request.Inbox;
import io.lake.table.internal.session.BatchAttempts;
import io.lake.table.internal.session.CommitState;
import io.lake.table.internal.session.CommitTurn;
import io.lake.table.internal.session.CompactionQueue;
import io.lake.table.internal.session.Housekeeping;
import io.lake.table.internal.session.Publication;
import io.lake.table.internal.session.Recovery;
import io.lake.table.internal.session.RequestDesk;
import io.lake.table.internal.session.RewriteScheduler;
import io.lake.table.internal.session.SessionStats;
import io.lake.table.internal.session.StatementSlot;
import io.lake.table.internal.view.SyncRunner;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncTarget;
import io.lake.table.spi.sync.options.SyncMemory;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableSettings;
import java.io.Closeable;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt of a job to write a table: it recovers the table, allocates instants, publishes what
 * the job's {@link TableWriter writers} have staged, and runs table services. One thread commits
 * and another calls {@link #maintain}; the other methods never wait for storage.
 */
public final class CommitSession implements Closeable {
  /** Stands for the start of the session where a checkpoint's id is asked for. */
  public static final long NO_BARRIER = -1;

  /** The names that {@link #metric} takes. */
  public static final Set<String> METRICS = SessionStats.NAMES;

  private static final Logger LOG = LoggerFactory.getLogger(CommitSession.class);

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

  /** What has come of asking the table to {@link #grow}. */
  public enum Growth {
    /** The table has or has had exactly that schema. */
    DONE,
    /** Someone else has changed the schema first. */
    OUTDATED,
    /** A copy-on-write merge has to end first, which needs nothing of the stream. */
    MERGING,
    /** Another change or a statement has to end first, which takes checkpoints. */
    BLOCKED
  }

  private final TableOwner owner;
  private final Committer committer;
  private final SessionStats stats;
  private final Job job;
  private final RewriteScheduler rewrites;
  private final Housekeeping housekeeping;
  private final SyncRunner syncs;
  private final StatementSlot statements;
  private final CommitTurn turn = new CommitTurn();
  private final CommitState recovered;
  private final boolean indexValid;
  private final NavigableMap<Long, InstantTime> timeAfterBarrier = new ConcurrentSkipListMap<>();

  /** Whether the table had all of the job's input before this session began. */
  private final boolean endedEarlier;

  private volatile Phase phase = Phase.RECOVERED;

  /** Whether a commit or a savepoint may have come to name this session's staged files. */
  private volatile boolean filesClaimed;

  private int failuresAtEnd;

  private CommitSession(TableOwner owner, Job job, @Nullable CommitState restored)
      throws IOException {
    this.owner = owner;
    this.job = job;
    committer = new Committer(owner);
    boolean committed = owner.exclusively(state -> state.hasEnded(owner.holder()));
    Recovery recovery = new Recovery(owner, job, restored, committer);
    indexValid = !committed && recovery.run();
    Lineage lineage = recovery.lineage();
    InstantTime version = owner.exclusively(state -> state.mark(Edit.Mark.DATA_VERSION));
    recovered = new CommitState(owner.tableId(), version, List.of(), lineage, lineage.last());
    InstantTime first =
        isBatch() ? new BatchAttempts(owner).reserveInstant() : owner.times().reserve();
    owner.times().settleBefore(first);
    timeAfterBarrier.put(NO_BARRIER, first);
    syncs = new SyncRunner(owner);
    stats = new SessionStats(owner.clock(), job.settings().freshness(), syncs);
    rewrites = new RewriteScheduler(owner, job.settings(), job.intent(), committer);
    statements = new StatementSlot(owner.definition());
    housekeeping =
        new Housekeeping(
            owner,
            job,
            stats,
            rewrites,
            takesRequests()
                ? new RequestDesk(owner, job.intent(), rewrites, statements, turn)
                : null);
    OrphanedFiles.dropForJob(owner);
    if (!committed && !job.given().isEmpty()) {
      TableSettings.remember(owner.storage(), job.given());
      SyncMemory.read(owner.storage()).remember(job.given(), true);
    }
    if (committed) {
      publish(() -> committer.commit(List.of()), List.of(), state -> endInput());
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
   * the staged files that nobody will commit. If the job has committed all of its input already,
   * the session only finishes the table services.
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
    if (isOver(storage, holder)) {
      return Optional.empty();
    }
    TableLocation published =
        requests.isEmpty() ? table : SyncMemory.read(storage).published(table);
    try {
      CommitState checkpoint = restored == null ? null : CommitState.fromBytes(restored);
      CommitSession session = start(storage, job, holder, Clock.systemUTC(), checkpoint);
      session.syncs.start(published, requests);
      return Optional.of(session);
    } catch (LakeException refusal) {
      // Another writer may have come first just now, and finished this job's commit.
      if (isOver(storage, holder)) {
        return Optional.empty();
      }
      throw refusal;
    }
  }

  static CommitSession start(
      Storage storage, Job job, Holder holder, Clock clock, @Nullable CommitState restored)
      throws IOException {
    if (restored != null && TableProperties.read(storage).isEmpty()) {
      throw new LakeException(
          "There is no table at "
              + Text.quote(storage.location())
              + ", though the checkpoint was writing to one. Put the table back, or start without state and replay the input.");
    }
    return FullDisk.startJob(
        storage,
        holder,
        restored == null ? List.of() : restored.pending(),
        () -> {
          WriteAccess.createIfAbsent(storage, job.definition());
          TableOwner owner = TableOwner.takeOver(storage, holder, clock);
          try {
            return new CommitSession(owner, job, restored);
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
  static boolean isOver(Storage storage, Holder job) throws IOException {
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

  /** Whether a failure only says that another owner has taken the table, as a new leader does. */
  public static boolean isFenced(Throwable failure) {
    return failure instanceof FencedException;
  }

  /** The number of this ownership of the table, under which writers stage their files. */
  public long epoch() {
    return owner.epoch();
  }

  /** What a {@link CommitLedger} starts from. */
  public byte[] recovered() {
    return recovered.toBytes();
  }

  /**
   * Whether the restored index describes the table. If not, writers must load it from the table.
   */
  public boolean isIndexValid() {
    return indexValid;
  }

  /** Whether a copy-on-write table's merges are so far behind that writers should slow down. */
  public boolean isMergeBehind() {
    return stats.isMergeBehind();
  }

  public long metric(String name) {
    return stats.get(name);
  }

  /** The next base file for a worker to write. Asking gives up any of which it has not reported. */
  public Optional<FileTask> nextCompaction(int worker) {
    return compactionQueue().take(worker).map(FileTask::new);
  }

  /**
   * The same for the syncs' views, whose workers must not be held up by a compaction. It completes
   * within a second.
   */
  public CompletableFuture<Optional<FileTask>> nextViewTask(int worker) {
    return syncs.tasks().next(worker).thenApply(task -> task.map(FileTask::new));
  }

  /** Takes the outcome of a task. One that has failed is handed out again after a pause. */
  public void report(FileTask.Outcome outcome) {
    outcome.tell(compactionQueue(), syncs.tasks());
  }

  CompactionQueue compactionQueue() {
    return rewrites.queue();
  }

  SyncRunner syncs() {
    return syncs;
  }

  /**
   * Whether commands and statements may ask this job to do their work, so that its writers must ask
   * for {@link #orderFor orders}.
   */
  public boolean takesRequests() {
    return job.recovery() == Job.Recovery.CHECKPOINT && job.intent().has(Intent.Trait.ENDLESS);
  }

  /**
   * What a writer must do about a statement before it ends the interval after a barrier. It may
   * wait for the commit of that barrier.
   *
   * @param last whether the writer's input has ended
   */
  public CompletableFuture<Optional<TableWriter.Order>> orderFor(
      long barrier, int writer, boolean last) {
    return statements
        .orderFor(barrier, writer, last)
        .thenApply(order -> order.map(TableWriter.Order::new));
  }

  /**
   * Takes a writer's word on an order that {@link TableWriter.Order#needsVote needs a vote}, and
   * answers whether all writers are to apply it.
   */
  public CompletableFuture<Boolean> vote(TableWriter.Order order, int writers, boolean agrees) {
    return statements.vote(order.order, writers, agrees);
  }

  /** Whether a writer can have its orders at once. */
  public boolean hasOrdersFor(long barrier) {
    return statements.isReady(barrier);
  }

  /** Reserves, in memory only, the time for the rows that will follow a barrier. */
  public void beforeBarrier(long checkpointId) {
    filesClaimed = true;
    rewrites.schema().beforeBarrier(checkpointId);
    if (!hasEnded()) {
      turn.beforeBarrier(checkpointId, owner.times());
      timeAfterBarrier.put(checkpointId, owner.times().reserve());
    }
  }

  /** What holds for the rows that follow a barrier. */
  public TableWriter.Interval intervalAfter(long checkpointId) {
    return new TableWriter.Interval(
        timeAfter(checkpointId),
        timeAfterBarrier.firstEntry().getValue(),
        rewrites.schema().changes(),
        isMergeBehind());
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

  /**
   * Publishes what a {@link CommitLedger} has released.
   *
   * @param checkpointId {@link #NO_BARRIER} at an end of input that no checkpoint follows
   * @param last whether the input has ended
   */
  public void commit(long checkpointId, byte[] released, boolean last) throws IOException {
    List<PendingWork> work = CommitState.fromBytes(released).pending();
    turn.awaitEnd(owner);
    if (checkpointId == NO_BARRIER) {
      commitUncheckpointed(work);
    } else {
      publish(
          () -> committer.commit(work),
          work,
          last ? state -> endInput() : state -> settle(checkpointId));
    }
  }

  /** Every writer has passed a completed checkpoint, so no earlier instant will get more rows. */
  private void settle(long checkpointId) {
    InstantTime next = timeAfterBarrier.get(checkpointId);
    if (next != null) {
      owner.times().settleBefore(turn.published(checkpointId).orElse(next));
      timeAfterBarrier.headMap(checkpointId).clear();
      statements.published(checkpointId);
      rewrites.schema().published(checkpointId);
    }
  }

  private void endInput() {
    owner.times().settleAll();
    phase = Phase.ENDED;
  }

  /**
   * Publishes all work of an input that has ended with no checkpoint to follow. An overwrite, a
   * first load and a copy-on-write commit become visible later, when their base files are written.
   */
  private void commitUncheckpointed(List<PendingWork> work) throws IOException {
    if (hasEnded()) {
      // A batch committer that is run again brings the work that it brought before.
      return;
    }
    filesClaimed = true;
    if (isBatch() && work.stream().map(PendingWork::instant).distinct().count() > 1) {
      throw owner.refusal(
          " was used by another writer while this job recovered, so its rows cannot be one commit. None of them is in the table. Run the job again.");
    }
    Publication publication = owner.exclusively(state -> prepare(state, work));
    List<PendingWork> visible = publication.needsMerge() ? List.of() : work;
    publish(() -> publication.commitNow(committer), visible, state -> endInput());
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

  private void publish(
      Threads.IoSupplier<Integer> commit, List<PendingWork> work, Consumer<TableState> settle)
      throws IOException {
    if (hasEnded()) {
      return;
    }
    long startedAt = owner.clock().millis();
    // Under one lock, so that services only ever see the table as a completed checkpoint left it.
    owner.runExclusively(
        state -> {
          if (commit.get() > 0) {
            stats.committed(
                startedAt,
                PendingWork.filesOf(work).stream().anyMatch(written -> written.file().isLog()));
          }
          phase = Phase.WRITING;
          settle.accept(state);
        });
    if (!hasEnded()) {
      syncs.observe();
    }
  }

  /**
   * The part of a round that looks for requests, for the same thread. It is cheap enough to run
   * between rounds.
   */
  public void serveRequests() {
    Phase now = phase;
    if (now == Phase.RECOVERED || now == Phase.WRITING) {
      housekeeping.serveRequests(
          now == Phase.RECOVERED ? RequestDesk.Service.PINGS : RequestDesk.Service.ALL);
    }
  }

  /**
   * Runs a round of table services. A service that fails is tried again in the next round; this
   * throws only if the session cannot go on.
   */
  public void maintain() throws IOException {
    Phase now = phase;
    if (now == Phase.RECOVERED) {
      serveRequests();
      return;
    }
    if (now == Phase.DRAINED) {
      return;
    }
    boolean last = hasEnded();
    Optional<Exception> failure = housekeeping.run(last);
    owner.checkUsable();
    // The final compaction would outdate at once whatever a sync made of the last logs.
    if (last ? compactionQueue().hasOnlyFailures() : !hasEnded()) {
      syncs.observe();
    }
    if (!last) {
      return;
    }
    Optional<String> hopeless =
        failure.isPresent() && ++failuresAtEnd >= CompactionQueue.ATTEMPTS
            ? failure.map(Exception::toString)
            : compactionQueue().hopeless();
    if (hopeless.isPresent()) {
      String outcome =
          rewrites.hasStatement()
              ? ": no row is committed, as writing base files keeps failing: "
              : owner.definition().mergesOnWrite()
                  ? ": every row is safe, but readers will see the last ones only after `lake compact`, as merging them keeps failing: "
                  : ": every row is committed, but the final compaction keeps failing: ";
      throw owner.refusal(outcome + hopeless.get());
    }
    if (failure.isEmpty()
        && compactionQueue().plans() == 0
        && !rewrites.hasStatement()
        && syncs.finish()) {
      owner.staging().dropEarlierEpochs();
      owner.storage().deleteTree(owner.staging().directory());
      stepDown();
      phase = Phase.DRAINED;
    }
  }

  /**
   * Adds columns and widens types beside the job's writers, for the thread of {@link #maintain}.
   * Returns false if a merge or another change has to end first.
   */
  public boolean widen(Schema schema) throws IOException {
    return rewrites.schema().widen(schema, compactionQueue());
  }

  /**
   * The same for one of several tasks, which has derived a schema from the one that it last saw.
   */
  public Growth grow(Schema from, Schema to) throws IOException {
    if (owner.definition().schema().equals(from)) {
      boolean unused = widen(to);
    }
    Schema now = owner.definition().schema();
    if (now.equals(to) || from.equals(to)) {
      return Growth.DONE;
    }
    if (!now.equals(from)) {
      return Growth.OUTDATED;
    }
    return rewrites.schema().awaitsMerge(compactionQueue())
            && phase == Phase.WRITING
            && !housekeeping.pausesMerges()
        ? Growth.MERGING
        : Growth.BLOCKED;
  }

  /** Whether the input has ended, the final compaction is done and the table is released. */
  public boolean isDrained() {
    return phase == Phase.DRAINED;
  }

  /** Releases the table on purpose, so that its status does not miss the job. */
  public void stepDown() throws IOException {
    if (takesRequests()) {
      Inbox.close(owner);
    }
    close();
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
