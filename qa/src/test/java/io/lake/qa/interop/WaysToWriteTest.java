package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.HudiJudge;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.TableFile;
import io.lake.table.TimelineEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Takes each kind of table through every way to write it, and asks Apache Hudi after each. A row is
 * spelled as its id, its value and its partition.
 */
@Tag("heavy")
class WaysToWriteTest {
  private static final String COLUMNS = "id INT, v STRING, dt STRING";
  private static final String LOAD =
      "INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'x'), (3, 'c', 'y'), (4, 'd', 'y'), (5, 'e', 'z')";

  /** Enough to push all that came before off the active timeline. */
  private static final int MANY_COMMITS = 62;

  @TempDir Path path;
  private SqlTable table;

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void keyedTable(String type) throws Exception {
    table =
        new SqlTable(
            path,
            "(" + COLUMNS + ", PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (dt)",
            Map.of("table.type", type));
    table.execute(LOAD);
    assertRows("1 a x", "2 b x", "3 c y", "4 d y", "5 e z");
    assertThat(lake().snapshot().files()).noneMatch(TableFile::log);

    TimelineEntry before = lastCommit();
    table.insert(List.of(Row.of(1, "A", "x"), Row.of(6, "f", "x"), Row.of(6, "F", "z")), 3);
    assertRows("1 A x", "2 b x", "3 c y", "4 d y", "5 e z", "6 F z");
    assertChangesAfter(before, "1 A x", "6 F z");

    before = lastCommit();
    table.execute("UPDATE t SET v = 'B', dt = 'y' WHERE id = 2");
    assertRows("1 A x", "2 B y", "3 c y", "4 d y", "5 e z", "6 F z");
    assertChangesAfter(before, "2 B y");

    // This leaves logs, where there can be any, under the overwrites.
    table = table.with("compaction.enabled", "false");
    table.execute("DELETE FROM t WHERE v = 'd'");
    assertRows("1 A x", "2 B y", "3 c y", "5 e z", "6 F z");

    before = lastCommit();
    table.execute("INSERT OVERWRITE t VALUES (7, 'g', 'x'), (3, 'moved', 'x')");
    assertRows("2 B y", "3 moved x", "5 e z", "6 F z", "7 g x");
    assertChangesAfter(before, "3 moved x", "7 g x");

    lake().maintenance().rollback();
    assertRows("1 A x", "2 B y", "3 c y", "5 e z", "6 F z");

    table.execute("INSERT OVERWRITE t PARTITION (dt = 'y') SELECT 8, 'h'");
    assertRows("1 A x", "8 h y", "5 e z", "6 F z");

    lake().maintenance().dropPartitions(Map.of("dt", "z"));
    assertRows("1 A x", "8 h y");

    replaceEverything();
  }

  @Test
  void anUpdateOfTheStoredRowMayLowerItsOrderingValue() throws Exception {
    table =
        new SqlTable(
            path,
            "(" + COLUMNS + ", PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (dt)",
            Map.of("ordering.field", "v", "compaction.enabled", "false"));
    table.execute("INSERT INTO t VALUES (1, 'm', 'x'), (2, 'm', 'x')");
    table.insert(
        List.of(
            Row.ofKind(RowKind.UPDATE_BEFORE, 1, "m", "x"),
            Row.ofKind(RowKind.UPDATE_AFTER, 1, "c", "x"),
            Row.ofKind(RowKind.UPDATE_BEFORE, 2, "b", "x"),
            Row.ofKind(RowKind.UPDATE_AFTER, 2, "c", "x")),
        1);
    assertRows("1 c x", "2 m x");
    lake().maintenance().compact();
    assertRows("1 c x", "2 m x");
    table.execute("INSERT INTO t VALUES (1, 'd', 'x'), (2, 'd', 'x')");
    assertRows("1 d x", "2 m x");
  }

