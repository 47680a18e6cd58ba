package io.lake.ingest;

import java.time.Duration;
import java.util.Map;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.jspecify.annotations.Nullable;

/** The Flink that a run uses: the cluster's under {@code flink run}, else one in this process. */
final class IngestEnvironment {
  private IngestEnvironment() {}

  /**
   * @param interval null for a run that ends
   */
  static StreamExecutionEnvironment create(
      Environments environments,
      @Nullable Duration interval,
      Map<String, String> given,
      Reporter reporter) {
    Configuration settings = environments.defaults();
    given.forEach(settings::setString);
    // Rows and positions pass through one chain, which also has the source wait for recovery.
    settings
        .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING)
        .set(PipelineOptions.OPERATOR_CHAINING, true)
        .set(PipelineOptions.OBJECT_REUSE, true);
    StreamExecutionEnvironment flink = environments.environment(settings);
    if (interval == null) {
      flink.getCheckpointConfig().disableCheckpointing();
      return flink;
    }
    flink.enableCheckpointing(interval.toMillis());
    if (flink
        .getConfiguration()
        .getOptional(CheckpointingOptions.CHECKPOINTS_DIRECTORY)
        .isEmpty()) {

      reporter.message(
          "Note: with no 'execution.checkpointing.dir', checkpoints fail once a task's index passes 5 MB. Set it.");
    }
    return flink;
  }

  /** Whether the job outlives the program that submits it. */
  static boolean isDetached(StreamExecutionEnvironment flink) {
    return !flink.getConfiguration().get(DeploymentOptions.ATTACHED);
  }
}
