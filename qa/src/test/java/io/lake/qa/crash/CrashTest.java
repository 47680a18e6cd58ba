package io.lake.qa.crash;

import io.lake.qa.Await;
import io.lake.qa.processes.Installation;
import io.lake.qa.workload.Workload;
import io.lake.table.Row;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Kills real Flink processes with SIGKILL while they write a table. {@code -Dkills=200} makes it
 * longer, and {@code -Dseed=N} picks other rows and faults. A failure leaves the table and all logs
 * in the directory that the test prints.
 */
@Tag("heavy")
class CrashTest {

  private static final long SEED = Long.getLong("seed", 1);
  private static final int STEPS_PER_BURST = 40;

  private enum Fault {
    TASK_MANAGER,
    JOB_MANAGER,
    JOB_MANAGER_AND_RESCALE,
    JOB_MANAGER_AND_NO_STATE,
    /** No kill: another backend can read only a savepoint. */
    CHANGE_OF_BACKEND
  }

  /** The jars and class archives that all clusters start from. */
  @TempDir static Path installation;

  private final Random random = new Random(SEED);
  private final Workload workload = new Workload(SEED);
  private final List<Input.Run> runs = new ArrayList<>(List.of(new Input.Run(0, 0)));
  private final Deque<Fault> deck = new ArrayDeque<>();
  private Cluster.Start start = new Cluster.Start(0, 0, null, 2, "hashmap");
  private int killsInAll;
  private Cluster cluster;
  private WatchedTable table;
  private Feed feed;

  @ParameterizedTest
  @EnumSource
  void everyRowIsCommittedOnce(
      TableKind kind, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
    killsInAll = Integer.getInteger("kills", kind.defaultKills);
    System.out.println("Crash test of " + kind + " with seed " + SEED + " in " + directory);
    table = new WatchedTable(directory, kind);
    try (Cluster running =
        new Cluster(Installation.withBundle(installation), directory, workload, kind)) {
      cluster = running;
      cluster.warmUp();
      try (Feed feeding = new Feed(directory.resolve("head"))) {
        feed = feeding;
        cluster.startJob(start, feed.head());
        injectFaults();
        feed.end();
      }
      cluster.awaitEnd();
    }

    table.assertHolds(new Input(workload, runs, feed.steps()));
  }

  private void injectFaults() throws Exception {
    int kills = 0;
    while (kills < killsInAll || deck.peek() == Fault.CHANGE_OF_BACKEND) {
      Fault fault = nextFault();
      // Some kills strike a job that is still recovering from the last one.
      if (random.nextInt(4) > 0 || kills == 0) {
        awaitNewCommit();
      }
      feed.burst(STEPS_PER_BURST);
      table.releaseOldFiles();
      Thread.sleep(random.nextInt(1200));
      cluster.checkAlive();
      inject(fault);
      table.assertUndamaged();
      kills += fault == Fault.CHANGE_OF_BACKEND ? 0 : 1;
      System.out.println(
          LocalTime.now(ZoneOffset.UTC)
              + " kills "
              + kills
              + ", step "
              + feed.steps()
              + ": "
              + fault);
    }
  }

  /**
   * Deals from a shuffled deck, of six kills or of twenty, so that a run has every kind of fault.
   */
  private Fault nextFault() {
    if (deck.isEmpty()) {
      List<Fault> faults = new ArrayList<>(Collections.nCopies(2, Fault.TASK_MANAGER));
      faults.addAll(List.of(Fault.values()));
      if (killsInAll >= 20) {
        faults.addAll(Collections.nCopies(10, Fault.TASK_MANAGER));
        faults.addAll(
            List.of(
                Fault.JOB_MANAGER_AND_RESCALE,
                Fault.JOB_MANAGER_AND_RESCALE,
                Fault.JOB_MANAGER_AND_NO_STATE));
      }
      Collections.shuffle(faults, random);
      deck.addAll(faults);
    }
    return deck.pop();
  }

  private void inject(Fault fault) throws Exception {
    if (fault == Fault.TASK_MANAGER) {
      cluster.killTaskManager(random.nextLong());
      return;
    }
    String savepoint = fault == Fault.CHANGE_OF_BACKEND ? stopWithSavepoint() : null;
    cluster.killJobManager();
    int parallelism =
        fault == Fault.JOB_MANAGER
            ? start.parallelism()
            : 1 + (start.parallelism() + random.nextInt(3)) % 4;
    String otherBackend = start.backend().equals("hashmap") ? "rocksdb" : "hashmap";
    start =
        switch (fault) {
          case JOB_MANAGER_AND_NO_STATE -> {
            long firstStep = Math.max(0, stepsHeld() - random.nextInt(3) * 20L);
            runs.add(new Input.Run(firstStep, feed.steps()));
            yield new Cluster.Start(
                start.run() + 1,
                firstStep,
                null,
                parallelism,
                random.nextBoolean() ? otherBackend : start.backend());
          }
          case CHANGE_OF_BACKEND ->
              new Cluster.Start(
                  start.run(), start.firstStep(), savepoint, parallelism, otherBackend);
          default ->
              new Cluster.Start(
                  start.run(),
                  start.firstStep(),
                  cluster.latestCheckpoint().orElse(start.state()),
                  parallelism,
                  start.backend());
        };
    cluster.startJob(start, feed.head());
  }

  private String stopWithSavepoint() throws Exception {
    for (int attempt = 0; attempt < 5; attempt++) {
      awaitNewCommit();
      Optional<String> savepoint = cluster.stopWithSavepoint();
      if (savepoint.isPresent()) {
        return savepoint.get();
      }
    }
    throw new AssertionError("The job does not stop with a savepoint; see " + cluster.log());
  }

  /** The step before which the table has everything, in every lane. */
  private long stepsHeld() throws IOException {
    try (Stream<Row> rows = table.open().snapshot().scan().rows()) {
      Map<Object, Long> held =
          rows.filter(
                  row ->
                      Workload.isMarker((String) row.get("id"))
                          && row.get("run").equals(start.run()))
              .collect(
                  Collectors.toMap(
                      marker -> marker.get("id"),
                      marker -> Workload.stepOf((Long) marker.get("position")) + 1,
                      Math::max));
      return held.size() < Workload.LANES ? start.firstStep() : Collections.min(held.values());
    }
  }

  private void awaitNewCommit() throws Exception {
    Optional<String> before = table.lastCommit();
    Await.until(
        "a commit; see " + cluster.log(),
        () -> {
          cluster.checkAlive();
          return !table.lastCommit().equals(before);
        });
  }
}
