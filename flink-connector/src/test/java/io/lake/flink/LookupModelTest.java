package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.lookup.LookupJoin;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.table.GoldenTables;
import io.lake.table.LakeTable;
import io.lake.table.TableFile;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.scan.LookupKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.LookupFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One look-up function, kept open while the table changes, against a map. */
class LookupModelTest extends ConnectorTestBase {
  private static final int KEYS = 30;

  private final Random random = new Random(4);
  private final Map<Integer, String> model = new HashMap<>();
  private final Set<Path> alreadyRead = new HashSet<>();

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void followsEveryKindOfCommitAndReadsEachFileOnce(String type) throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    declare(
        "dim (k INT PRIMARY KEY NOT ENFORCED, v STRING, p INT, gone BOOLEAN) PARTITIONED BY (p)",
        "'table.type' = '" + type + "'",
        "'delete.field' = 'gone'",
        "'compaction.enabled' = 'false'",
        "'write.overwrite' = 'static'");
    write("INTO");
    LakeTable table = LakeTable.open(path);
    LookupFunction function = function(1);
    try {
      check(function);
      write("INTO");
      check(function);
      table.maintenance().compact();
      table.maintenance().clean(Duration.ZERO);
      check(function);
      write("INTO");
      check(function);

      Map<Integer, String> before = Map.copyOf(model);
      model.clear();
      write("OVERWRITE");
      check(function);
      table.maintenance().rollback();
      model.clear();
      model.putAll(before);
      alreadyRead.clear();
      check(function);

      table.maintenance().truncate();
      model.clear();
      check(function);
    } finally {
      function.close();
    }
  }

  @Test
  void tellsApartKeysThatShareTheirText() throws Exception {
    declare("dim (a STRING, b STRING, PRIMARY KEY (a, b) NOT ENFORCED)");
    run("INSERT INTO dim VALUES ('x', 'y,b:z')");
    LookupFunction function = function(2);
    try {
      assertThat(function.lookup(strings("x", "y,b:z"))).hasSize(1);
      assertThat(function.lookup(strings("x,b:y", "z"))).isEmpty();
    } finally {
      function.close();
    }
    // Only Hudi stores the second, under the same text.
    assertThat(
            new LookupKeys(ScanSettings.of(TableLocation.of(path), new Configuration()).table())
                .possiblySharedKey(List.of("x,b:y", "z")))
        .isEqualTo("a:x,b:y,b:z");
  }

  @Test
  void looksUpInHudisTables() throws Exception {
    path = GoldenTables.unpack("v6_mor", directory).toString();
    LookupFunction function = function(1);
    try {
      assertThat(function.lookup(GenericRowData.of(1)))
          .extracting(row -> row.getString(1).toString())
          .containsExactly("a3");
      assertThat(function.lookup(GenericRowData.of(2))).isEmpty();
    } finally {
      function.close();
    }
  }

  /** Inserts, updates, moves and deletes about half of the keys. */
  private void write(String how) throws Exception {
    StringJoiner rows = new StringJoiner(", ");
    for (int key = 0; key < KEYS; key++) {
      if (random.nextBoolean()) {
        String value = "v" + random.nextInt(1000);
        boolean gone = model.containsKey(key) && random.nextInt(3) == 0;
        rows.add("(%d, '%s', %d, %b)".formatted(key, value, random.nextInt(3), gone));
        model.compute(key, (unused, old) -> gone ? null : value);
      }
    }
    run("INSERT " + how + " dim VALUES " + rows);
    awaitRelease();
  }

  /** Probes every key, first without the files of earlier checks and then without any. */
  private void check(LookupFunction function) throws IOException {
    probeWithFilesHidden(function);
    for (TableFile file : LakeTable.open(path).snapshot().files()) {
      alreadyRead.add(Path.of(path, file.path()));
    }
    probeWithFilesHidden(function);
  }

  private void probeWithFilesHidden(LookupFunction function) throws IOException {
    List<Path> hidden = alreadyRead.stream().filter(Files::exists).toList();
    for (Path file : hidden) {
      Files.move(file, Path.of(file + ".hidden"));
    }
    for (int key = 0; key < KEYS; key++) {
      assertThat(function.lookup(GenericRowData.of(key)))
          .as("key %d", key)
          .extracting(row -> row.getString(1).toString())
          .isEqualTo(model.containsKey(key) ? List.of(model.get(key)) : List.of());
    }
    for (Path file : hidden) {
      Files.move(Path.of(file + ".hidden"), file);
    }
  }

  /** Joins on the table's first columns, and looks for new commits at every probe. */
  private LookupFunction function(int columns) {
    Configuration options =
        new Configuration().set(LakeOptions.LOOKUP_REFRESH_INTERVAL, Duration.ZERO);
    ScanSettings scan = ScanSettings.of(TableLocation.of(path), options);
    int[][] keys = IntStream.range(0, columns).mapToObj(i -> new int[] {i}).toArray(int[][]::new);
    return ((LookupFunctionProvider)
            new LookupJoin(scan.location(), scan.table(), scan.type()).provider(options, keys))
        .createLookupFunction();
  }

  private static GenericRowData strings(String first, String second) {
    return GenericRowData.of(StringData.fromString(first), StringData.fromString(second));
  }
}
