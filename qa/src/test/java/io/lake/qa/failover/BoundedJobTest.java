package io.lake.qa.failover;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.fasterxml.jackson.databind.JsonNode;
import io.lake.qa.Readers;
import io.lake.qa.processes.HaCluster;
import io.lake.qa.processes.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The leading JobManager is killed on either side of a bounded job's one commit. */
@Tag("heavy")
class BoundedJobTest {
  /** Room for many small jobs at once, so that one failover strikes them all. */
  private static final Map<String, Object> SETTINGS =
      Map.of(
          "taskmanager.numberOfTaskSlots", 32,
          "taskmanager.memory.network.min", "128m",
          "taskmanager.memory.network.max", "128m",
          "taskmanager.memory.framework.off-heap.batch-shuffle.size", "16m",
          "taskmanager.network.sort-shuffle.min-buffers", 16,
          "taskmanager.slot.timeout", "5min",
          "slot.idle.timeout", "1s",
          "slot.request.timeout", "1h",
          "restart-strategy.fixed-delay.attempts", 3);

  @TempDir static Path installation;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  @Test
  void aJobThatRunsAgainAfterItsCommitIsAppliedOnce() throws Exception {
    List<HeldJobs.Job> jobs = List.of(HeldJobs.Job.values());
    Path gate = directory.resolve("gate");
    try (HaCluster cluster = cluster(Map.of())) {
      cluster.run(HeldJobs.class, directory, gate);
      for (HeldJobs.Job job : jobs) {
        cluster.await(
            "the commit of " + job, () -> Readers.holds(job.table(directory), job.result().rows()));
      }
      cluster.killLeader();
      Files.createFile(gate);
      cluster.awaitFinished(jobs.size());
    }

    assertAll(
        jobs.stream()
            .map(job -> () -> Readers.assertSound(job.table(directory), job.result().rows())));
  }

  @Test
  void aRecoveredBatchJobCommitsWhatItsWritersHadWritten() throws Exception {
    List<StalledJobs.Job> jobs = StalledJobs.all();
    Map<String, Object> recovery =
        Map.of(
            "execution.batch.job-recovery.enabled", true,
            "execution.batch.job-recovery.snapshot.min-pause", "0s",
            // The new leader waits no longer than it takes the TaskManager to report.
            "execution.batch.job-recovery.previous-worker.recovery.timeout", "10min",
            "job-event.store.write-buffer.flush-interval", "50ms");
    try (HaCluster cluster = cluster(recovery)) {
      cluster.run(StalledJobs.class, directory);
      for (StalledJobs.Job job : jobs) {
        cluster.await(job.name() + " to stall", () -> hasStalled(cluster, job));
        assertThat(
                Readers.holds(
                    table(job), job.stallsBeforePublishing() ? job.before() : job.after()))
            .as("%s stalls on the expected side of its commit", job.name())
            .isTrue();
      }
      Map<String, Long> started = writersStarted(cluster);
      assertThat(started.values()).allMatch(count -> count > 0);

      cluster.killLeader();
      cluster.taskManagers().add(StalledJobs.LARGE_TASK_MANAGER);
      cluster.awaitFinished(jobs.size());
      List<String> excused = jobsThatLostAnExchange(cluster);
      assertThat(excused).hasSizeLessThan(jobs.size() / 2);
      excused.forEach(started::remove);
      assertThat(writersStarted(cluster))
          .as("writer tasks ever started")
          .containsAllEntriesOf(started);
    }

    assertAll(jobs.stream().map(job -> () -> Readers.assertSound(table(job), job.after())));
  }

  private HaCluster cluster(Map<String, Object> further) throws Exception {
    Map<String, Object> settings = new HashMap<>(SETTINGS);
    settings.putAll(further);
    HaCluster cluster = new HaCluster(Installation.withBundle(installation), directory, settings);
    cluster.start(2, 1);
    return cluster;
  }

  private Path table(StalledJobs.Job job) {
    return directory.resolve(job.name());
  }

  /** Whether every task before the stalled step has finished, and a new leader would know it. */
  private static boolean hasStalled(HaCluster cluster, StalledJobs.Job job) throws IOException {
    for (JsonNode listed : cluster.rest().jobs()) {
      if (listed.path("name").asText().equals(job.name())) {
        String id = listed.path("jid").asText();
        int finished = 0;
        for (JsonNode vertex : cluster.rest().get("/jobs/" + id).path("vertices")) {
          if (vertex.path("name").asText().contains(": " + job.step())) {
            return recordedFinishes(cluster, id) >= finished;
          } else if (!vertex.path("status").asText().equals("FINISHED")) {
            return false;
          }
          finished += vertex.path("parallelism").asInt();
        }
      }
    }
    return false;
  }

  /** Flink writes its record of finished tasks in the background. */
  private static long recordedFinishes(HaCluster cluster, String job) throws IOException {
    Path events = cluster.storage().resolve("default/" + job + "/job-events");
    if (!Files.exists(events)) {
      return 0;
    }
    Pattern event = Pattern.compile("ExecutionVertexFinishedEvent");
    long count = 0;
    try (Stream<Path> files = Files.list(events)) {
      for (Path file : files.toList()) {
        count += event.matcher(Files.readString(file, ISO_8859_1)).results().count();
      }
    }
    return count;
  }

  /** Flink may fail to find a task's output after a recovery, and then runs the whole job again. */
  private static List<String> jobsThatLostAnExchange(HaCluster cluster) {
    List<String> names = new ArrayList<>();
    for (JsonNode job : cluster.rest().jobs()) {
      List<String> failures = cluster.rest().failures(job.path("jid").asText());
      if (!failures.isEmpty()
          && failures.stream().allMatch(trace -> trace.contains("PartitionNotFoundException"))) {
        names.add(job.path("name").asText());
      }
    }
    return names;
  }

  /** For each job, by the TaskManagers' logs. */
  private static Map<String, Long> writersStarted(HaCluster cluster) {
    List<String> starts =
        cluster.taskManagers().all().stream()
            .flatMap(manager -> manager.output().lines())
            .filter(line -> line.contains("switched from CREATED to DEPLOYING"))
            .toList();
    Map<String, Long> counts = new HashMap<>();
    for (StalledJobs.Job job : StalledJobs.all()) {
      String writer = "Lake " + job.name() + ": writer";
      counts.put(job.name(), starts.stream().filter(line -> line.contains(writer)).count());
    }
    return counts;
  }
}
