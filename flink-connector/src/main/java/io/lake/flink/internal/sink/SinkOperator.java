package io.lake.flink.internal.sink;

import java.io.File;
import java.nio.file.Path;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** An operator whose constructor calls {@code setup}. Flink 1.20 has no such constructor. */
public abstract class SinkOperator<O> extends AbstractStreamOperator<O> {
  private static final long serialVersionUID = 1L;

  private long stoppingSavepoint = -1;

  protected SinkOperator(StreamOperatorParameters<O> parameters) {
    processingTimeService = parameters.getProcessingTimeService();
    setup(parameters.getContainingTask(), parameters.getStreamConfig(), parameters.getOutput());
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    if (options.getCheckpointType() instanceof SavepointType savepoint
        && savepoint.isSynchronous()) {
      stoppingSavepoint = checkpointId;
    }
    return super.snapshotState(checkpointId, timestamp, options, streams);
  }

  /** The id of the savepoint with which the job stops, or -1 if none has been taken. */
  protected final long stoppingSavepoint() {
    return stoppingSavepoint;
  }

  protected final Environment environment() {
    return getContainingTask().getEnvironment();
  }

  final boolean isBatchJob() {
    return environment().getJobType() == JobType.BATCH;
  }

  /** What tells this attempt's files from all others, if subtasks are numbered from here on. */
  protected final String writeToken(int firstNumber) {
    TaskInfo task = getRuntimeContext().getTaskInfo();
    return (firstNumber + task.getIndexOfThisSubtask())
        + "-"
        + task.getNumberOfParallelSubtasks()
        + "-"
        + task.getAttemptNumber();
  }

  /** One of the TaskManager's {@code io.tmp.dirs}, which its subtasks take in turn. */
  protected final Path spillDirectory() {
    File[] directories = environment().getIOManager().getSpillingDirectories();
    int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    return directories[subtask % directories.length].toPath();
  }
}
