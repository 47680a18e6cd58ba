package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.processes.HaCluster;
import io.lake.qa.processes.Installation;
import io.lake.qa.workload.Workload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Kills and pauses the processes of a cluster with high availability, while one job writes a table
 * of each kind. {@code -Dkills=300} sets the faults in all, and {@code -Dseed=N} picks other rows
 * and faults. A failure leaves the tables and all logs in the directory that the test prints.
 */
@Tag("heavy")
@EnabledOnOs(OS.LINUX)
class HighAvailabilityTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int FAULTS = Integer.getInteger("kills", 10);
  private static final int STEPS_PER_BURST = 12;

  /** Flink takes unaligned checkpoints one at a time, so these share the faults. */
  private enum Checkpoints {
    TWO_CONCURRENT,
    UNALIGNED
  }

  private enum Fault {
    KILL_LEADER,
    PAUSE_LEADER,
    PAUSE_RECOVERING_LEADER,
    KILL_TASK_MANAGER,
    PAUSE_TASK_MANAGER
  }

  private static Installation installation;

  private final List<WatchedTable> tables = new ArrayList<>();
  private Random random;
  private HaCluster cluster;
  private String job;

  /** Runs a short job to its end, whose processes leave archives that later ones start from. */
  @BeforeAll
  static void warmUp(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
    installation = Installation.withBundle(directory);
    Path head = directory.resolve("head");
    new Head(50, true).write(head);
    try (HaCluster cluster = new HaCluster(installation, directory, CrashJob.SETTINGS)) {
      cluster.start(1, 1);
      submit(cluster, directory, head);
      cluster.awaitFinished(1);
      cluster.stop();
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyRowIsCommittedOnce(
      Checkpoints checkpoints, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
      throws Exception {
    System.out.println(checkpoints + " checkpoints with seed " + SEED + " in " + directory);
    random = new Random(SEED * Checkpoints.values().length + checkpoints.ordinal());
    for (TableKind kind : TableKind.values()) {
      tables.add(new WatchedTable(directory, kind));
    }
    Input input;
    try (HaCluster running = new HaCluster(installation, directory, settings(checkpoints));
        Feed feed = new Feed(directory.resolve("head"))) {
      cluster = running;
      cluster.start(2, 3);
      submit(cluster, directory, feed.head());
      job = Await.value("the job", cluster.rest()::onlyJob);
      awaitCommits();
      if (checkpoints == Checkpoints.UNALIGNED) {
        awaitRowsInFlight(feed);
      }
      injectFaults((FAULTS + 1) / 2, feed);
      feed.end();
      cluster.awaitFinished(1);
      input = new Input(new Workload(SEED), List.of(new Input.Run(0, 0)), feed.steps());
    }

    for (WatchedTable table : tables) {
      table.assertHolds(input);
    }
  }

  private static Map<String, Object> settings(Checkpoints checkpoints) {
    Map<String, Object> settings = new HashMap<>(CrashJob.SETTINGS);
    // A loaded machine may miss this, which only adds a failover.
    settings.put("heartbeat.timeout", "3s");
    if (checkpoints == Checkpoints.UNALIGNED) {
      settings.put("execution.checkpointing.unaligned.enabled", true);
      settings.put("execution.checkpointing.max-concurrent-checkpoints", 1);
    }
    return settings;
  }

  private static void submit(HaCluster cluster, Path directory, Path head) throws Exception {
    cluster.run(
        CrashJob.class,
        CrashJob.arguments(directory, head, SEED, 0, 0, TableKind.values()).toArray());
  }

  /** Deals from shuffled decks, so that a short run has every kind of fault. */
  private void injectFaults(int count, Feed feed) throws Exception {
    List<Fault> deck = new ArrayList<>();
    long start = System.nanoTime();
    for (int done = 1; done <= count; done++) {
      if (deck.isEmpty()) {
        deck.addAll(List.of(Fault.values()));
        Collections.shuffle(deck, random);
      }
      Fault fault = deck.remove(0);
      feed.burst(STEPS_PER_BURST);
      for (WatchedTable table : tables) {
        table.releaseOldFiles();
      }
      Thread.sleep(random.nextInt(600));
      inject(fault, feed);
      for (WatchedTable table : tables) {
        table.assertUndamaged();
      }
      System.out.printf(
          "Fault %d after %.1f s, step %d: %s%n",
          done, (System.nanoTime() - start) / 1e9, feed.steps(), fault);
    }
  }

  private void inject(Fault fault, Feed feed) throws Exception {
    switch (fault) {
      case KILL_LEADER -> {
        killLeader();
        mostlyAwaitCommits();
      }
      case PAUSE_LEADER -> wakeBesideSuccessor(cluster.pauseLeader(), feed);
      case PAUSE_RECOVERING_LEADER -> wakeBesideSuccessor(pauseRecoveringLeader(), feed);
      case KILL_TASK_MANAGER -> {
        cluster.taskManagers().replace(busyTaskManager());
        mostlyAwaitCommits();
      }
      case PAUSE_TASK_MANAGER -> pauseTaskManager();
    }
  }

  private void killLeader() throws Exception {
    cluster.killLeader();
    cluster.addJobManager();
  }

  /** Has the standby take over, and stops it as it begins to recover the tables. */
  private JavaProcess pauseRecoveringLeader() throws Exception {
    boolean killFirst = random.nextBoolean();
    int delay = random.nextBoolean() ? 0 : random.nextInt(100);
    JavaProcess second = cluster.standby();
    LakeThreads recovery = new LakeThreads(second);
    JavaProcess first = cluster.leader();
    if (killFirst) {
      killLeader();
    } else {
      cluster.pause(first);
    }
    Await.until("the standby to recover the job", Duration.ofMillis(2), recovery::anyStarted);
    Thread.sleep(delay);
    cluster.pause(second);
    if (!killFirst) {
      cluster.resume(first);
    }
    return second;
  }

  /** Wakes an old leader while its successor has files staged, and sees that it stays out. */
  private void wakeBesideSuccessor(JavaProcess oldLeader, Feed feed) throws Exception {
    awaitCommits();
    feed.burst(STEPS_PER_BURST);
    Thread.sleep(random.nextInt(300));
    cluster.resume(oldLeader);
    awaitCommits();
    assertThat(cluster.rest().failures(job))
        .as("failures under the successor of %s", oldLeader.log())
        .noneMatch(failure -> failure.contains("FencedException"));
  }

  /** Either briefly, or until the job has gone on without it. Its tasks then wake as zombies. */
  private void pauseTaskManager() throws Exception {
    JavaProcess victim = cluster.taskManagers().get(busyTaskManager());
    victim.pause();
    Thread.sleep(random.nextInt(1000));
    if (random.nextInt(3) > 0) {
      awaitCheckpoint();
    }
    victim.resume();
    mostlyAwaitCommits();
  }

  private String busyTaskManager() {
    return cluster.taskManagers().choose(random.nextLong(), cluster.rest().busyTaskManagers());
  }

  /** Some faults strike a job that is still recovering from the last one. */
  private void mostlyAwaitCommits() throws Exception {
    if (random.nextInt(4) > 0) {
      awaitCommits();
    }
  }

  private void awaitCommits() throws Exception {
    List<Optional<String>> before = new ArrayList<>();
    for (WatchedTable table : tables) {
      before.add(table.lastCommit());
    }
    awaitCheckpoint();
    for (int i = 0; i < tables.size(); i++) {
      WatchedTable table = tables.get(i);
      Optional<String> last = before.get(i);
      cluster.await("a commit", () -> !table.lastCommit().equals(last));
    }
  }

  /** One that begins after this call. A commit alone could be that of a restored checkpoint. */
  private void awaitCheckpoint() throws Exception {
    long now = System.currentTimeMillis();
    cluster.await("a checkpoint", () -> statistic("/latest/completed/trigger_timestamp") > now);
  }

  /** Shows that barriers do overtake records. */
  private void awaitRowsInFlight(Feed feed) throws Exception {
    feed.burst(STEPS_PER_BURST);
    cluster.await("records in a checkpoint", () -> statistic("/summary/persisted_data/max") > 0);
  }

  private long statistic(String pointer) {
    return cluster.rest().get("/jobs/" + job + "/checkpoints").at(pointer).asLong();
  }
}
