package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.table.LakeTable;
import io.lake.table.TableMaintenance;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaEvolutionTest extends ConnectorTestBase {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        ", PRIMARY KEY (id) NOT ENFORCED | merge-on-read",
        ", PRIMARY KEY (id) NOT ENFORCED | copy-on-write",
        "\"\" | copy-on-write"
      })
  void newDdlAddsAndWidensAndOldDdlCannotUndoIt(String key, String type) throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    String option = "'table.type' = '" + type + "'";
    declare("narrow (id INT, n INT, d DECIMAL(4, 1), p INT" + key + ") PARTITIONED BY (p)", option);
    declare(
        "wide (id BIGINT, added STRING, n BIGINT, d DECIMAL(20, 3), p BIGINT"
            + key
            + ") PARTITIONED BY (p)",
        option);
    run("INSERT INTO narrow VALUES (1, 1, -1.5, 7), (2, 2, 2.5, 7), (3, 3, 3.5, 8)");
    String past = LakeTable.open(path).snapshot().instant();

    run("INSERT INTO wide VALUES (2, 'new', 5000000000, 0.125, 7)");

    List<String> rows =
        new ArrayList<>(
            List.of(
                "1, null, 1, -1.500, 7", "2, new, 5000000000, 0.125, 7", "3, null, 3, 3.500, 8"));
    if (key.isEmpty()) {
      rows.add("2, null, 2, 2.500, 7");
    }
    assertThat(query("SELECT * FROM wide")).containsExactlyInAnyOrderElementsOf(rows);
    assertThat(query("SELECT id FROM wide WHERE n = 3 AND d > 3.25 AND added IS NULL"))
        .containsExactly("3");
    assertThat(LakeTable.open(path).snapshotAsOf(past).columns())
        .containsExactly("id", "n", "d", "p");
    run("INSERT INTO narrow VALUES (2, 3, 3.5, 7)");
    assertThat(query("SELECT * FROM wide WHERE d = 3.5 AND p = 7"))
        .containsExactly("2, " + (key.isEmpty() ? "null" : "new") + ", 3, 3.500, 7");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "k INT | k DOUBLE | would change the stored keys",
        "p INT | p DOUBLE | would change the partitions' paths",
        "o DECIMAL(9, 2) | o DECIMAL(30, 2) | would change the ordering values",
        "o DECIMAL(9, 2) | o DECIMAL(10, 3) | would change the ordering values",
        "v BIGINT | v DOUBLE | no widening that keeps every value",
        "v BIGINT | v STRING | no widening that keeps every value",
        "v BIGINT | w BIGINT | with DROP or RENAME",
        "v BIGINT | v BIGINT, w INT NOT NULL | a new column cannot be NOT NULL",
        "s SMALLINT | s TINYINT | cannot be narrowed",
        "f FLOAT | f DOUBLE | no widening",
        "s SMALLINT | s DATE | no widening",
        "t TIMESTAMP(3) | t TIMESTAMP(0) | cannot be narrowed",
        "t TIMESTAMP(3) | t TIMESTAMP_LTZ(6) | no widening",
        "a ARRAY<INT> | a ARRAY<BIGINT> | inside a ROW, ARRAY or MAP"
      })
  void otherChangesAreRefusedWithTheReason(String from, String to, String reason) throws Exception {
    String ddl =
        " (k INT, f FLOAT, p INT, o DECIMAL(9, 2), v BIGINT, s SMALLINT, t TIMESTAMP(3), a ARRAY<INT>";
    TableLocation location = TableLocation.of(path);
    WriteAccess.createIfAbsent(location.open(), definition(ddl));

    assertRefusal(
            () ->
                ExistingTable.reconcile(
                    location, definition(ddl.replace(from, to)), SchemaEvolution.Source.ALTER))
        .contains(reason);
  }

  private static TableDefinition definition(String columns) {
    RowType type =
        (RowType)
            LogicalTypeParser.parse(
                "ROW" + columns + ")", SchemaEvolutionTest.class.getClassLoader());
    return TableDefinition.of("t", AvroSchemas.of("t", type), List.of("k"), List.of("p"), "o");
  }

  @Test
  void aSavepointIsRestoredWithAnAddedColumnAndWiderTypes() throws Exception {
    JobClient job =
        stream(Map.of(), "id INT, n INT, p INT", "SELECT id, 5, 7 FROM ids WHERE id < 3");
    awaitRows("1 5 7", "2 5 7");
    String savepoint =
        job.stopWithSavepoint(
                false, directory.resolve("saved").toUri().toString(), SavepointFormatType.CANONICAL)
            .get();
    awaitRelease();

    // Key 1 is late, and key 2 moves: both rest on the index from before the change.
    job =
        stream(
            Map.of(
                "execution.state-recovery.path",
                savepoint,
                "execution.state-recovery.ignore-unclaimed-state",
                "true"),
            "id BIGINT, added STRING, n BIGINT, p BIGINT",
            "SELECT id, 'new', CASE id WHEN 1 THEN 4 ELSE 5000000000 END, 8 FROM ids");
    awaitRows("1 5 7", "2 5000000000 8", "3 5000000000 8");
    job.stopWithSavepoint(
            false, directory.resolve("saved").toUri().toString(), SavepointFormatType.CANONICAL)
        .get();
    awaitRelease();

    LakeTable table = LakeTable.open(path);
    table.maintenance().compact();
    try (var rows = table.snapshot().scan().rows()) {
      assertThat(rows.map(row -> row.get("id") + " " + row.get("added") + " " + row.get("p")))
          .containsExactlyInAnyOrder("1 null 7", "2 new 8", "3 new 8");
    }
  }

  private JobClient stream(Map<String, String> recovery, String columns, String query) {
    Map<String, String> settings = new HashMap<>(recovery);
    settings.put("execution.checkpointing.interval", "200 ms");
    startSession(settings);
    tables.executeSql(
        "CREATE TABLE ids (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '200', 'fields.id.min' = '1', 'fields.id.max' = '3')");
    declare(
        "t (" + columns + ", PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (p)",
        "'ordering.field' = 'n'",
        "'drop.partition.columns' = 'true'");
    return tables.executeSql("INSERT INTO t " + query).getJobClient().orElseThrow();
  }

  /** Waits as long as the class's timeout allows. */
  private void awaitRows(String... expected) throws Exception {
    while (!storedRows().equals(List.of(expected))) {
      Thread.sleep(50);
    }
  }

  private List<String> storedRows() throws IOException {
    if (TableProperties.read(TableLocation.of(path).open()).isEmpty()) {
      return List.of();
    }
    try (var rows = LakeTable.open(path).snapshot().scan().rows()) {
      return rows.map(row -> row.get("id") + " " + row.get("n") + " " + row.get("p"))
          .sorted()
          .toList();
    }
  }

  @Test
  void alterTableChangesTheSchemaAndUndoKeepsIt() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    run("CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '" + directory + "')");
    run("USE CATALOG c");
    run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('ordering.field' = 'n')");
    run("INSERT INTO t VALUES (1, 5), (2, 5)");
    TableMaintenance table =
        LakeTable.open(directory.resolve("default/t").toString()).maintenance();
    String saved = query("CALL sys.`savepoint`('default.t')").get(0);

    run("ALTER TABLE t ADD note VARCHAR(9) COMMENT 'free text' FIRST");
    run("ALTER TABLE t MODIFY n BIGINT");
    run("INSERT INTO t VALUES ('new', 1, 5000000000), ('stale', 2, 4)");

    assertThat(query("SELECT * FROM t"))
        .containsExactlyInAnyOrder("new, 1, 5000000000", "null, 2, 5");
    assertRefusal(() -> run("ALTER TABLE t MODIFY n INT")).contains("narrowed");
    assertRefusal(() -> run("ALTER TABLE t MODIFY n BIGINT NOT NULL")).contains("nullable");
    assertRefusal(() -> run("ALTER TABLE t DROP PRIMARY KEY")).contains("key");

    table.restore(saved);
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("null, 1, 5", "null, 2, 5");
    assertThat(
            Verifier.verify(
                TableLocation.of(directory.resolve("default/t").toString()).open(), 1 << 20))
        .isEmpty();
  }
}
