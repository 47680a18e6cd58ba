package io.lake.qa.bench.trial;

import static io.lake.qa.bench.trial.Contender.ICEBERG;
import static io.lake.qa.bench.trial.Contender.LAKE_HEAP;
import static io.lake.qa.bench.trial.Contender.LAKE_ROCKSDB;
import static io.lake.qa.bench.trial.Contender.PAIMON_CROSS;
import static io.lake.qa.bench.trial.Contender.PAIMON_DYNAMIC;
import static io.lake.qa.bench.trial.Contender.PAIMON_FIXED;
import static io.lake.qa.bench.trial.Contender.PAIMON_LOOKUP;

import io.lake.qa.bench.rows.Shape;
import io.lake.qa.bench.rows.Workload;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The jobs that are measured. */
public enum Scenario {
  UPSERT,
  MOVE,
  INSERT,
  TEXT_KEYS,
  SKEWED,
  WIDE,
  DELETES,
  PARTIAL,
  SUM,
  /** Long enough for compaction to go round several times. */
  STEADY,
  /** Ten times {@link #UPSERT} in half the heap. */
  LARGE,
  /** {@link #MOVE} with an index of five times its memory. */
  OVERFLOW,
  /** One file group, with five times the keys that a merge can hold. */
  LARGE_GROUP,
  /** 1,000 partitions at parallelism 16, on a store that takes 50 ms for a call. */
  PARTITIONS,
  /** {@link #UPSERT} with the Iceberg view on. */
  VIEW,
  /** The same at a steady 70,000 rows a second, to see how far the view lags. */
  VIEW_LAG,
  /** A table of a million rows, whose view is then given 1,000 changes at a time. */
  SYNC_SMALL,
  /** The same with ten million. */
  SYNC_LARGE,
  /** {@link #UPSERT} by a job that takes requests, and gets none. */
  OPEN,
  /** Such a job at a steady 20,000 rows a second, with statements beside it. */
  LIVE;

  private static final long MILLION = 1_000_000;

  public Workload workload() {
    return switch (this) {
      case LIVE -> workload(Shape.UPSERT, 3.6, 1);
      case UPSERT, VIEW, OPEN -> workload(Shape.UPSERT, 10, 2);
      case VIEW_LAG -> workload(Shape.UPSERT, 6, 2);
      // Drawing keys at random leaves 63% of them with a row.
      case SYNC_SMALL -> workload(Shape.UPSERT, 1.6, 1.6);
      case SYNC_LARGE -> workload(Shape.UPSERT, 16, 16);
      case MOVE, OVERFLOW -> workload(Shape.MOVE, 10, 2);
      case INSERT -> workload(Shape.INSERT, 10, 10);
      case TEXT_KEYS -> workload(Shape.TEXT_KEYS, 10, 2);
      case SKEWED -> workload(Shape.SKEWED, 10, 2);
      case WIDE -> workload(Shape.WIDE, 2, 0.4);
      case DELETES -> workload(Shape.DELETES, 10, 2);
      case PARTIAL -> workload(Shape.PARTIAL, 10, 2);
      case SUM -> workload(Shape.SUM, 10, 2);
      case STEADY -> workload(Shape.UPSERT, 50, 2);
      case LARGE -> workload(Shape.UPSERT, 100, 20);
      case LARGE_GROUP -> new Workload(Shape.INSERT, 6 * MILLION, 6 * MILLION, 1, 2);
      case PARTITIONS -> new Workload(Shape.UPSERT, 6 * MILLION, 2 * MILLION, 1000, 16);
    };
  }

  public List<Contender> contenders() {
    return switch (this) {
      case UPSERT, INSERT ->
          List.of(LAKE_HEAP, PAIMON_FIXED, LAKE_ROCKSDB, PAIMON_DYNAMIC, ICEBERG);
      case PARTIAL, SUM -> List.of(LAKE_HEAP, PAIMON_LOOKUP, LAKE_ROCKSDB, PAIMON_FIXED);
      case MOVE -> List.of(LAKE_HEAP, PAIMON_CROSS, LAKE_ROCKSDB);
      case TEXT_KEYS, SKEWED, WIDE, DELETES, STEADY ->
          List.of(LAKE_HEAP, PAIMON_FIXED, LAKE_ROCKSDB, PAIMON_DYNAMIC);
      case LARGE,
          OVERFLOW,
          LARGE_GROUP,
          PARTITIONS,
          VIEW,
          VIEW_LAG,
          SYNC_SMALL,
          SYNC_LARGE,
          OPEN,
          LIVE ->
          List.of(LAKE_ROCKSDB);
    };
  }

  public int heapMegabytes() {
    return switch (this) {
      case LARGE -> 2048;
      case LARGE_GROUP -> 768;
      default -> 4096;
    };
  }

  /** Options that differ from Lake's defaults, for the workload as it is run. */
  Map<String, String> lakeOptions(Workload workload) {
    return switch (this) {
      // A key takes 35 bytes or more.
      case OVERFLOW -> Map.of("index.memory", workload.keys() / workload.lanes() * 7 + " b");
      case LARGE_GROUP -> Map.of("write.target-file-size", "16 gb");
      case VIEW, VIEW_LAG -> ViewTimes.ON;
      default -> Map.of();
    };
  }

  /** Whether the input claims to be unbounded. */
  boolean takesRequests() {
    return this == OPEN || this == LIVE;
  }

  int checkpointSeconds() {
    return this == PARTITIONS ? 10 : 5;
  }

  /** The pace of the input; 0 for as fast as the sink takes it. */
  long rowsPerSecond() {
    return switch (this) {
      case PARTITIONS -> 80_000;
      case VIEW_LAG -> 70_000;
      case LIVE -> 20_000;
      default -> 0;
    };
  }

  /** How often to collect all garbage, to see what is live; 0 for never. That costs some time. */
  int heapWatchSeconds() {
    return switch (this) {
      case OVERFLOW -> 10;
      case LARGE -> 60;
      default -> 0;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static Workload workload(Shape shape, double millionRows, double millionKeys) {
    return new Workload(
        shape, (long) (millionRows * MILLION), (long) (millionKeys * MILLION), 8, 2);
  }
}
