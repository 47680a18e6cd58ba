package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.TimeUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The catalog keeps the declaration that it accepts, and its settings hold for every writer. */
class DeclarationTest extends ConnectorTestBase {
  private TableLocation location;

  @BeforeEach
  void useCatalog() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    run("CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '" + directory + "')");
    run("USE CATALOG c");
    path = directory + "/default/t";
    location = TableLocation.of(path);
  }

  @Test
  void nestedFieldsStayInTheirDeclaredOrder() throws Exception {
    run(
        "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, home ROW<town STRING>, past ARRAY<ROW<a STRING, b STRING>>)");
    run("INSERT INTO t VALUES (1, ROW('elm'), ARRAY[ROW('a1', 'b1')])");
    run(
        "ALTER TABLE t MODIFY (home ROW<zip STRING, town STRING>, past ARRAY<ROW<b STRING, a STRING>>)");
    run("INSERT INTO t VALUES (2, ROW('z1', 'oak'), ARRAY[ROW('b2', 'a2')])");

    assertThat(query("SELECT id, t.home.zip, home, past[1].a FROM t"))
        .containsExactlyInAnyOrder("1, null, +I[null, elm], a1", "2, z1, +I[z1, oak], a2");
  }

  /** Flink's own catalog is the model: it keeps whatever it is told. */
  @Test
  void everyAcceptedChangeIsKeptAndEveryRefusedOneChangesNothing() throws Exception {
    String model = "default_catalog.default_database.t";
    for (String table : List.of("t", model)) {
      run(
          "CREATE TABLE "
              + table
              + " (id INT, r ROW<f0 STRING>, a ARRAY<ROW<f0 STRING>>, m MAP<STRING, ROW<f0 STRING>>) WITH ('connector' = 'lake')");
    }
    Map<String, String> shapes = new LinkedHashMap<>();
    shapes.put("r", "%s");
    shapes.put("a", "ARRAY<%s>");
    shapes.put("m", "MAP<VARCHAR(5), %s>");
    Map<String, Integer> widths = new LinkedHashMap<>(Map.of("r", 1, "a", 1, "m", 1));
    Random random = new Random(12);
    for (int step = 0; step < 16; step++) {
      String column = List.copyOf(shapes.keySet()).get(random.nextInt(shapes.size()));
      int width = widths.get(column) + random.nextInt(2);
      boolean required = random.nextInt(4) == 0;
      String type = shapes.get(column).formatted(row(width, required, random));
      String change =
          " MODIFY "
              + column
              + " "
              + type
              + (random.nextBoolean() ? " COMMENT 'step " + step + "'" : "")
              + List.of("", " FIRST", " AFTER id").get(random.nextInt(3));
      if (required && keepsNotNull(type)) {
        assertRefusal(() -> run("ALTER TABLE t" + change)).contains("NOT NULL");
      } else {
        run("ALTER TABLE t" + change);
        run("ALTER TABLE " + model + change);
        widths.put(column, width);
      }
      assertThat(tables.from("t").getResolvedSchema().getColumns())
          .as("step %d:%s", step, change)
          .isEqualTo(tables.from(model).getResolvedSchema().getColumns());
    }
  }

  /** Flink 1.20 drops some before any catalog sees them. */
  private boolean keepsNotNull(String type) throws Exception {
    run("DROP TEMPORARY TABLE IF EXISTS probe");
    run("CREATE TEMPORARY TABLE probe (c " + type + ") WITH ('connector' = 'lake')");
    return tables.from("probe").getResolvedSchema().toString().contains("NOT NULL");
  }

  private static String row(int width, boolean required, Random random) {
    List<String> fields = new ArrayList<>();
    for (int i = 0; i < width; i++) {
      fields.add(
          "f"
              + i
              + List.of(" STRING", " VARCHAR(9)", " CHAR(2)").get(random.nextInt(3))
              + (required && i == 0 ? " NOT NULL" : "")
              + (random.nextBoolean() ? " 'it''s " + i + "'" : ""));
    }
    Collections.shuffle(fields, random);
    return fields.stream().collect(Collectors.joining(", ", "ROW<", ">"));
  }

  @Test
  void aWriterByPathObeysTheDeclarationUntilItIsReset() throws Exception {
    run(
        "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, gone BOOLEAN) WITH ('clean.retain_hours' = '48', 'delete.field' = 'gone')");
    TableSettings.remember(
        location.open(), Map.of("clean.retention", "5 h", "index.tombstone-retention", "9 d"));
    assertThat(sink(Map.of()).tuning().services().retention()).isEqualTo(Duration.ofDays(2));
    assertThat(sink(Map.of()).tuning().services().tombstoneRetention())
        .isEqualTo(Duration.ofDays(9));
    assertThat(sink(Map.of()).deleteField()).isEqualTo("gone");
    SinkSettings told = sink(Map.of("clean.retention", "3 h", "delete.field", ""));
    assertThat(told.tuning().services().retention()).isEqualTo(Duration.ofHours(3));
    assertThat(told.deleteField()).isNull();
    assertThat(told.tuning().given()).containsOnlyKeys("clean.retention");
    assertThat(sink(Map.of("delete.field", "gone")).tuning().given()).isEmpty();

    assertRefusal(() -> run("ALTER TABLE t SET ('clean.retain_hours' = '9999999')"))
        .contains("100 years");
    assertRefusal(() -> run("ALTER TABLE t SET ('delete.field' = 'id')")).contains("BOOLEAN");
    run("ALTER TABLE t RESET ('clean.retain_hours', 'delete.field', 'index.tombstone-retention')");
    assertThat(TableSettings.read(location.open()).values()).isEmpty();
  }

  @Test
  void commandsReadEveryDurationThatAJobCanBeGiven() {
    for (String unit :
        "d day days h hour hours m min minute minutes s sec secs second seconds ms milli millis millisecond milliseconds µs micro micros microsecond microseconds ns nano nanos nanosecond nanoseconds D"
            .split(" ", -1)) {
      String text = " 12 " + unit;
      assertThat(new TableSettings(Map.of("clean.retention", text), Map.of()).retention())
          .contains(TimeUtils.parseDuration(text));
    }
  }

  private SinkSettings sink(Map<String, String> options) throws IOException {
    RowType type =
        AvroSchemas.toRowType(TableSnapshot.latest(location.open()).definition().schema());
    return new SinkDeclaration(location, type, null, null, Configuration.fromMap(options))
        .resolve(null);
  }
}
