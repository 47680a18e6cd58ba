package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.LakeTable;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.runtime.typeutils.ExternalTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Partition values read back or are refused, in every layout and whatever the JVM's defaults. */
class LayoutsTest extends ConnectorTestBase {
  private static final DataType TYPE =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.INT()), DataTypes.FIELD("p", DataTypes.STRING()),
          DataTypes.FIELD("v", DataTypes.INT()), DataTypes.FIELD("d", DataTypes.DATE()));
  private static final LocalDate DAY = LocalDate.of(2024, 2, 29);
  private static final List<String> ALWAYS =
      Arrays.asList(
          null, "a:b", "50%", "x=y", " é 日本 ", "_x", ".x", "...", "null", "x".repeat(250));
  private static final List<String> IF_HIVE_STYLE = List.of(".", "..", ".hoodie");
  private static final List<String> IF_ENCODED =
      List.of("a/b", "../../out", "/abs", "a\\b", "%2F", "a\nb", "\0");

  @ParameterizedTest
  @CsvSource({
    "true, true, true, true",
    "false, true, false, true",
    "true, false, true, false",
    "false, false, true, true"
  })
  void awkwardValuesReadBackFromTheirOwnDirectories(
      boolean hiveStyle, boolean encoded, boolean drop, boolean keyed) throws Exception {
    List<String> values = new ArrayList<>(ALWAYS);
    values.addAll(hiveStyle ? IF_HIVE_STYLE : List.of());
    values.addAll(encoded ? IF_ENCODED : List.of());
    List<Row> rows =
        IntStream.range(0, values.size()).mapToObj(i -> Row.of(i, values.get(i), -i, DAY)).toList();
    sink(rows)
        .key(keyed ? new String[] {"id"} : new String[0])
        .option("partition.hive-style", "" + hiveStyle)
        .option("partition.url-encode", "" + encoded)
        .option("drop.partition.columns", "" + drop)
        .attach();
    env.execute();

    assertThat(stored()).containsExactlyInAnyOrderElementsOf(rows);
    assertThat(directory.toFile().list()).containsExactly("orders");
    Storage storage = TableLocation.of(path).open();
    List<FileSlice> slices = TableSnapshot.latest(storage).slices();
    assertThat(slices.stream().map(slice -> slice.group().partition()).distinct())
        .hasSameSizeAs(values)
        .allMatch(
            partition ->
                partition.matches(hiveStyle ? "p=[^/]+/d=2024-02-29" : "[^/]+/2024-02-29"));
    try (ParquetReader file = ParquetReader.open(storage.open(slices.get(0).base().path()))) {
      assertThat(Schemas.columnNames(Schemas.withoutMetaColumns(file.schema())))
          .isEqualTo(drop ? List.of("id", "v") : List.of("id", "p", "v", "d"));
    }
    assertThat(LakeTable.open(path).maintenance().verify()).isEmpty();
  }

  @Test
  void aValueThatWouldLeaveTheTableIsRefused() {
    sink(List.of(Row.of(1, "..", 1, DAY)))
        .key("id")
        .option("partition.hive-style", "false")
        .attach();
    assertRefusal(env::execute).contains("partition column 'p'", "reserved");
    assertThat(directory.toFile().list()).isSubsetOf("orders");
  }

  @Test
  void aTableKeepsItsLayoutAndItsKeysInAnotherZoneAndLocale() throws Exception {
    String columns =
        " (id INT, ts TIMESTAMP(6), m DECIMAL(9, 2), v INT, d DATE, PRIMARY KEY (id, ts, m) NOT ENFORCED) PARTITIONED BY (d, m)";
    String insert = " VALUES (1, TIMESTAMP '2024-03-10 02:30:00', 1234.5, %s, DATE '2024-03-10')";
    TimeZone zone = TimeZone.getDefault();
    Locale locale = Locale.getDefault();
    try {
      // That time does not exist in New York, and Thai has digits and a calendar of its own.
      TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
      Locale.setDefault(Locale.forLanguageTag("th-TH-u-ca-buddhist-nu-thai"));
      declare(
          "t" + columns, "'drop.partition.columns' = 'true'", "'partition.hive-style' = 'false'");
      run("INSERT INTO t" + insert.formatted("1"));
      TimeZone.setDefault(TimeZone.getTimeZone("Pacific/Kiritimati"));
      Locale.setDefault(Locale.forLanguageTag("tr-TR"));
      declare("u" + columns, "'compaction.enabled' = 'false'");
      run("INSERT INTO u" + insert.formatted("2"));
    } finally {
      TimeZone.setDefault(zone);
      Locale.setDefault(locale);
    }
    assertThat(Path.of(path, "2024-03-10", "1234.50")).isDirectory();
    assertThat(query("SELECT * FROM t WHERE m > 1 AND v > 0"))
        .containsExactly("1, 2024-03-10T02:30, 1234.50, 2, 2024-03-10");
    declare("w" + columns, "'partition.hive-style' = 'true'");
    assertRefusal(() -> run("INSERT INTO w" + insert.formatted("3")))
        .contains("'partition.hive-style' is false, not true");
  }

  private LakeSink sink(List<Row> rows) {
    return LakeSink.forRow(env.fromData(rows, ExternalTypeInfo.<Row>of(TYPE)), TYPE)
        .path(path)
        .partitionBy("p", "d");
  }

  private List<Row> stored() throws IOException {
    try (var rows = LakeTable.open(path).snapshot().scan().rows()) {
      return rows.map(
              row -> Row.of(Stream.of("id", "p", "v", "d").map(row.values()::get).toArray()))
          .toList();
    }
  }
}
