package io.lake.sync.internal.bigquery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.zetasql.Value;
import io.lake.sync.testing.LoopbackBigQuery;
import io.lake.sync.testing.ZetaSql;
import io.lake.table.GoldenTables;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import io.lake.table.Scan;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.ScriptedTable;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mode's SQL, as the server received it, run by ZetaSQL and held against Lake's own read. */
@Tag("heavy")
class QueryTest {
  private static ZetaSql engine;

  @TempDir Path directory;
  private final ManualClock clock = new ManualClock();
  private LoopbackBigQuery server;

  @BeforeAll
  static void startEngine() {
    engine = new ZetaSql();
  }

  @BeforeEach
  void start() throws IOException {
    server = new LoopbackBigQuery();
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @ParameterizedTest
  @EnumSource
  void everyModeFollowsAJobFromNoRowsToNoneAgain(Batches.Kind kind) throws IOException {
    TableLocation table = TableLocation.of(directory.resolve("it's a \\ `table`").toString());
    Job.Services keepingOldFiles =
        new Job.Services(true, Duration.ZERO, Duration.ofDays(1), Duration.ofDays(1), 1 << 20, 0);
    try (TestJob job =
        new TestJob("job", table.open(), clock, keepingOldFiles, new Batches(7, kind), null)) {
      assertThat(checkAllModes(table)).isZero();
      for (int batch = 1; batch <= 11; batch++) {
        job.commitBatch();
        if (batch % 3 == 0) {
          job.maintain();
        }
        // Each sync adds a layer of deltas, or folds some.
        Syncs.once(table, clock, Syncs.options(server, "mode=fresh", "table=as fresh"));
        if (batch == 5 || batch == 11) {
          assertThat(checkAllModes(table)).isPositive();
        }
      }
      job.finish();
    }
    LakeTable.open(table.path()).maintenance().truncate();
    assertThat(checkAllModes(table)).isZero();
  }

  /** The two groups get base files of the same name, and then only one of them a newer file. */
  @Test
  void aFileNameMeansNothingWithoutItsPartition() throws IOException {
    TableLocation table = TableLocation.of(directory.toString());
    Job.Services keepingOldFiles =
        new Job.Services(true, Duration.ZERO, Duration.ofDays(1), Duration.ofDays(1), 1 << 20, 0);
    try (TestJob job =
        new TestJob("job", table.open(), clock, keepingOldFiles, new Batches(1), null)) {
      for (List<String> parts : List.of(List.of("p0", "p1"), List.of("p0"))) {
        job.write(
            parts.stream()
                .map(
                    part ->
                        new Batches.Update(
                            part.hashCode(), new Batches.Value(3 - parts.size(), part), false))
                .toList());
        job.notifyComplete(job.barrier());
        job.maintain();
      }
      assertThat(checkAllModes(table)).isEqualTo(2);
    }
  }

  /**
   * The first commit is large enough to stay a layer of its own, below those that change its rows.
   */
  @Test
  void laterLayersHideEarlierOnesAndAWidenedColumnIsCopied() throws IOException {
    TableLocation table = TableLocation.of(directory.toString());
    TableDefinition definition =
        TableDefinition.of(
            "t", EncodedRow.schema("id long, n int"), List.of("id"), List.of(), null);
    Map<String, String> fresh = Syncs.options(server, "mode=fresh", "table=as fresh");
    try (ScriptedTable script = new ScriptedTable(table, definition, clock)) {
      script.commit(commit -> commit.upsert("a", 1L, 0).upsert("a", 2L, 0).upsert("a", 3L, 0));
      script.compact(group -> true);
      script.commit(
          commit -> {
            commit.delete("a", 1L, 0);
            for (long id = 2; id < 300; id++) {
              commit.upsert("a", id, 1);
            }
          });
      Syncs.once(table, clock, fresh);
      script.commit(commit -> commit.upsert("a", 1L, 2).upsert("a", 2L, 2).delete("a", 3L, 0));
    }
    assertThat(checkAllModes(table)).isEqualTo(298);
    assertThat(server.manifestOf("as fresh_files")).hasSize(5);

    Tables.alter(table.open(), EncodedRow.schema("id long, n double"));
    assertThat(check(table, Mode.FRESH)).isEqualTo(298);
    assertThat(check(table, Mode.MANIFEST)).isEqualTo(3);
    assertThat(server.manifestOf("as manifest")).singleElement().asString().endsWith(".bqdelta");
    assertThatThrownBy(() -> check(table, Mode.VIEW)).hasMessageContaining("Use the mode 'fresh'");
  }

  static Stream<TableDefinition> layouts() {
    Schema schema = EncodedRow.schema("id long, order string?, dt date, select string?");
    TableDefinition byDate = TableDefinition.of("t", schema, List.of("id"), List.of("dt"), null);
    return Stream.of(
        byDate,
        byDate.withDroppedPartitionColumns(true),
        TableDefinition.of("t", schema, List.of("id"), List.of(), null),
        // Nulls and escapes in paths.
        TableDefinition.of("t", schema, List.of("id"), List.of("dt", "select"), null),
        new TableDefinition(
            "t",
            TableDefinition.Type.MERGE_ON_READ,
            schema,
            List.of("id"),
            List.of("select"),
            null,
            TableDefinition.IndexScope.GLOBAL,
            false,
            true));
  }

  /** Key 1 leaves one file group for another of its partition, and only the second is compacted. */
  @ParameterizedTest
  @MethodSource("layouts")
  void everyLayoutShowsTheRightRows(TableDefinition definition) throws IOException {
    TableLocation table = TableLocation.of(directory.toString());

    LocalDate day = LocalDate.of(2026, 1, 31);
    Object[] one = {1L, "one", day, "a/b \"c\""};
    Object[] two = {2L, "two", day.plusDays(1), null};
    Object[] three = {3L, null, day, ".d"};
    try (ScriptedTable script = new ScriptedTable(table, definition, clock)) {
      script.commit(commit -> commit.upsert("a", one).upsert("a", two).upsert("a", three));
      script.compact(group -> true);
      script.commit(
          commit ->
              commit
                  .delete("a", one)
                  .upsert("b", one)
                  .upsert("a", 2L, "again", day.plusDays(1), null));
      script.compact(group -> group.equals("b"));
      script.commit(
          commit -> commit.delete("a", three).upsert("c", 4L, "logs only", day.plusDays(2), "e"));
    }
    assertThat(checkAllModes(table, "connection=" + ZetaSql.CONNECTION)).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mor_partitioned",
        "mor_all_types",
        "mor_added_column",
        "mor_composite_key",
        "mor_parquet_logs",
        "mor_rollback",
        "cow_replacecommit",
        "cow_partitioned_clean",
        "cow_three_level_lists",
        "v6_mor",
        "v9_mor_defaults"
      })
  void tablesThatHudiWrote(String name) throws Exception {
    assertThat(checkAllModes(TableLocation.of(GoldenTables.unpack(name, directory).toString())))
        .isPositive();
  }

