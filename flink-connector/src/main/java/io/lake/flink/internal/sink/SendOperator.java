package io.lake.flink.internal.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.types.Initializer;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/**
 * Stages a bounded input's changes for the job that owns the table, and at their end waits until
 * that job has committed them.
 */
final class SendOperator extends SinkOperator<Void> implements OneInputStreamOperator<Bytes, Void> {
  private static final long serialVersionUID = 1L;

  /** In the place of a change's length, it says that the record is a position. */
  private static final int POSITION = -1;

  private final SinkSettings settings;
  private final Schema rows;
  private final InstantTime seen;
  private final UUID plan;
  private final transient DatumInput in = new DatumInput();
  private final transient Bytes change = new Bytes();

  private transient ListState<byte[]> state;
  private transient Tables.@Nullable Statement statement;
  private long badRows;

  /**
   * @param plan tells apart the jobs that have the same id
   */
  SendOperator(
      StreamOperatorParameters<Void> parameters,
      SharedSettings shared,
      InstantTime lastTime,
      UUID plan) {
    super(parameters);
    this.settings = shared.get();
    this.rows = shared.rows;
    Intent.Basis basis = settings.intent().basis();
    this.seen = basis == null ? lastTime : requireNonNull(basis.readAt());
    this.plan = plan;
  }

  /** The record that says how far an input has been read. */
  static Bytes encode(Tuple2<String, String> position) {
    DatumOutput out = new DatumOutput();
    out.writeFixedInt(POSITION);
    out.writeString(position.f0);
    out.writeString(position.f1);
    return out.view(new Bytes());
  }

  @Override
  @Initializer
  public void initializeState(StateInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>("statement-v1", BytePrimitiveArraySerializer.INSTANCE));
    Iterator<byte[]> restored = state.get().iterator();
    String id =
        UUID.nameUUIDFromBytes((environment().getJobID() + "/" + plan).getBytes(UTF_8)).toString();
    try {
      statement =
          new Tables.Statement(
              settings.location().open(),
              id,
              settings.definition(),
              rows,
              settings.intent(),
              seen,
              restored.hasNext() ? restored.next() : null);
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  @Override
  public void processElement(StreamRecord<Bytes> element) throws IOException {
    Tables.Statement staged = requireNonNull(statement);
    if (in.reset(element.getValue()).readFixedInt() == POSITION) {
      staged.move(in.readString(), in.readString());
      return;
    }
    try {
      for (in.reset(element.getValue()); in.remaining() > 0; ) {
        staged.add(ChangeBatches.readChange(in, change));
        badRows += Change.isBadRow(change) || Change.isBadUpdate(change) ? 1 : 0;
      }
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    state.update(List.of(requireNonNull(statement).save()));
  }

  @Override
  public void finish() throws IOException {
    try {
      getRuntimeContext().getLongCounter("lake.sent").add(requireNonNull(statement).commit());
      getRuntimeContext().getLongCounter("lake.bad").add(badRows);
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  @Override
  public void close() throws Exception {
    if (statement != null) {
      statement.close();
    }
    super.close();
  }
}
