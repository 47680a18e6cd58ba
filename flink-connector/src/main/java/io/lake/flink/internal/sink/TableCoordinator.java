package io.lake.flink.internal.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.progress.SinkProgress;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.table.Job;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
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
 * and in streaming every reset starts a new session from it. What the job has committed, a session
 * finds in the table.
 */
final class TableCoordinator implements OperatorCoordinator, CoordinationRequestHandler {
  private final Context context;
  private final SinkSettings settings;

  /** The same for every attempt of this sink in this job, whichever JobManager runs it. */
  private final String holderId;

  private final long createdAt = System.currentTimeMillis();
  private final OpenCalls calls = new OpenCalls(this::answer);
  private final ToLongFunction<String> stats = this::metric;
  private final StatusGauges status;

  private @Nullable SinkProgress progress;
  private volatile SessionRunner runner = new SessionRunner();
  private @Nullable SessionRunner stopped;
  private boolean batch;
  private boolean closed;

  private TableCoordinator(Context context, SinkSettings settings, UUID plan) {
    this.context = context;
    this.settings = settings;
    this.status = new StatusGauges(settings.location());
    this.holderId =
        UUID.nameUUIDFromBytes(
                (FlinkCompatibility.jobId(context) + "/" + context.getOperatorId() + "/" + plan)
                    .getBytes(UTF_8))
            .toString();
  }

  /**
   * @param plan tells apart the jobs that have the same id, as those of an application with high
   *     availability do. Flink stores it with the job.
   */
  record Factory(OperatorID operatorId, SinkSettings settings, UUID plan)
      implements OperatorCoordinator.Provider {
    @Override
    public OperatorID getOperatorId() {
      return operatorId;
    }

    @Override
    public OperatorCoordinator create(Context context) {
      return new TableCoordinator(context, settings, plan);
    }
  }

  @Override
  public void start() {
    SinkMetrics.register(context.metricGroup(), stats);
    progress = SinkProgress.open(FlinkCompatibility.jobId(context));
  }

  @Override
  public CompletableFuture<CoordinationResponse> handleCoordinationRequest(
      CoordinationRequest call) {
    return calls.handle((Requests.Call) call).thenApply(OwnerClient::wrap);
  }

  private CompletableFuture<? extends Serializable> answer(Requests.Request<?> request) {
    if (request instanceof Requests.Recover recover) {
      return recover(recover);
    } else if (request instanceof Requests.Join join) {
      return join(join);
    } else if (request instanceof Requests.TimeAfter time) {
      return CompletableFuture.completedFuture(
          sessionOf(time.epoch()).intervalAfter(time.lastBarrier()));
    } else if (request instanceof Requests.Vote vote) {
      return sessionOf(vote.epoch()).vote(vote.order(), vote.writers(), vote.agrees());
    } else if (request instanceof Requests.OrdersFor writer) {
      return ordersFor(writer);
    } else if (request instanceof Requests.Grow grow) {
      return runner.grow(sessionOf(grow.epoch()), grow);
    } else if (request instanceof Requests.NumberOf rows) {
      return CompletableFuture.completedFuture(schemasOf(rows.epoch()).numberOf(rows.rows()));
    } else if (request instanceof Requests.SchemaOf rows) {
      return CompletableFuture.completedFuture(schemasOf(rows.epoch()).get(rows.number()));
    } else if (request instanceof Requests.Commit commit) {
      return commit(commit);
    } else if (request instanceof Requests.NextCompaction next) {
      return nextCompaction(next);
    } else if (request instanceof Requests.NextViewTask next) {
      return nextViewTask(next);
    }
    return done((Requests.Done) request);
  }

  private CompletableFuture<Requests.Recovered> recover(Requests.Recover request) {
    // Writers that had finished before the checkpoint are not reset, but a new committer needs a
    // new session.
    if (request.recovery() != Job.Recovery.BATCH && runner.hasBegun()) {
      endSession();
    }
    begin(request.recovery(), request.restored());
    return onceRecovered(
        session ->
            new Requests.Recovered(session.epoch(), session.recovered(), session.endedEarlier()),
        Requests.Recovered.OVER);
  }

  private CompletableFuture<Requests.Joined> join(Requests.Join request) {
    // A batch committer starts only after the writers have ended, and has nothing to restore.
    if (request.batch()) {
      begin(Job.Recovery.BATCH, null);
    }
    return onceRecovered(
        session ->
            new Requests.Joined(
                session.epoch(),
                session.isIndexValid(),
                session.hasEnded(),
                session.takesRequests()),
        Requests.Joined.OVER);
  }

  private <A> CompletableFuture<A> onceRecovered(Function<CommitSession, A> answer, A ifOver) {
    return runner.session().thenApply(started -> started.map(answer).orElse(ifOver));
  }

