package io.lake.flink.internal.sink;

import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Sends the source's read offsets to the committer, as a writer sends files. It initializes only
 * after the table is recovered, so an operator that it is chained behind finds the table's final
 * offsets when it opens.
 */
final class PositionOperator extends SinkOperator<byte[]>
    implements OneInputStreamOperator<Tuple2<String, String>, byte[]> {
  private static final long serialVersionUID = 1L;

  private final transient OwnerClient owner;
  private final transient Map<String, String> moved = new HashMap<>();
  private long epoch;
  private boolean ended;
  private long lastBarrier = CommitSession.NO_BARRIER;

  PositionOperator(StreamOperatorParameters<byte[]> parameters, String coordinatorUid) {
    super(parameters);
    owner = new OwnerClient(environment(), coordinatorUid);
  }

  @Override
  public void initializeState(StateInitializationContext context) throws IOException {
    Requests.Joined session = owner.call(new Requests.Join(isBatchJob()));
    epoch = session.epoch();
    ended = session.ended();
  }

  @Override
  public void processElement(StreamRecord<Tuple2<String, String>> position) {
    moved.put(position.getValue().f0, position.getValue().f1);
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
    emitPositions();
    lastBarrier = checkpointId;
  }

  @Override
  public void finish() throws IOException {
    emitPositions();
  }

  private void emitPositions() throws IOException {
    if (!moved.isEmpty() && !ended) {
      InstantTime instant = owner.call(new Requests.TimeAfter(epoch, lastBarrier)).instant();
      output.collect(new StreamRecord<>(TableWriter.positions(epoch, instant, moved)));
      moved.clear();
    }
  }
}
