package io.lake.flink.internal.sink;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.status.TableStatus;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A table's status for its job's metrics. It is read in the background, at most once a minute, and
 * only while something asks.
 */
final class StatusGauges implements AutoCloseable {
  private static final long REFRESH_NANOS = TimeUnit.MINUTES.toNanos(1);

  private final TableLocation table;
  private @Nullable ExecutorService lane;
  private volatile Map<String, @Nullable Object> facts = Map.of();
  private long nextRead = System.nanoTime();
  private boolean closed;

  StatusGauges(TableLocation table) {
    this.table = table;
  }

  /** One of {@link TableStatus#NUMBERS}; 0 until it is read, and where it does not apply. */
  synchronized long get(String fact) {
    if (!closed && System.nanoTime() - nextRead >= 0) {
      nextRead = System.nanoTime() + REFRESH_NANOS;
      if (lane == null) {
        lane = Threads.lane("lake-status", 1, StatusGauges.class.getClassLoader());
      }
      lane.execute(this::read);
    }
    return facts.get(fact) instanceof Long number ? number : 0;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (lane != null) {
      lane.shutdownNow();
    }
  }

  private void read() {
    facts = TableStatus.ofAny(table).facts();
  }
}
