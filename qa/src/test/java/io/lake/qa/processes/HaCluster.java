package io.lake.qa.processes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;

/** A session cluster with high availability: ZooKeeper, JobManagers and TaskManagers. */
public final class HaCluster implements AutoCloseable {
  private static final String LISTENING = "Rest endpoint listening at 127.0.0.1:";
  private static final String SESSION_LOST = "ElectionDriver Connection to ZooKeeper suspended";
  private static final Duration TIME_TO_NOTICE = Duration.ofSeconds(20);

  /** An old leader that has yet to notice that its session is gone. */
  private record Waking(int outputLength, Instant deadline) {}

  private final Path directory;
  private final Installation installation;
  private final ZooKeeper zooKeeper;
  private final FlinkLauncher launcher;
  private final TaskManagers taskManagers;
  private final List<JavaProcess> jobManagers = new ArrayList<>();
  private final Set<JavaProcess> oncePaused = new HashSet<>();
  private final Map<JavaProcess, Waking> waking = new HashMap<>();
  private final RestApi rest;

  /** Starts only ZooKeeper. The settings hold for every process. */
  public HaCluster(Installation installation, Path directory, Map<String, Object> settings)
      throws IOException, InterruptedException {
    this.installation = installation;
    this.directory = directory;
    zooKeeper = new ZooKeeper(directory.resolve("zookeeper"));
    Map<String, Object> all = new HashMap<>();
    all.put("high-availability.type", "zookeeper");
    all.put("high-availability.storageDir", storage().toUri());
    all.put("high-availability.zookeeper.quorum", zooKeeper.address());
    all.put("high-availability.zookeeper.client.session-timeout", ZooKeeper.SESSION_MILLIS + "ms");
    all.put("high-availability.zookeeper.client.retry-wait", "100ms");
    all.put("high-availability.zookeeper.client.max-retry-attempts", 20);
    all.put("high-availability.zookeeper.client.ensemble-tracker", false);
    all.put("execution.checkpointing.dir", directory.resolve("checkpoints").toUri());
    all.put("zookeeper.sasl.disable", true);
    all.put("rest.bind-port", 0);
    all.put("web.refresh-interval", "100ms");
    all.put("client.timeout", "10min");
    all.put("heartbeat.timeout", "5min");
    all.put("pekko.ask.timeout", "2min");
    all.put("parallelism.default", 2);
    all.putAll(settings);
    launcher = new FlinkLauncher(installation, directory.resolve("processes"), all);
    taskManagers = new TaskManagers(launcher);
    rest = new RestApi(() -> zooKeeper.leader().orElseThrow(IOException::new).restPort());
  }

  public void start(int jobManagerCount, int taskManagerCount) throws IOException {
    while (jobManagers.size() < jobManagerCount) {
      addJobManager();
    }
    taskManagers.fillTo(taskManagerCount);
  }

  /** Where Flink keeps what a new leader recovers from. */
  public Path storage() {
    return directory.resolve("high-availability");
  }

  /** Of whichever JobManager leads. */
  public RestApi rest() {
    return rest;
  }

  public TaskManagers taskManagers() {
    return taskManagers;
  }

  /** Submits one of these tests' jobs. */
  public void run(Class<?> job, Object... arguments) throws Exception {
    run(
        Stream.concat(Stream.of("-c", job.getName(), installation.jobs()), Stream.of(arguments))
            .toList());
  }

  /** Does {@code flink run -d} with these arguments. */
  public void run(List<?> arguments) throws Exception {
    leader();
    JavaProcess client = launcher.client(arguments.stream().map(String::valueOf).toList());
    try {
      await("the client to end", () -> !client.process().isAlive());
      assertThat(client.process().exitValue()).as(client::output).isZero();
    } finally {
      client.kill();
    }
  }

  /** Waits until there is one. */
  public JavaProcess leader() throws Exception {
    return Await.value(
        "a leader in " + directory,
        () -> {
          checkProcesses();
          Optional<String> line = zooKeeper.leader().map(l -> LISTENING + l.restPort() + "\n");
          return line.flatMap(
              text -> jobManagers.stream().filter(jm -> jm.output().contains(text)).findAny());
        });
  }

