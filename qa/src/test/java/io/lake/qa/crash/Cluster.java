package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.Ports;
import io.lake.qa.processes.FlinkLauncher;
import io.lake.qa.processes.Installation;
import io.lake.qa.processes.RestApi;
import io.lake.qa.processes.TaskManagers;
import io.lake.qa.workload.Workload;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A JobManager with its job, and enough TaskManagers that the job need not wait for a new one. */
final class Cluster implements AutoCloseable {
  private static final int TASK_MANAGERS = 3;

  /**
   * How a JobManager starts the job.
   *
   * @param run how many stateless restarts came before
   * @param firstStep where the run's sources began
   * @param state the checkpoint or savepoint to restore, if any
   */
  record Start(int run, long firstStep, @Nullable String state, int parallelism, String backend) {}

  private final Installation installation;
  private final Path directory;
  private final Workload workload;
  private final TableKind kind;
  private final FlinkLauncher launcher;
  private final RestApi rest;
  private final TaskManagers taskManagers;
  private JavaProcess jobManager;
  private Path checkpoints;
  private int started;

  Cluster(Installation installation, Path directory, Workload workload, TableKind kind)
      throws IOException {
    this.kind = kind;
    this.directory = directory;
    this.workload = workload;
    this.installation = installation;
    Map<String, Object> settings = new HashMap<>(CrashJob.SETTINGS);
    try (ServerSocket rpc = Ports.reserve();
        ServerSocket web = Ports.reserve()) {
      int restPort = web.getLocalPort();
      settings.put("jobmanager.rpc.port", rpc.getLocalPort());
      settings.put("rest.port", restPort);
      rest = new RestApi(() -> restPort);
    }
    launcher = new FlinkLauncher(installation, directory.resolve("processes"), settings);
    taskManagers = new TaskManagers(launcher);
  }

  /**
   * Runs a short job to its end, whose processes leave archives that later ones start faster from.
   */
  void warmUp() throws IOException, InterruptedException {
    if (installation.isWarm()) {
      return;
    }
    Path head = directory.resolve("warm-up-head");
    new Head(50, true).write(head);
    taskManagers.fillTo(1);
    launchJob(new Start(0, 0, null, 2, "rocksdb"), directory.resolve("warm-up"), head);
    awaitEnd();
    taskManagers.stopAll();
  }

  void startJob(Start start, Path head) throws IOException {
    launchJob(start, directory, head);
    taskManagers.fillTo(TASK_MANAGERS);
  }

  /** Kills a TaskManager, one with tasks if there is any, and starts another. */
  void killTaskManager(long choice) throws IOException {
    taskManagers.replace(taskManagers.choose(choice, rest.busyTaskManagers()));
  }

  /** The TaskManagers live on, and their tasks write until they notice. */
  void killJobManager() throws IOException {
    jobManager.kill();
  }

  Optional<String> stopWithSavepoint() throws IOException, InterruptedException {
    return rest.stopWithSavepoint(directory.resolve("savepoints"));
  }

  /** The newest checkpoint of the last JobManager, which must be dead. */
  Optional<String> latestCheckpoint() throws IOException {
    try (Stream<Path> files =
        Files.find(checkpoints, 3, (file, attributes) -> file.endsWith("_metadata"))) {
      return files
          .map(Path::getParent)
          .max(
              Comparator.comparingLong(
                  chk -> Long.parseLong(chk.getFileName().toString().substring("chk-".length()))))
          .map(chk -> chk.toUri().toString());
    }
  }

  void checkAlive() {
    JavaProcess.assertAlive(Stream.concat(Stream.of(jobManager), taskManagers.all().stream()));
  }

  void awaitEnd() throws InterruptedException {
    assertThat(jobManager.process().waitFor(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS))
        .as("the job ends; see %s", log())
        .isTrue();
    assertThat(jobManager.process().exitValue()).as("exit code; see %s", log()).isZero();
  }

  Path log() {
    return jobManager.log();
  }

  @Override
  public void close() throws IOException {
    taskManagers.killAll();
    if (jobManager != null) {
      jobManager.kill();
    }
  }

  private void launchJob(Start start, Path tables, Path head) throws IOException {
    checkpoints = Files.createDirectories(directory.resolve("checkpoints/" + ++started));
    Map<String, Object> settings = new HashMap<>();
    settings.put("execution.checkpointing.dir", checkpoints.toUri());
    settings.put("parallelism.default", start.parallelism());
    settings.put("state.backend.type", start.backend());
    if (start.state() != null) {
      settings.put("execution.state-recovery.path", start.state());
    }
    jobManager =
        launcher.jobManager(
            settings,
            JobManagerMain.class,
            CrashJob.arguments(
                tables, head, workload.seed(), start.run(), start.firstStep(), kind));
  }
}
