package io.lake.table.internal.complete;

import io.lake.table.internal.key.Defaults;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a writer has written or fetched lately. It holds every written row at least until
 * the table has it, so a live key that it lacks has its row in the table's files. Not thread-safe.
 *
 * <p>Rows are kept in generations, and an old generation is dropped whole.
 */
final class RecentRows implements AutoCloseable {
  /**
   * How long a generation takes rows, if any is being asked for. So a row that is not used goes
   * after twice this.
   */
  private static final long GENERATION_MILLIS = Duration.ofHours(1).toMillis();

  private static final class Generation {
    final RowCache rows;
    final Schema schema;
    UnaryOperator<Bytes> upgrade = UnaryOperator.identity();
    InstantTime first;
    InstantTime last;

    Generation(RowCache rows, Schema schema, InstantTime first) {
      this.rows = rows;
      this.schema = schema;
      this.first = first;
      this.last = first;
    }
  }

  private final Supplier<CacheMemory> memory;

  /** Newest first. */
  private final List<Generation> generations = new ArrayList<>();

  private InstantTime now;
  private InstantTime lastAsked = InstantTime.ZERO;

  RecentRows(Supplier<CacheMemory> memory, Schema schema, InstantTime now) {
    this.memory = memory;
    this.now = now;
    changeSchema(schema);
  }

  /** In the newest schema, and valid until the next call. */
  @Nullable Bytes get(Change key) {
    lastAsked = now;
    for (int i = 0; i < generations.size(); i++) {
      Bytes row = generations.get(i).rows.get(key.hashHigh(), key.hashLow());
      if (row != null) {
        return generations.get(i).upgrade.apply(row);
      }
    }
    return null;
  }

  boolean has(KeyHash key) {
    return generations.stream().anyMatch(generation -> generation.rows.has(key.high(), key.low()));
  }

  void put(long hashHigh, long hashLow, Bytes row) throws IOException {
    generations.get(0).rows.put(hashHigh, hashLow, row);
  }

  void changeSchema(Schema schema) {
    generations.forEach(older -> older.upgrade = Defaults.upgrade(older.schema, schema));
    generations.add(0, new Generation(new RowCache(memory.get()), schema, now));
  }

  /**
   * Moves on to an instant, and returns whether rows were dropped.
   *
   * @param publishedBefore the table has the rows of all earlier instants
   */
  boolean begin(InstantTime instant, InstantTime publishedBefore) {
    Generation young = generations.get(0);
    if (now.equals(InstantTime.ZERO)) {
      young.first = instant;
    }
    now = instant;
    boolean inUse = millisSince(lastAsked) < GENERATION_MILLIS;
    List<Generation> old = generations.subList(1, generations.size());
    boolean turns =
        (!inUse || millisSince(young.first) >= GENERATION_MILLIS)
            && old.stream().allMatch(generation -> generation.last.isBefore(publishedBefore));
    if (turns) {
      old.forEach(generation -> generation.rows.close());
      old.clear();
      changeSchema(young.schema);
    }
    generations.get(0).last = instant;
    return turns;
  }

  @Override
  public void close() {
    generations.forEach(generation -> generation.rows.close());
  }

  private long millisSince(InstantTime time) {
    return now.epochMilli() - time.epochMilli();
  }
}
