package io.lake.flink.internal.sink;

import io.lake.flink.internal.types.Initializer;
import io.lake.table.spi.commit.Compaction;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Takes file groups from the coordinator and compacts them off the task's thread. It has no state:
 * plans are on the timeline. At the end of input it holds the job open until all are done.
 */
final class CompactOperator extends SinkOperator<Void>
    implements OneInputStreamOperator<Void, Void> {
  private static final long serialVersionUID = 1L;

  private final TableLocation location;
  private final transient OwnerClient owner;
  private final transient EndOfInput end;
  private final transient ExecutorService worker = Threads.lane("lake-compaction", 1);
  private transient Future<?> drained;
  private volatile boolean draining;

  CompactOperator(
      StreamOperatorParameters<Void> parameters, SinkSettings settings, String coordinatorUid) {
    super(parameters);
    this.location = settings.location();
    owner = new OwnerClient(parameters.getContainingTask().getEnvironment(), coordinatorUid);
    end = new EndOfInput(parameters.getContainingTask(), settings.definition());
  }

  @Override
  @Initializer
  public void open() throws IOException {
    Storage storage = location.open();
    int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    drained =
        worker.submit(
            () -> {
              try {
                work(storage, subtask);
                return subtask;
              } catch (IOException | RuntimeException | Error e) {
                if (!worker.isShutdown()) {
                  getContainingTask().getEnvironment().failExternally(e);
                }
                throw e;
              }
            });
  }

  @Override
  public void processElement(StreamRecord<Void> element) {
    throw new IllegalStateException("The committer emits nothing.");
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    end.snapshot(checkpointId, options);
    return super.snapshotState(checkpointId, timestamp, options, streams);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    end.complete(checkpointId);
  }

  @Override
  public void finish() {
    end.finish();
  }

  @Override
  public void close() throws Exception {
    draining = true;
    try {
      end.holdJobOpen(drained);
    } finally {
      worker.shutdownNow();
      super.close();
    }
  }

  private void work(Storage storage, int subtask) throws IOException {
    if (getContainingTask().getEnvironment().getJobType() == JobType.BATCH) {
      // This may be the only task that runs again after the session has failed.
      owner.call(new Requests.Join(true));
    }
    while (true) {
      Requests.Assignment next = owner.call(new Requests.NextCompaction(subtask, draining));
      Compaction task = next.task();
      if (task != null) {
        owner.call(new Requests.Compacted(task.run(storage, worker::isShutdown)));
      } else if (next.drained()) {
        return;
      }
    }
  }
}
