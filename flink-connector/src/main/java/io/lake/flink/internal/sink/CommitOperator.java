package io.lake.flink.internal.sink;

import io.lake.flink.internal.types.Initializer;
import io.lake.table.spi.commit.CommitLedger;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Keeps staged work in checkpointed state, and has the coordinator publish it when its checkpoint
 * completes. Only the end of the job waits for that.
 */
final class CommitOperator extends BackgroundOperator<byte[]> {
  private static final long serialVersionUID = 1L;

  private final Job.Recovery recovery;

  private transient ListState<byte[]> state;
  private transient CommitLedger ledger;
  private transient CompletableFuture<Void> published = CompletableFuture.completedFuture(null);
  private Requests.Recovered session;

  CommitOperator(
      StreamOperatorParameters<Void> parameters, SinkSettings settings, String coordinatorUid) {
    super(parameters, settings, coordinatorUid, "lake-committer");
    if (isBatchJob()) {
      recovery = Job.Recovery.BATCH;
    } else {
      recovery =
          FlinkCompatibility.takesCheckpoints(environment().getJobConfiguration())
              ? Job.Recovery.CHECKPOINT
              : Job.Recovery.RERUN;
    }
  }

  @Override
  @Initializer
  public void initializeState(StateInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>("commit-state", BytePrimitiveArraySerializer.INSTANCE));
    Iterator<byte[]> restored = state.get().iterator();

    session =
        owner.call(new Requests.Recover(recovery, restored.hasNext() ? restored.next() : null));
    ledger = new CommitLedger(session.ledger());
  }

  @Override
  public void processElement(StreamRecord<byte[]> element) {
    if (session.ended()) {
      return;
    }
    long epoch = ledger.add(element.getValue());
    // In a batch job, the writers may have finished under an earlier session.
    if (epoch != session.epoch() && recovery != Job.Recovery.BATCH) {
      throw new IllegalStateException(
          "A writer of epoch %s sent work to the committer of epoch %s."
              .formatted(epoch, session.epoch()));
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    super.snapshotState(context);
    state.update(List.of(ledger.seal(context.getCheckpointId())));
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    publish(checkpointId, endsInput(checkpointId));
    if (checkpointId == stoppingSavepoint()) {
      Threads.await(published);
    }
  }

  @Override
  public void finish() {
    super.finish();
    boolean checkpointFollows =
        recovery == Job.Recovery.CHECKPOINT
            && environment()
                .getTaskConfiguration()
                .get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH);
    if (!checkpointFollows) {
      publish(CommitSession.NO_BARRIER, true);
    }
  }

  @Override
  Future<?> lastWork() {
    return published;
  }

  // Chained, so that nothing is published after a failure: it would leave a hole.
  private void publish(long checkpointId, boolean last) {
    if (session.ended()) {
      return;
    }
    byte[] work = ledger.release(checkpointId);
    published =
        published.thenRunAsync(
            () -> {
              try {
                owner.call(new Requests.Commit(session.epoch(), checkpointId, work, last));
                ledger.forgetOldest();
              } catch (IOException | RuntimeException | Error e) {
                failTask(e);
                throw new CompletionException(e);
              }
            },
            worker);
  }
}
