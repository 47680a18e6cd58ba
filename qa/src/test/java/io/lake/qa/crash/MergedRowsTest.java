package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lake.qa.Await;
import io.lake.qa.HudiJudge;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.LocalFlink;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Mixes whole and partial rows, deletes, moves, sums, schema changes, statements and compaction,
 * and kills the job in the middle of them. Lake, Hudi and the Iceberg view must agree with a plain
 * map. {@code -Dseed=N} picks other changes and kills.
 */
@Tag("heavy")
@Timeout(1800)
class MergedRowsTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int KEYS = 300;
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * @param busy the columns that the stream leaves out meanwhile, so that the order of the two is
   *     of no account
   */
  private record Step(String sql, Set<String> busy, Runnable effect) {}

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final Random random = new Random(SEED);
  private final ExecutorService sessions = Executors.newCachedThreadPool();
  private final Map<Long, Map<String, Object>> model = new HashMap<>();

  /** What a new row holds. */
  private final Map<String, Object> blank = new HashMap<>();

  private Path table;
  private JavaProcess job;
  private int files;

  @AfterEach
  void stop() throws Exception {
    sessions.shutdownNow();
    job.kill();
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void everyReaderAgreesWithTheModel(String type) throws Exception {
    table = directory.resolve("warehouse/shop/t");
    sql(
        """
        CREATE DATABASE shop;
        CREATE TABLE shop.t (id BIGINT, part STRING, a STRING, b STRING, b_at BIGINT, n INT, total BIGINT, high BIGINT, PRIMARY KEY (id) NOT ENFORCED)
        PARTITIONED BY (part)
        WITH ('table.type' = '%s', 'column.b_at.orders' = 'b', 'column.total.merge' = 'sum', 'column.high.merge' = 'max')"""
            .formatted(type));
    List.of("id", "part", "a", "b", "b_at", "n", "total", "high")
        .forEach(column -> blank.put(column, null));
    arrive(Set.of(), true);
    startJob();
    assertAgreed("the first rows");
    for (Step step : steps()) {
      play(step);
    }
    job.kill();
    assertThat(LakeTable.open(table.toString()).maintenance().verify()).isEmpty();
  }

  private List<Step> steps() {
    return List.of(
        new Step(
            "ALTER TABLE shop.t SET ('column.stock.default' = '7'); ALTER TABLE shop.t ADD stock BIGINT",
            Set.of(),
            () -> add("stock", 7L)),
        new Step(
            "INSERT INTO shop.t (id, stock, total) VALUES (1, 70, 1000), (2, 71, 1000)",
            Set.of("stock"),
            () -> {
              upsert(Map.of("id", 1L, "stock", 70L, "total", 1000L));
              upsert(Map.of("id", 2L, "stock", 71L, "total", 1000L));
            }),
        new Step(
            "ALTER TABLE shop.t RENAME a TO name",
            Set.of("a"),
            () -> rows().forEach(row -> row.put("name", row.remove("a")))),
        new Step(
            "ALTER TABLE shop.t MODIFY n BIGINT; ALTER TABLE shop.t DROP high",
            Set.of("high"),
            () -> rows().forEach(row -> row.remove("high"))),
        new Step(
            "ALTER TABLE shop.t ADD (a BIGINT, high STRING)",
            Set.of(),
            () -> {
              add("a", null);
              add("high", null);
            }),
        new Step("CALL sys.compact('shop.t')", Set.of(), () -> {}));
  }

  private void play(Step step) throws Exception {
    Future<?> statement = sessions.submit(() -> sql(step.sql()));
    boolean kill = files < 4 || random.nextBoolean();
    // A delete would not commute with a statement's rows.
    boolean deletes = !step.sql().startsWith("INSERT");
    for (int round = 0; round < 6; round++) {
      arrive(step.busy(), deletes);
      Thread.sleep(random.nextInt(700));
      if (kill && round == 3) {
        job.kill();
        startJob();
      }
    }
    // Hudi must agree at any moment, and so also while files are being rewritten.
    String instant = LakeTable.open(table.toString()).snapshot().instant();
    Readers.agreed(
        LakeTable.open(table.toString()).snapshotAsOf(instant).scan(),
        HudiJudge.get().asOf(table, instant));
    statement.get();
    step.effect().run();
    arrive(Set.of(), true);
    assertAgreed(step.sql());
  }

  private void assertAgreed(String after) throws Exception {
    List<Map<String, Object>> expected = List.copyOf(model.values());
    String which = "seed %d, after %s; see %s".formatted(SEED, after, job.log());
    Await.untilAsserted(
        () ->
            Readers.assertSameRows(which, wide(Readers.columns(table, blank.keySet())), expected));
    Readers.assertSameRows("Hudi, " + which, wide(Readers.snapshot(table)), expected);
    Await.untilAsserted(
        () ->
            Readers.assertSameRows(
                "the view, " + which, wide(HudiJudge.get().icebergView(table)), expected));
  }

  /** Writes a file of changes, and applies them to the model. */
  private void arrive(Set<String> busy, boolean deletes) throws IOException {
    StringBuilder lines = new StringBuilder();
    for (int i = 0; i < 200; i++) {
      long id = random.nextInt(KEYS);
      Map<String, Object> change = new HashMap<>(Map.of("id", id));
      if (deletes && random.nextInt(10) == 0) {
        change.put("gone", true);
        model.remove(id);
      } else {
        boolean whole = random.nextInt(4) == 0;
        for (String column : new TreeSet<>(blank.keySet())) {
          if (!busy.contains(column)
              && !column.equals("id")
              && !column.equals("b_at")
              && (whole || random.nextInt(3) == 0)) {
            change.put(column, random.nextInt(8) == 0 ? null : valueOf(column));
          }
        }
        if (change.containsKey("b")) {
          change.put("b_at", (long) random.nextInt(1000));
        }
        upsert(change);
      }
      lines.append(JSON.writeValueAsString(change)).append('\n');
    }
    Path hidden =
        Files.writeString(
            Files.createDirectories(directory.resolve("incoming")).resolve(".arriving"),
            lines + "{\"id\":-1,\"gone\":true}\n");
    Files.move(hidden, hidden.resolveSibling("part-%06d.json".formatted(++files)));
  }

  private Object valueOf(String column) {
    boolean renamed = blank.containsKey("name");
    boolean text =
        Set.of("b", "name", renamed ? "" : "a").contains(column)
            || (column.equals("high") && renamed && blank.containsKey("a"));
    return column.equals("part")
        ? "p" + random.nextInt(3)
        : text ? "s" + random.nextInt(1000) : (Object) (long) random.nextInt(1000);
  }

  private void upsert(Map<String, Object> change) {
    Map<String, Object> row =
        model.computeIfAbsent((Long) change.get("id"), id -> new HashMap<>(blank));
    boolean late =
        change.get("b_at") instanceof Long at
            && row.get("b_at") instanceof Long stored
            && at < stored;
    change.forEach(
        (column, value) -> {
          if (column.equals("total")
              || (column.equals("high")
                  && !(blank.containsKey("name") && blank.containsKey("a")))) {
            Long merged =
                Stream.of((Long) row.get(column), (Long) value)
                    .filter(Objects::nonNull)
                    .reduce(column.equals("total") ? Long::sum : Long::max)
                    .orElse(null);
            row.put(column, merged);
          } else if (!late || !(column.equals("b") || column.equals("b_at"))) {
            row.put(column, value);
          }
        });
  }

  private void add(String column, Object value) {
    rows().forEach(row -> row.put(column, value));
  }

  private Stream<Map<String, Object>> rows() {
    return Stream.concat(model.values().stream(), Stream.of(blank));
  }

  /** With every integer as a long. */
  private static List<Map<String, Object>> wide(List<Map<String, Object>> rows) {
    rows.forEach(
        row ->
            row.replaceAll(
                (column, value) ->
                    value instanceof Integer narrow ? (Object) narrow.longValue() : value));
    return rows;
  }

  private String sql(String script) throws Exception {
    Configuration settings = Configuration.fromMap(LocalFlink.SETTINGS);
    settings.setString("execution.runtime-mode", "batch");
    TableEnvironment session = TableEnvironment.create(settings);
    session.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '"
            + directory.resolve("warehouse")
            + "')");
    session.useCatalog("lake");
    for (String statement : script.split(";", -1)) {
      session.executeSql(statement).await();
    }
    return script;
  }

  private void startJob() throws IOException {
    job =
        LakeCommand.ingest(
            directory,
            List.of(
                "--source=" + directory.resolve("incoming"),
                "--table=" + table,
                "--partial",
                "--delete-field=gone",
                "--continuous",
                "--commit-interval=500ms",
                "--option=sink.parallelism=2",
                "--option=compaction.freshness=20s",
                "--sync=iceberg.enabled=true"));
  }
}
