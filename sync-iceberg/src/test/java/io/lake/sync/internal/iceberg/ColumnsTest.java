package io.lake.sync.internal.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.sync.testing.IcebergReader;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ScriptedTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Schemas, partitions and statistics, as Iceberg's own library reads them. */
class ColumnsTest extends ViewTestBase {
  private static final LocalDate DAY = LocalDate.of(1969, 12, 31);

  @ParameterizedTest
  @CsvSource({"long, true", "double, false", "bigdecimal, false"})
  void aWidenedColumnReadsRightlyAndIsCopiedOnlyIfIcebergCannotWidenIt(
      String type, boolean icebergWidens) throws IOException {
    try (ScriptedTable script = script("id long, n int?")) {
      script.commit(commit -> commit.upsert("a", 1L, -5).upsert("a", 2L, null).upsert("a", 3L, 7));
      script.compact(group -> true);
      script.commit(commit -> commit.upsert("a", 3L, 8).upsert("a", 4L, 9));
    }
    sync();
    Tables.alter(storage, EncodedRow.schema("id long, n " + type + "?, added string?"));
    Table view = sync();
    assertThat(IcebergReader.rows(IcebergGenerics.read(view).where(Expressions.equal("n", -5))))
        .singleElement()
        .extracting("id")
        .isEqualTo(1L);
    assertThat(view.snapshots()).hasSize(icebergWidens ? 2 : 1);
    assertThat(tasks(view.newScan()))
        .filteredOn(task -> !task.file().location().contains("/.hoodie/"))
        .hasSize(icebergWidens ? 1 : 0);
    for (Snapshot snapshot : view.snapshots()) {
      IcebergReader.assertEqualsItsCommit(view, snapshot, table);
    }

    try (ScriptedTable script = script("id long, n " + type + "?, added string?")) {
      script.commit(commit -> commit.delete("a", 1L, null, null).upsert("a", 2L, null, "x"));
    }
    assertThat(IcebergReader.assertCurrent(sync(), table)).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachPartitionIsFoundByItsValues(boolean dropped) throws IOException {
    List<String> names = List.of("s", "d", "n", "l", "b", "m");
    TableDefinition definition =
        TableDefinition.of(
                "t",
                EncodedRow.schema(
                    "id long, s string?, d date, n int?, l long, b boolean, m decimal"),
                List.of("id"),
                names,
                null)
            .withDroppedPartitionColumns(dropped);
    List<Object[]> rows =
        List.of(
            new Object[] {
              1L, "a/b 5%2F é😀", DAY, -1, Long.MIN_VALUE, true, new BigDecimal("-0.01")
            },
            new Object[] {2L, null, DAY.plusDays(1), null, 0L, false, new BigDecimal("1.28")},
            new Object[] {
              3L, "\uFFFD", DAY.plusDays(300), 256, 256L, false, new BigDecimal("999.00")
            });
    try (ScriptedTable script = new ScriptedTable(location, definition, clock)) {
      script.commit(commit -> commit.upsert("a", rows.get(0)).upsert("a", rows.get(1)));
      script.compact(group -> true);
      script.commit(commit -> commit.upsert("a", rows.get(1)).upsert("a", rows.get(2)));
    }
    Table view = sync();
    assertThat(view.spec().fields()).map(PartitionField::name).isEqualTo(names);
    for (Object[] row : rows) {
      Expression match = Expressions.alwaysTrue();
      for (int i = 0; i < names.size(); i++) {
        Object value = row[i + 1] instanceof LocalDate day ? day.toString() : row[i + 1];
        match =
            Expressions.and(
                match,
                value == null
                    ? Expressions.isNull(names.get(i))
                    : Expressions.equal(names.get(i), value));
      }
      assertThat(
              tasks(view.newScan().filter(match)).stream()
                  .map(task -> task.file().partition().toString())
                  .distinct())
          .hasSize(1);
      assertThat(IcebergReader.rows(IcebergGenerics.read(view).where(match).select("id")))
          .singleElement()
          .extracting("id")
          .isEqualTo(row[0]);
    }
  }

  @Test
  void statisticsSkipFilesAndNeverARowThatMatches() throws IOException {
    try (ScriptedTable script =
        script("id long, n int?, x double, f float, s string, m decimal, d date")) {
      script.commit(
          commit ->
              commit
                  .upsert("a", 1L, null, -2.5, 1f, "a".repeat(300), new BigDecimal("-3.00"), DAY)
                  .upsert("a", 2L, -300, -1.5, 2f, "b", new BigDecimal("-0.01"), DAY.minusDays(9))
                  .upsert(
                      "b", 3L, 1, 0.5, Float.NaN, "é", new BigDecimal("1.28"), DAY.plusDays(1)));
      script.compact(group -> group.equals("a"));
    }
    Table view = sync();
    Map<Expression, Long> matches =
        Map.of(
            Expressions.isNull("n"), 1L,
            Expressions.equal("n", -300), 2L,
            Expressions.greaterThan("x", 0.0), 3L,
            Expressions.equal("s", "a".repeat(300)), 1L,
            Expressions.greaterThan("s", "c"), 3L,
            Expressions.lessThan("m", new BigDecimal("-1.00")), 1L,
            Expressions.greaterThan("m", new BigDecimal("0.00")), 3L,
            Expressions.lessThan("d", DAY.toString()), 2L);
    for (Map.Entry<Expression, Long> match : matches.entrySet()) {
      assertThat(tasks(view.newScan().filter(match.getKey()))).as("%s", match).hasSize(1);
      assertThat(IcebergReader.rows(IcebergGenerics.read(view).where(match.getKey())))
          .singleElement()
          .extracting("id")
          .isEqualTo(match.getValue());
    }
    assertThat(IcebergReader.rows(IcebergGenerics.read(view).where(Expressions.isNaN("f"))))
        .hasSize(1);
  }

  /** Files hold these ids, so they must never change, whatever is added around them. */
  @Test
  void idsStayWhenANestedFieldIsAdded() {
    String schema =
        "{'type': 'record', 'name': 't', 'fields': [{'name': 'r', 'type': {'type': 'record', 'name': 'r', 'fields': [{'name': 'a', 'type': 'int'}%s]}}, {'name': 'z', 'type': {'type': 'array', 'items': 'int'}}]}";
    IcebergSchema before = schemaOf(schema.formatted(""));
    IcebergSchema after = schemaOf(schema.formatted(", {'name': 'b', 'type': ['null', 'int']}"));
    assertThat(after.fields().findValuesAsText("id"))
        .containsAll(before.fields().findValuesAsText("id"))
        .hasSize(4);
    assertThat(before.fields().findValuesAsText("id"))
        .containsExactly("1404265545", "527127562", "1336759669");
    assertThat(after.follows(before.fields())).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "database | shop | Give its address too",
        "uri | ftp://host | is no catalog's address",
        "uri | https://me:hunter2@host | with no user",
        "uri | thrift://host:9083 | lake-hive-bundle.jar",
        "uri | \" \" | is empty",
        "grace | 5 | such as 30 min",
        "url | x | Did you mean 'sync.iceberg.uri'"
      })
  void refusesOptions(String key, String value, String message) {
    assertThatThrownBy(
            () ->
                new SyncOptions(Map.of("sync.iceberg." + key, value))
                    .check(location, Batches.TABLE))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void refusesATypeThatIcebergLacks() {
    assertThatThrownBy(
            () ->
                schemaOf(
                    "{'type': 'record', 'name': 't', 'fields': [{'name': 'at', 'type': {'type': 'long', 'logicalType': 'timestamp-nanos'}}]}"))
        .hasMessageContainingAll("'at'", "nanoseconds");
  }

  private static IcebergSchema schemaOf(String json) {
    return IcebergSchema.of(
        TableDefinition.of(
            "t", Schemas.parseRecord(json.replace('\'', '"')), List.of(), List.of(), null));
  }
}
