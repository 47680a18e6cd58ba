package io.lake.qa.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.databases.Postgres;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** PostgreSQL, Debezium, a broker and the packaged command. The database is the judge. */
@Tag("heavy")
class PostgresIngestTest {
  private static final String TABLE =
      """
      CREATE TABLE t (
        id int PRIMARY KEY, shop smallint NOT NULL DEFAULT 1, name text, paid boolean,
        price numeric(12, 2), ratio numeric, weight float8, day date, seen timestamp,
        sent timestamptz, token uuid, photo bytea, sizes int[], note text);
      ALTER TABLE t ALTER note SET STORAGE EXTERNAL
      """;

  private static final String COLUMNS =
      "id shop name paid price ratio weight day seen sent token photo sizes note";

  /** Each value as Java prints it. */
  private static final String QUERY =
      """
      SELECT id, shop, name, paid::text, trim_scale(price), trim_scale(ratio), weight, day,
        to_char(seen, 'YYYY-MM-DD"T"HH24:MI:SS.US'),
        to_char(sent AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
        token, encode(photo, 'hex'), '[' || array_to_string(sizes, ', ') || ']', note
      FROM t
      """;

  @TempDir Path directory;
  @TempDir Path databaseDirectory;

  private final Random random = new Random(13);
  private final List<JavaProcess> started = new ArrayList<>();
  private Postgres database;
  private int version;

  @AfterEach
  void stop() throws Exception {
    for (JavaProcess process : started) {
      process.kill();
    }
    if (database != null) {
      database.stop();
    }
  }

  @Test
  void theTableEqualsTheDatabase() throws Exception {
    try (Broker broker = new Broker(directory.resolve("broker"))) {
      database = new Postgres(databaseDirectory);
      database.sql(TABLE);
      change(60);
      String topic = broker.create("db.public.t", 3);
      Path connect = Files.createDirectory(directory.resolve("connect"));
      started.add(Debezium.start(connect, database, broker));
      Await.until(
          "Debezium's snapshot",
          () -> {
            JavaProcess.assertAlive(started.stream());
            return !database.sql("SELECT 1 FROM pg_stat_replication").isEmpty();
          });
      started.add(ingest(topic));
      awaitEqualRows();

      // By default the database logs only the key of an old row. Here a decimal needs more digits.
      change(300);
      database.sql("UPDATE t SET ratio = 3.141592 WHERE id % 7 = 0");
      awaitEqualRows();

      // It leaves a large value out of an update's new row. Debezium repeats events after the kill.
      enlarge();
      change(200);
      enlarge();
      change(100);
      while (!started.isEmpty()) {
        started.remove(0).kill();
      }
      change(200);
      started.add(Debezium.start(connect, database, broker));
      started.add(ingest(topic));
      awaitEqualRows();

      // Now Debezium takes such a value from the old row, so that row's key can change too.
      database.sql("ALTER TABLE t REPLICA IDENTITY FULL");
      enlarge();
      database.sql("UPDATE t SET id = id + 100000 WHERE id % 4 = 0");
      change(100);
      awaitEqualRows();
    }
  }

  private void enlarge() throws Exception {
    database.sql(
        "UPDATE t SET note = repeat(md5((id + %d)::text), 200) WHERE id %% 2 = 0"
            .formatted(++version));
  }

  private void change(int count) throws Exception {
    List<String> statements = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int id = random.nextInt(80);
      statements.add(
          switch (random.nextInt(7)) {
            case 0 -> "DELETE FROM t WHERE id = " + id;
            case 1 ->
                "UPDATE t SET id = "
                    + (1000 + ++version)
                    + " WHERE coalesce(length(note), 0) < 99 AND id = "
                    + id;
            case 2 -> "UPDATE t SET shop = (shop + 1) % 3, name = NULL WHERE id = " + id;
            case 3 -> "INSERT INTO t (id) VALUES (" + id + ") ON CONFLICT DO NOTHING";
            default -> upsert(id, ++version);
          });
    }
    database.sql(String.join(";", statements));
  }

  private static String upsert(int id, int version) {
    return """
        INSERT INTO t SELECT %d, n %% 3, '2024-01-31', n %% 2 = 0, n * -1.25, n + 0.5, n + 0.25,
          date '1500-06-15' + n * 400, timestamp '1969-12-31 23:59:58.000001' + n * interval '1 s',
          timestamptz '2024-03-31 01:02:03.000004+02' + n * interval '1 h', md5(n::text)::uuid,
          int4send(n), ARRAY[n, 95], 'short' FROM (SELECT %d AS n) AS version
        ON CONFLICT (id) DO UPDATE SET price = excluded.price, seen = excluded.seen
        """
        .formatted(id, version);
  }

  private JavaProcess ingest(String topic) throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("--source", topic, "--source-format", "debezium-json"));
    arguments.addAll(List.of("--table", table().toString(), "--key", "id", "--partition", "shop"));
    arguments.addAll(List.of("--continuous", "--commit-interval", "500ms"));
    return LakeCommand.ingest(directory, arguments);
  }

  private void awaitEqualRows() throws Exception {
    List<String> expected = database.sql(QUERY).stream().sorted().toList();
    assertThat(expected).hasSizeGreaterThan(10);
    try {
      Await.until(
          "the database's rows",
          Duration.ofMillis(300),
          () -> rows().equals(expected) || started.stream().anyMatch(p -> !p.process().isAlive()));
    } finally {
      assertThat(rows()).as(started.get(started.size() - 1)::output).isEqualTo(expected);
    }
  }

  private Path table() {
    return directory.resolve("table");
  }

  private List<String> rows() throws IOException {
    if (!Files.exists(table().resolve(".hoodie/hoodie.properties"))) {
      return List.of();
    }
    try (Stream<Row> rows = LakeTable.open(table().toString()).snapshot().scan().rows()) {
      return rows.map(
              row ->
                  Stream.of(COLUMNS.split(" "))
                      .map(column -> text(row.get(column)))
                      .collect(Collectors.joining("|")))
          .sorted()
          .toList();
    }
  }

  private static String text(Object value) {
    if (value instanceof BigDecimal number) {
      return number.stripTrailingZeros().toPlainString();
    }
    return value instanceof byte[] bytes
        ? HexFormat.of().formatHex(bytes)
        : Objects.toString(value, "");
  }
}
