package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.table.Intent;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.jspecify.annotations.Nullable;

/** Refuses job settings under which the sink's guarantees would not hold. */
public final class JobChecks {
  private final StreamExecutionEnvironment environment;
  private final SharedSettings settings;
  private final String path;

  /** The sink that was last attached to the same table in this environment. */
  private @Nullable JobChecks earlier;

  private int runs;
  private int earlierRuns;

  JobChecks(StreamExecutionEnvironment environment, SharedSettings settings) {
    this.environment = environment;
    this.settings = settings;
    this.path = settings.get().location().path();
    for (Transformation<?> step : environment.getTransformations()) {
      if (step instanceof OneInputTransformation<?, ?> operator
          && operator.getOperatorFactory() instanceof WriterFactory writer) {
        JobChecks other = writer.checks();
        if (other != null && other.path.equals(path)) {
          earlier = other;
          earlierRuns = other.runs;
        }
      }
    }
  }

  /** Called whenever the sink is put into a job. */
  void run() {
    runs++;
    // SQL leaves the sinks of past statements in the environment. One that has been put into a job
    // since this one was attached is in the same job.
    if (earlier != null && earlier.runs > earlierRuns) {
      throw new LakeException(
          "This job writes to the table at "
              + Text.quote(path)
              + " twice, and a table has one writer at a time. Combine the inputs with UNION ALL in one INSERT, or with union() or with(...) for one LakeSink. A statement set does that itself, unless its plan is compiled.");
    }
    checkCheckpoints();
  }

  private void checkCheckpoints() {
    Configuration job = environment.getCheckpointConfig().toConfiguration();
    boolean checkpointing = FlinkCompatibility.takesCheckpoints(job);
    if (checkpointing
        && job.get(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE)
            == CheckpointingMode.AT_LEAST_ONCE) {
      throw new LakeException(
          "A Lake sink cannot run with 'execution.checkpointing.mode' = 'AT_LEAST_ONCE': a checkpoint would commit rows that it then replays. Use EXACTLY_ONCE.");
    }
    if (settings.get().intent().has(Intent.Trait.ENDLESS) && !checkpointing) {
      throw new LakeException(
          "A Lake sink commits when a checkpoint completes, so with an unbounded input and no checkpoints it would never commit. Set 'execution.checkpointing.interval'.");
    }
  }

  static boolean isUnbounded(DataStream<?> input) {
    return input.getTransformation().getTransitivePredecessors().stream()
        .anyMatch(JobChecks::isUnboundedSource);
  }

  public static boolean isUnboundedSource(Transformation<?> step) {
    // SQL's VALUES is an input format, which always ends, but Flink declares it unbounded.
    boolean inputFormat =
        step instanceof LegacySourceTransformation<?> legacy
            && legacy.getOperatorFactory() instanceof InputFormatOperatorFactory;
    return !inputFormat
        && step instanceof WithBoundedness source
        && source.getBoundedness() != Boundedness.BOUNDED;
  }
}