  private void begin(Job.Recovery recovery, byte @Nullable [] restored) {
    batch = recovery == Job.Recovery.BATCH;
    if (runner.hasFailed()) {
      endSession();
    }
    if (!runner.hasBegun()) {
      Job job =
          new Job(
              holderId,
              createdAt,
              "Flink job " + FlinkCompatibility.jobId(context),
              recovery,
              settings.definition(),
              settings.tuning().services(),
              settings.intent(),
              settings.tuning().given());
      runner.begin(
          stopped,
          () -> CommitSession.start(settings.location(), job, settings.tuning().syncs(), restored));
      stopped = null;
    }
  }

  private CompletableFuture<Boolean> commit(Requests.Commit request) {
    SinkProgress sink = requireNonNull(progress);
    return runner
        .commit(sessionOf(request.epoch()), request)
        .thenApply(
            done -> {
              sink.committed(request.last() ? Long.MAX_VALUE : request.checkpointId());
              return done;
            });
  }

  private CompletableFuture<Requests.Orders> ordersFor(Requests.OrdersFor writer) {
    CommitSession session = sessionOf(writer.epoch());
    if (writer.moment() == Requests.Moment.EARLY && !session.hasOrdersFor(writer.lastBarrier())) {
      return CompletableFuture.completedFuture(new Requests.Orders(false, null));
    }
    return session
        .orderFor(writer.lastBarrier(), writer.subtask(), writer.moment() == Requests.Moment.AT_END)
        .thenApply(order -> new Requests.Orders(true, order.orElse(null)));
  }

  private CompletableFuture<Requests.Assignment> nextCompaction(Requests.NextCompaction request) {
    SessionRunner current = runner;
    CompletableFuture<Void> nextRound = current.nextRound();
    Optional<CommitSession> ready = current.ready();
    if (ready.isEmpty()) {
      // With no session begun, the committer had finished before the restored checkpoint.
      return noTask(current.isOver() || (request.draining() && !current.hasBegun()));
    }
    CommitSession session = ready.get();
    if (batch && request.draining() && !session.hasEnded()) {
      // The committer has finished, and what it handed to an earlier session is gone.
      throw new LakeException(
          "Table "
              + settings.location()
              + " was used by another writer while this job recovered, which dropped the job's rows. None of them is in the table. Run the job again.");
    }
    Supplier<Requests.Assignment> take =
        () ->
            new Requests.Assignment(
                session.nextCompaction(request.subtask()).orElse(null), session.isDrained());
    Requests.Assignment now = take.get();
    return now.task() != null || now.drained()
        ? CompletableFuture.completedFuture(now)
        : nextRound.thenApply(round -> take.get());
  }

  private CompletableFuture<Requests.Assignment> nextViewTask(Requests.NextViewTask request) {
    return runner
        .ready()
        .map(
            session ->
                session
                    .nextViewTask(request.subtask())
                    .thenApply(task -> new Requests.Assignment(task.orElse(null), false)))
        .orElseGet(() -> noTask(false));
  }

  private static CompletableFuture<Requests.Assignment> noTask(boolean drained) {
    return new CompletableFuture<Requests.Assignment>()
        .completeOnTimeout(new Requests.Assignment(null, drained), 200, TimeUnit.MILLISECONDS);
  }

  private CompletableFuture<Boolean> done(Requests.Done report) {
    Optional<CommitSession> ready = runner.ready();
    if (ready.isPresent()) {
      ready.get().report(report.outcome());
      runner.requestRound();
    }
    return CompletableFuture.completedFuture(true);
  }

  private long metric(String name) {
    return runner
        .ready()
        .map(
            session ->
                CommitSession.METRICS.contains(name) ? session.metric(name) : status.get(name))
        .orElse(0L);
  }

  private CommitSession sessionOf(long epoch) {
    return runner
        .ready()
        .filter(session -> session.epoch() == epoch)
        .orElseThrow(
            () -> new IllegalStateException("The job has been reset since epoch " + epoch + "."));
  }

  private SchemaNumbers schemasOf(long epoch) {
    CommitSession unused = sessionOf(epoch);
    return runner.schemas;
  }

  private void endSession() {
    if (runner.hasBegun() && !closed) {
      runner.stop();
      stopped = runner;
      runner = new SessionRunner();
      calls.forgetAll();
    }
  }

  @Override
  public void checkpointCoordinator(long checkpointId, CompletableFuture<byte[]> result) {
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
    closed = true;
    SinkMetrics.unregister(stats);
    status.close();
    if (progress != null) {
      progress.close();
    }
    List<SessionRunner> runners = Stream.of(runner, stopped).filter(Objects::nonNull).toList();
    runners.forEach(SessionRunner::stop);
    ClosingSessions.start(runners).join(OpenCalls.LONGEST_CALL.toMillis());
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
