package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lake.flink.internal.types.AvroSchemas;
import io.lake.qa.HudiJudge;
import io.lake.qa.LocalFlink;
import io.lake.qa.Project;
import io.lake.qa.Readers;
import io.lake.qa.SparkValues;
import io.lake.table.LakeTable;
import io.lake.table.TableMaintenance;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables go from Apache Hudi to Lake and back, and both read the right rows at every step. */
@Tag("heavy")
class MovingTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "v8_mor_defaults",
        "v9_mor_defaults",
        "cow_partition_values",
        "cow_partitioned_clean",
        "cow_replacecommit",
        "cow_three_level_lists",
        "mor_added_column",
        "mor_all_types",
        "mor_archived",
        "mor_composite_key",
        "mor_parquet_logs",
        "mor_partitioned",
        "mor_restore",
        "mor_rollback"
      })
  void lakeUpdatesAnAdoptedTable(String name) throws Exception {
    Path archive = Project.ROOT.resolve("../shared/hudi-golden/" + name + ".tar.gz");
    assumeTrue(Files.exists(archive), "The golden tables are absent.");
    assertThat(
            new ProcessBuilder("tar", "xzf", archive.toString(), "-C", directory.toString())
                .start()
                .waitFor())
        .isZero();
    Path table = directory.resolve(name);
    List<Map<String, Object>> expected;
    try (Stream<io.lake.table.Row> rows =
        LakeTable.open(table.toString()).snapshot().scan().rows()) {
      expected = rows.map(row -> SparkValues.ofMap(row.values())).toList();
    }
    adopt(table);

    // Every row is updated, but for one with a null in its key, which Lake does not write.
    boolean composite = name.equals("mor_composite_key");
    String changed = composite ? "v" : "ts";
    TableDefinition definition =
        TableSnapshot.latest(TableLocation.of(table.toString()).open()).definition();
    RowType type = AvroSchemas.toRowType(definition.schema());
    String columns =
        type.getFields().stream()
            .map(field -> "`" + field.getName() + "` " + field.getType().asSerializableString())
            .collect(Collectors.joining(", "));
    String values =
        type.getFieldNames().stream()
            .map(
                column ->
                    !column.equals(changed) ? "`" + column + "`" : composite ? "'lake'" : "ts + 1")
            .collect(Collectors.joining(", "));
    insert(
        table,
        columns,
        definition.keyFields(),
        definition.partitionFields(),
        "SELECT " + values + " FROM t" + (composite ? " WHERE k1 IS NOT NULL" : ""));
    expected.stream()
        .filter(row -> !composite || row.get("k1") != null)
        .forEach(
            row ->
                row.compute(
                    changed,
                    (column, value) ->
                        composite ? "lake" : (Object) (((Number) value).longValue() + 1)));
    Readers.assertSameRows(name, Readers.snapshot(table), expected);
  }

  @Test
  void sparkUpsertsIntoALakeTableAndLakeGoesOnAfterAdoptingIt() throws Exception {
    Path table = directory.resolve("t");
    // Small groups cover few shards each, and Spark fills them with any key.
    upsert(table, List.of("p"), 0, 600, 1, "'write.target-file-size' = '1 kb'");
    LakeTable.open(table.toString()).maintenance().compact();

    HudiJudge.get()
        .write(
            table,
            sparkRows(300, 900, 2),
            spark(
                "p",
                Map.of(
                    "hoodie.datasource.write.hive_style_partitioning",
                    "true",
                    "hoodie.datasource.write.partitionpath.urlencode",
                    "true")));
    assertThat(versions(table)).isEqualTo(Map.of(1L, 300L, 2L, 600L));
    assertThatThrownBy(() -> upsert(table, List.of("p"), 0, 1, 3))
        .hasStackTraceContaining("lake adopt");

    adopt(table);
    upsert(table, List.of("p"), 500, 1000, 3);
    upsert(table, List.of("p"), 0, 1000, 0);
    assertThat(versions(table)).isEqualTo(Map.of(1L, 300L, 2L, 200L, 3L, 500L));
    assertThat(LakeTable.open(table.toString()).maintenance().verify()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void findsKeysInEitherSpelling(boolean bare) throws Exception {
    Path table = directory.resolve("t");
    HudiJudge.get()
        .write(
            table,
            sparkRows(0, 10, 1),
            spark(
                "p,q",
                Map.of(
                    "hoodie.write.table.version",
                    "8",
                    "hoodie.metadata.enable",
                    "false",
                    "hoodie.datasource.write.drop.partition.columns",
                    "" + bare,
                    "hoodie.write.complex.keygen.validation.enable",
                    "false",
                    "hoodie.write.complex.keygen.new.encoding",
                    "" + bare)));
    assertThat(HudiJudge.get().snapshot(table))
        .extracting(row -> row.get("_hoodie_record_key"))
        .contains(bare ? "1" : "id:1");

    adopt(table);
    upsert(table, List.of("p", "q"), 5, 15, 2, "'compaction.enabled' = 'false'");
    assertThat(versions(table)).isEqualTo(Map.of(1L, 5L, 2L, 10L));
    LakeTable.open(table.toString()).maintenance().compact();
    assertThat(versions(table)).isEqualTo(Map.of(1L, 5L, 2L, 10L));
  }

  private static void adopt(Path table) throws IOException {
    // Buckets show the scope.
    TableMaintenance.IndexScope scope =
        table.endsWith("mor_parquet_logs") ? null : TableMaintenance.IndexScope.GLOBAL;
    assertThat(
            LakeTable.open(table.toString())
                .maintenance()
                .adopt(scope, Set.of(TableMaintenance.Loss.HISTORY), step -> {}))
        .isTrue();
  }

  /** How many rows have each version. */
  private static Map<Object, Long> versions(Path table) throws IOException {
    List<Map<String, Object>> rows = Readers.snapshot(table);
    assertThat(rows).extracting(row -> row.get("id")).doesNotHaveDuplicates();
    return rows.stream()
        .collect(Collectors.groupingBy(row -> row.get("ts"), Collectors.counting()));
  }

  private static String sparkRows(int from, int to, int version) {
    return "SELECT id, %dL AS ts, concat('p', id %% 2) AS p, 'q' AS q FROM range(%d, %d)"
        .formatted(version, from, to);
  }

  private static Map<String, String> spark(String partitions, Map<String, String> more) {
    Map<String, String> options = new HashMap<>(more);
    options.putAll(
        Map.of(
            "hoodie.table.name",
            "t",
            "hoodie.datasource.write.table.type",
            "MERGE_ON_READ",
            "hoodie.datasource.write.operation",
            "upsert",
            "hoodie.datasource.write.recordkey.field",
            "id",
            "hoodie.datasource.write.partitionpath.field",
            partitions,
            "hoodie.table.ordering.fields",
            "ts"));
    return options;
  }

  private static void upsert(
      Path table, List<String> partitions, int from, int to, int version, String... options)
      throws Exception {
    insert(
        table,
        "id BIGINT, ts BIGINT, p STRING, q STRING",
        List.of("id"),
        partitions,
        "SELECT n, %d, 'p' || CAST(MOD(n, 2) AS STRING), 'q' FROM numbers WHERE n >= %d AND n < %d"
            .formatted(version, from, to),
        Stream.concat(Stream.of("'precombine.field' = 'ts'"), Stream.of(options))
            .toArray(String[]::new));
  }

  /** Declares the table as Hudi's DDL would, and writes to it with three tasks. */
  private static void insert(
      Path table,
      String columns,
      List<String> key,
      List<String> partitions,
      String query,
      String... options)
      throws Exception {
    TableEnvironment sql =
        TableEnvironment.create(
            EnvironmentSettings.newInstance()
                .withConfiguration(Configuration.fromMap(LocalFlink.SETTINGS))
                .build());
    sql.getConfig().set("parallelism.default", "1");
    sql.executeSql(
        "CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '999')");
    sql.executeSql(
        """
        CREATE TABLE t (%s) WITH ('connector' = 'lake', 'path' = '%s', 'write.tasks' = '3',
          'hoodie.datasource.write.recordkey.field' = '%s', 'hoodie.datasource.write.partitionpath.field' = '%s'%s)"""
            .formatted(
                columns,
                table,
                String.join(",", key),
                String.join(",", partitions),
                Stream.of(options).map(option -> ", " + option).collect(Collectors.joining())));
    sql.executeSql("INSERT INTO t " + query).await();
  }
}
