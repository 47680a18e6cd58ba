package io.lake.flink.internal.sink;

import io.lake.table.internal.ingest.CommitState;
import io.lake.table.internal.ingest.IngestSession;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.storage.Storage;
import io.lake.table.internal.sync.SyncOptions;
import io.lake.table.internal.util.Threads;
import java.io.Serializable;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.CoordinationRequest;
import org.apache.flink.runtime.operators.coordination.CoordinationRequestHandler;
import org.apache.flink.runtime.operators.coordination.CoordinationResponse;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.jspecify.annotations.Nullable;

/**
 * Routes the sink's requests to the session that owns the table. It runs on the JobManager's main
 * thread and never waits there for storage. It checkpoints nothing: the committer has the state,
 * and in streaming every reset starts a new session from it.
 */
final class TableCoordinator implements OperatorCoordinator, CoordinationRequestHandler {
  /** Well inside Flink's RPC timeout. */
  private static final Duration LONGEST_CALL = Duration.ofSeconds(1);

  private static final Requests.Reply NOT_YET = new Requests.Reply(null, null);

  private final Context context;
  private final SinkSettings settings;
  private final Map<UUID, CompletableFuture<Requests.Reply>> calls = new ConcurrentHashMap<>();
  private volatile SessionRunner runner = new SessionRunner();
  private @Nullable SessionRunner stopped;
  private boolean batch;
  private boolean checkpointed;

  /**
   * The work of a job that has had no checkpoint is kept here for a later session, once its input
   * has ended.
   */
  private @Nullable List<PendingWork> onlyCommit;

  private TableCoordinator(Context context, SinkSettings settings) {
    this.context = context;
    this.settings = settings;
  }

  record Factory(OperatorID operatorId, SinkSettings settings)
      implements OperatorCoordinator.Provider {
    @Override
    public OperatorID getOperatorId() {
      return operatorId;
    }

    @Override
    public OperatorCoordinator create(Context context) {
      return new TableCoordinator(context, settings);
    }
  }

  @Override
  public void start() {
    SinkMetrics.register(context.metricGroup(), () -> runner.ready().map(IngestSession::stats));
  }

  @Override
  public CompletableFuture<CoordinationResponse> handleCoordinationRequest(
      CoordinationRequest message) {
    Requests.Call call = (Requests.Call) message;
    CompletableFuture<Requests.Reply> reply =
        calls.computeIfAbsent(
            call.id(), id -> answer(call.request()).handle(TableCoordinator::replyOf));
    return reply
        .copy()
        .completeOnTimeout(NOT_YET, LONGEST_CALL.toMillis(), TimeUnit.MILLISECONDS)
        .thenApply(
            outcome -> {
              if (!outcome.equals(NOT_YET)) {
                calls.remove(call.id());
              }
              return OwnerClient.wrap(outcome);
            });
  }

