package io.lake.flink.driver;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.TableFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.highavailability.nonha.embedded.HaLeadershipControl;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.jspecify.annotations.Nullable;

/**
 * Takes a sink on real Flink through a history, one step at a time. Each step waits for its own
 * effect, so nothing depends on timing. A {@link Model} is fed the changes of completed
 * checkpoints, and the table is held against it after every commit and every recovery.
 */
public final class SinkDriver implements AutoCloseable {
  /** What fails. */
  public enum Crash {
    TASK,
    GLOBAL,
    JOB_MANAGER
  }

  /** A checkpoint or a savepoint, with the feed's position in it and the attempt that took it. */
  public record Saved(String path, int position, int attempt) {}

  /**
   * A checkpoint whose barrier has passed through the sink, and that is neither complete nor
   * aborted.
   */
  public record OpenCheckpoint(
      CompletableFuture<Void> verdict, CompletableFuture<String> path, int position) {}

  private final MiniCluster cluster;
  private final Path directory;
  private final Feed feed = new Feed();
  private final JobSpec spec;
  private final Faults faults;
  private final TableProbe table;
  private final Model model;

  /** What the table was last seen to hold, and what each checkpoint since then makes of that. */
  private final List<List<Event>> sinceLastSeen = new ArrayList<>(List.of(List.of()));

  private @Nullable RunningJob job;
  private Faults.@Nullable Trap heldCommit;

  /** The position in the feed from which a restarted job reads. The model has all before it. */
  private int committed;

  SinkDriver(MiniCluster cluster, Path directory, Model model) {
    this.cluster = cluster;
    this.directory = directory;
    this.model = model;
    spec = new JobSpec(directory.resolve("checkpoints"));
    table = new TableProbe(directory.resolve("table"));
    faults = new Faults(table.directory());
  }

  public JobSpec spec() {
    return spec;
  }

  public Faults faults() {
    return faults;
  }

  public TableProbe table() {
    return table;
  }

  public RunningJob job() {
    return requireNonNull(job, "no job has been started");
  }

  /** What the table should hold, by id. */
  public List<Event> expected() {
    return TableProbe.sorted(model.rows());
  }

  /** Starts a job with no state, which reads on from the last commit. */
  public void start() throws Exception {
    recover(this::submit);
  }

  /** Like {@link #start}, but waits for nothing. */
  public void submit() throws Exception {
    submit(SavepointRestoreSettings.none());
  }

  /** Starts a job from a checkpoint or a savepoint, all of whose state it must claim. */
  public void restore(Saved saved) throws Exception {
    if (saved.attempt() == feed.attempts() && saved.position() > committed) {
      commitModel(saved.position());
    }
    committed = saved.position();
    recover(() -> submit(SavepointRestoreSettings.forPath(saved.path(), false)));
  }

  /** Like {@link #restore}, for a checkpoint that is to be refused: the model is not told. */
  public void restoreAlone(Saved saved) throws Exception {
    submit(SavepointRestoreSettings.forPath(saved.path(), false));
    job().awaitEnd();
  }

  public void send(Event... changes) {
    send(List.of(changes));
  }

  public void send(List<Event> changes) {
    feed.add(changes);
  }

  /** Completes a checkpoint of all that was sent, and waits until the table has it. */
  public Saved checkpoint() throws Exception {
    Saved saved = checkpointWithoutWaiting();
    awaitModel();
    return saved;
  }

  /** Sends changes and commits them. */
  public Saved commit(Event... changes) throws Exception {
    return commit(List.of(changes));
  }

  public Saved commit(List<Event> changes) throws Exception {
    send(changes);
    return checkpoint();
  }

  public Saved checkpointWithoutWaiting() throws Exception {
    int position = awaitRead();
    String path = cluster.triggerCheckpoint(job().id()).get();
    commitModel(position);
    return new Saved(path, position, feed.attempts());
  }

  /**
   * Completes a checkpoint that changes the table, but stops its commit before it has any effect. A
   * crash or a cancellation must follow.
   */
  public Saved checkpointAndHoldCommit() throws Exception {
    Faults.Trap trap = faults.hold(Faults.Call::recordsCommit);
    heldCommit = trap;
    Saved saved = checkpointWithoutWaiting();
    trap.awaitCall();
    return saved;
  }

  /** Flink finishes a task's snapshots in order, so complete or abort these oldest first. */
  public OpenCheckpoint openCheckpoint() throws Exception {
    int position = awaitRead();
    long before = job().newestCheckpoint();
    CompletableFuture<Void> verdict = new CompletableFuture<>();
    feed.verdicts.add(verdict);
    CompletableFuture<String> path = cluster.triggerCheckpoint(job().id());
    Await.until(
        "the barrier passes the sink", () -> job().hasNearlyCompleteCheckpointAfter(before));
    return new OpenCheckpoint(verdict, path, position);
  }

  public void complete(OpenCheckpoint checkpoint) throws Exception {
    checkpoint.verdict().complete(null);
    checkpoint.path().get();
    commitModel(checkpoint.position());
    awaitModel();
  }

  public void abort(OpenCheckpoint checkpoint) {
    checkpoint.verdict().completeExceptionally(new IOException("The test aborts this checkpoint."));
    assertThatThrownBy(checkpoint.path()::get).isInstanceOf(ExecutionException.class);
  }

  /** Takes a savepoint and goes on. Flink sends no notice of it, so it commits nothing. */
  public Saved savepoint() throws Exception {
    int position = awaitRead();
    String path =
        cluster
            .triggerSavepoint(job().id(), savepoints(), false, SavepointFormatType.CANONICAL)
            .get();
    return new Saved(path, position, feed.attempts());
  }

