package io.lake.flink.internal.plan;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.sink.ChainedEncoder;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.Columns;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.operators.AbstractUdfStreamOperator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.context.ExecutionContext;
import org.apache.flink.table.runtime.operators.bundle.MapBundleFunction;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the sink the deletes that Flink's {@code ChangelogNormalize} drops because their key is not
 * in its state: an earlier job may have written that row. Its own output stays as it is.
 *
 * @param encoder the uid of the operator that takes them
 * @param identity how many of the columns identify a row. The ordering column may follow.
 */
record UnseenDeletes(
    String encoder, RowType type, int[] columns, RowData.FieldGetter[] values, int identity)
    implements Serializable {
  /** Does so if the rows come from such a step one by one, with its values in their identity. */
  static void recover(
      Transformation<?> last, RowType type, List<String> identity, SinkSettings sink) {
    int[] columns =
        Stream.concat(identity.stream(), Stream.ofNullable(sink.definition().orderingField()))
            .mapToInt(type::getFieldIndex)
            .filter(at -> at >= 0)
            .toArray();
    Transformation<?> step = last;
    int[] origins = columns;
    while (!Upstream.operator(step).equals("ChangelogNormalize")) {
      origins = ColumnOrigins.before(step, origins);
      if (IntStream.of(origins)
          .limit(identity.size())
          .anyMatch(at -> at == ColumnOrigins.UNKNOWN)) {
        return;
      }
      step = step.getInputs().get(0);
    }
    RowType source = ColumnOrigins.typeOf(step).orElseThrow();
    RowData.FieldGetter[] values =
        Columns.getters(source, IntStream.of(origins).filter(at -> at != ColumnOrigins.UNKNOWN));
    FlinkInternals.operatorOf(step)
        .ifPresent(
            new UnseenDeletes(sink.uid("encode"), type, columns, values, identity.size())::watch);
  }

  @SuppressWarnings("unchecked") // The step takes rows, keys them by rows and gives rows.
  private void watch(Object operator) {
    if (operator instanceof AbstractUdfStreamOperator<?, ?> single) {
      FlinkInternals.set(
          operator,
          "userFunction",
          new EachRow((KeyedProcessFunction<RowData, RowData, RowData>) single.getUserFunction()));
    } else {
      MapBundleFunction<RowData, RowData, RowData, RowData> bundles =
          (MapBundleFunction<RowData, RowData, RowData, RowData>)
              requireNonNull(FlinkInternals.get(operator, "function", Object.class));
      FlinkInternals.set(operator, "function", new EachBundle(bundles));
    }
  }

  /** Runs Flink's function on a delete, and sends the delete on if that emits nothing. */
  private void offer(
      RowData delete,
      Collector<RowData> out,
      ThrowingConsumer<Collector<RowData>, Exception> delegate)
      throws Exception {
    List<RowData> emitted = new ArrayList<>(1);
    delegate.accept(new ListCollector<>(emitted));
    if (emitted.isEmpty()) {
      send(delete);
    }
    emitted.forEach(out::collect);
  }

  private void send(RowData delete) {
    GenericRowData row = new GenericRowData(RowKind.DELETE, type.getFieldCount());
    for (int i = 0; i < values.length; i++) {
      Object value = values[i].getFieldOrNull(delete);
      if (value != null) {
        row.setField(columns[i], widen(value, type.getTypeAt(columns[i])));
      } else if (i < identity) {
        return;
      }
    }
    ChainedEncoder.find(encoder).ifPresent(sink -> sink.delete(row));
  }

  private static Object widen(Object value, LogicalType to) {
    return switch (to.getTypeRoot()) {
      case SMALLINT -> Short.valueOf(((Number) value).shortValue());
      case INTEGER -> Integer.valueOf(((Number) value).intValue());
      case BIGINT -> Long.valueOf(((Number) value).longValue());
      default -> value;
    };
  }

  private final class EachRow extends KeyedProcessFunction<RowData, RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final KeyedProcessFunction<RowData, RowData, RowData> delegate;

    EachRow(KeyedProcessFunction<RowData, RowData, RowData> delegate) {
      this.delegate = delegate;
    }

    @Override
    public void open(OpenContext context) throws Exception {
      delegate.setRuntimeContext(getRuntimeContext());
      delegate.open(context);
    }

    @Override
    public void processElement(RowData row, Context context, Collector<RowData> out)
        throws Exception {
      if (row.getRowKind() == RowKind.DELETE) {
        offer(row, out, watched -> delegate.processElement(row, context, watched));
      } else {
        delegate.processElement(row, context, out);
      }
    }

    @Override
    public void close() throws Exception {
      delegate.close();
    }
  }

  /** For mini-batches, which hold the last change of each key. */
  private final class EachBundle extends MapBundleFunction<RowData, RowData, RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final MapBundleFunction<RowData, RowData, RowData, RowData> delegate;

    EachBundle(MapBundleFunction<RowData, RowData, RowData, RowData> delegate) {
      this.delegate = delegate;
    }

    @Override
    public void open(ExecutionContext context) throws Exception {
      delegate.open(context);
    }

    @Override
    public RowData addInput(@Nullable RowData earlier, RowData row) throws Exception {
      return delegate.addInput(earlier, row);
    }

    @Override
    public void finishBundle(Map<RowData, RowData> bundle, Collector<RowData> out)
        throws Exception {
      for (Map.Entry<RowData, RowData> change : bundle.entrySet()) {
        Map<RowData, RowData> alone = Map.of(change.getKey(), change.getValue());
        if (change.getValue().getRowKind() == RowKind.DELETE) {
          offer(change.getValue(), out, watched -> delegate.finishBundle(alone, watched));
        } else {
          delegate.finishBundle(alone, out);
        }
      }
    }

    @Override
    public void close() throws Exception {
      delegate.close();
    }
  }
}