  private CompletableFuture<? extends Serializable> answer(Requests.@Nullable Request<?> request) {
    try {
      if (request instanceof Requests.Recover recover) {
        return recover(recover);
      } else if (request instanceof Requests.Join join) {
        return join(join);
      } else if (request instanceof Requests.TimeAfter time) {
        IngestSession session = sessionOf(time.epoch());
        return CompletableFuture.completedFuture(
            new Requests.Interval(
                session.timeAfter(time.lastBarrier()), session.stats().isMergeBehind()));
      } else if (request instanceof Requests.Commit commit) {
        return commit(commit);
      } else if (request instanceof Requests.NextCompaction next) {
        return nextCompaction(next);
      } else if (request instanceof Requests.Compacted compacted) {
        return compacted(compacted);
      }
      throw new IllegalStateException("The job has been reset since this request was made.");
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private CompletableFuture<Requests.Recovered> recover(Requests.Recover request) {
    // Writers that had finished before the checkpoint are not reset, but a new committer needs a
    // new session.
    if (!request.batch() && runner.hasBegun()) {
      endSession();
    }
    begin(request.batch(), request.restored());
    return runner
        .session()
        .thenApply(
            session ->
                new Requests.Recovered(session.epoch(), session.tableId(), session.startVersion()));
  }

  private CompletableFuture<Requests.Joined> join(Requests.Join request) {
    // A batch committer starts only after the writers have ended, and has nothing to restore.
    if (request.batch()) {
      begin(true, null);
    }
    return runner
        .session()
        .thenApply(session -> new Requests.Joined(session.epoch(), session.isIndexValid(), false));
  }

  private CompletableFuture<Boolean> commit(Requests.Commit request) {
    IngestSession session = sessionOf(request.epoch());
    if (request.checkpointId() == IngestSession.NO_BARRIER && !checkpointed && onlyCommit == null) {
      onlyCommit = request.work();
    }
    return runner.commit(session, request);
  }

  private void begin(boolean isBatch, byte @Nullable [] restored) {
    batch = isBatch;
    if (runner.hasFailed()) {
      endSession();
    }
    if (!runner.hasBegun()) {
      String jobId = AnyFlink.jobId(context);
      Holder holder =
          Holders.inThisProcess(jobId + "/" + context.getOperatorId(), "Flink job " + jobId);
      IngestSession.Job job =
          new IngestSession.Job(
              holder, settings.definition(), settings.tuning().services(), settings.intent());
      List<PendingWork> ended = onlyCommit;
      runner.begin(
          stopped,
          () -> {
            Storage storage = settings.location().open();
            List<SyncOptions.Request> syncs = settings.tuning().syncs().requests();
            IngestSession session =
                ended != null
                    ? IngestSession.resume(storage, job, Clock.systemUTC(), ended)
                    : IngestSession.start(
                        storage,
                        job,
                        Clock.systemUTC(),
                        restored == null ? null : CommitState.fromBytes(restored));
            session.startSyncs(settings.location(), syncs);
            return session;
          });
      stopped = null;
    }
  }

  private CompletableFuture<Requests.Assignment> nextCompaction(Requests.NextCompaction request) {
    SessionRunner current = runner;
    CompletableFuture<Void> nextRound = current.nextRound();
    Optional<IngestSession> ready = current.ready();
    if (ready.isEmpty()) {
      // With no session to drain, the committer had finished before the restored checkpoint.
      Requests.Assignment none =
          new Requests.Assignment(null, request.draining() && !current.hasBegun());
      return new CompletableFuture<Requests.Assignment>()
          .completeOnTimeout(none, 200, TimeUnit.MILLISECONDS);
    }
    IngestSession session = ready.get();
    Supplier<Requests.Assignment> take =
        () ->
            new Requests.Assignment(
                session.compactionQueue().take(request.subtask()).orElse(null),
                session.isDrained());
    Requests.Assignment now = take.get();
    return now.task() != null || now.drained()
        ? CompletableFuture.completedFuture(now)
        : nextRound.thenApply(round -> take.get());
  }

  private CompletableFuture<Boolean> compacted(Requests.Compacted report) {
    runner
        .ready()
        .map(IngestSession::compactionQueue)
        .ifPresent(
            queue -> {
              if (report.baseFile() != null) {
                queue.succeeded(report.baseFile());
              } else {
                queue.failed(report.stagedPath(), report.failure());
              }
              runner.requestRound();
            });
    return CompletableFuture.completedFuture(true);
  }

  private IngestSession sessionOf(long epoch) {
    return runner
        .ready()
        .filter(session -> session.epoch() == epoch)
        .orElseThrow(
            () -> new IllegalStateException("The job has been reset since epoch " + epoch + "."));
  }

  private static Requests.Reply replyOf(
      @Nullable Serializable answer, @Nullable Throwable failure) {
    return new Requests.Reply(
        answer, failure instanceof CompletionException ? failure.getCause() : failure);
  }

  private void endSession() {
    if (runner.hasBegun()) {
      runner.stop();
      stopped = runner;
      runner = new SessionRunner();
      calls.clear();
    }
  }

  @Override
  public void checkpointCoordinator(long checkpointId, CompletableFuture<byte[]> result) {
    checkpointed = true;
    runner.ready().ifPresent(session -> session.beforeBarrier(checkpointId));
    result.complete(new byte[0]);
  }

  @Override
  public void resetToCheckpoint(long checkpointId, byte @Nullable [] checkpointData) {
    endSession();
  }

  /**
   * A streaming sink is one failover region. A batch task runs again in the same session, unless
   * that has failed.
   */
  @Override
  public void subtaskReset(int subtask, long checkpointId) {
    if (!batch) {
      endSession();
    }
  }

  /** Waits only briefly, for the usual case of a process that exits when its job has ended. */
  @Override
  public void close() throws InterruptedException {
    List<SessionRunner> runners = Stream.of(runner, stopped).filter(Objects::nonNull).toList();
    runners.forEach(SessionRunner::stop);
    Thread closing =
        Threads.named("lake-closing").newThread(() -> runners.forEach(SessionRunner::close));
    closing.start();
    closing.join(LONGEST_CALL.toMillis());
  }

  @Override
  public void handleEventFromOperator(int subtask, int attemptNumber, OperatorEvent event) {
    throw new IllegalStateException("Lake's operators send no events.");
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {}

  @Override
  public void executionAttemptFailed(int subtask, int attemptNumber, @Nullable Throwable reason) {}

  @Override
  public void executionAttemptReady(int subtask, int attemptNumber, SubtaskGateway gateway) {}
}