  /** Stops the job with a savepoint, whose rows must be in the table at once. */
  public Saved stop(boolean drain) throws Exception {
    int position = awaitRead();
    String path =
        cluster
            .stopWithSavepoint(job().id(), savepoints(), drain, SavepointFormatType.CANONICAL)
            .get();
    job().awaitEnd();
    commitModel(position);
    assertModel();
    return new Saved(path, position, feed.attempts());
  }

  public void cancel() throws Exception {
    cluster.cancelJob(job().id()).get();
    failHeldCommitOnceTasksStop();
    job().awaitEnd();
  }

  /** Makes the job fail, and waits until it has recovered. */
  public void crash(Crash crash) throws Exception {
    recover(() -> cause(crash));
  }

  /** For a job with periodic checkpoints, of which the model does not know. */
  public void crashAnywhere(Crash crash) throws Exception {
    awaitRunningAfter(() -> cause(crash));
  }

  /** Waits until periodic checkpoints have committed all that was sent. */
  public void awaitAllCommitted() throws Exception {
    commitModel(feed.size());
    awaitModel();
  }

  /** Runs a step that starts or restarts the job. Recovery must leave exactly the model's rows. */
  public void recover(Await.Check step) throws Exception {
    awaitRunningAfter(step);
    assertCommitted();
    if (heldCommit != null) {
      // It now belongs to an owner that has been replaced.
      heldCommit.release();
      heldCommit = null;
    }
  }

  public void endInput() {
    feed.end();
  }

  /** Ends the input. When the job has finished, the table must have every change. */
  public void finish() throws Exception {
    endInput();
    job().awaitEnd();
    commitModel(feed.size());
    assertModel();
  }

  public void assertModel() throws IOException {
    assertThat(table.rows()).isEqualTo(expected());
    sawModel();
  }

  /**
   * Like {@link #assertModel}, but a copy-on-write table may have yet to merge whole checkpoints.
   */
  public void assertCommitted() throws IOException {
    if (spec.isCopyOnWrite()) {
      assertThat(table.rows()).isIn(sinceLastSeen);
    } else {
      assertModel();
    }
  }

  public void awaitModel() throws Exception {
    List<Event> expected = expected();
    Await.untilAsserted(
        () -> {
          job().graph();
          assertThat(despiteCleaning(table::rows)).isEqualTo(expected);
        });
    sawModel();
  }

  /** Waits until base files alone hold the model's rows. Checkpoints go on meanwhile. */
  public void awaitCompaction() throws Exception {
    Await.untilAsserted(
        () -> {
          checkpoint();
          assertThat(table.files()).noneMatch(TableFile::log);
          assertThat(despiteCleaning(table::baseFileRows)).isEqualTo(expected());
        });
  }

  @Override
  public void close() throws Exception {
    faults.close();
    if (job != null && !job.status().isGloballyTerminalState()) {
      // The job may end by itself meanwhile.
      cluster.cancelJob(job.id()).exceptionally(ended -> null).get();
      cluster.requestJobResult(job.id()).get();
    }
    feed.close();
  }

  private void submit(SavepointRestoreSettings state) throws Exception {
    JobGraph graph = spec.build(feed, committed, faults.path());
    graph.setSavepointRestoreSettings(state);
    cluster.submitJob(graph).get();
    job = new RunningJob(cluster, graph.getJobID());
  }

  private void awaitRunningAfter(Await.Check step) throws Exception {
    int before = feed.attempts();
    step.run();
    Await.until(
        "the job runs",
        () -> {
          boolean restarted = feed.attempts() > before;
          return job().allTasksRun() && restarted;
        });
  }

  private void cause(Crash crash) throws Exception {
    switch (crash) {
      case TASK -> feed.failTask();
      case GLOBAL -> feed.failGlobally();
      case JOB_MANAGER -> replaceJobManager();
    }
  }

  /**
   * Takes the leadership from the JobManager and gives it back, and waits until the source runs
   * again.
   */
  public void replaceJobManager() throws Exception {
    HaLeadershipControl leadership = cluster.getHaLeadershipControl().orElseThrow();
    int before = feed.attempts();
    leadership.revokeJobMasterLeadership(job().id()).get();
    failHeldCommitOnceTasksStop();
    leadership.grantJobMasterLeadership(job().id()).get();
    // Until then, the cluster may have no JobManager to ask about the job.
    Await.until("the job is deployed again", () -> feed.attempts() > before);
  }

  // A coordinator that is closing gives a commit time to land, which a dead process would not.
  private void failHeldCommitOnceTasksStop() throws Exception {
    Await.until("the source stops", () -> !feed.isBeingRead());
    if (heldCommit != null) {
      heldCommit.fail();
    }
  }

  private int awaitRead() throws Exception {
    Await.until("the source reads all that was sent", feed::isReadToEnd);
    return feed.size();
  }

  private void commitModel(int position) {
    feed.between(committed, position).forEach(model::apply);
    committed = position;
    sinceLastSeen.add(expected());
  }

  private void sawModel() {
    sinceLastSeen.clear();
    sinceLastSeen.add(expected());
  }

  private String savepoints() {
    return directory.resolve("savepoints").toUri().toString();
  }

  // With no retention, a file may be gone between planning a read and making it.
  private static List<Event> despiteCleaning(Callable<List<Event>> read) throws Exception {
    try {
      return read.call();
    } catch (LakeException | UncheckedIOException e) {
      throw new AssertionError(e);
    }
  }
}
