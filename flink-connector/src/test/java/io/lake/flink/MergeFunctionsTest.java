package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Columns whose new values are merged with the stored ones. */
class MergeFunctionsTest extends ConnectorTestBase {
  private static final String TOTALS = "t (id INT, n BIGINT, PRIMARY KEY (id) NOT ENFORCED)";
  private static final String SUM = "'column.n.merge' = 'sum'";

  @Test
  void eachFunctionPassesOverNullsAndLateRowsStillCount() throws Exception {
    declare(
        "t (id INT, ts INT, total DECIMAL(5, 2), low STRING, high DOUBLE, head INT, tail INT, plain INT, PRIMARY KEY (id) NOT ENFORCED)",
        "'ordering.field' = 'ts'",
        "'column.total.merge' = 'sum'",
        "'column.low.merge' = 'min'",
        "'column.high.merge' = 'max'",
        "'column.head.merge' = 'first-value'",
        "'column.tail.merge' = 'last-non-null'");
    run("INSERT INTO t (id, ts) VALUES (1, 1)");
    run(
        "INSERT INTO t VALUES (1, 2, 1.25, 'm', -2, 7, 7, 7), (1, 4, 2.50, 'z', -1, 8, 8, 8), (1, 3, -0.75, 'b', -3, 9, 9, 9)");
    assertThat(query("SELECT * FROM t")).containsExactly("1, 4, 3.00, b, -1.0, 7, 8, 8");
    run(
        "INSERT INTO t SELECT 1, 5, n, CAST(n AS STRING), n, n, n, n FROM (VALUES (CAST(NULL AS INT))) AS s (n)");
    assertThat(query("SELECT * FROM t")).containsExactly("1, 5, 3.00, b, -1.0, 7, 8, null");
  }

  @Test
  void aSumTakesBackWhatAQueryRetracts() throws Exception {
    declare(TOTALS, SUM);
    // The query's key is not the table's, so Flink plans a materializer, which would keep one row
    // of each.
    String counts =
        "INSERT INTO t SELECT k, SUM(v) FROM (VALUES (1, 'a', 1), (1, 'a', 2), (1, 'b', 4), (2, 'a', 8)) AS s (k, g, v) GROUP BY k, g";
    run(counts);
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, 7", "2, 8");
    run(counts);
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, 14", "2, 16");
  }

  @ParameterizedTest
  @CsvSource({"column.n.merge, max", "column.n.merge, first-value", "merge.first-row, true"})
  void aRetractionThatCannotBeUndoneIsRefused(String option, String value) {
    declare(TOTALS, "'" + option + "' = '" + value + "'");
    assertRefusal(
            () ->
                run("INSERT INTO t SELECT k, COUNT(*) FROM (VALUES (1), (1)) AS s (k) GROUP BY k"))
        .contains("cannot be undone");
  }

  @Test
  void statementsSetAndDeleteWhateverTheFunctions() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare(TOTALS, SUM);
    run("INSERT INTO t VALUES (1, 5), (2, 5), (3, 5)");
    run("UPDATE t SET n = n * 2 WHERE id = 1");
    run("DELETE FROM t WHERE id = 2");
    run("INSERT INTO t VALUES (2, 1)");
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, 10", "2, 1", "3, 5");
    run("INSERT OVERWRITE t VALUES (1, 1), (1, 2)");
    assertThat(query("SELECT * FROM t")).containsExactly("1, 3");
  }

  @Test
  void aKeyKeepsItsFirstRow() throws Exception {
    declare(TOTALS, "'merge.first-row' = 'true'");
    run("INSERT INTO t VALUES (1, CAST(NULL AS BIGINT)), (1, 2), (2, 3)");
    startSession(Map.of());
    declare(TOTALS);
    run("INSERT INTO t VALUES (1, 4), (2, 5), (3, 6)");
    assertThat(query("SELECT * FROM t")).containsExactlyInAnyOrder("1, null", "2, 3", "3, 6");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "TINYINT | 100",
        "INT | 2000000000",
        "BIGINT | 9000000000000000000",
        "DECIMAL(3, 1) | 50"
      })
  void aSumNeverWrapsAround(String type, String value) {
    declare("t (id INT, n " + type + ", PRIMARY KEY (id) NOT ENFORCED)", SUM);
    assertRefusal(
            () ->
                run(
                    "INSERT INTO t SELECT id, CAST(%s AS %s) FROM (VALUES (1), (1)) AS s (id)"
                        .formatted(value, type)))
        .contains("key '1'", "would not fit");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'column.s.merge' = 'sum' | not a number",
        "'column.id.merge' = 'max' | is the key",
        "'column.m.merge' = 'sum' | names 'm', but the columns are id, n, s",
        "'column.n.merge' = 'avg' | Give one of last-value, last-non-null",
        "'column.n.default' = 'many' | cannot hold",
        "'column.n.default' = '0', 'column.n.merge' = 'min' | cannot have that default",
        "'column.n.orders' = 's', 'column.n.merge' = 'max' | orders other columns",
        "'merge.first-row' = 'true', 'ordering.field' = 'n' | no 'ordering.field'"
      })
  void rulesThatCannotWorkAreRefused(String options, String message) {
    declare("t (id INT, n BIGINT, s STRING, PRIMARY KEY (id) NOT ENFORCED)", options);
    assertRefusal(() -> run("INSERT INTO t VALUES (1, 1, 's')")).contains(message);
  }

  @Test
  void aColumnKeepsItsFunction() throws Exception {
    declare(TOTALS, SUM);
    run("INSERT INTO t VALUES (1, 1)");
    assertRefusal(() -> run("INSERT INTO t /*+ OPTIONS('column.n.merge' = 'max') */ VALUES (1, 1)"))
        .contains("keeps the merge function");
  }
}
