package io.lake.flink;

import static org.apache.flink.types.RowKind.DELETE;
import static org.apache.flink.types.RowKind.INSERT;
import static org.apache.flink.types.RowKind.UPDATE_AFTER;
import static org.apache.flink.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlWriteTest extends ConnectorTestBase {
  private static final String ORDERS =
      "t (id INT, v STRING, ts INT NOT NULL, dt STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (dt)";
  private static final Schema KEYED =
      Schema.newBuilder()
          .column("id", "INT NOT NULL")
          .column("v", "STRING")
          .column("ts", "INT")
          .column("dt", "STRING")
          .primaryKey("id")
          .build();

  @ParameterizedTest
  @ValueSource(strings = {"streaming", "batch"})
  void theNewestRowWinsAcrossJobsAndPartitions(String mode) throws Exception {
    startSession(Map.of("execution.runtime-mode", mode));
    declare(ORDERS, "'ordering.field' = 'ts'", "'sink.parallelism' = '3'");
    run("INSERT INTO t VALUES (1, 'new', 5, 'a'), (1, 'old', 4, 'b'), (2, 'first', 1, 'a')");

    // The second DDL leaves the ordering field to the table.
    declare("again" + ORDERS.substring(1));
    run("INSERT INTO again VALUES (1, 'late', 3, 'c'), (2, 'moved', 2, 'b')");

    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("1, new, 5, a", "2, moved, 2, b");
  }

  @Test
  void anUpsertChangelogMayDeleteByKeyAlone() throws Exception {
    // Flink checks NOT NULL even in the columns that such a delete leaves out.
    declare(ORDERS.replace("ts INT NOT NULL", "ts INT"), "'ordering.field' = 'ts'");
    changelog(
        ChangelogMode.upsert(),
        KEYED,
        Row.ofKind(INSERT, 1, "a", 1, "x"),
        Row.ofKind(INSERT, 2, "b", 1, "x"),
        Row.ofKind(UPDATE_AFTER, 1, "c", 2, "y"),
        Row.ofKind(DELETE, 2, null, null, null));
    // Flink 1.20 completes every delete from its own state, whatever the sink accepts.
    if (!isFlink120()) {
      assertThat(tables.explainSql("INSERT INTO t SELECT * FROM changes"))
          .doesNotContain("ChangelogNormalize");
    }
    run("INSERT INTO t SELECT * FROM changes");
    assertThat(query("SELECT * FROM t")).containsExactly("1, c, 2, y");
  }

  @Test
  void underAPartitionIndexDeletesAreGivenTheirPartition() throws Exception {
    declare(ORDERS, "'index.scope' = 'partition'");
    run("INSERT INTO t VALUES (2, 'other', 1, 'y'), (2, 'another', 1, 'z')");
    changelog(
        ChangelogMode.upsert(),
        KEYED,
        Row.ofKind(INSERT, 2, "b", 1, "x"),
        Row.ofKind(DELETE, 2, null, null, null));

    // The second DDL leaves the index scope to the table.
    declare("again" + ORDERS.substring(1));
    run("INSERT INTO again SELECT * FROM changes");

    assertRefusal(() -> query("SELECT DISTINCT id FROM t"))
        .contains("several rows", "PRIMARY KEY (id, dt)");
    declare("unkeyed (id INT, v STRING, dt STRING)");
    assertThat(query("SELECT * FROM unkeyed"))
        .containsExactlyInAnyOrder("2, other, y", "2, another, z");
  }

  @ParameterizedTest
  @ValueSource(strings = {"AUTO", "NONE"})
  void aRetractChangelogMayChangeTheKey(String materialize) throws Exception {
    tables.getConfig().set("table.exec.sink.upsert-materialize", materialize);
    declare(ORDERS);
    changelog(
        ChangelogMode.all(),
        Schema.newBuilder().build(),
        Row.ofKind(INSERT, 1, "a", 1, "x"),
        Row.ofKind(INSERT, 2, "b", 1, "x"),
        Row.ofKind(INSERT, 3, "c", 1, "x"),
        Row.ofKind(UPDATE_BEFORE, 1, "a", 1, "x"),
        Row.ofKind(UPDATE_AFTER, 9, "a", 2, "x"),
        Row.ofKind(UPDATE_BEFORE, 2, "b", 1, "x"),
        Row.ofKind(UPDATE_AFTER, 2, "B", 2, "y"),
        Row.ofKind(DELETE, 3, "c", 1, "x"));
    run("INSERT INTO t SELECT * FROM changes");
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("9, a, 2, x", "2, B, 2, y");
  }

  @Test
  void anAggregateKeyedByItsResultLeavesNoOldKey() throws Exception {
    declare("t (total BIGINT, word STRING, PRIMARY KEY (total) NOT ENFORCED)");
    run(
        "INSERT INTO t SELECT COUNT(*), w FROM (VALUES ('a'), ('a'), ('a'), ('b'), ('b')) AS words (w) GROUP BY w");
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("3, a", "2, b");
  }

  @Test
  void underAPartitionIndexFlinkMayNotMergeChangesByTheKeyAlone() throws Exception {
    String columns =
        " (id INT, dt STRING, n BIGINT, PRIMARY KEY (%s) NOT ENFORCED) PARTITIONED BY (dt)";
    String seenOnce =
        " SELECT id, dt, COUNT(*) FROM (VALUES (1, 'x'), (1, 'y'), (1, 'x')) AS v (id, dt) GROUP BY id, dt HAVING COUNT(*) < 2";
    declare("t" + columns.formatted("id"), "'index.scope' = 'partition'");
    run("INSERT INTO t VALUES (1, 'y', 9), (1, 'z', 9)");

    assertRefusal(() -> run("INSERT INTO t" + seenOnce)).contains("PRIMARY KEY (id, dt)");

    declare("whole" + columns.formatted("id, dt"));
    run("INSERT INTO whole" + seenOnce);
    assertThat(query("SELECT * FROM whole")).containsExactlyInAnyOrder("1, y, 1", "1, z, 9");
  }

  @Test
  void aDeleteFieldMarksDeletes() throws Exception {
    declare(
        "t (id INT, ts INT, gone BOOLEAN, PRIMARY KEY (id) NOT ENFORCED)",
        "'ordering.field' = 'ts'",
        "'delete.field' = 'gone'");
    run(
        "INSERT INTO t VALUES (1, 2, TRUE), (1, 1, FALSE), (2, 1, CAST(NULL AS BOOLEAN)), (3, 1, TRUE), (3, 2, FALSE)");
    assertThat(query("SELECT id FROM t")).containsExactlyInAnyOrder("2", "3");
  }

  @Test
  void staticPartitionsAndFullColumnListsWork() throws Exception {
    declare(
        "t (twice AS id * 2, id INT, dt STRING, v STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (dt)");
    run("INSERT INTO t PARTITION (dt = 'x') VALUES (1, 'a')");
    run("INSERT INTO t PARTITION (dt = 'y') (v, id) VALUES ('b', 2)");
    run("INSERT INTO t (v, dt, id) VALUES ('c', 'z', 3)");
    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("2, 1, x, a", "4, 2, y, b", "6, 3, z, c");
    run("INSERT INTO t PARTITION (dt = 'z') (id) VALUES (1)");
    assertThat(query("SELECT * FROM t WHERE id = 1")).containsExactly("2, 1, z, a");
  }

  @Test
  void statementsThatWouldLoseDataAreRefused() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare(ORDERS);
    run("INSERT INTO t VALUES (1, 'a', 1, 'x')");

    declare(
        "rekeyed (id INT, v STRING, ts INT NOT NULL, dt STRING, PRIMARY KEY (id, ts) NOT ENFORCED) PARTITIONED BY (dt)");
    assertRefusal(() -> run("INSERT INTO rekeyed VALUES (1, 'b', 2, 'x')")).contains("id, ts");
    declare("narrower (id INT, dt STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (dt)");
    assertRefusal(() -> run("INSERT INTO narrower VALUES (1, 'x')")).contains("'ts'", "NOT NULL");
    declare("ordered" + ORDERS.substring(1), "'ordering.field' = 'ts'");
    assertRefusal(() -> run("INSERT INTO ordered VALUES (1, 'b', 2, 'x')")).contains("ordering");
    assertThat(query("SELECT * FROM t")).containsExactly("1, a, 1, x");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          INT          | 'ordering.feild' = 'c'   | Did you mean 'ordering.field'?
          INT          | 'ordering.field' = 'x'   | no column 'x'
          ARRAY<INT>   | 'ordering.field' = 'c'   | has no order
          INT          | 'delete.field' = 'c'     | Name a BOOLEAN column
          INT          | 'index.scope' = 'local'  | one of global, partition
          INT          | 'sink.parallelism' = '0' | 1 or more
          INT          | 'read.view' = 'fast'     | one of snapshot, read-optimized
          TIMESTAMP(9) | 'index.scope' = 'global' | Column 'c' is of type TIMESTAMP(9)
          """)
  void badDeclarationsFailAtPlanningAndCreateNothing(String type, String option, String problem) {
    declare("t (id INT, c " + type + ", PRIMARY KEY (id) NOT ENFORCED)", option);
    assertRefusal(() -> tables.explainSql("INSERT INTO t VALUES (1, CAST(NULL AS " + type + "))"))
        .contains(problem);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void optionsOfAKeyedTableNeedAKey() {
    declare("t (id INT)", "'ordering.field' = 'id'");
    assertRefusal(() -> run("INSERT INTO t VALUES (1)")).contains("needs a primary key");
  }

  private void changelog(ChangelogMode mode, Schema schema, Row... rows) {
    String[] names = {"id", "v", "ts", "dt"};
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            env.fromData(
                    List.of(rows),
                    Types.ROW_NAMED(names, Types.INT, Types.STRING, Types.INT, Types.STRING))
                .setParallelism(1),
            schema,
            mode));
  }
}
