package io.lake.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lake.LakeException;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GoldenTablesTest {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
  private static final DateTimeFormatter MICROS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS", Locale.ROOT);

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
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
        "mor_rollback",
        "v6_cow",
        "v6_mor",
        "v8_mor_defaults",
        "v9_mor_defaults"
      })
  void readsTheRowsThatHudiReads(String name) throws Exception {
    Scan scan = open(name).snapshot().scan();
    assertThat(normalized(scan))
        .containsExactlyInAnyOrderElementsOf(expected(name + ".snapshot.jsonl"));
    assertThat(normalized(scan.readOptimized()))
        .containsExactlyInAnyOrderElementsOf(expected(name + ".read-optimized.jsonl"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"mor_partitioned", "v6_mor", "v8_mor_defaults", "v9_mor_defaults"})
  void travelsThroughTheTablesHistory(String name) throws Exception {
    LakeTable table = open(name);
    List<String> commits = instants(table, "deltacommit");
    List<List<Object>> ids = new ArrayList<>();
    for (String commit : commits) {
      ids.add(
          rows(table.snapshotAsOf(commit).scan()).stream()
              .map(row -> row.get("id"))
              .sorted()
              .toList());
    }
    assertThat(ids)
        .containsExactly(
            List.of(1, 2, 3, 4),
            List.of(1, 2, 3, 4, 5),
            List.of(1, 3, 4, 5),
            List.of(1, 3, 4, 5),
            List.of(1, 3, 5),
            List.of(1, 3, 5));
    assertThat(
            changes(
                table.snapshotAsOf(commits.get(2)).scan().changesAndDeletesAfter(commits.get(0))))
        .containsExactlyInAnyOrder("+1 eu", "+3 us", "+5 eu", "-2 eu");
    assertThat(changes(table.snapshot().scan().changesAndDeletesAfter(commits.get(3))))
        .containsExactlyInAnyOrder("+5 eu", "-4 us");
    assertThat(changes(table.snapshot().scan().changesAfter(commits.get(3))))
        .containsExactly("+5 eu");
  }

  @Test
  void reportsTheRowsOfReplacedGroupsAsDeleted() throws Exception {
    LakeTable table = open("cow_replacecommit");
    String seed = table.timeline().get(0).instant();
    assertThat(rows(table.snapshotAsOf(seed).scan())).hasSize(5);
    assertThat(changes(table.snapshot().scan().changesAndDeletesAfter(seed)))
        .contains("-3 us", "-4 us")
        .noneMatch(change -> change.endsWith("ap"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cow_partitioned_clean", "v6_cow"})
  void cleanedPointNamesTheEarliestLeft(String name) throws Exception {
    LakeTable table = open(name);
    List<String> commits = instants(table, "commit");
    String last = commits.get(commits.size() - 1);
    assertThatThrownBy(() -> table.snapshotAsOf(commits.get(0)))
        .hasMessageContainingAll("has been cleaned", last);
    assertThatThrownBy(() -> table.snapshot().scan().changesAndDeletesAfter(commits.get(0)).rows())
        .hasMessageContaining("has been cleaned");
    assertThat(changes(table.snapshot().scan().changesAfter(commits.get(1))))
        .containsExactlyInAnyOrder("+1 eu", "+3 us", "+5 us");
    assertThat(rows(table.snapshotAsOf(last).scan())).hasSize(4);
  }

  @Test
  void parsesAndSpellsCompositeKeysAsHudiDoes() throws Exception {
    LakeTable table = open("mor_composite_key");
    Snapshot snapshot = table.snapshot();
    List<Object> key =
        List.of(
            "a",
            1,
            LocalDate.of(2024, 2, 29),
            new BigDecimal("12.5"),
            Instant.parse("2024-01-02T03:04:05.123456Z"));
    assertThat(rows(snapshot.scan().keys(List.of(key))))
        .extracting(row -> row.get("v"))
        .containsExactly("x2");
    assertThat(
            rows(
                snapshot
                    .scan()
                    .keys(
                        List.of(
                            List.of(
                                "a",
                                "1.0",
                                "2024-02-29",
                                12.5,
                                "2024-01-02 04:04:05.123456+01:00")))))
        .extracting(row -> row.get("v"))
        .containsExactly("x2");

    List<String> commits = instants(table, "deltacommit");
    List<Row> deletes =
        rows(
            snapshot
                .scan()
                .columns("k1", "k2", "k3", "k4", "k5")
                .changesAndDeletesAfter(commits.get(1)));
    assertThat(deletes).singleElement().matches(Row::deleted);
    assertThat(
            rows(table.snapshotAsOf(commits.get(1)).scan().columns("k1", "k2", "k3", "k4", "k5")))
        .extracting(Row::values)
        .contains(deletes.get(0).values());
  }

  @Test
  void selectsPartitionsByTheirValues() throws Exception {
    Scan scan = open("cow_partition_values").snapshot().scan().columns("id");
    assertThat(rows(scan.partitions(values -> "x y=z%:#".equals(values.get("p")))))
        .extracting(Row::values)
        .containsExactly(Map.of("id", 2));
    assertThat(rows(scan.partitions(values -> values.get("d") == null)))
        .extracting(Row::values)
        .containsExactly(Map.of("id", 3));
  }

  @ParameterizedTest
  @CsvSource({
    "hoodie.table.version=5, table version 5",
    "hoodie.table.base.file.format=ORC, ORC",
    "hoodie.populate.meta.fields=false, hoodie.populate.meta.fields",
    "hoodie.bootstrap.base.path=/old, bootstrap",
    "hoodie.table.partial.update.mode=IGNORE_DEFAULTS, partial.update.mode",
    "'hoodie.table.ordering.fields=ts,id', 'ts,id'",
    "'hoodie.record.merge.mode=CUSTOM\nhoodie.compaction.payload.class=my.Payload', my.Payload"
  })
  void refusesFeaturesByName(String property, String name) throws Exception {
    Path table = GoldenTables.unpack("mor_partitioned", directory);
    Files.writeString(
        table.resolve(".hoodie/hoodie.properties"),
        "\n" + property + "\n",
        StandardOpenOption.APPEND);
    assertThatThrownBy(() -> rows(LakeTable.open(table.toString()).snapshot().scan()))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll(name, "cannot read");
  }

  private LakeTable open(String name) throws Exception {
    return LakeTable.open(GoldenTables.unpack(name, directory).toString());
  }

  private static List<String> instants(LakeTable table, String action) throws IOException {
    return table.timeline().stream()
        .filter(entry -> entry.action().equals(action))
        .map(TimelineEntry::instant)
        .toList();
  }

  private static List<Row> rows(Scan scan) throws IOException {
    try (Stream<Row> rows = scan.rows()) {
      return rows.toList();
    }
  }

  private static List<String> changes(Scan scan) throws IOException {
    return rows(scan).stream()
        .map(row -> (row.deleted() ? "-" : "+") + row.get("id") + " " + row.get("region"))
        .toList();
  }

  private static List<Object> normalized(Scan scan) throws IOException {
    return rows(scan).stream().map(row -> normalize(row.values())).toList();
  }

  private static List<Object> expected(String file) throws IOException {
    List<Object> rows = new ArrayList<>();
    for (String line : Files.readAllLines(GoldenTables.DIRECTORY.resolve(file))) {
      rows.add(normalize(JSON.readValue(line, new TypeReference<Map<String, Object>>() {})));
    }
    return rows;
  }

  private static Object normalize(Object value) {
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> entries = new HashMap<>();
      map.forEach((key, item) -> entries.put(key, normalize(item)));
      return entries;
    } else if (value instanceof List<?> list) {
      return list.stream().map(GoldenTablesTest::normalize).toList();
    } else if (value instanceof Number number) {
      return new BigDecimal(number.toString()).stripTrailingZeros();
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    } else if (value instanceof Instant instant) {
      return MICROS.format(instant.atOffset(ZoneOffset.UTC)) + "Z";
    } else if (value instanceof LocalDateTime time) {
      return MICROS.format(time);
    }
    return value instanceof LocalDate date ? date.toString() : value;
  }
}
