package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.LakeTable;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchStatementsTest extends ConnectorTestBase {
  private static final String KEYED =
      "t (id INT, v STRING, ts INT, dt STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (dt)";
  private static final String KEYLESS =
      "t (id INT, v STRING, ts INT, dt STRING) PARTITIONED BY (dt)";
  private static final String ROWS =
      "VALUES (1, 'a', 5, 'x'), (2, 'b', 5, 'x'), (3, 'c', 5, 'y'), (4, 'd', 5, 'y'), (5, 'e', 5, 'z')";

  @BeforeEach
  void useBatchMode() {
    startSession(Map.of("execution.runtime-mode", "batch"));
  }

  @Test
  void updateAndDeletePassOverComputedColumns() throws Exception {
    declare(
        "t (head AS id + 100, id INT, v STRING, loud AS UPPER(v), ts INT, tail AS ts * 2, PRIMARY KEY (id) NOT ENFORCED)",
        "'ordering.field' = 'ts'");
    run("INSERT INTO t VALUES (1, 'a', 5), (2, 'b', 6), (3, 'c', 7)");

    run("DELETE FROM t WHERE loud = 'B'");
    run("UPDATE t SET v = loud || v, ts = tail WHERE head = 103");
    run("UPDATE t SET ts = ts + head");
    assertThat(query("SELECT id, v, ts FROM t"))
        .containsExactlyInAnyOrder("1, a, 106", "3, Cc, 117");

    assertRefusal(() -> run("UPDATE t SET loud = 'X'")).contains("cannot set 'loud'");
    run("DELETE FROM t");
    assertThat(query("SELECT id FROM t")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void anOverwriteReplacesPartitionsAndKeepsKeysUnique(String type) throws Exception {
    declare(KEYED, "'ordering.field' = 'ts'", "'table.type' = '" + type + "'");
    run("INSERT INTO t " + ROWS);
    assertThat(table().snapshot().files()).allMatch(file -> file.path().endsWith(".parquet"));
    run("INSERT INTO t VALUES (4, 'D', 6, 'y')");

    // Older than the stored rows, and key 3 comes from a partition that stays.
    run("INSERT OVERWRITE t VALUES (1, 'new', 2, 'x'), (1, 'stale', 1, 'x'), (3, 'moved', 1, 'x')");
    assertRows("1 new x", "3 moved x", "4 D y", "5 e z");
    table().maintenance().rollback();
    assertRows("1 a x", "2 b x", "3 c y", "4 D y", "5 e z");

    run("INSERT OVERWRITE t PARTITION (dt = 'y') SELECT id, v, ts FROM t WHERE id < 0");
    run("INSERT INTO t VALUES (3, 'back', 1, 'y')");
    assertRows("1 a x", "2 b x", "3 back y", "5 e z");

    run(
        "INSERT OVERWRITE t /*+ OPTIONS('write.overwrite' = 'static') */ SELECT * FROM t WHERE id = 2");
    table().maintenance().clean(Duration.ZERO);
    assertRows("2 b x");
    assertThat(table().maintenance().verify()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void updateDeleteAndTruncate(String type) throws Exception {
    declare(KEYED, "'ordering.field' = 'ts'", "'table.type' = '" + type + "'");
    run("INSERT INTO t " + ROWS);
    run("UPDATE t SET v = 'older', ts = 1, dt = 'z' WHERE id = 1");
    run("DELETE FROM t WHERE v = 'b' OR dt = 'y'");
    run("INSERT INTO t VALUES (2, 'late', 4, 'x')");
    assertRows("1 older z", "5 e z");
    assertRefusal(() -> run("UPDATE t SET id = 9")).contains("cannot set 'id'");

    run("TRUNCATE TABLE t");
    assertRows();
    run("INSERT INTO t VALUES (2, 'again', 1, 'x')");
    assertRows("2 again x");
  }

  @Test
  void anAppendOnlyTableKeepsEveryRowAndDropsWholePartitions() throws Exception {
    // As DDL written for Hudi often has it.
    declare(KEYLESS, "'table.type' = 'MERGE_ON_READ'", "'write.operation' = 'insert'");
    run("INSERT INTO t " + ROWS);
    run("INSERT INTO t (id, dt) VALUES (1, 'x'), (6, CAST(NULL AS STRING))");
    run("INSERT OVERWRITE t VALUES (7, 'g', 1, 'y')");
    run("DELETE FROM t WHERE dt = 'z'");
    run("DELETE FROM t WHERE dt IS NULL");
    assertRows("1 a x", "2 b x", "1 null x", "7 g y");

    table().maintenance().compact();
    assertThat(table().snapshot().files()).hasSize(2);
    assertRows("1 a x", "2 b x", "1 null x", "7 g y");

    run("DELETE FROM t WHERE id = 2");
    run("UPDATE t SET v = 'v' WHERE v IS NULL");
    assertRows("1 a x", "1 v x", "7 g y");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'read.view' = 'read-optimized'",
        "'hoodie.datasource.query.type' = 'read_optimized'"
      })
  void rowsAreNotChangedOnTheStrengthOfAnOlderView(String view) throws Exception {
    declare(KEYED, view);
    run("INSERT INTO t " + ROWS);

    assertRefusal(() -> run("UPDATE t SET v = 'v'")).contains("'read.view'");
    assertRefusal(() -> run("DELETE FROM t WHERE v = 'a'")).contains("'read.view'");
  }

  @Test
  void anOverwriteThatFailsLeavesTheTableAsItWas() throws Exception {
    declare(KEYED, "'ordering.field' = 'ts'");
    run("INSERT INTO t VALUES (1, 'a', 1, 'x')");
    assertRefusal(
            () ->
                run("INSERT OVERWRITE t VALUES (2, 'b', 1, 'x'), (3, 'c', CAST(NULL AS INT), 'x')"))
        .contains("'ts' is null");
    assertRows("1 a x");
  }

  @Test
  void twoInsertsOfOneJobShareTheTable() throws Exception {
    declare(KEYLESS);
    String insert = "INSERT INTO t VALUES (1, 'a', 1, 'x')";

    tables
        .createStatementSet()
        .addInsertSql(insert)
        .addInsertSql("INSERT INTO t (id) VALUES (2)")
        .execute()
        .await();
    tables.explainSql(insert);
    run(insert);
    assertRows("1 a x", "1 a x", "2 null null");
  }

  private LakeTable table() throws IOException {
    return LakeTable.open(path);
  }

  private void assertRows(String... expected) throws IOException {
    try (var rows = table().snapshot().scan().rows()) {
      assertThat(rows.map(row -> row.get("id") + " " + row.get("v") + " " + row.get("dt")))
          .containsExactlyInAnyOrder(expected);
    }
  }
}
