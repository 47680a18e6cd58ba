package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.datagen.source.GeneratorFunction;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A second job joins a change stream with a bounded table, which is slower than the stream. */
class JoinedChangesTest extends ConnectorTestBase {
  private static final int KEYS = 20;
  private static final List<String> QUERIES =
      List.of(
          "SELECT c.* FROM changes c JOIN slow ON c.id = slow.id",
          "SELECT c.* FROM slow JOIN changes c ON c.id = slow.id",
          "SELECT * FROM changes WHERE id IN (SELECT id FROM slow)",
          "SELECT c.* FROM changes c LEFT JOIN slow ON c.id = slow.id WHERE COALESCE(slow.id, -1) <> c.n");

  private final Map<Integer, Integer> model = new TreeMap<>();

  @Test
  void everyChangeReachesItsStoredRow() throws Exception {
    join(Map.of(), QUERIES, Double.MAX_VALUE, -1);
  }

  /** The first failure is while changes wait, and the second after the table has ended. */
  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(ints = {10, 80})
  void soItDoesThroughAFailure(int failAt) throws Exception {
    join(
        Map.of(
            "state.backend.type", failAt == 10 ? "rocksdb" : "hashmap",
            "execution.checkpointing.interval", "100 ms",
            "restart-strategy.type", "fixed-delay",
            "restart-strategy.fixed-delay.delay", "0 s"),
        QUERIES.subList(0, 1),
        12,
        failAt);
    assertThat(DebeziumLike.CALLS.get()).isGreaterThan(failAt);
  }

  @Test
  void aKeyFromTheOptionalSideOfAJoinDeletesNoOtherRow() throws Exception {
    declare("t (id INT PRIMARY KEY NOT ENFORCED, n INT)");
    run("INSERT INTO t VALUES (1, 1)");
    view(List.of(Row.of(7, 7), Row.of(1, 100)), 2, -1);
    run(
        "INSERT INTO t SELECT COALESCE(n, s.id), 5 FROM (VALUES (1), (2)) AS s (id) LEFT JOIN changes c ON s.id = c.id");
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, 1", "2, 5", "100, 5");
  }

  private void join(Map<String, String> settings, List<String> queries, double rate, int failAt)
      throws Exception {
    startSession(settings);
    StringJoiner stored = new StringJoiner(", ");
    for (int id = 0; id < KEYS; id++) {
      model.put(id, 100);
      stored.add("(" + id + ", 100)");
    }
    view(history(), rate, failAt);
    run(
        "CREATE TABLE slow (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '8', 'number-of-rows' = '20', 'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '19')");
    StatementSet first = tables.createStatementSet();
    StatementSet second = tables.createStatementSet();
    for (int i = 0; i < queries.size(); i++) {
      path = directory.resolve("t" + i).toString();
      declare("t" + i + " (id INT PRIMARY KEY NOT ENFORCED, n INT)");
      first.addInsertSql("INSERT INTO t" + i + " VALUES " + stored);
      second.addInsertSql("INSERT INTO t" + i + " " + queries.get(i));
    }
    first.execute().await();
    second.execute().await();

    for (int i = 0; i < queries.size(); i++) {
      assertThat(query("SELECT * FROM t" + i))
          .as(queries.get(i))
          .containsExactlyInAnyOrderElementsOf(
              model.entrySet().stream().map(row -> row.getKey() + ", " + row.getValue()).toList());
    }
  }

  private List<Row> history() {
    Random random = new Random(12);
    List<Row> changes = new ArrayList<>();
    for (int n = 101; changes.size() < 90; n++) {
      int id = random.nextInt(KEYS);
      Integer old = model.remove(id);
      boolean stays = old == null || random.nextBoolean();
      if (old != null) {
        changes.add(Row.ofKind(stays ? RowKind.UPDATE_BEFORE : RowKind.DELETE, id, old));
      }
      if (stays) {
        changes.add(Row.ofKind(old == null ? RowKind.INSERT : RowKind.UPDATE_AFTER, id, n));
        model.put(id, n);
      }
    }
    return changes;
  }

  private void view(List<Row> changes, double rate, int failAt) {
    DebeziumLike.CALLS.set(0);
    DataGeneratorSource<Row> source =
        new DataGeneratorSource<>(
            new DebeziumLike(changes, failAt),
            changes.size(),
            rate == Double.MAX_VALUE
                ? RateLimiterStrategy.noOp()
                : RateLimiterStrategy.perSecond(rate),
            Types.ROW_NAMED(new String[] {"id", "n"}, Types.INT, Types.INT));
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            env.fromSource(source, WatermarkStrategy.noWatermarks(), "changes").setParallelism(1)));
  }

  /** Lake knows a format of changes by its name. */
  private record DebeziumLike(List<Row> changes, int failAt)
      implements GeneratorFunction<Long, Row> {
    static final AtomicInteger CALLS = new AtomicInteger();

    @Override
    public Row map(Long index) {
      if (CALLS.incrementAndGet() == failAt) {
        throw new IllegalStateException("A failure that the test asked for.");
      }
      return changes.get(index.intValue());
    }
  }
}
