package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.data.KeyHash;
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
  private final AtomicLong erased = new AtomicLong();
  private transient @Nullable TableWriter writer;
  private transient RowWriter.Completer own = RowWriter.Completer.NONE;

  AppendOperator(StreamOperatorParameters<byte[]> parameters, SharedSettings settings, String uid) {
    super(parameters, settings, uid);
  }

  @Override
  void start(TableWriter files, Requests.Joined session, StateInitializationContext state)
      throws IOException {
    writer = files;
    own = completer(shard -> true);
    SinkMetrics.register(getMetricGroup(), rowCounts());
  }

  @Override
  void apply(Change[] changes, int count) throws IOException {
    append(changes, count, own);
  }

  private void append(Change[] changes, int count, RowWriter.Completer completer)
      throws IOException {
    RowWriter rows = requireNonNull(writer).rows();
    int added = 0;
    for (int i = 0; i < count; i++) {
      Change change =
          changes[i].isDelete() || !completer.takes(changes[i])
              ? changes[i]
              : completer.complete(changes[i], null, false);
      if (change == null) {
        continue;
      }
      if (change.isSetAside()) {
        rows.setAside(change.row());
      } else if (!rows.append(change)) {
        erased.incrementAndGet();
      } else if (!change.isDelete()) {
        added++;
      }
    }
    inserted.addAndGet(added);
  }

  /** The leader takes all rows, as another writer's input may have ended. */
  @Override
  boolean applyStatement(TableWriter.Order order, boolean leader) throws Exception {
    TableWriter files = requireNonNull(writer);
    if (order.intent().changesErasures()) {
      files.applyErasure(order, shard -> leader, key -> null);
    } else if (leader) {
      RowWriter.Completer completer = files.beginStatement(order, this::setAsideForStatement);
      files.readStatement(
          order, 0, KeyHash.SHARDS - 1, (changes, count) -> append(changes, count, completer));
    }
    return true;
  }

  @Override
  Map<String, LongSupplier> rowCounts() {
    return Map.of("inserted", inserted::get, "erased", erased::get);
  }
}
