package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.HudiJudge;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Every change of schema that Lake allows, with old and new files side by side for Hudi to read.
 */
@Tag("heavy")
class SchemaEvolutionTest {
  private static final String OLD =
      "id INT, part INT, small SMALLINT, whole INT, mixed INT, digits DECIMAL(5, 2), bytes_grow DECIMAL(9, 2), scale_grows DECIMAL(9, 2),"
          + " nested ROW<n INT>, items ARRAY<ROW<n INT>>, price BIGINT, fee INT";
  private static final String NEW =
      "id BIGINT, part BIGINT, small INT, whole BIGINT, mixed DOUBLE, digits DECIMAL(6, 2), bytes_grow DECIMAL(30, 2), scale_grows DECIMAL(12, 4),"
          + " nested ROW<n INT, s STRING>, items ARRAY<ROW<n INT, s STRING>>, price DECIMAL(21, 2), fee DECIMAL(11, 1), added STRING";
  private static final long BIG = 1L << 40;

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write", "append-only"})
  void hudiReadsOldFilesUnderTheNewSchema(String kind, @TempDir Path path) throws Exception {
    boolean keyed = !kind.equals("append-only");
    boolean logs = kind.equals("merge-on-read");
    Map<String, String> options =
        keyed
            ? Map.of("table.type", kind, "compaction.enabled", "false")
            : Map.of("compaction.enabled", "false");
    String rest = (keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "") + ") PARTITIONED BY (part)";
    SqlTable before = new SqlTable(path, "(" + OLD + rest, options);

    // Partition 0 keeps an old base file alone, 1 gets old and new logs on one, and 2 has only
    // logs.
    before.insert(List.of(oldRow(1, 0), oldRow(2, 1), oldRow(3, 1)), 1);
    if (logs) {
      Services.compact(path);
      before.insert(List.of(oldRow(4, 1), oldRow(5, 2)), 1);
      Services.planCompaction(path);
      before.insert(List.of(oldRow(6, 2)), 1);
    }
    String past = LakeTable.open(path.toString()).snapshot().instant();
    new SqlTable(path, "(" + NEW + rest, options).insert(List.of(newRow(3, 1), newRow(BIG, 2)), 1);

    List<Map<String, Object>> rows = Readers.snapshot(path);
    assertThat(rows).hasSize(logs ? 7 : keyed ? 4 : 5);
    assertThat(rows)
        .filteredOn(row -> "new".equals(row.get("added")))
        .hasSize(2)
        .allMatch(row -> row.get("whole").equals(BIG));
    assertThat(rows)
        .filteredOn(row -> row.get("added") == null)
        .allMatch(row -> row.get("whole").equals(-7L))
        .allMatch(row -> row.get("price").toString().equals("-9223372036854775807.00"));
    if (logs) {
      Services.finishCompaction(path);
      Readers.assertSameRows("after the old plan", Readers.snapshot(path), rows);
      assertThat(
              Readers.agreed(
                  LakeTable.open(path.toString()).snapshotAsOf(past).scan(),
                  HudiJudge.get().asOf(path, past)))
          .hasSize(6);
      Services.compact(path);
      Readers.assertSameRows("base files", Readers.readOptimized(path), rows);
    }
  }

  private static Row oldRow(int id, int part) {
    BigDecimal amount = new BigDecimal("-123.45");
    return Row.of(
        id,
        part,
        (short) -3,
        -7,
        Integer.MAX_VALUE,
        amount,
        amount,
        amount,
        Row.of(1),
        new Row[] {Row.of(2)},
        Long.MIN_VALUE + 1,
        Integer.MAX_VALUE);
  }

  private static Row newRow(long id, long part) {
    return Row.of(
        id,
        part,
        1 << 20,
        BIG,
        0.5,
        new BigDecimal("9999.99"),
        new BigDecimal("-12345678901234567890.12"),
        new BigDecimal("1.2345"),
        Row.of(3, "s"),
        new Row[] {Row.of(3, "s")},
        new BigDecimal("10.55"),
        new BigDecimal("-0.5"),
        "new");
  }
}
