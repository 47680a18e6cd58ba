package io.lake.flink.internal.sink;

import io.lake.index.internal.IndexStats;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.status.TableStatus;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** The names of the sink's metrics, all in the group {@code lake}. */
public final class SinkMetrics {
  private static final String GROUP = "lake";

  /**
   * Where each coordinator group's gauges read from. The adaptive scheduler puts a new coordinator
   * into the old group, which keeps the first gauge of each name, so the gauges have to follow the
   * coordinator.
   */
  private static final Map<MetricGroup, AtomicReference<@Nullable ToLongFunction<String>>>
      SESSIONS = Collections.synchronizedMap(new WeakHashMap<>());

  private SinkMetrics() {}

  /** What became of a writer's changes since its task started. */
  public static Map<String, LongSupplier> rowCounts(IndexStats stats) {
    return Map.of(
        "inserted",
        stats::inserted,
        "updated",
        stats::updated,
        "deleted",
        stats::deleted,
        "moved",
        stats::moved,
        "stale",
        stats::stale,
        "erased",
        stats::erased);
  }

  static void register(MetricGroup writer, Map<String, LongSupplier> rowCounts) {
    MetricGroup group = writer.addGroup(GROUP);
    rowCounts.forEach((name, count) -> gauge(group, name + "Rows", count::getAsLong));
  }

  static void registerThrottling(MetricGroup writer, LongSupplier millis) {
    gauge(writer.addGroup(GROUP), "throttledMillis", millis::getAsLong);
  }

  static void register(MetricGroup writer, IndexStats stats) {
    register(writer, rowCounts(stats));
    MetricGroup group = writer.addGroup(GROUP);
    gauge(group, "indexKeys", stats::keys);
    gauge(group, "indexBytes", stats::bytes);
    gauge(group, "indexOverflowEntries", stats::overflowEntries);
    gauge(group, "indexLoadProgress", stats::loadProgress);
  }

  /** The coordinator's metrics, which read zero between sessions. */
  static void register(MetricGroup coordinator, ToLongFunction<String> session) {
    SESSIONS
        .computeIfAbsent(coordinator.addGroup(GROUP), SinkMetrics::addSessionGauges)
        .set(session);
  }

  /** Lets go of a coordinator that has closed, unless its successor has registered. */
  static void unregister(ToLongFunction<String> session) {
    synchronized (SESSIONS) {
      SESSIONS.values().forEach(current -> current.compareAndSet(session, null));
    }
  }

  private static AtomicReference<@Nullable ToLongFunction<String>> addSessionGauges(
      MetricGroup group) {
    AtomicReference<@Nullable ToLongFunction<String>> session = new AtomicReference<>();
    for (String name : CommitSession.METRICS) {
      gauge(group, name, () -> read(session.get(), name));
    }
    MetricGroup status = group.addGroup("status");
    for (String name : TableStatus.NUMBERS) {
      gauge(status, name, () -> read(session.get(), name));
    }
    return session;
  }

  private static <T> void gauge(MetricGroup group, String name, Gauge<T> gauge) {
    group.gauge(name, gauge);
  }

  private static long read(@Nullable ToLongFunction<String> figures, String name) {
    return figures == null ? 0 : figures.applyAsLong(name);
  }
}