  /** Waits until a JobManager other than the leader is up. */
  public JavaProcess standby() throws Exception {
    JavaProcess leader = leader();
    return Await.value(
        "a standby in " + directory,
        () -> {
          checkProcesses();
          return jobManagers.stream()
              .filter(jm -> !jm.equals(leader) && !waking.containsKey(jm))
              .filter(jm -> jm.output().contains(LISTENING))
              .findAny();
        });
  }

  /** Sends the leader SIGKILL, and ends its session. */
  public void killLeader() throws Exception {
    JavaProcess leader = leader();
    jobManagers.remove(leader);
    leader.kill();
    expireLeader();
  }

  /** Sends the leader SIGSTOP, and ends its session. */
  public JavaProcess pauseLeader() throws Exception {
    JavaProcess leader = leader();
    pause(leader);
    return leader;
  }

  /** The same with no delay, for a caller that knows who leads. */
  public void pause(JavaProcess leader) throws Exception {
    leader.pause();
    oncePaused.add(leader);
    expireLeader();
  }

  /** Sends a paused leader SIGCONT. */
  public void resume(JavaProcess oldLeader) throws Exception {
    waking.put(
        oldLeader, new Waking(oldLeader.output().length(), Instant.now().plus(TIME_TO_NOTICE)));
    oldLeader.resume();
  }

  public void addJobManager() throws IOException {
    jobManagers.add(
        launcher.jobManager(
            Map.of(), StandaloneSessionClusterEntrypoint.class, List.of("--configDir", "conf")));
  }

  /** Gives up at once if a job fails for good or a process dies unaided. */
  public void await(String what, Callable<Boolean> condition) throws Exception {
    Await.until(
        what + " in " + directory,
        () -> {
          if (condition.call()) {
            return true;
          }
          checkProcesses();
          for (JsonNode job : rest.jobs()) {
            assertThat(job.path("state").asText())
                .as(() -> job.path("name") + ": " + rest.failures(job.path("jid").asText()))
                .isNotEqualTo("FAILED");
          }
          return false;
        });
  }

  public void awaitFinished(int jobs) throws Exception {
    await(
        jobs + " jobs to finish",
        () ->
            rest.jobs().findValuesAsText("state").stream().filter("FINISHED"::equals).count()
                == jobs);
  }

  /** Ends the processes in good order, so that they leave class archives. */
  public void stop() throws IOException, InterruptedException {
    taskManagers.stopAll();
    for (JavaProcess manager : jobManagers) {
      manager.stop();
    }
  }

  @Override
  public void close() throws IOException {
    taskManagers.killAll();
    for (JavaProcess manager : jobManagers) {
      manager.kill();
    }
    zooKeeper.close();
  }

  private void expireLeader() throws Exception {
    ZooKeeper.Leader old = Await.value("the leader's session", zooKeeper::leader);
    zooKeeper.expire(old);
    Await.until(
        "the session to end",
        Duration.ofMillis(1),
        () -> !zooKeeper.leader().equals(Optional.of(old)));
  }

  /**
   * Flink may end a JobManager that wakes to find its session gone. Or its election driver hangs,
   * so that it neither steps down nor stands again. Another takes its place.
   */
  private void checkProcesses() throws IOException {
    waking
        .entrySet()
        .removeIf(e -> e.getKey().output().indexOf(SESSION_LOST, e.getValue().outputLength()) >= 0);
    for (JavaProcess manager : List.copyOf(jobManagers)) {
      Waking woken = waking.get(manager);
      boolean hangs = woken != null && Instant.now().isAfter(woken.deadline());
      if (hangs || (!manager.process().isAlive() && oncePaused.contains(manager))) {
        waking.remove(manager);
        jobManagers.remove(manager);
        manager.kill();
        addJobManager();
      }
    }
    JavaProcess.assertAlive(Stream.concat(jobManagers.stream(), taskManagers.all().stream()));
  }
}
