package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.table.LakeTable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The past, ranges of changes and streams, in SQL and through {@link LakeSource}. */
class TimelineReadTest extends ConnectorTestBase {
  private static final String COLUMNS =
      "(id INT, p STRING, gone BOOLEAN, PRIMARY KEY (id) NOT ENFORCED)";
  private String first;

  @BeforeEach
  void write() throws Exception {
    declare("target " + COLUMNS + " PARTITIONED BY (p)", "'delete.field' = 'gone'");
    run("INSERT INTO target VALUES (1, 'a', false), (2, 'a', false), (3, 'a', false)");
    first = LakeTable.open(path).snapshot().instant();
  }

  @Test
  void readsThePastAndARangeOfChanges() throws Exception {
    moveOneAndDeleteTwo();
    declare("past (id INT, p STRING)", "'read.as-of' = '" + first + "'");
    String from = "'read.from' = '" + first + "'";
    declare("changed (id INT, p STRING)", from);
    declare(
        "marked (id INT, deleted BOOLEAN METADATA VIRTUAL, p STRING)",
        from,
        "'read.deletes' = 'true'");
    declare("unmarked (id INT, p STRING)", from, "'read.deletes' = 'true'");
    declare("keyless (id INT, p STRING)", "'read.streaming' = 'true'");

    assertThat(
            query(
                "SELECT 'past', id, p FROM past UNION ALL SELECT 'changed', id, p FROM changed"
                    + " UNION ALL SELECT CAST(deleted AS STRING), id, p FROM marked"))
        .containsExactlyInAnyOrder(
            "past, 1, a",
            "past, 2, a",
            "past, 3, a",
            "changed, 1, b",
            "FALSE, 1, b",
            "TRUE, 2, null");
    assertThat(query("SELECT id FROM marked WHERE deleted")).containsExactly("2");
    assertRefusal(() -> query("SELECT * FROM unmarked")).contains("deleted BOOLEAN METADATA");
    assertRefusal(() -> query("SELECT * FROM keyless")).contains("PRIMARY KEY (id)");

    LakeSource source =
        LakeSource.forPath(path)
            .columns("id")
            .option("read.from", first)
            .option("read.deletes", "true");
    assertThat(
            env.fromSource(source.build(), WatermarkStrategy.noWatermarks(), "changes")
                .executeAndCollect(10))
        .extracting(row -> row.getRowKind().shortString() + row.getInt(0))
        .containsExactlyInAnyOrder("+U1", "-D2");
    assertRefusal(() -> source.option("read.from", "soon").build()).contains("'soon'");
    assertRefusal(() -> source.option("read.as-of", first).option("read.streaming", "true").build())
        .contains("no end");
  }

  @Test
  void aFilteredStreamFollowsMovesAndDeletesAndFailsOnARollback() throws Exception {
    declare("followed " + COLUMNS, "'read.streaming' = 'true'");
    Map<Object, Object> view = new HashMap<>();
    try (CloseableIterator<Row> rows =
        tables.executeSql("SELECT id, p FROM followed WHERE p = 'a'").collect()) {
      readUntil(rows, view, Map.of(1, "a", 2, "a", 3, "a"));
      moveOneAndDeleteTwo();
      readUntil(rows, view, Map.of(3, "a"));

      awaitRelease();
      LakeTable.open(path).maintenance().rollback();
      assertRefusal(() -> rows.forEachRemaining(row -> {})).contains("rollback");
    }
  }

  @Test
  void aFilteredCopyFromAnInstantOnLosesRowsThatItNeverSaw() throws Exception {
    moveOneAndDeleteTwo();
    String source = path;
    path = directory.resolve("copy").toString();
    startSession(Map.of("execution.checkpointing.interval", "200 ms"));
    declare("replica " + COLUMNS + " PARTITIONED BY (p)");
    run("INSERT INTO replica VALUES (1, 'a', false), (2, 'a', false), (3, 'a', false)");
    LakeTable copy = LakeTable.open(path);
    path = source;
    declare("followed " + COLUMNS, "'read.streaming' = 'true'", "'read.from' = '" + first + "'");

    JobClient job =
        tables
            .executeSql("INSERT INTO replica SELECT * FROM followed WHERE p = 'a'")
            .getJobClient()
            .orElseThrow();
    try {
      Await.untilAsserted(
          () -> {
            try (Stream<String> rows =
                copy.snapshot().scan().rows().map(row -> row.get("id") + " " + row.get("p"))) {
              assertThat(rows).containsExactly("3 a");
            }
          });
    } finally {
      job.cancel().get();
    }
  }

  private void moveOneAndDeleteTwo() throws Exception {
    run("INSERT INTO target VALUES (1, 'b', false), (2, 'a', true)");
  }

  private static void readUntil(
      Iterator<Row> rows, Map<Object, Object> view, Map<Integer, String> expected) {
    while (!view.equals(expected)) {
      Row row = rows.next();
      boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
      view.compute(row.getField(0), (id, old) -> adds ? row.getField(1) : null);
    }
  }
}
