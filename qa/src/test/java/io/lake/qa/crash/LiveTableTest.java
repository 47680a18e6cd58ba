package io.lake.qa.crash;

import static io.lake.flink.driver.Event.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.SerialOrders;
import io.lake.qa.Await;
import io.lake.qa.HudiJudge;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.LocalFlink;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.Snapshot;
import io.lake.table.TableMaintenance;
import io.lake.table.TimelineEntry;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.testing.Residue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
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
 * Runs every kind of statement and command beside a job that writes the same keys, and kills that
 * job. Each commit must be a state of some serial order, for Lake's reader, for Hudi's and in the
 * Iceberg view. {@code -Dseed=N} picks other changes and kills.
 */
@Tag("heavy")
@Timeout(1800)
class LiveTableTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int KEYS = 12;
  private static final String COLUMNS = "id BIGINT, version BIGINT, part STRING, payload STRING";

  private record Actor(String name, Callable<?> work, Consumer<SerialOrders.Rows> effect) {}

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final Random random = new Random(SEED);
  private final ExecutorService sessions = Executors.newCachedThreadPool();
  private Path table;
  private String kind;
  private boolean keyed;
  private JavaProcess job;
  private long versions;
  private int files;
  private int kills;

  @AfterEach
  void stop() throws Exception {
    sessions.shutdownNow();
    job.kill();
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write", "append-only"})
  void everySnapshotIsAStateOfSomeSerialOrder(String type) throws Exception {
    kind = type;
    keyed = !kind.equals("append-only");
    table = directory.resolve("table");
    List<Event> first = new ArrayList<>(Event.rows(0, KEYS, 0, "p0"));
    first.add(row(KEYS + 1, 0, "p0", "Qsecret"));
    arrive(first);
    startJob();
    Await.until(
        "the first rows", () -> Readers.columns(table, List.of("id")).size() == first.size());
    String oldest = open().snapshot().instant();

    for (Actor actor : actors()) {
      playRound(actor);
    }

    assertThat(kills).isPositive();
    job.kill();
    assertThat(Residue.of(table, "Qsecret")).isEmpty();
    assertThat(events(HudiJudge.get().asOf(table, oldest))).isEqualTo(Event.rows(0, KEYS, 0, "p0"));
    List<TimelineEntry> commits = commits();
    assertThat(
            events(
                HudiJudge.get()
                    .incremental(
                        table, "000", commits.get(commits.size() - 1).completed().orElseThrow())))
        .isEqualTo(rowsOf(open().snapshot()));
    assertThat(open().maintenance().verify()).isEmpty();
  }

  private void playRound(Actor actor) throws Exception {
    List<Event> before = rowsOf(open().snapshot());
    String since = open().snapshot().instant();
    Future<?> run = sessions.submit(actor.work());
    List<Event> changes = writeUntilDone(run);
    Consumer<SerialOrders.Rows> effect = actor.effect();
    try {
      run.get();
    } catch (ExecutionException e) {
      // A job that starts with no state is another job, and a statement cannot be put before its
      // rows.
      assertThat(e)
          .hasStackTraceContaining("another statement or job has changed it")
          .hasStackTraceContaining("has changed nothing");
      effect = rows -> {};
    }
    Event last = row(KEYS, ++versions, "last");
    changes.add(last);
    arrive(List.of(last));
    Await.until(
        "the stream is committed; see " + job.log(),
        () -> rowsOf(open().snapshot()).contains(last));

    SerialOrders orders = SerialOrders.of(before, keyed, changes, effect);
    String which = "seed %d, %s".formatted(SEED, actor.name());
    assertThat(rowsOf(open().snapshot())).as(which).isIn(orders.ends());
    // An erasure also takes its row out of the commits before it.
    Set<List<Event>> passed = new HashSet<>(orders.passed());
    if (actor.name().equals("erase")) {
      orders
          .passed()
          .forEach(
              state -> passed.add(state.stream().filter(row -> row.id() != KEYS + 1).toList()));
    }
    for (TimelineEntry commit : commits()) {
      if (commit.instant().compareTo(since) > 0) {
        List<Event> rows = rowsOf(open().snapshotAsOf(commit.instant()));
        assertThat(rows).as("%s, at %s", which, commit).isIn(passed);
        assertThat(events(HudiJudge.get().asOf(table, commit.instant())))
            .as("%s, Hudi at %s", which, commit)
            .isEqualTo(rows);
      }
    }
    Await.until(
        "the view is current", () -> events(HudiJudge.get().icebergView(table)).contains(last));
    for (JsonNode snapshot : IcebergCrashTest.snapshots(table)) {
      if (snapshot.at("/summary/lake.commit").asText().compareTo(since) > 0) {
        assertThat(
                events(
                    HudiJudge.get()
                        .icebergView(table, "snapshot-id", snapshot.path("snapshot-id").asText())))
            .as("%s, the view at %s", which, snapshot)
            .isIn(passed);
      }
    }
    if (effect != actor.effect()) {
      playRound(actor);
    }
  }

  /**
   * Few changes, as Spark reads each commit. They leave most keys alone, so that the statement's
   * effect shows.
   */
  private List<Event> writeUntilDone(Future<?> run) throws Exception {
    List<Event> changes = new ArrayList<>();
    Random steps = new Random(random.nextLong());
    long offset = steps.nextInt(KEYS);
    boolean kill = kills == 0 || steps.nextInt(4) == 0;
    long nextChange = 0;
    while (!run.isDone()) {
      boolean taken = isRequestTaken();
      if (changes.size() < (taken ? 4 : 2) && (taken || System.currentTimeMillis() >= nextChange)) {
        long id = (offset + steps.nextInt(KEYS / 3)) % KEYS;
        changes.add(
            keyed && steps.nextInt(4) == 0
                ? Event.deleteKey(id)
                : row(id, ++versions, "p" + steps.nextInt(3)));
        arrive(changes.subList(changes.size() - 1, changes.size()));
        nextChange = System.currentTimeMillis() + 1000;
      }
      Thread.sleep(steps.nextInt(200));
      if (kill && taken) {
        kill = false;
        kills++;
        job.kill();
        startJob();
      }
    }
    return changes;
  }

  private List<Actor> actors() throws IOException {
    TableMaintenance tools = open().maintenance();
    Predicate<Event> secret = row -> row.id() == KEYS + 1;
    return List.of(
        sql(
            "UPDATE t SET version = version + 1000, part = 'u' WHERE MOD(id, 2) = 1",
            rows ->
                rows.all.replaceAll(
                    old ->
                        old.id() % 2 == 0
                            ? old
                            : row(old.id(), old.version() + 1000, "u", old.payload()))),
        new Actor("compact", tools::compact, rows -> {}),
        new Actor(
            "erase",
            () -> tools.eraseWhere(row -> "Qsecret".equals(row.get("payload"))),
            rows -> rows.all.removeIf(secret)),
        sql(
            "DELETE FROM t WHERE MOD(id + version, 4) = 0",
            rows -> rows.all.removeIf(row -> (row.id() + row.version()) % 4 == 0)),
        sql(
            "INSERT INTO t VALUES (1, 5, 'b', 'back'), (4, 5, 'b', 'fill')",
            rows -> List.of(row(1, 5, "b", "back"), row(4, 5, "b", "fill")).forEach(rows::apply)),
        sql(
            "INSERT OVERWRITE t VALUES (2, 6, 'p0', 'over')",
            rows -> {
              rows.all.removeIf(row -> row.part().equals("p0"));
              rows.apply(row(2, 6, "p0", "over"));
            }),
        sql("TRUNCATE TABLE t", rows -> rows.all.clear()));
  }

  private Actor sql(String statement, Consumer<SerialOrders.Rows> effect) {
    return new Actor(
        statement,
        () -> {
          Configuration settings = Configuration.fromMap(LocalFlink.SETTINGS);
          settings.setString("execution.runtime-mode", "batch");
          TableEnvironment session = TableEnvironment.create(settings);
          session.executeSql(
              "CREATE TABLE t (%s%s) PARTITIONED BY (part) WITH ('connector' = 'lake', 'path' = '%s')"
                  .formatted(COLUMNS, keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "", table));
          session.executeSql(statement).await();
          return statement;
        },
        effect);
  }

  private void startJob() throws IOException {
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--source=" + directory.resolve("incoming"),
                "--table=" + table,
                "--partition=part",
                "--continuous",
                "--commit-interval=500ms",
                "--option=sink.parallelism=2",
                "--option=compaction.freshness=20s",
                "--sync=iceberg.enabled=true"));
    flags.addAll(
        keyed
            ? List.of(
                "--schema=" + COLUMNS.replace("id BIGINT", "id BIGINT NOT NULL"),
                "--key=id",
                "--delete-field=gone",
                "--option=table.type=" + kind)
            : List.of("--schema=" + COLUMNS, "--ignore=gone"));
    job = LakeCommand.ingest(directory, flags);
  }

  private void arrive(List<Event> changes) throws IOException {
    String csv =
        changes.stream()
            .map(
                change ->
                    change.delete()
                        ? change.id() + ",,,,true\n"
                        : "%d,%d,%s,%s,false\n"
                            .formatted(
                                change.id(), change.version(), change.part(), change.payload()))
            .collect(Collectors.joining("", "id,version,part,payload,gone\n", ""));
    Path hidden =
        Files.writeString(
            Files.createDirectories(directory.resolve("incoming")).resolve(".arriving"), csv);
    Files.move(hidden, hidden.resolveSibling("part-%06d.csv".formatted(++files)));
  }

  private boolean isRequestTaken() throws IOException {
    Storage requests = TableLocation.of(table.resolve(".hoodie/.lake/requests").toString()).open();
    for (Storage.Child request : requests.list("")) {
      if (request.directory()
          && requests.list(request.name()).stream()
              .anyMatch(file -> file.name().startsWith("claim-"))) {
        return true;
      }
    }
    return false;
  }

  private LakeTable open() throws IOException {
    return LakeTable.open(table.toString());
  }

  private List<TimelineEntry> commits() throws IOException {
    return open().timeline().stream()
        .filter(entry -> entry.action().endsWith("commit") && entry.completed().isPresent())
        .toList();
  }

  private static List<Event> rowsOf(Snapshot snapshot) throws IOException {
    return events(Readers.rows(snapshot.scan()));
  }

  private static List<Event> events(List<Map<String, Object>> rows) {
    return SerialOrders.sorted(
        rows.stream()
            .map(
                row ->
                    row(
                        ((Number) row.get("id")).longValue(),
                        ((Number) row.get("version")).longValue(),
                        (String) row.get("part"),
                        (String) row.get("payload")))
            .toList());
  }
}
