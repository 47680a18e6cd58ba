package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.LakeTable;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplaceTableTest extends ConnectorTestBase {
  private static final Map<String, String> BATCH = Map.of("execution.runtime-mode", "batch");

  @Test
  void aTableIsReplacedByAQueryOfItself() throws Exception {
    load(Map.of());
    run("CREATE OR REPLACE TABLE t AS SELECT * FROM t WHERE id = 1");
    assertRows("1, a");

    run("INSERT INTO t VALUES (5, 'e')");
    assertRows("1, a", "5, e");
    assertThat(query("SHOW TABLES")).containsExactly("t");
    assertThat(table().resolve("v=b")).doesNotExist();
    assertThat(LakeTable.open(table().toString()).maintenance().verify()).isEmpty();
  }

  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "execution.runtime-mode=batch",
        "execution.checkpointing.interval=50 ms",
        "table.rtas-ctas.atomicity-enabled=true"
      })
  void theNewTableHasItsOwnColumnsKeyAndType(String setting) throws Exception {
    int equals = setting.indexOf('=');
    load(Map.of(setting.substring(0, equals), setting.substring(equals + 1)));
    if (isFlink120()) {
      run("REPLACE TABLE t AS SELECT id * 10 AS k, v, 1 AS n FROM t");
    } else {
      run(
          "REPLACE TABLE t (PRIMARY KEY (k) NOT ENFORCED) WITH ('table.type' = 'COPY_ON_WRITE') AS SELECT id * 10 AS k, v, 1 AS n FROM t");
      assertThat(query("SHOW CREATE TABLE t").get(0))
          .contains("PRIMARY KEY (`k`)")
          .doesNotContain("replacement");
    }
    assertRows("10, a, 1", "20, b, 1");
    assertThat(LakeTable.open(table().toString()).maintenance().verify()).isEmpty();
  }

  @Test
  void aStatementThatFailsOrIsRefusedLeavesTheOldTable() throws Exception {
    load(Map.of());
    run("CREATE TEMPORARY TABLE endless (id INT) WITH ('connector' = 'datagen')");

    assertRefusal(() -> run("REPLACE TABLE t AS SELECT * FROM endless")).contains("endless");
    assertRefusal(() -> run("REPLACE TABLE t WITH ('no' = 'such') AS SELECT * FROM t"))
        .contains("Unknown option");
    assertThatThrownBy(() -> run("CREATE TABLE t (id INT)")).hasStackTraceContaining("exists");
    assertThatThrownBy(() -> run("REPLACE TABLE t AS SELECT CAST(v AS INT) AS n FROM t"))
        .hasStackTraceContaining("NumberFormatException");
    assertRows("1, a", "2, b");

    awaitRelease();
    Path attempts = directory.resolve("default/.lake/replacements-v1/t");
    assertThat(attempts.toFile().list()).hasSize(1);
    tables.executeSql("DROP TABLE t");
    assertThat(attempts).doesNotExist();
    assertThat(table()).doesNotExist();
  }

  @Test
  void aCommitDuringTheReadIsKept() throws Exception {
    load(BATCH);
    Gate gate = new Gate();
    tables.createTemporarySystemFunction("gate", gate);
    TableResult slow = tables.executeSql("REPLACE TABLE t AS SELECT * FROM t WHERE gate(id)");
    try {
      gate.awaitQuery();
      run("INSERT INTO t VALUES (3, 'c')");
    } finally {
      gate.letPass();
    }
    assertRefusal(slow::await).contains("changed while the statement read it");
    assertRows("1, a", "2, b", "3, c");
  }

  private void load(Map<String, String> settings) throws Exception {
    startSession(settings);
    run("CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '" + directory + "')");
    run("USE CATALOG c");
    run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v STRING) PARTITIONED BY (v)");
    run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    assertThat(table().resolve("v=b")).exists();
  }

  private Path table() {
    return directory.resolve("default/t");
  }

  private void assertRows(String... rows) throws Exception {
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder(rows);
  }
}
