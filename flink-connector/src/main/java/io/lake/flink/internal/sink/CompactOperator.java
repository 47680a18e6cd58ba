package io.lake.flink.internal.sink;

import io.lake.flink.internal.types.Initializer;
import io.lake.table.spi.commit.Compaction;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.concurrent.Future;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Takes file groups from the coordinator and compacts them off the task's thread. It has no state:
 * plans are on the timeline. At the end of input it holds the job open until all are done.
 */
final class CompactOperator extends BackgroundOperator<Void> {
  private static final long serialVersionUID = 1L;

  private final TableLocation location;

  private transient Future<?> drained;
  private volatile boolean draining;

  CompactOperator(
      StreamOperatorParameters<Void> parameters, SinkSettings settings, String coordinatorUid) {
    super(parameters, settings, coordinatorUid, "lake-compaction");
    this.location = settings.location();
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
                failTask(e);
                throw e;
              }
            });
  }

  @Override
  public void processElement(StreamRecord<Void> element) {
    throw new IllegalStateException("The committer emits nothing.");
  }

  @Override
  Future<?> lastWork() {
    return drained;
  }

  @Override
  public void close() throws Exception {
    draining = true;
    super.close();
  }

  private void work(Storage storage, int subtask) throws IOException {
    if (isBatchJob()) {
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
