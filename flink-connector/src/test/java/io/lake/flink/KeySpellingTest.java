package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.lookup.LookupJoin;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.functions.LookupFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Look-ups on tables whose record keys can be read in more than one way. */
class KeySpellingTest extends ConnectorTestBase {
  /** With two partition columns Lake names the key column, and with one it does not. */
  @ParameterizedTest
  @ValueSource(strings = {"p, q", "p"})
  void aValueThatLooksLikeANamedKeyIsAnotherKey(String partitions) throws Exception {
    declare(
        "t (id STRING, v INT, p INT, q INT, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY ("
            + partitions
            + ")");
    run("INSERT INTO t VALUES ('1', 1, 0, 0), ('id:1', 2, 0, 0), ('id:id:1', 3, 0, 0)");
    editProperties("=SIMPLE", "=COMPLEX");

    assertThat(lookUp("1")).containsExactly(1);
    assertThat(lookUp("id:1")).containsExactly(2);
    assertThat(lookUp("id:id:1")).containsExactly(3);
  }

  /** Its record keys are the text of a column that is then no longer said to be the key. */
  @Test
  void findsATimestampThatAnotherWriterSpelledAsText() throws Exception {
    declare("t (ts TIMESTAMP(3), text STRING PRIMARY KEY NOT ENFORCED, v INT)");
    Random random = new Random(5);
    Map<LocalDateTime, Integer> model = new HashMap<>();
    StringJoiner rows = new StringJoiner(", ");
    for (int v = 0; v < 5; v++) {
      LocalDateTime time = LocalDateTime.of(2026, 1, 1 + v, 12, random.nextInt(60), 1);
      model.put(time, v);
      rows.add(
          "(TIMESTAMP '%s', '%s', %d)"
              .formatted(time.toString().replace('T', ' '), time.plusHours(8), v));
    }
    run("INSERT INTO t VALUES " + rows);
    awaitRelease();
    editProperties("recordkey.fields=text", "recordkey.fields=ts");
    editProperties("(?m)^.*lake\\..*$", "");
    TableLocation.of(path).open().deleteTree(".hoodie/.lake");

    ScanSettings scan = ScanSettings.of(TableLocation.of(path), new Configuration());
    LookupFunction join =
        ((LookupFunctionProvider)
                new LookupJoin(scan.location(), scan.table(), scan.type())
                    .provider(new Configuration(), new int[][] {{0}}))
            .createLookupFunction();
    try {
      for (Map.Entry<LocalDateTime, Integer> row : model.entrySet()) {
        LocalDateTime time = row.getKey();
        for (Object spelling :
            List.of(time, time.toString().replace('T', ' '), time.plusHours(1) + "+01:00")) {
          assertThat(lookUp(spelling)).as("%s", spelling).containsExactly(row.getValue());
        }
        assertThat(lookUp(time.plusHours(8))).isEmpty();
        assertThat(join.lookup(GenericRowData.of(TimestampData.fromLocalDateTime(time))))
            .extracting(found -> found.getInt(2))
            .containsExactly(row.getValue());
      }
    } finally {
      join.close();
    }
  }

  private void editProperties(String pattern, String replacement) throws IOException {
    Path file = Path.of(path, ".hoodie", "hoodie.properties");
    Files.writeString(file, Files.readString(file).replaceAll(pattern, replacement));
  }

  private List<Object> lookUp(Object key) throws IOException {
    try (Stream<Row> rows =
        LakeTable.open(path).snapshot().scan().columns("v").keys(List.of(List.of(key))).rows()) {
      return rows.map(row -> row.get("v")).toList();
    }
  }
}
