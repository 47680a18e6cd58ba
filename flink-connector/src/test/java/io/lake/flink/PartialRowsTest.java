package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import java.util.Arrays;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that set only some columns, from SQL and from {@link LakeSink}. */
class PartialRowsTest extends ConnectorTestBase {
  private static final String WIDE =
      "t (id INT, a STRING, b STRING, PRIMARY KEY (id) NOT ENFORCED)";

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void aRowKeepsTheColumnsThatAnInsertLeavesOutEvenAsItMoves(String type) throws Exception {
    declare(
        "t (id INT, a STRING, b STRING, part STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (part)",
        "'table.type' = '" + type + "'",
        "'drop.partition.columns' = 'true'");
    run("INSERT INTO t VALUES (1, 'a', 'b', 'x'), (2, 'a', 'b', 'x'), (3, 'a', 'b', 'x')");
    run("INSERT INTO t (id, b) VALUES (1, 'new'), (2, CAST(NULL AS STRING)), (4, 'alone')");
    run("INSERT INTO t (id, part) VALUES (3, 'y')");
    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder(
            "1, a, new, x", "2, a, null, x", "3, a, b, y", "4, null, alone, null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"streaming", "batch"})
  void theInsertsOfAStatementSetFeedOneTable(String mode) throws Exception {
    startSession(Map.of("execution.runtime-mode", mode));
    declare(WIDE);
    run(
        """
        EXECUTE STATEMENT SET BEGIN
          INSERT INTO t VALUES (0, 'whole', 'row');
          INSERT INTO t (id, a) VALUES (1, 'a1'), (2, 'a2');
          INSERT INTO t (id, b) VALUES (1, 'b1'), (3, 'b3');
        END""");
    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("0, whole, row", "1, a1, b1", "2, a2, null", "3, null, b3");
  }

  @Test
  void aStatementThatWasRefusedLeavesNoInputBehind() throws Exception {
    declare(WIDE);
    assertRefusal(
            () ->
                run(
                    "EXECUTE STATEMENT SET BEGIN INSERT INTO t (id, a) VALUES (1, 'never'); INSERT OVERWRITE t VALUES (2, 'a', 'b'); END"))
        .contains("twice");
    run("INSERT INTO t (id, b) VALUES (1, 'b')");
    assertThat(query("SELECT * FROM t")).containsExactly("1, null, b");
  }

  @Test
  void eachGroupOfColumnsHasItsOwnOrder() throws Exception {
    declare(
        "t (id INT, a STRING, ta INT, b STRING, tb INT, PRIMARY KEY (id) NOT ENFORCED)",
        "'column.ta.orders' = 'a'",
        "'column.tb.orders' = 'b'");
    run(
        "INSERT INTO t VALUES (1, 'a5', 5, 'b5', 5), (1, 'a4', 4, 'b6', 6), (1, CAST(NULL AS STRING), CAST(NULL AS INT), 'b7', 7)");
    assertThat(query("SELECT * FROM t")).containsExactly("1, a5, 5, b7, 7");
    assertRefusal(() -> run("INSERT INTO t (id, a, ta) VALUES (1, 'x', CAST(NULL AS INT))"))
        .contains("none in 'ta'");
  }

  @Test
  void aRowWithNoOrderingValueAlwaysAppliesAndOneWithAnOldOneNever() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare(
        "t (id INT, a STRING, b STRING, ts INT, PRIMARY KEY (id) NOT ENFORCED)",
        "'ordering.field' = 'ts'");
    run("INSERT INTO t VALUES (1, 'a', 'b', 5)");
    run("INSERT INTO t (id, a, ts) VALUES (1, 'late', 4)");
    run("INSERT INTO t (id, b) VALUES (1, 'any'), (2, 'new')");
    run("UPDATE t SET a = 'set' WHERE id = 2");
    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("1, a, any, 5", "2, set, new, null");
    assertRefusal(
            () ->
                run(
                    "EXECUTE STATEMENT SET BEGIN INSERT INTO t (id, a, ts) VALUES (1, 'a', 6); INSERT INTO t (id, b, ts) VALUES (1, 'b', 7); END"))
        .contains("dropped as stale whenever the other input is ahead");
  }

  @Test
  void anUpdateInTwoHalvesMayLowerTheOrderingValueAndKeepsAnothersPartition() throws Exception {
    declare(
        "t (id INT, a STRING, ts INT, region STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)",
        "'ordering.field' = 'ts'");
    run(
        "INSERT INTO t VALUES (1, 'a', 100, 'eu'), (2, 'a', 100, CAST(NULL AS STRING)), (3, 'a', 100, 'eu')");
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            env.fromData(
                    Types.ROW(Types.INT, Types.STRING, Types.INT),
                    Row.ofKind(RowKind.UPDATE_BEFORE, 1, "a", 100),
                    Row.ofKind(RowKind.UPDATE_AFTER, 1, "b", 50),
                    Row.ofKind(RowKind.UPDATE_BEFORE, 2, "a", 100),
                    Row.ofKind(RowKind.UPDATE_AFTER, 2, "b", 50),
                    Row.ofKind(RowKind.UPDATE_BEFORE, 3, "late", 90),
                    Row.ofKind(RowKind.UPDATE_AFTER, 3, "later", 50))
                .setParallelism(1)));
    run("INSERT INTO t (id, a, ts) SELECT f0, f1, f2 FROM changes");
    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("1, b, 50, eu", "2, b, 50, null", "3, a, 100, eu");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeyThatBothStreamsDeleteIsGoneWhicheverSetsItsPartition(boolean both) throws Exception {
    declare(
        "t (id INT, a STRING, b STRING, region STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)");
    run("INSERT INTO t SELECT id, 'a', 'b', 'eu' FROM (VALUES (1), (2), (3), (4)) AS ids (id)");
    // Two jobs, so that key 1 loses the partition's stream first, and key 2 loses it last.
    for (int[][] deleted : new int[][][] {{{1, 3}, {2, 4}}, {{2}, {1}}}) {
      for (int stream = 0; stream < 2; stream++) {
        Row[] deletes =
            Arrays.stream(deleted[stream])
                .mapToObj(id -> Row.ofKind(RowKind.DELETE, id, "old", "eu"))
                .toArray(Row[]::new);
        tables.dropTemporaryView("s" + stream);
        tables.createTemporaryView(
            "s" + stream,
            tables.fromChangelogStream(
                env.fromData(Types.ROW(Types.INT, Types.STRING, Types.STRING), deletes)));
      }
      run(
          "EXECUTE STATEMENT SET BEGIN INSERT INTO t (id, a, region) SELECT f0, f1, f2 FROM s0; "
              + (both
                  ? "INSERT INTO t (id, b, region) SELECT f0, f1, f2 FROM s1; END"
                  : "INSERT INTO t (id, b) SELECT f0, f1 FROM s1; END"));
    }
    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("3, null, b, " + (both ? "eu" : "null"), "4, a, null, eu");
  }

