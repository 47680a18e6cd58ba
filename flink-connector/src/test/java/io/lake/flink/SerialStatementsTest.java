package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.plan.OwnReads;
import io.lake.table.spi.location.TableLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A statement that reads its target never writes over a commit that it has not seen. */
class SerialStatementsTest extends ConnectorTestBase {
  private static final String COLUMNS = " (id INT PRIMARY KEY NOT ENFORCED, balance INT)";

  private final Gate gate = new Gate();

  @BeforeEach
  void loadTable() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare("t" + COLUMNS);
    run("INSERT INTO t VALUES (1, 100), (2, 100)");
    tables.createTemporarySystemFunction("gate", gate);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET balance = balance + 1 WHERE gate(id)",
        "DELETE FROM t WHERE balance = 100 AND gate(id)"
      })
  void aCommitDuringTheReadIsKept(String statement) throws Exception {
    assertRefusedAfterAnotherCommit(statement);
  }

  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(strings = {"INTO", "OVERWRITE"})
  void soItIsByAnInsertThatReadsItsTarget(String kind) throws Exception {
    assertRefusedAfterAnotherCommit(
        "INSERT " + kind + " t SELECT id, balance + 1 FROM t WHERE gate(id)");
  }

  @Test
  void theTargetIsFoundUnderAnyPathAndInLookups() throws Exception {
    TableLocation target = TableLocation.of(path);
    path = Files.createSymbolicLink(directory.resolve("link"), Path.of(path)).toString();
    declare("linked" + COLUMNS);
    declare(
        "cached" + COLUMNS,
        "'lookup.cache' = 'FULL'",
        "'lookup.full-cache.periodic-reload.interval' = '1 h'");
    run("CREATE VIEW keys AS SELECT id, PROCTIME() AS seen FROM (VALUES (1), (2)) AS v (id)");
    String lookup = "SELECT r.* FROM keys k JOIN %s FOR SYSTEM_TIME AS OF k.seen r ON k.id = r.id";

    for (String query :
        new String[] {
          "SELECT * FROM linked", lookup.formatted("linked"), lookup.formatted("cached")
        }) {
      var rows = tables.toDataStream(tables.sqlQuery(query));
      assertThat(OwnReads.of(rows, target).basis()).as(query).isNotNull();
      assertThat(OwnReads.of(rows, TableLocation.of(directory + "/other")).basis()).isNull();
    }
    assertThat(OwnReads.of(tables.toDataStream(tables.from("keys")), target).basis()).isNull();
  }

  @Test
  void soIsALakeSource() {
    var rows =
        env.fromSource(LakeSource.forPath(path).build(), WatermarkStrategy.noWatermarks(), "t");
    assertThat(OwnReads.of(rows, TableLocation.of(path)).basis()).isNotNull();
  }

  private void assertRefusedAfterAnotherCommit(String statement) throws Exception {
    TableResult slow = tables.executeSql(statement);
    try {
      gate.awaitQuery();
      run("INSERT INTO t VALUES (1, 999)");
    } finally {
      gate.letPass();
    }
    assertRefusal(slow::await).contains(path);
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, 999", "2, 100");
  }
}
