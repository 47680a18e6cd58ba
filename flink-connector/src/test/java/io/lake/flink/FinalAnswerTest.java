package io.lake.flink;

import static org.apache.flink.types.RowKind.DELETE;
import static org.apache.flink.types.RowKind.INSERT;
import static org.apache.flink.types.RowKind.UPDATE_AFTER;
import static org.apache.flink.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A bounded statement in streaming mode leaves the table as batch mode would. */
class FinalAnswerTest extends ConnectorTestBase {
  private static final String TABLE = "t (id INT PRIMARY KEY NOT ENFORCED, v STRING, n BIGINT)";
  private static final String STORED =
      "INSERT INTO t VALUES (1, 'stored', 0), (2, 'stored', 0), (3, 'stored', 0)";
  private static final String SOURCE =
      "CREATE VIEW s AS SELECT * FROM (VALUES (1, 'a', 1), (2, 'b', 7), (2, 'c', 2), (4, 'd', 8), (5, 'e', 9)) AS v (id, v, n)";
  private static final String NOT_IN = "SELECT * FROM s WHERE id NOT IN (SELECT id FROM t)";
  private static final Map<String, String> CHECKPOINTS =
      Map.of(
          "execution.checkpointing.interval", "50 ms",
          "restart-strategy.type", "fixed-delay",
          "restart-strategy.fixed-delay.delay", "0 s");

  static Stream<String> queries() {
    return Stream.of(
        "SELECT id, 'new', n + 1 FROM t WHERE NOT EXISTS (SELECT 1 FROM t u WHERE u.id = t.id + 1)",
        "SELECT s.* FROM s LEFT JOIN t ON s.id = t.id WHERE t.v IS NULL",
        "SELECT COALESCE(s.id, t.id), t.v, s.n FROM s FULL JOIN t ON s.id = t.id",
        "SELECT t.id, t.v, g.n FROM t LEFT JOIN (SELECT id, MIN(n) n FROM s GROUP BY id) g ON t.id = g.id WHERE g.n < 7",
        "SELECT g.id, t.v, g.n FROM (SELECT id, MIN(n) n FROM s GROUP BY id) g LEFT JOIN t ON t.id = g.id",
        "SELECT id, v, n FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY n DESC) r FROM s) WHERE r <= 2",
        "SELECT * FROM s ORDER BY n DESC LIMIT 2",
        "SELECT id, MAX(v), COUNT(*) FROM s GROUP BY id HAVING COUNT(*) = 1",
        "SELECT id, 'new', 1 FROM (SELECT id FROM s EXCEPT SELECT id FROM t)",
        "SELECT id, 'new', 1 FROM (SELECT id FROM s EXCEPT ALL SELECT id FROM t)");
  }

  @Test
  void anAntiJoinWithTheTargetAddsOnlyTheNewKeys() throws Exception {
    load(Map.of());
    run("INSERT INTO t " + NOT_IN);
    assertRows("1, stored, 0", "2, stored, 0", "3, stored, 0", "4, d, 8", "5, e, 9");
  }

  @Test
  void aGroupThatLeavesTheAnswerKeepsItsStoredRow() throws Exception {
    load(Map.of());
    // The query has the table's key, so Flink plans no materializer.
    run("INSERT INTO t SELECT id, MAX(v), COUNT(*) FROM s GROUP BY id HAVING COUNT(*) = 1");
    assertRows("1, a, 1", "2, stored, 0", "3, stored, 0", "4, d, 1", "5, e, 1");
  }

  @Tag("heavy")
  @ParameterizedTest
  @MethodSource("queries")
  void theAnswerIsThatOfBatchMode(String query) throws Exception {
    // An ordering field would let a row that was taken back beat the final one.
    String insert = "INSERT INTO t SELECT a, b, COALESCE(c, 0) FROM (" + query + ") AS q (a, b, c)";
    load(Map.of("execution.runtime-mode", "batch"), "'ordering.field' = 'n'");
    run(insert);
    List<String> expected = query("SELECT * FROM t");

    for (Map<String, String> settings : List.of(Map.<String, String>of(), CHECKPOINTS)) {
      path += "-again";
      load(settings, "'ordering.field' = 'n'");
      run(insert);
      assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "table.exec.sink.upsert-materialize=NONE",
        "table.exec.sink.upsert-materialize=FORCE",
        "table.exec.simplify-operator-name-enabled=false",
        "table.exec.state.ttl=1 h",
        "state.backend.type=rocksdb",
        "pipeline.object-reuse=true"
      })
  void soItIsUnderOtherSettingsAndFromACompiledPlan(String setting) throws Exception {
    int equals = setting.indexOf('=');
    load(Map.of(setting.substring(0, equals), setting.substring(equals + 1)));
    String plan = tables.compilePlanSql("INSERT INTO t " + NOT_IN).asJsonString();
    tables.executePlan(PlanReference.fromJsonString(plan)).await();
    assertRows("1, stored, 0", "2, stored, 0", "3, stored, 0", "4, d, 8", "5, e, 9");
  }

  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(strings = {"v", "UUID()"})
  void checkpointsAndAFailurePublishNoRowThatIsTakenBack(String value) throws Exception {
    load(CHECKPOINTS);
    declareSlowNumbers();
    run(
        "INSERT INTO t SELECT id, "
            + value
            + ", 1 FROM (SELECT id, 'new' v FROM numbers WHERE stumble(id)) WHERE id NOT IN (SELECT 41 - id FROM numbers WHERE id > 1)");

    assertThat(Stumble.CALLS.get()).isGreaterThan(Stumble.FAILS_AT);
    assertThat(query("SELECT id, n FROM t"))
        .containsExactlyInAnyOrder("1, 0", "2, 0", "3, 0", "40, 1");
  }

