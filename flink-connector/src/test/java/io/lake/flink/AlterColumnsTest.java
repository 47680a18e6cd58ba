package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.LakeTable;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Renaming, dropping and filling columns of a table that no job writes. */
class AlterColumnsTest extends ConnectorTestBase {
  private void create(String key, String options) throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '" + directory + "')");
    run("USE CATALOG lake");
    run(
        "CREATE TABLE t (id INT, price DECIMAL(5, 2), note STRING, part STRING"
            + key
            + ") PARTITIONED BY (part) WITH ("
            + options
            + ")");
    run("INSERT INTO t VALUES (1, 1.50, 'one', 'x')");
    run("INSERT INTO t VALUES (2, 2.50, 'two', 'x')");
    path = directory.resolve(tables.getCurrentDatabase()).resolve("t").toString();
  }

  private void createKeyed() throws Exception {
    create(", PRIMARY KEY (id) NOT ENFORCED", "'compaction.enabled' = 'false'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write", "append-only"})
  void valuesFollowARenameAndNeverComeBackAfterADrop(String type) throws Exception {
    boolean keyed = !type.equals("append-only");
    create(
        keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "",
        "'drop.partition.columns' = 'true'" + (keyed ? ", 'table.type' = '" + type + "'" : ""));
    run("ALTER TABLE t RENAME price TO `net price`");
    run("ALTER TABLE t ADD price DECIMAL(20, 4)");
    run("ALTER TABLE t DROP note");
    run("ALTER TABLE t SET ('column.stock.default' = '7')");
    run("ALTER TABLE t ADD (note INT, stock INT)");
    run("INSERT INTO t (id, part, price) VALUES (3, 'y', 3)");
    assertThat(query("SELECT id, `net price`, price, note, stock, part FROM t"))
        .containsExactlyInAnyOrder(
            "1, 1.50, null, null, 7, x",
            "2, 2.50, null, null, 7, x",
            "3, null, 3.0000, null, 7, y");
    assertThat(LakeTable.open(path).maintenance().verify()).isEmpty();
  }

  @Test
  void nothingReadsOrBringsBackTheOldFilesUnderTheNewName() throws Exception {
    createKeyed();
    LakeTable table = LakeTable.open(path);
    String first = table.timeline().get(0).instant();
    String before = table.snapshot().instant();
    run("ALTER TABLE t RENAME note TO remark");
    assertThat(query("SELECT remark FROM t /*+ OPTIONS('read.from' = '" + first + "') */"))
        .containsExactlyInAnyOrder("one", "two");
    assertThat(query("SELECT id FROM t /*+ OPTIONS('read.as-of' = '" + before + "') */"))
        .hasSize(2);
    assertRefusal(
            () -> query("SELECT remark FROM t /*+ OPTIONS('read.as-of' = '" + before + "') */"))
        .contains("'remark'", "renamed");
    assertRefusal(() -> table.maintenance().rollback()).contains("cannot go back");
    assertRefusal(() -> table.maintenance().eraseWhere(row -> "one".equals(row.get("remark"))))
        .contains("lake clean");
    table.maintenance().clean(Duration.ZERO);
    assertThat(table.maintenance().eraseWhere(row -> "one".equals(row.get("remark"))).rows())
        .isEqualTo(1);
  }

  @Test
  void aDeclarationFromBeforeNeverBringsAColumnBack() throws Exception {
    createKeyed();
    run("ALTER TABLE t DROP note");
    run("USE CATALOG default_catalog");
    declare(
        "stale (id INT, price DECIMAL(5, 2), note STRING, part STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (part)");
    assertRefusal(() -> run("INSERT INTO stale VALUES (3, 1, 'back', 'x')"))
        .contains("'note' has been dropped or renamed");
  }

  @Test
  void aJobThatDoesNotKnowAColumnOrAFieldLeavesItAlone() throws Exception {
    declare(
        "wide (id INT, n BIGINT, extra STRING, place ROW<city STRING, zip INT>, stops ARRAY<ROW<city STRING, zip INT>>, PRIMARY KEY (id) NOT ENFORCED)");
    declare(
        "narrow (id INT, n INT, place ROW<city STRING>, stops ARRAY<ROW<city STRING>>, PRIMARY KEY (id) NOT ENFORCED)");
    run(
        "INSERT INTO wide SELECT id, 1, 'kept', ROW('a', 1), ARRAY[ROW('a', 1)] FROM (VALUES (1), (2)) AS s (id)");
    run(
        "INSERT INTO narrow SELECT id, 2, ROW('b'), ARRAY[ROW(city)] FROM (VALUES (1, 'a'), (2, 'b'), (3, 'c')) AS s (id, city)");
    assertThat(
            query(
                "SELECT id, n, extra, place.city, place.zip, stops[1].city, stops[1].zip FROM wide"))
        .containsExactlyInAnyOrder(
            "1, 2, kept, b, 1, a, 1", "2, 2, kept, b, 1, b, null", "3, 2, null, b, null, c, null");
    assertRefusal(() -> run("INSERT OVERWRITE narrow SELECT 1, 2, ROW('b'), ARRAY[ROW('c')]"))
        .contains("must know all of their columns");
  }

  @Test
  void aJobThatAddsAColumnGivesStoredRowsItsDefault() throws Exception {
    declare("old_t (id INT, PRIMARY KEY (id) NOT ENFORCED)");
    declare(
        "new_t (id INT, since DATE, PRIMARY KEY (id) NOT ENFORCED)",
        "'column.since.default' = '2026-01-01'");
    run("INSERT INTO old_t VALUES (1)");
    run("INSERT INTO new_t VALUES (2, CAST(NULL AS DATE))");
    run("INSERT INTO old_t VALUES (2), (3)");
    assertThat(query("SELECT * FROM new_t"))
        .containsExactlyInAnyOrder("1, 2026-01-01", "2, null", "3, 2026-01-01");
  }

  @Test
  void rulesFollowTheirColumns() throws Exception {
    create(", PRIMARY KEY (id) NOT ENFORCED", "'column.price.merge' = 'sum'");
    run("ALTER TABLE t RENAME price TO total");
    run("INSERT INTO t (id, total) VALUES (1, 1)");
    assertThat(query("SELECT total FROM t WHERE id = 1")).containsExactly("2.50");
    assertThat(query("SHOW CREATE TABLE t").get(0))
        .contains("'column.total.merge' = 'sum'")
        .doesNotContain("price");
    assertRefusal(() -> run("ALTER TABLE t RESET ('column.total.merge')"))
        .contains("keep the merge functions");
    assertRefusal(() -> run("ALTER TABLE t SET ('column.note.default' = 'x')"))
        .contains("keeps the merge function");
    assertRefusal(() -> run("ALTER TABLE t RENAME note TO NOTE")).contains("just its case");
    assertRefusal(() -> run("ALTER TABLE t RENAME id TO ident"))
        .contains("cannot be dropped or renamed");
  }
}
