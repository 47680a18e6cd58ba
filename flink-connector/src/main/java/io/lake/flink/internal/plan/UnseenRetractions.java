package io.lake.flink.internal.plan;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.reflect.FlinkInternals;
import java.lang.reflect.Method;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * Takes a retraction past one of Flink's optional materializers if that has no row of its key, and
 * would drop it. An earlier job may have written the row.
 */
record UnseenRetractions(
    OneInputStreamOperator<RowData, RowData> materializer, Output<StreamRecord<RowData>> output)
    implements InterceptedOperator.Gate {
  /** The state of the strategies other than {@code LEGACY}. */
  private static final String ROWS = "orderedMultiSetState";

  @Override
  public void accept(StreamRecord<RowData> element) throws Exception {
    if (KeyedRows.isRetraction(element.getValue()) && hasNoRow()) {
      output.collect(element);
    } else {
      materializer.processElement(element);
    }
  }

  private boolean hasNoRow() throws Exception {
    if (FlinkInternals.has(materializer, ROWS)) {
      Object rows = state(ROWS);
      Method isEmpty = rows.getClass().getMethod("isEmpty");
      isEmpty.setAccessible(true);
      return (Boolean) isEmpty.invoke(rows);
    }
    // That of ON CONFLICT DO ERROR and DO NOTHING.
    return ((ValueState<?>) state("currentValue")).value() == null
        && ((MapState<?, ?>) state("buffer")).isEmpty();
  }

  private Object state(String field) {
    return requireNonNull(FlinkInternals.get(materializer, field, Object.class));
  }
}
