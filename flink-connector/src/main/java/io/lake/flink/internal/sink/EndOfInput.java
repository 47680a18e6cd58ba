package io.lake.flink.internal.sink;

import io.lake.table.spi.table.TableDefinition;
import java.util.concurrent.Future;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.runtime.tasks.StreamTask;

/** Tells an operator when its input is complete, and lets it hold the job open after that. */
final class EndOfInput {
  private static final long POLL_MILLIS = 10;

  private final StreamTask<?, ?> task;
  private final boolean checkpointFollows;

  /**
   * A copy-on-write table's rows show only once merged, so a job that stops must see that through.
   */
  private final boolean stopEndsInput;

  private boolean finished;
  private long stoppingSavepoint = -1;
  private long finalCheckpoint = Long.MAX_VALUE;

  EndOfInput(StreamTask<?, ?> task, TableDefinition table) {
    this.task = task;
    this.stopEndsInput = table.mergesOnWrite();
    Environment environment = task.getEnvironment();
    Configuration job = environment.getJobConfiguration();
    checkpointFollows =
        environment.getJobType() == JobType.STREAMING
            && FlinkCompatibility.takesCheckpoints(job)
            && environment
                .getTaskConfiguration()
                .get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH);
  }

  /** Notes the end of input, and returns whether no checkpoint will follow it. */
  boolean finish() {
    finished = true;
    return !checkpointFollows;
  }

  void snapshot(long checkpointId, CheckpointOptions options) {
    if (options.getCheckpointType() instanceof SavepointType savepoint
        && savepoint.isSynchronous()) {
      stoppingSavepoint = checkpointId;
    }
    if (finished) {
      finalCheckpoint = Math.min(finalCheckpoint, checkpointId);
    }
  }

  /** Notes that a checkpoint is complete, and returns whether no row follows it. */
  boolean complete(long checkpointId) {
    boolean last = checkpointId >= finalCheckpoint || (stopEndsInput && stopsAt(checkpointId));
    finished |= last;
    return last;
  }

  /** Whether this is the savepoint with which the job stops. */
  boolean stopsAt(long checkpointId) {
    return checkpointId == stoppingSavepoint;
  }

  /**
   * For an operator's {@code close()}: waits for its last work, unless the task is stopping early.
   * A closing task declines checkpoints, which Flink does not count as failures. Waiting any sooner
   * would leave them to time out, and that fails the job.
   *
   * <p>Work that fails must fail the task itself: an exception from the {@code close()} of a
   * cancelled task takes the whole TaskManager down.
   */
  void holdJobOpen(Future<?> work) throws InterruptedException {
    // Polled, as Flink does not interrupt a closing task to cancel it.
    while (finished && !work.isDone() && !task.isCanceled() && !task.isFailing()) {
      Thread.sleep(POLL_MILLIS);
    }
  }
}
