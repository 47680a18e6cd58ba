package io.lake.flink.internal.sink;

import io.lake.table.spi.common.Threads;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.tasks.StreamTask;

/**
 * An operator that works for the coordinator off the task's thread. It knows when its input is
 * complete, and then holds the job open until its last work is done.
 */
abstract class BackgroundOperator<I> extends SinkOperator<Void>
    implements OneInputStreamOperator<I, Void> {
  private static final long serialVersionUID = 1L;
  private static final long POLL_MILLIS = 10;

  final transient OwnerClient owner;
  final transient ExecutorService worker;

  /**
   * A copy-on-write table's rows show only once merged, so a job that stops must see that through.
   */
  private final boolean stopEndsInput;

  private boolean finished;
  private long finalCheckpoint = Long.MAX_VALUE;

  BackgroundOperator(
      StreamOperatorParameters<Void> parameters,
      SinkSettings settings,
      String coordinatorUid,
      String laneName) {
    super(parameters);
    owner = new OwnerClient(environment(), coordinatorUid);
    worker = Threads.lane(laneName, 1);
    stopEndsInput = settings.definition().mergesOnWrite();
  }

  /** Completes when all that was given to the worker is done. */
  abstract Future<?> lastWork();

  @Override
  public void finish() {
    finished = true;
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    if (finished) {
      finalCheckpoint = Math.min(finalCheckpoint, context.getCheckpointId());
    }
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    finished |= endsInput(checkpointId);
  }

  /** Whether no row follows this checkpoint. */
  final boolean endsInput(long checkpointId) {
    return checkpointId >= finalCheckpoint
        || (stopEndsInput && checkpointId == stoppingSavepoint());
  }

  /**
   * Work that fails must fail the task itself: an exception from the {@code close()} of a cancelled
   * task takes the whole TaskManager down.
   */
  final void failTask(Throwable failure) {
    if (!worker.isShutdown()) {
      environment().failExternally(failure);
    }
  }

  /**
   * Waits for the last work, unless the task is stopping early. A closing task declines
   * checkpoints, which Flink does not count as failures. Waiting any sooner would leave them to
   * time out, and that fails the job.
   */
  @Override
  public void close() throws Exception {
    StreamTask<?, ?> task = getContainingTask();
    try {
      // Polled, as Flink does not interrupt a closing task to cancel it.
      while (finished && !lastWork().isDone() && !task.isCanceled() && !task.isFailing()) {
        Thread.sleep(POLL_MILLIS);
      }
    } finally {
      worker.shutdownNow();
      super.close();
    }
  }
}
