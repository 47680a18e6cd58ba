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
import java.util.concurrent.ExecutorService;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OperatorSnapshotFutures;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Keeps staged work in checkpointed state, and has the coordinator publish it when its checkpoint
 * completes. Only the end of the job waits for that.
 */
final class CommitOperator extends SinkOperator<Void>
    implements OneInputStreamOperator<byte[], Void> {
  private static final long serialVersionUID = 1L;

  private final transient OwnerClient owner;
  private final transient EndOfInput end;
  private final Job.Recovery recovery;
  private final transient ExecutorService publisher = Threads.lane("lake-committer", 1);
  private transient ListState<byte[]> state;
  private transient CommitLedger ledger;
  private transient CompletableFuture<Void> published = CompletableFuture.completedFuture(null);
  private Requests.Recovered session;

  CommitOperator(
      StreamOperatorParameters<Void> parameters, SinkSettings settings, String coordinatorUid) {
    super(parameters);
    owner = new OwnerClient(parameters.getContainingTask().getEnvironment(), coordinatorUid);
    end = new EndOfInput(parameters.getContainingTask(), settings.definition());
    recovery = recoveryOf(parameters.getContainingTask().getEnvironment());
  }

  private static Job.Recovery recoveryOf(Environment task) {
    if (task.getJobType() == JobType.BATCH) {
      return Job.Recovery.BATCH;
    }
    return FlinkCompatibility.takesCheckpoints(task.getJobConfiguration())
        ? Job.Recovery.CHECKPOINT
        : Job.Recovery.RERUN;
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
          "A writer of epoch "
              + epoch
              + " sent work to the committer of epoch "
              + session.epoch()
              + ".");
    }
  }

  @Override
  public OperatorSnapshotFutures snapshotState(
      long checkpointId, long timestamp, CheckpointOptions options, CheckpointStreamFactory streams)
      throws Exception {
    end.snapshot(checkpointId, options);
    return super.snapshotState(checkpointId, timestamp, options, streams);
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {

    state.update(List.of(ledger.seal(context.getCheckpointId())));
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    super.notifyCheckpointComplete(checkpointId);
    publish(checkpointId, end.complete(checkpointId));
    if (end.stopsAt(checkpointId)) {
      Threads.await(published);
    }
  }

  @Override
  public void finish() {
    if (end.finish()) {
      publish(CommitSession.NO_BARRIER, true);
    }
  }

  @Override
  public void close() throws Exception {
    try {
      end.holdJobOpen(published);
    } finally {
      publisher.shutdownNow();
      super.close();
    }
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
                if (!publisher.isShutdown()) {
                  getContainingTask().getEnvironment().failExternally(e);
                }
                throw new CompletionException(e);
              }
            },
            publisher);
  }
}