  @Tag("heavy")
  @Test
  void aLookupOfTheTargetDoesNotSeeTheJobsOwnRows() throws Exception {
    load(CHECKPOINTS, "'lookup.refresh-interval' = '1 ms'");
    declareSlowNumbers();
    run(
        "INSERT INTO t SELECT t.id, 'seen', t.n + 1 FROM (SELECT MOD(id, 2) + 1 AS k, seen FROM numbers) s JOIN t FOR SYSTEM_TIME AS OF s.seen ON t.id = s.k");
    assertRows("1, seen, 1", "2, seen, 1", "3, stored, 0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM changes",
        "SELECT c.* FROM changes c LEFT JOIN s ON c.id = s.id + 100"
      })
  void aSecondJobsChangesReachStoredRows(String query) throws Exception {
    load(Map.of());
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            env.fromData(
                    List.of(
                        Row.ofKind(DELETE, 2, "stored", 0L),
                        Row.ofKind(UPDATE_BEFORE, 3, "stored", 0L),
                        Row.ofKind(UPDATE_AFTER, 30, "stored", 0L),
                        Row.ofKind(INSERT, 7, "brief", 0L),
                        Row.ofKind(DELETE, 7, "brief", 0L)),
                    Types.ROW_NAMED(
                        new String[] {"id", "v", "n"}, Types.INT, Types.STRING, Types.LONG))
                .setParallelism(1)));
    run("INSERT INTO t " + query);
    assertRows("1, stored, 0", "30, stored, 0");
  }

  @Tag("heavy")
  @Test
  void soTheyDoWithAnEventTime() throws Exception {
    declare("t (id INT PRIMARY KEY NOT ENFORCED, ts TIMESTAMP(3))");
    run("INSERT INTO t VALUES (1, LOCALTIMESTAMP), (2, LOCALTIMESTAMP)");
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            env.fromData(
                List.of(Row.ofKind(DELETE, 2, LocalDateTime.of(2026, 1, 1, 0, 0))),
                Types.ROW_NAMED(new String[] {"id", "ts"}, Types.INT, Types.LOCAL_DATE_TIME)),
            Schema.newBuilder()
                .column("id", "INT")
                .column("ts", "TIMESTAMP(3)")
                .watermark("ts", "ts")
                .build()));
    run("INSERT INTO t SELECT * FROM changes");
    assertThat(query("SELECT id FROM t")).containsExactly("1");
  }

  @Test
  void aKeyThatFlinkDoesNotKnowIsRefused() throws Exception {
    declare("t (id INT, n BIGINT)", "'hoodie.datasource.write.recordkey.field' = 'id'");
    run(SOURCE);

    assertRefusal(() -> run("INSERT INTO t SELECT MAX(id), COUNT(*) FROM s GROUP BY n > 5"))
        .contains("PRIMARY KEY (id)");
  }

  @Test
  void anEndlessAntiJoinWithTheTargetIsRefused() throws Exception {
    load(CHECKPOINTS);
    run("CREATE TABLE endless (id INT, v STRING, n BIGINT) WITH ('connector' = 'datagen')");
    assertRefusal(() -> run("INSERT INTO t " + NOT_IN.replace("FROM s", "FROM endless")))
        .contains(path, "lookup join", "batch mode");
    assertRefusal(() -> run("INSERT INTO t SELECT * FROM endless EXCEPT ALL SELECT * FROM t"))
        .contains("lookup join");
  }

  private void load(Map<String, String> settings, String... options) throws Exception {
    startSession(settings);
    declare(TABLE, options);
    run(STORED);
    run(SOURCE);
  }

  private void declareSlowNumbers() throws Exception {
    Stumble.CALLS.set(0);
    tables.createTemporarySystemFunction("stumble", Stumble.class);
    run(
        "CREATE TABLE numbers (id INT, seen AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '12', 'number-of-rows' = '40', 'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '40')");
  }

  private void assertRows(String... rows) throws Exception {
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder(rows);
  }

  /** Is true, except that it fails once. */
  public static final class Stumble extends ScalarFunction {
    private static final long serialVersionUID = 1L;
    private static final int FAILS_AT = 30;
    private static final AtomicInteger CALLS = new AtomicInteger();

    public Boolean eval(Integer unused) {
      if (CALLS.incrementAndGet() == FAILS_AT) {
        throw new IllegalStateException("A failure that the test asked for.");
      }
      return true;
    }
  }
}
