package io.lake.flink.internal.sink;

import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Adds changes to the open instant of an append-only table. */
public final class Appender {
  private final AtomicLong inserted = new AtomicLong();
  private final AtomicLong erased = new AtomicLong();
  private final TableWriter files;

  public Appender(TableWriter files) {
    this.files = files;
  }

  public void append(Change[] changes, int count, RowWriter.Completer completer)
      throws IOException {
    RowWriter rows = files.rows();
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

  /** The leader takes all of a statement's rows, as another writer's input may have ended. */
  public void apply(TableWriter.Order order, boolean leader, TableWriter.Rejections rejections)
      throws Exception {
    if (order.intent().changesErasures()) {
      files.applyErasure(order, shard -> leader, key -> null);
    } else if (leader) {
      RowWriter.Completer completer = files.beginStatement(order, rejections);
      files.readStatement(
          order, 0, KeyHash.SHARDS - 1, (changes, count) -> append(changes, count, completer));
    }
  }

  public Map<String, LongSupplier> rowCounts() {
    return Map.of("inserted", inserted::get, "erased", erased::get);
  }
}
