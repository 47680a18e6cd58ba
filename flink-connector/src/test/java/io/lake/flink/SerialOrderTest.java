package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.LakeException;
import io.lake.flink.driver.Await;
import io.lake.table.LakeTable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Starts jobs, statements and commands on one table at the same time. After each round the table
 * must be what some order of those that succeeded makes of a plain map. {@code -Dseed=N} picks
 * other rounds, and {@code -Drounds=N} more of them.
 */
@Tag("heavy")
@Timeout(1800)
class SerialOrderTest extends ConnectorTestBase {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int ROUNDS = Integer.getInteger("rounds", 5);
  private static final int KEYS = 12;
  private static final int ACTORS = 3;

  /** Something that changes the table, and what it does to the map from key to balance. */
  private record Actor(String name, Await.Check action, Consumer<Map<Long, Long>> effect) {
    @Override
    public String toString() {
      return name;
    }
  }

  private final Random random = new Random(SEED);
  private String type;

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void theTableIsWhatSomeOrderWouldLeave(String tableType) throws Exception {
    type = tableType;
    job().action().run();
    ExecutorService threads = Executors.newCachedThreadPool();
    int overlaps = 0;
    try {
      for (int round = 0; round < ROUNDS; round++) {
        Map<Long, Long> before = stored();
        List<Actor> actors = Stream.generate(this::anyActor).limit(ACTORS).toList();
        List<Actor> succeeded = runTogether(actors, threads);
        assertThat(stored())
            .as("seed %d, round %d: %s of %s, from %s", SEED, round, succeeded, actors, before)
            .isIn(outcomes(before, succeeded));
        overlaps += succeeded.size() < actors.size() ? 1 : 0;
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(overlaps).as("rounds in which an actor met another").isPositive();
    assertThat(LakeTable.open(path).maintenance().verify()).isEmpty();
  }

  private List<Actor> runTogether(List<Actor> actors, ExecutorService threads) throws Exception {
    List<Future<?>> runs = new ArrayList<>();
    for (Actor actor : actors) {
      int delay = random.nextInt(400);
      runs.add(
          threads.submit(
              () -> {
                Thread.sleep(delay);
                actor.action().run();
                return actor;
              }));
    }
    List<Actor> succeeded = new ArrayList<>();
    for (int i = 0; i < actors.size(); i++) {
      try {
        runs.get(i).get();
        succeeded.add(actors.get(i));
      } catch (ExecutionException e) {
        assertThat(ExceptionUtils.findThrowable(e, LakeException.class).orElseThrow(() -> e))
            .hasMessageFindingMatch(
                "is being written by|It has changed nothing|has taken over the table");
      }
    }
    return succeeded;
  }

  private static Set<Map<Long, Long>> outcomes(Map<Long, Long> table, List<Actor> actors) {
    if (actors.isEmpty()) {
      return Set.of(table);
    }
    Set<Map<Long, Long>> outcomes = new HashSet<>();
    for (int first = 0; first < actors.size(); first++) {
      Map<Long, Long> next = new TreeMap<>(table);
      List<Actor> rest = new ArrayList<>(actors);
      rest.remove(first).effect().accept(next);
      outcomes.addAll(outcomes(next, rest));
    }
    return outcomes;
  }

  /** No two effects commute, so that a lost or repeated one shows. */
  private Actor anyActor() {
    long key = random.nextInt(KEYS);
    long amount = 1L + random.nextInt(1000);
    return switch (random.nextInt(12)) {
      case 0, 1 ->
          statement(
              "batch",
              "UPDATE t SET n = MOD(n * 3 + " + amount + ", 100000) WHERE id <> " + key,
              rows -> rows.replaceAll((id, n) -> id == key ? n : (n * 3 + amount) % 100_000));
      case 2 ->
          statement(
              "batch",
              "DELETE FROM t WHERE MOD(n, 3) = 0",
              rows -> rows.values().removeIf(n -> n % 3 == 0));
      case 3 ->
          statement(
              "batch",
              "INSERT OVERWRITE t SELECT id, n + " + amount + " FROM t WHERE id <> " + key,
              rows -> {
                rows.remove(key);
                rows.replaceAll((id, n) -> n + amount);
              });
      case 4, 5 ->
          statement(
              "streaming",
              "INSERT INTO t SELECT id, MOD(n * 7, 100000) FROM t",
              rows -> rows.replaceAll((id, n) -> n * 7 % 100_000));
      case 6 ->
          statement(
              "streaming",
              "INSERT INTO t SELECT * FROM (VALUES ("
                  + key
                  + ", "
                  + amount
                  + "), (99, 1)) AS s (id, n) WHERE id NOT IN (SELECT id FROM t)",
              rows -> Map.of(key, amount, 99L, 1L).forEach(rows::putIfAbsent));
      case 7 ->
          new Actor("truncate", () -> LakeTable.open(path).maintenance().truncate(), Map::clear);
      case 8 ->
          new Actor("compact", () -> LakeTable.open(path).maintenance().compact(), rows -> {});
      case 9 ->
          new Actor(
              "clean",
              () -> LakeTable.open(path).maintenance().clean(Duration.ofMinutes(1)),
              rows -> {});
      default -> job();
    };
  }

  private Actor statement(String mode, String sql, Consumer<Map<Long, Long>> effect) {
    return new Actor(
        sql,
        () -> {
          TableEnvironment session =
              TableEnvironment.create(
                  Configuration.fromMap(
                      Map.of(
                          "execution.runtime-mode",
                          mode,
                          "parallelism.default",
                          "1",
                          "table.exec.sink.require-on-conflict",
                          "false")));
          session.executeSql(
              "CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('connector' = 'lake', 'path' = '"
                  + path
                  + "')");
          session.executeSql(sql).await();
        },
        effect);
  }

  private Actor job() {
    Map<Long, Long> written = new TreeMap<>();
    random.longs(KEYS / 2, 0, KEYS).forEach(id -> written.put(id, (long) random.nextInt(1000)));
    List<Row> rows =
        written.entrySet().stream().map(row -> Row.of(row.getKey(), row.getValue())).toList();
    return new Actor(
        "a job that writes " + written,
        () -> {
          StreamExecutionEnvironment flink =
              StreamExecutionEnvironment.getExecutionEnvironment().setParallelism(1);
          LakeSink.forRow(
                  flink.fromData(rows, Types.ROW(Types.LONG, Types.LONG)),
                  DataTypes.ROW(
                      DataTypes.FIELD("id", DataTypes.BIGINT()),
                      DataTypes.FIELD("n", DataTypes.BIGINT())))
              .path(path)
              .key("id")
              .option("table.type", type)
              .attach();
          flink.execute();
        },
        table -> table.putAll(written));
  }

  private Map<Long, Long> stored() throws IOException {
    try (Stream<io.lake.table.Row> rows = LakeTable.open(path).snapshot().scan().rows()) {
      return new TreeMap<>(
          rows.collect(Collectors.toMap(row -> (Long) row.get("id"), row -> (Long) row.get("n"))));
    }
  }
}
