package io.lake.qa.compat;

import io.lake.qa.Await;
import io.lake.qa.workload.Update;
import io.lake.qa.workload.Workload;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;

/**
 * Runs a {@link UserJob} in the working directory, and leaves its tables and a savepoint with
 * pending rows. {@code qa/releases/make-fixtures} compiles and runs this against a release.
 */
public final class FixtureMaker {
  /** Enough for the timeline to be archived. */
  private static final int COMMITS_OF_HISTORY = 65;

  private static final Path HERE = Path.of(UserJob.HERE);
  private static final Duration TIME_TO_READ_A_FILE = Duration.ofSeconds(15);

  private final UserJob job;
  private final List<Update> committed = new ArrayList<>();
  private final Map<String, String> settings = new HashMap<>();
  private int steps;

  private FixtureMaker(UserJob job) {
    this.job = job;
  }

  public static void main(String[] args) throws Exception {
    // Flink's threads would keep the process alive after a failure.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              failure.printStackTrace();
              Runtime.getRuntime().halt(1);
            });
    Files.createDirectory(HERE.resolve("input"));
    UserJob job = UserJob.valueOf(args[0]);
    if (job == UserJob.COMPILED_PLAN) {
      UserJob.compilePlan();
    }
    FixtureMaker maker = new FixtureMaker(job);
    if (job == UserJob.DATA_STREAM) {
      maker.commit(
          COMMITS_OF_HISTORY, Map.of("compaction.freshness", "2 s", "clean.retention", "1 s"));
    }
    // With the default options these stay in logs.
    maker.commit(3, Map.of());
    maker.leavePending();
    System.exit(0);
  }

  private void commit(int commits, Map<String, String> options) throws Exception {
    JobClient running = job.start(settings, options);
    for (int i = 0; i < commits; i++) {
      List<Update> rows = arrive();
      committed.addAll(rows);
      for (String table : job.tables) {
        Await.until("a commit to " + table, () -> has(table, rows.get(rows.size() - 1)));
      }
    }
    settings.put("execution.state-recovery.path", UserJob.stop(running));
  }

  /** A savepoint taken without stopping commits nothing until the next checkpoint. */
  private void leavePending() throws Exception {
    settings.put("execution.checkpointing.interval", "365 d");
    JobClient running = job.start(settings, Map.of());
    List<Update> pending = arrive();
    // Nothing outside the job shows that it has read the file. If it has not, the tests fail.
    Thread.sleep(TIME_TO_READ_A_FILE.toMillis());
    String savepoint =
        running.triggerSavepoint("file://" + HERE, SavepointFormatType.CANONICAL).get();
    running.cancel().get();
    running.getJobExecutionResult().handle((result, cancelled) -> true).get();
    Files.move(Path.of(URI.create(savepoint)), HERE.resolve("savepoint"));
    Lines.write(HERE.resolve(Lines.COMMITTED), committed);
    Lines.write(HERE.resolve(Lines.PENDING), pending);
  }

  private List<Update> arrive() throws IOException {
    List<Update> rows = new Workload(1).step(0, steps);
    Lines.arrive(HERE, "step-" + steps++, rows);
    return rows;
  }

  private static boolean has(String table, Update last) {
    try (Stream<Row> rows = LakeTable.open(UserJob.HERE + table).snapshot().scan().rows()) {
      return rows.anyMatch(row -> Long.valueOf(last.position()).equals(row.get("position")));
    } catch (IOException | RuntimeException notCreatedOrJustCleaned) {
      return false;
    }
  }
}
