package io.lake.flink.internal.plan;

import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;

/** Keeps every change in state until the input ends, and then emits each key's in order. */
class HoldOperator extends KeyedRows implements BoundedOneInput {
  private static final long serialVersionUID = 1L;

  /** A row that expired would never be written. */
  private static final Duration FOREVER = Duration.ofDays(365_000);

  /**
   * @param timestamped whether the state has the form of one that expires, as a savepoint's may
   */
  HoldOperator(
      StreamOperatorParameters<RowData> parameters,
      RowDataSerializer serializer,
      boolean timestamped) {
    super(
        parameters,
        serializer,
        timestamped ? StateTtlConfig.newBuilder(FOREVER).build() : StateTtlConfig.DISABLED);
  }

  @Override
  void apply(RowData change, List<RowData> rows) {
    rows.add(change);
  }

  void release(List<RowData> rows) {
    rows.forEach(row -> emit(row.getRowKind(), row));
  }

  @Override
  public final void endInput() throws Exception {
    getKeyedStateBackend()
        .applyToAllKeys(
            VoidNamespace.INSTANCE,
            VoidNamespaceSerializer.INSTANCE,
            descriptor,
            (key, state) -> {
              List<RowData> rows = state.value();
              if (rows != null) {
                release(rows);
              }
              // The last checkpoint follows, and a job that is restored from it ends again.
              state.clear();
            });
  }
}
