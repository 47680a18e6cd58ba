package io.lake.ingest;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.avro.Schema;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@code ingest}. Unless it is continuous it takes no checkpoints, so all that is new in
 * the input is one commit or none.
 */
public final class IngestJob {
  private static final long POLL_MILLIS = 250;

  /** No checkpoint can pass while a whole file is searched for the types of its new columns. */
  private static final Duration CHECKPOINT_TIMEOUT = Duration.ofHours(1);

  private final IngestRequest request;
  private final Map<String, String> flinkSettings;
  private final Reporter reporter;
  private final Intent.@Nullable Basis basis;
  private final Findings findings = new Findings();

  /**
   * @param basis null unless the rows were chosen by what the table held
   */
  public IngestJob(
      IngestRequest request,
      Map<String, String> flinkSettings,
      Intent.@Nullable Basis basis,
      Reporter reporter) {
    this.basis = basis;
    this.request = request;
    this.flinkSettings = flinkSettings;
    this.reporter = reporter;
  }

  public void run(Environments environments) throws IOException {
    // A failed attempt leaves the table at a commit, from whose positions the next goes on.
    while (true) {
      Optional<Schema> before = request.table().read(Tables::schemaOf);
      try {
        attempt(environments);
        return;
      } catch (LakeException e) {
        Optional<MisfitException> misfit = MisfitException.behind(e);
        if (misfit.isEmpty() && !isOvertaken(e, before)) {
          throw e;
        }
        misfit.ifPresentOrElse(findings::failedAt, findings::dropPlans);
      }
    }
  }

  /**
   * Whether another's change of columns came before the attempt's own. Even a job that is alone
   * meets this, since it starts by finishing a change that was left pending.
   */
  private boolean isOvertaken(LakeException failure, Optional<Schema> before) {
    return String.valueOf(failure.getMessage()).contains(Tables.SCHEMA_OVERTAKEN)
        && !request.table().read(Tables::schemaOf).equals(before);
  }

  private void attempt(Environments environments) throws IOException {
    // A store's own error for such a path would not name the rule.
    Tables.checkPath(request.table());
    Storage storage = request.table().open();
    TableDefinition existing =
        storage.exists(Tables.PROPERTIES) ? SplitPlanner.latest(storage).definition() : null;
    IngestRequest keyed =
        existing == null || !request.key().isEmpty()
            ? request
            : request.withLayout(existing.keyFields(), request.partitions(), request.options());
    Map<String, String> positions = existing == null ? Map.of() : Tables.positions(storage);
    if (existing != null
        && existing.isAppendOnly()
        && positions.isEmpty()
        && request.source().id() == null
        && SplitPlanner.latest(storage).hasStreamerCheckpoint()) {
      throw new LakeException(
          "DeltaStreamer has filled the append-only table "
              + request.table()
              + ", and Lake cannot go on from its checkpoint, so the whole source would be added again. Give a source that has only new rows, and say so by naming it with --source-id.");
    }
    findings.recall(positions);
    if (existing != null) {
      findings.addInferred(Findings.markedInferred(existing.schema()));
    }
    Input input = Input.of(keyed, positions, reporter);
    StreamExecutionEnvironment flink = environment(environments);
    new IngestPipeline(
            existing == null ? input.suggest(keyed) : keyed,
            existing,
            positions,
            basis,
            input,
            findings,
            reporter)
        .layOut(flink);
    reporter.message(
        (request.source().isContinuous() ? "Following " : "Writing ")
            + input
            + " to "
            + request.table()
            + "...");
    Map<String, Object> counts;
    try {
      JobClient job = flink.executeAsync("Lake ingest into " + request.table());
      if (!flink.getConfiguration().get(DeploymentOptions.ATTACHED)) {
        return;
      }
      counts = await(job);
    } catch (Exception e) {
      throw new LakeException(FlinkFailures.explain(e), e);
    }
    report(counts);
  }