  @Test
  void appendOnlyTable() throws Exception {
    table = new SqlTable(path, "(" + COLUMNS + ") PARTITIONED BY (dt)", Map.of());
    table.execute(LOAD);
    TimelineEntry before = lastCommit();
    table.insert(List.of(Row.of(1, "a", "x"), Row.of(1, "a", "x")), 2);
    assertRows("1 a x", "1 a x", "1 a x", "2 b x", "3 c y", "4 d y", "5 e z");
    assertChangesAfter(before, "1 a x", "1 a x");

    lake().maintenance().compact();
    assertThat(lake().snapshot().files()).hasSize(3);
    assertRows("1 a x", "1 a x", "1 a x", "2 b x", "3 c y", "4 d y", "5 e z");
    assertChangesAfter(before, "1 a x", "1 a x");

    before = lastCommit();
    table.execute("INSERT OVERWRITE t VALUES (7, 'g', 'x')");
    assertRows("7 g x", "3 c y", "4 d y", "5 e z");
    assertChangesAfter(before, "7 g x");

    table.execute("INSERT OVERWRITE t PARTITION (dt = 'y') SELECT 8, 'h'");
    assertRows("7 g x", "8 h y", "5 e z");

    lake().maintenance().rollback();
    assertRows("7 g x", "3 c y", "4 d y", "5 e z");

    table.execute("DELETE FROM t WHERE dt = 'z'");
    assertRows("7 g x", "3 c y", "4 d y");

    replaceEverything();
  }

  /**
   * Hudi would bring replaced files back if they outlived their commit's time on the active
   * timeline.
   */
  private void replaceEverything() throws Exception {
    table.with("write.overwrite", "static").execute("INSERT OVERWRITE t VALUES (9, 'i', 'w')");
    assertRows("9 i w");

    table.execute("TRUNCATE TABLE t");
    assertRows();

    String truncation = lastCommit().instant();
    List<String> expected = new ArrayList<>();
    for (int round = 0; isActive(truncation); round++) {
      assertThat(round).as("jobs that left the truncation on the active timeline").isLessThan(10);
      List<Row> rows = new ArrayList<>();
      while (rows.size() < (round == 0 ? MANY_COMMITS : MANY_COMMITS / 3)) {
        rows.add(Row.of(expected.size(), "new", "x"));
        expected.add(expected.size() + " new x");
      }
      table.with("clean.retention", "0 s").insert(rows, rows.size());
    }
    assertThat(HudiJudge.get().timeline(path)).contains(truncation + " replacecommit");
    assertRows(expected.toArray(String[]::new));
    assertThat(lake().maintenance().verify()).isEmpty();
  }

  private void assertRows(String... expected) throws IOException {
    assertThat(spelled(Readers.snapshot(path))).containsExactlyInAnyOrder(expected);
  }

  private void assertChangesAfter(TimelineEntry commit, String... expected) throws IOException {
    List<Map<String, Object>> hudi =
        HudiJudge.get()
            .incremental(
                path, commit.completed().orElseThrow(), lastCommit().completed().orElseThrow());
    assertThat(
            spelled(Readers.agreed(lake().snapshot().scan().changesAfter(commit.instant()), hudi)))
        .containsExactlyInAnyOrder(expected);
  }

  private boolean isActive(String instant) throws IOException {
    return lake().timeline().stream().anyMatch(entry -> entry.instant().equals(instant));
  }

  private TimelineEntry lastCommit() throws IOException {
    String instant = lake().snapshot().instant();
    return lake().timeline().stream()
        .filter(entry -> entry.instant().equals(instant))
        .findAny()
        .orElseThrow();
  }

  private LakeTable lake() throws IOException {
    return LakeTable.open(path.toString());
  }

  private static List<String> spelled(List<Map<String, Object>> rows) {
    return rows.stream()
        .map(row -> row.get("id") + " " + row.get("v") + " " + row.get("dt"))
        .toList();
  }
}
