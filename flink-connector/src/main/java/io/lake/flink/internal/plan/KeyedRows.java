package io.lake.flink.internal.plan;

import io.lake.flink.internal.sink.SinkOperator;
import io.lake.flink.internal.types.Initializer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.types.RowKind;

/**
 * An operator that keeps a list of rows for each key. The state has the name and the type of that
 * of Flink's materializer, so either operator restores the other's savepoint.
 */
abstract class KeyedRows extends SinkOperator<RowData>
    implements OneInputStreamOperator<RowData, RowData> {
  private static final long serialVersionUID = 1L;

  final ValueStateDescriptor<List<RowData>> descriptor;
  private transient ValueState<List<RowData>> state;

  KeyedRows(
      StreamOperatorParameters<RowData> parameters,
      RowDataSerializer serializer,
      StateTtlConfig expiry) {
    super(parameters);
    descriptor = new ValueStateDescriptor<>("values", new ListSerializer<>(serializer));
    if (expiry.isEnabled()) {
      descriptor.enableTimeToLive(expiry);
    }
  }

  /** Applies a change to its key's rows. The change is fresh from a shuffle, and may be kept. */
  abstract void apply(RowData change, List<RowData> rows);

  @Override
  @Initializer
  public void open() throws Exception {
    super.open();
    state = getRuntimeContext().getState(descriptor);
  }

  @Override
  public final void processElement(StreamRecord<RowData> element) throws IOException {
    List<RowData> stored = state.value();
    List<RowData> rows = stored != null ? stored : new ArrayList<>(2);
    apply(element.getValue(), rows);
    if (rows.isEmpty()) {
      state.clear();
    } else {
      state.update(rows);
    }
  }

  final void emit(RowKind kind, RowData row) {
    row.setRowKind(kind);
    output.collect(new StreamRecord<>(row));
  }

  static boolean isRetraction(RowData row) {
    return row.getRowKind() == RowKind.UPDATE_BEFORE || row.getRowKind() == RowKind.DELETE;
  }
}
