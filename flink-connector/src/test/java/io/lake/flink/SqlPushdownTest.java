package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("heavy")
@Tag("each-flink")
class SqlPushdownTest extends ConnectorTestBase {
  private static final int ROWS = 60;
  private static final String COLUMNS =
      " (id INT, s STRING, n BIGINT, d DECIMAL(9, 2), x DOUBLE, f FLOAT, dt DATE, ts TIMESTAMP(3), ltz TIMESTAMP_LTZ(3), part INT, PRIMARY KEY (id, s) NOT ENFORCED) PARTITIONED BY (part)";

  /** Each column's SQL for the number in place of the question mark. All grow with it. */
  private static final Map<String, String> VALUES =
      new TreeMap<>(
          Map.of(
              "id", "?",
              "s", "CONCAT('é', CAST(? AS STRING))",
              "n", "? * 10000000000",
              "d", "? * 0.25 - 5",
              "x", "? * 0.1",
              "f", "CAST(? * 0.1 AS FLOAT)",
              "dt", "TIMESTAMPADD(DAY, ?, DATE '1969-12-01')",
              "ts", "TIMESTAMPADD(MINUTE, ?, TIMESTAMP '2024-01-01 00:00:00.123')",
              "ltz", "TO_TIMESTAMP_LTZ(? * 60000, 3)",
              "part", "? / 10"));

  private final SplittableRandom random = new SplittableRandom(4);

  @BeforeEach
  void fill() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch", "table.local-time-zone", "Asia/Tokyo"));
    declare("t" + COLUMNS, "'scan.parallelism' = '1'");
    insert("t", IntStream.range(0, ROWS), "i");
  }

  @Test
  void aFilteredReadEqualsTheWholeReadFilteredAfterwards() throws Exception {
    // These logs hold values outside the statistics of the base files beneath them.
    declare("uncompacted" + COLUMNS, "'compaction.enabled' = 'false'");
    insert("uncompacted", IntStream.of(3, 14, 15, 41), "NULLIF(59 - i, 44)");
    List<String> conditions = Stream.generate(() -> condition(2)).limit(20).toList();

    Set<String> expected = new TreeSet<>();
    for (Row row : rows("SELECT id, " + String.join(", ", conditions) + " FROM t")) {
      for (int i = 0; i < conditions.size(); i++) {
        if (Boolean.TRUE.equals(row.getField(i + 1))) {
          expected.add(conditions.get(i) + ": " + row.getField(0));
        }
      }
    }
    String union =
        IntStream.range(0, conditions.size())
            .mapToObj(i -> "SELECT " + i + ", id FROM t WHERE " + conditions.get(i))
            .collect(Collectors.joining(" UNION ALL "));
    assertThat(expected).hasSizeGreaterThan(ROWS);
    assertThat(
            rows(union).stream()
                .map(row -> conditions.get(row.<Integer>getFieldAs(0)) + ": " + row.getField(1)))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void filesThatKeysOrStatisticsRuleOutAreNotDecoded() throws Exception {
    try (Stream<Path> files = Files.list(Path.of(path, "part=1"))) {
      for (Path file : files.filter(name -> name.toString().endsWith(".parquet")).toList()) {
        byte[] bytes = Files.readAllBytes(file);
        int footer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
        Arrays.fill(bytes, 4, bytes.length - 8 - footer, (byte) 0);
        Files.write(file, bytes);
      }
    }
    List<String> queries = new ArrayList<>();
    VALUES
        .keySet()
        .forEach(
            column ->
                queries.add(
                    column
                        + " = "
                        + value(column, "33")
                        + (column.equals("part") ? " AND id = 33" : "")));
    // The damaged file lies within this range, so only its key filter rules it out.
    queries.add("id IN (-1, 33) AND s IN ('a', 'é33')");
    assertThat(
            query(
                queries.stream()
                    .map(where -> "SELECT id FROM t WHERE " + where)
                    .collect(Collectors.joining(" UNION ALL "))))
        .hasSameSizeAs(queries)
        .containsOnly("33");
    assertRefusal(() -> query("SELECT id FROM t WHERE id = 13")).contains("part=1");
  }

  private void insert(String table, IntStream ids, String number) throws Exception {
    run(
        "INSERT INTO "
            + table
            + " ("
            + String.join(", ", VALUES.keySet())
            + ") SELECT "
            + VALUES.keySet().stream()
                .map(
                    column ->
                        value(column, Set.of("id", "s", "part").contains(column) ? "i" : number))
                .collect(Collectors.joining(", "))
            + " FROM (VALUES "
            + ids.mapToObj(id -> "(" + id + ")").collect(Collectors.joining(", "))
            + ") AS v (i)");
  }

  private String condition(int depth) {
    String column = pick(List.copyOf(VALUES.keySet()));
    int key = random.nextInt(ROWS);
    return switch (random.nextInt(depth == 0 ? 3 : 0, 9)) {
      case 0 -> "(" + condition(depth - 1) + " AND " + condition(depth - 1) + ")";
      case 1 -> "(" + condition(depth - 1) + " OR " + condition(depth - 1) + ")";
      case 2 -> "(NOT " + condition(depth - 1) + ")";
      case 3 -> "(id IN (" + key + ", 14) AND s IN ('é" + key + "', 'é14', ''))";
      case 4 ->
          "("
              + column
              + " BETWEEN "
              + value(column, "" + key)
              + " AND "
              + value(column, "" + (key + 9))
              + ")";
      case 5 -> "(" + column + " IS NULL OR " + column + " = " + value(column, "" + key) + ")";
      case 6 -> "(" + value(column, "" + key) + pick(List.of(" < ", " >= ")) + column + ")";
      default ->
          "("
              + column
              + pick(List.of(" = ", " <> ", " <= ", " > "))
              + value(column, "" + key)
              + ")";
    };
  }

  private static String value(String column, String number) {
    return VALUES.get(column).replace("?", number);
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
