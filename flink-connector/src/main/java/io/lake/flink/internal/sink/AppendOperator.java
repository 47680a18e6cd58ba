package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.jspecify.annotations.Nullable;

/** Stages the rows of an append-only table as base files. It has no state. */
final class AppendOperator extends WriteOperator {
  private static final long serialVersionUID = 1L;

  private final AtomicLong inserted = new AtomicLong();
  private transient @Nullable RowWriter writer;

  AppendOperator(StreamOperatorParameters<byte[]> parameters, SinkSettings settings, String uid) {
    super(parameters, settings, uid);
  }

  @Override
  void start(TableWriter files, Requests.Joined session, StateInitializationContext state) {
    writer = files.rows();
    SinkMetrics.register(getMetricGroup(), rowCounts());
  }

  @Override
  void apply(Change[] changes, int count) throws IOException {
    for (int i = 0; i < count; i++) {
      requireNonNull(writer).append(changes[i]);
    }
    inserted.addAndGet(count);
  }

  @Override
  Map<String, LongSupplier> rowCounts() {
    return Map.of("inserted", inserted::get);
  }
}
