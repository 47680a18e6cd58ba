package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.lookup.LookupJoin;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.table.LakeTable;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of read, through the catalog, of a table that is overwritten and truncated. */
@Tag("heavy")
@Tag("each-flink")
class CombinedReadsTest extends ConnectorTestBase {
  /** A statement, and the rows that it leaves, as id, partition and value. */
  private record Step(String statement, String... rows) {}

  private static final List<Step> HISTORY =
      List.of(
          new Step(
              "INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 1), (3, 'y', 1), (4, 'y', 1)",
              "1x1",
              "2x1",
              "3y1",
              "4y1"),
          new Step(
              "INSERT INTO t /*+ OPTIONS('compaction.enabled' = 'false') */ VALUES (1, 'y', 2), (3, 'x', 2)",
              "1y2",
              "2x1",
              "3x2",
              "4y1"),
          new Step("INSERT OVERWRITE t VALUES (2, 'x', 3), (4, 'x', 3)", "1y2", "2x3", "4x3"),
          new Step("TRUNCATE TABLE t"),
          new Step("INSERT INTO t VALUES (3, 'x', 5)", "3x5"));

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void streamsLookUpsAndThePastAgree(String type) throws Exception {
    useCatalog("batch");
    run(
        "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, p STRING, v INT) PARTITIONED BY (p) WITH ('table.type' = '"
            + type
            + "')");
    path = directory + "/default/t";
    StreamTableEnvironment batch = tables;
    useCatalog("streaming");
    LookupFunction lookup = lookupFunction();
    List<String> queries = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    try (CloseableIterator<Row> stream =
        tables
            .executeSql(
                "SELECT id, p, v FROM t /*+ OPTIONS('read.streaming' = 'true') */ WHERE p = 'x' AND id IN (1, 3, 4)")
            .collect()) {
      tables = batch;
      Map<Object, String> view = new HashMap<>();
      List<String> before = List.of();
      for (Step step : HISTORY) {
        String from = LakeTable.open(path).snapshot().instant();
        run(step.statement());
        String to = LakeTable.open(path).snapshot().instant();
        List<String> rows = List.of(step.rows());

        readUntil(
            stream,
            view,
            rows.stream().filter(row -> row.matches("[134]x.")).collect(Collectors.toSet()));
        assertThat(lookUpAll(lookup)).as(step.statement()).isEqualTo(rows);

        String select =
            "SELECT '%s ' || CAST(id AS STRING) || p || CAST(v AS STRING) FROM t %s WHERE v > 1";
        String time =
            Instant.ofEpochMilli(new InstantTime(to).epochMilli())
                .toString()
                .replace('T', ' ')
                .replace("Z", "");
        queries.add(select.formatted("at " + to, "FOR SYSTEM_TIME AS OF TIMESTAMP '" + time + "'"));
        queries.add(
            select.formatted(
                "in " + to,
                "/*+ OPTIONS('read.from' = '" + from + "', 'read.as-of' = '" + to + "') */"));
        for (String row : rows) {
          if (!row.endsWith("1")) {
            expected.add("at " + to + " " + row);
            if (!before.contains(row)) {
              expected.add("in " + to + " " + row);
            }
          }
        }
        before = rows;
      }
    } finally {
      lookup.close();
    }
    assertThat(query(String.join(" UNION ALL ", queries)))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private void useCatalog(String mode) throws Exception {
    startSession(Map.of("execution.runtime-mode", mode, "table.local-time-zone", "UTC"));
    run("CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '" + directory + "')");
    run("USE CATALOG c");
  }

  /** What a lookup join runs, set to look for commits at every probe. */
  private LookupFunction lookupFunction() {
    Configuration options =
        new Configuration().set(LakeOptions.LOOKUP_REFRESH_INTERVAL, Duration.ZERO);
    ScanSettings scan = ScanSettings.of(TableLocation.of(path), options);
    LookupJoin join = new LookupJoin(scan.location(), scan.table(), scan.type());
    return ((LookupFunctionProvider) join.provider(options, new int[][] {{0}}))
        .createLookupFunction();
  }

  private static List<String> lookUpAll(LookupFunction lookup) throws IOException {
    List<String> found = new ArrayList<>();
    for (int id = 1; id <= 4; id++) {
      lookup
          .lookup(GenericRowData.of(id))
          .forEach(row -> found.add(row.getInt(0) + row.getString(1).toString() + row.getInt(2)));
    }
    return found;
  }

  private static void readUntil(
      Iterator<Row> stream, Map<Object, String> view, Set<String> expected) {
    while (!Set.copyOf(view.values()).equals(expected)) {
      Row row = stream.next();
      boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
      view.compute(
          row.getField(0), (id, old) -> adds ? "" + id + row.getField(1) + row.getField(2) : null);
    }
  }
}
