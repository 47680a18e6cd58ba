package io.lake.table.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionPathsTest {

  @Test
  void writesOneSegmentPerColumnAndReadsThemBack() {
    TableDefinition table = table("s string?, d date, n long, b boolean, m decimal", true, true);
    Object[] values = {null, LocalDate.of(2024, 2, 29), -7L, false, new BigDecimal("1.50")};

    String path = pathOf(table, values);

    assertThat(path).isEqualTo("s=__HIVE_DEFAULT_PARTITION__/d=2024-02-29/n=-7/b=false/m=1.50");
    List<byte[]> parsed = new PartitionPaths(table).parse(path);
    assertThat(parsed.get(0)).isNull();
    for (int i = 1; i < values.length; i++) {
      assertThat(parsed.get(i))
          .isEqualTo(EncodedRow.avro(table.schema().getFields().get(i).schema(), values[i]));
    }
  }

  @Test
  void escapesWhatHiveEscapes() {
    TableDefinition table = table("s string", true, true);
    String value = "../a b+ü$\n\u007f\"#%41'*:=?\\{}[]^";

    String path = pathOf(table, value);

    assertThat(path).isEqualTo("s=..%2Fa b+ü$%0A%7F%22%23%2541%27%2A%3A%3D%3F%5C%7B}%5B%5D%5E");
    assertThat(new PartitionPaths(table).parse(path))
        .containsExactly(EncodedRow.avro(Schema.create(Schema.Type.STRING), value));
  }

  @Test
  void plainPathsHoldOnlyTheValues() {
    assertThat(pathOf(table("s string, n int", false, false), "50% a:b", 1)).isEqualTo("50% a:b/1");
  }

  @Test
  void theCacheTellsValuesApartAlsoWhenItFillsUp() {
    TableDefinition table = table("a int?, b int?", false, true);
    PartitionPaths paths = new PartitionPaths(table);
    for (int i = 0; i < 20_000; i++) {
      int value = i % 9_000;
      EncodedRow first = EncodedRow.of(table.schema(), value, null);
      EncodedRow second = EncodedRow.of(table.schema(), null, value);
      assertThat(paths.partitionOf(first.bytes(), first.offsets()).path())
          .hasToString(value + "/" + PartitionPaths.DEFAULT_PARTITION);
      assertThat(paths.partitionOf(second.bytes(), second.offsets()).path())
          .hasToString(PartitionPaths.DEFAULT_PARTITION + "/" + value);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', true, true, reads back as null",
    "__HIVE_DEFAULT_PARTITION__, true, true, reads back as null",
    "., false, true, reserved",
    ".., false, true, reserved",
    ".hoodie, false, true, reserved",
    ".hoodie_partition_metadata, false, false, reserved",
    "a/b, true, false, does not escape",
    "a\\b, false, false, does not escape",
    "a%41, true, false, does not escape"
  })
  void refusesValuesThatWouldNotReadBack(
      String value, boolean hiveStyle, boolean escaped, String reason) {
    assertThatThrownBy(() -> pathOf(table("s string", hiveStyle, escaped), value))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("partition column 's'", reason);
  }

  @Test
  void limitsASegmentInBytesAfterEscaping() {
    TableDefinition table = table("s string", true, true);

    assertThat(pathOf(table, "x".repeat(253))).hasSize(255);
    for (String value : List.of("x".repeat(254), "ü".repeat(127), "/".repeat(85))) {
      assertThatThrownBy(() -> pathOf(table, value)).hasMessageContaining("over 255 bytes");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"double", "timestamp", "bytes", "array"})
  void refusesOtherTypesUpFront(String type) {
    assertThatThrownBy(() -> new PartitionPaths(table("p " + type, true, true)))
        .hasMessageContaining("partition column 'p' must be");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a=1", "a=1/2", "a=1/b=x", "a=1/b=2/c=3"})
  void refusesPathsOfAnotherShape(String path) {
    PartitionPaths paths = new PartitionPaths(table("a int, b int", true, true));

    assertThatThrownBy(() -> paths.parse(path)).isInstanceOf(MalformedDataException.class);
  }

  private static TableDefinition table(String columns, boolean hiveStyle, boolean escaped) {
    Schema schema = EncodedRow.schema(columns);
    List<String> all = Schemas.columnNames(schema);
    return new TableDefinition(
        "t",
        TableDefinition.Type.MERGE_ON_READ,
        schema,
        all,
        all,
        null,
        TableDefinition.IndexScope.GLOBAL,
        hiveStyle,
        escaped);
  }

  private static String pathOf(TableDefinition table, Object... values) {
    EncodedRow row = EncodedRow.of(table.schema(), values);
    return new PartitionPaths(table).partitionOf(row.bytes(), row.offsets()).path().toString();
  }
}
