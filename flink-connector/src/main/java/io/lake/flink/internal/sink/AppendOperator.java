package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.jspecify.annotations.Nullable;

/** Stages the rows of an append-only table as base files. It has no state. */
final class AppendOperator extends WriteOperator {
  private static final long serialVersionUID = 1L;

  private transient @Nullable Appender appender;

  AppendOperator(StreamOperatorParameters<byte[]> parameters, SharedSettings settings, String uid) {
    super(parameters, settings, uid);
  }

  @Override
  void start(TableWriter files, Requests.Joined session, StateInitializationContext state)
      throws IOException {
    appender = new Appender(files);
    startCompleting(shard -> true);
    SinkMetrics.register(getMetricGroup(), rowCounts());
  }

  @Override
  void apply(Change[] changes, int count) throws IOException {
    requireNonNull(appender).append(changes, count, completer());
  }

  @Override
  boolean applyStatement(TableWriter.Order order, boolean leader) throws Exception {
    requireNonNull(appender).apply(order, leader, this::setAsideForStatement);
    return true;
  }

  @Override
  Map<String, LongSupplier> rowCounts() {
    return requireNonNull(appender).rowCounts();
  }
}
