package io.lake.flink.internal.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hashing;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.metrics.scope.ScopeFormat;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;

/** Equivalents of Flink 2 methods that also work on Flink 1.20. */
public final class FlinkCompatibility {
  private FlinkCompatibility() {}

  /** The id of the operator with this uid. Savepoints depend on it, so Flink cannot change it. */
  static OperatorID operatorId(String uid) {
    return new OperatorID(
        Hashing.murmur3_128().hashBytesTo128Bits(uid.getBytes(UTF_8)).toByteArray());
  }

  static String jobId(OperatorCoordinator.Context context) {
    return requireNonNull(
        context.metricGroup().getAllVariables().get(ScopeFormat.SCOPE_JOB_ID), "the job's id");
  }

  /** False in batch mode, which ignores an interval that the cluster's configuration may set. */
  public static boolean takesCheckpoints(ReadableConfig job) {
    return job.get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.BATCH
        && job.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL)
            .filter(interval -> interval.toMillis() > 0)
            .isPresent();
  }
}