  @Test
  void aRowWithNoOrderingValueDoesNotLetInRowsFromBeforeADelete() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare(
        "t (id INT, a STRING, b STRING, ts INT, PRIMARY KEY (id) NOT ENFORCED)",
        "'ordering.field' = 'ts'");
    run("INSERT INTO t VALUES (1, 'a', 'a', 100)");
    run("DELETE FROM t WHERE a = 'a'");
    run("INSERT INTO t (id, b) VALUES (1, 'b')");
    run("INSERT INTO t (id, a, ts) VALUES (1, 'stale', 50)");
    assertThat(query("SELECT * FROM t")).containsExactly("1, null, b, null");
  }

  @Test
  void aDeleteOfOneInputClearsItsColumnsAndTheLastOneRemovesTheKey() throws Exception {
    declare(WIDE);
    run("INSERT INTO t VALUES (1, 'a', 'b'), (2, 'a', CAST(NULL AS STRING)), (3, 'a', 'b')");
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            env.fromData(
                    Types.ROW(Types.INT, Types.STRING),
                    Row.ofKind(RowKind.DELETE, 1, "a"),
                    Row.ofKind(RowKind.DELETE, 2, "a"),
                    Row.ofKind(RowKind.UPDATE_BEFORE, 3, "a"),
                    Row.ofKind(RowKind.UPDATE_AFTER, 3, "changed"))
                .setParallelism(1)));
    run("INSERT INTO t (id, a) SELECT f0, f1 FROM changes");
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, null, b", "3, changed, b");
  }

  @Test
  void aSinkTakesSeveralStreamsAndLaterOneOfThemAlone() throws Exception {
    DataType names =
        DataTypes.ROW(
            DataTypes.FIELD("id", DataTypes.INT()),
            DataTypes.FIELD("a", DataTypes.STRING().notNull()));
    DataType scores =
        DataTypes.ROW(
            DataTypes.FIELD("b", DataTypes.STRING()), DataTypes.FIELD("id", DataTypes.INT()));
    LakeSink.forRow(env.fromData(Row.of(1, "a1"), Row.of(2, "a2")), names)
        .with(LakeSink.forRow(env.fromData(Row.of("b1", 1), Row.of("b3", 3)), scores))
        .path(path)
        .key("id")
        .attach();
    env.execute();
    LakeSink.forRow(env.fromData(Row.of("b2", 2), Row.ofKind(RowKind.DELETE, "b3", 3)), scores)
        .path(path)
        .attach();
    env.execute();
    declare(WIDE);
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, a1, b1", "2, a2, b2");
  }

  @Test
  void aPartialRowThatIsSetAsideLacksTheColumnsThatItLeftOut() throws Exception {
    declare(
        "t (id STRING, a STRING, b STRING, PRIMARY KEY (id) NOT ENFORCED)",
        "'write.bad-rows' = 'set-aside'");
    run("INSERT INTO t (id, b) VALUES ('', 'no key'), ('1', 'b')");
    Storage storage = TableLocation.of(path).open();
    assertThat(Tables.badRowsIn(storage, Tables.badRowFiles(storage).get(0)))
        .singleElement()
        .asString()
        .startsWith("{\"id\":\"\",\"b\":\"no key\",\"_lake_partial\":true,");
  }

  @Test
  void rowsComeFromTheLocalDiskOnceTheCacheIsFull() throws Exception {
    declare(
        "t (id INT, a STRING, n BIGINT, PRIMARY KEY (id) NOT ENFORCED)",
        "'write.buffer-size' = '64 kb'",
        "'column.n.merge' = 'sum'");
    tables.executeSql(
        "CREATE TABLE ids (i INT) WITH ('connector' = 'datagen', 'number-of-rows' = '30000', 'rows-per-second' = '10000000',"
            + " 'fields.i.kind' = 'sequence', 'fields.i.start' = '0', 'fields.i.end' = '29999')");
    run("INSERT INTO t SELECT MOD(i, 10000), REPEAT('x', 10 + MOD(i, 10000) / 100), 1 FROM ids");
    run("INSERT INTO t (id, n) SELECT MOD(i, 10000), 1 FROM ids");
    assertThat(rows("SELECT CHAR_LENGTH(a) - id / 100, n FROM t"))
        .hasSize(10_000)
        .containsOnly(Row.of(10, 6L));
  }
}