  /** Returns how many rows the snapshot has. */
  private int checkAllModes(TableLocation table, String... options) throws IOException {
    check(table, Mode.MANIFEST, options);
    // That mode can show no copy of a base file.
    if (server.manifestOf("as manifest").stream().noneMatch(file -> file.endsWith(".bqdelta"))) {
      check(table, Mode.VIEW, options);
    }
    return check(table, Mode.FRESH, options);
  }

  private int check(TableLocation table, Mode mode, String... options) throws IOException {
    Map<String, String> all = Syncs.options(server, options);
    all.putAll(Syncs.options(server, "mode=" + mode, "table=as " + mode));
    Plan plan = Syncs.once(table, clock, all).plan();
    List<Map<String, Value>> actual =
        engine.select(
            plan.definitions().stream()
                .map(made -> server.tables().get(made.name().table()).sql())
                .toList());

    Scan scan = LakeTable.open(table.path()).snapshot().scan();
    List<Object> expected = new ArrayList<>();
    try (Stream<Row> read = (mode == Mode.FRESH ? scan : scan.readOptimized()).rows()) {
      read.forEach(
          row -> {
            Map<String, Object> values = new HashMap<>(row.values());
            values
                .keySet()
                .removeIf(
                    column ->
                        plan.notes()
                            .toString()
                            .contains(
                                "'" + column + "' is left out: BigQuery has no arrays of arrays"));
            values.put(Schemas.COMMIT_TIME, row.instant());
            expected.add(fromLake(values));
          });
    }
    assertThat(actual.stream().map(QueryTest::fromRow))
        .as("%s", mode)
        .containsExactlyInAnyOrderElementsOf(expected);
    return expected.size();
  }

  private static Object fromRow(Map<String, Value> row) {
    Map<String, Object> values = new TreeMap<>();
    row.forEach((column, value) -> values.put(column, fromSql(value)));
    values.keySet().removeAll(Schemas.META_COLUMNS.subList(1, 5));
    return values;
  }

  private static Object fromSql(Value value) {
    if (value.isNull()) {
      return null;
    }
    return switch (value.getType().getKind()) {
      case TYPE_BOOL -> value.getBoolValue();
      case TYPE_INT64 -> value.getInt64Value();
      case TYPE_DOUBLE -> value.getDoubleValue();
      case TYPE_NUMERIC -> value.getNumericValue().stripTrailingZeros();
      case TYPE_BIGNUMERIC -> value.getBigNumericValue().stripTrailingZeros();
      case TYPE_BYTES -> ByteBuffer.wrap(value.getBytesValue().toByteArray());
      case TYPE_DATE -> value.getLocalDateValue();
      case TYPE_TIME -> value.getLocalTimeValue();
      case TYPE_TIMESTAMP -> Instant.EPOCH.plus(value.getTimestampUnixMicros(), ChronoUnit.MICROS);
      case TYPE_ARRAY -> value.getElementList().stream().map(QueryTest::fromSql).toList();
      case TYPE_STRUCT -> {
        Map<String, Object> fields = new TreeMap<>();
        if (value.getType().asStruct().getField(0).getName().equals("key_value")) {
          value
              .getField(0)
              .getElementList()
              .forEach(
                  entry ->
                      fields.put(entry.getField(0).getStringValue(), fromSql(entry.getField(1))));
        } else {
          value
              .getType()
              .asStruct()
              .getFieldList()
              .forEach(
                  field -> fields.put(field.getName(), fromSql(value.getField(fields.size()))));
        }
        yield fields;
      }
      default -> value.getStringValue();
    };
  }

  private static Object fromLake(Object value) {
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> fields = new TreeMap<>();
      map.forEach((name, field) -> fields.put(name, fromLake(field)));
      return fields;
    } else if (value instanceof List<?> list) {
      return list.stream().map(QueryTest::fromLake).toList();
    } else if (value instanceof Integer number) {
      return number.longValue();
    } else if (value instanceof Float number) {
      return number.doubleValue();
    } else if (value instanceof BigDecimal number) {
      return number.stripTrailingZeros();
    } else if (value instanceof LocalDateTime time) {
      return time.toInstant(ZoneOffset.UTC);
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }
}