  private StreamExecutionEnvironment environment(Environments environments) {
    Configuration settings = environments.defaults();
    flinkSettings.forEach(settings::setString);
    // Rows and positions pass through one chain, which also has the source wait for recovery.
    settings
        .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING)
        .set(PipelineOptions.OPERATOR_CHAINING, true)
        .set(PipelineOptions.OBJECT_REUSE, true)
        // A barrier that overtook rows would commit their positions without them.
        .set(CheckpointingOptions.ENABLE_UNALIGNED, false);
    StreamExecutionEnvironment flink = environments.environment(settings);
    Duration interval = request.source().interval();
    if (interval == null) {
      flink.getCheckpointConfig().disableCheckpointing();
      return flink;
    }
    flink.enableCheckpointing(interval.toMillis());
    ReadableConfig given = flink.getConfiguration();
    if (given.getOptional(CheckpointingOptions.CHECKPOINTING_TIMEOUT).isEmpty()) {
      flink.getCheckpointConfig().setCheckpointTimeout(CHECKPOINT_TIMEOUT.toMillis());
    }
    if (given.getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY).isEmpty()) {
      reporter.message(
          "Note: with no 'execution.checkpointing.dir', checkpoints fail once a task's index passes 5 MB. Set it.");
    }
    return flink;
  }

  private Map<String, Object> await(JobClient job) throws InterruptedException, ExecutionException {
    CompletableFuture<JobExecutionResult> result = job.getJobExecutionResult();
    while (true) {
      try {
        return result.get(POLL_MILLIS, TimeUnit.MILLISECONDS).getAllAccumulatorResults();
      } catch (TimeoutException stillRunning) {
        showProgress(job);
      }
    }
  }

  private void showProgress(JobClient job) throws InterruptedException {
    try {
      long read =
          count(job.getAccumulators().get(POLL_MILLIS, TimeUnit.MILLISECONDS), CountRows.READ);
      reporter.progress(() -> "Writing: " + Text.count(read, "row") + " read");
    } catch (ExecutionException | TimeoutException | IllegalStateException startingOrEnding) {
      // The job's result says how it went.
    }
  }

  private void report(Map<String, Object> counts) throws IOException {
    long incomplete = count(counts, CountRows.INCOMPLETE);
    if (incomplete > 0) {
      reporter.message(
          "Note: "
              + Text.count(incomplete, "row")
              + " left out some of the table's columns, which are null there.");
    }
    long read = count(counts, CountRows.READ);
    long inserted = count(counts, "lake.inserted");
    long updated = count(counts, "lake.updated") + count(counts, "lake.moved");
    long deleted = count(counts, "lake.deleted");
    long stale = count(counts, "lake.stale");
    long bad = count(counts, "lake.bad");
    if (bad > 0) {
      reporter.message(
          "Note: the rows that were set aside are in %s/%s. `lake bad-rows` lists them."
              .formatted(request.table(), Tables.BAD_ROWS));
    }
    if (count(counts, "lake.sent") > 0) {
      reporter.result(
          read
              + " read, and committed by the running job"
              + (request.setsBadRowsAside() ? ": " + bad + " set aside" : ""));
      return;
    }
    long written =
        request.transform() == null
            ? read
            : count(counts, Transform.WRITTEN) + count(counts, Transform.SET_ASIDE);
    long erased = count(counts, "lake.erased");
    if (erased > 0) {
      reporter.message(
          "Note: left out "
              + Text.count(erased, "row")
              + " that `lake erase` keeps out of the table.");
    }
    long unmatched = written - erased - bad - inserted - updated - deleted - stale;
    if (unmatched > 0) {
      reporter.message("Note: " + Text.count(unmatched, "delete") + " found no row.");
    }
    reporter.result(
        read
            + " read: "
            + inserted
            + " inserted, "
            + updated
            + " updated, "
            + deleted
            + " deleted, "
            + stale
            + " dropped as stale"
            + (request.setsBadRowsAside() ? ", " + bad + " set aside" : ""));
  }

  private static long count(Map<String, Object> accumulators, String name) {
    return accumulators.get(name) instanceof Long count ? count : 0;
  }
}
