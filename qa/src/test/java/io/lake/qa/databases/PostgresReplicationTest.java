package io.lake.qa.databases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.qa.Await;
import io.lake.qa.Project;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class PostgresReplicationTest extends ReplicationContract {
  @TempDir static Path serverDirectory;
  private static Postgres server;

  @BeforeAll
  static void startServer() throws Exception {
    server = new Postgres(serverDirectory);
  }

  @AfterAll
  static void stopServer() throws Exception {
    server.stop();
  }

  @Override
  Server server() {
    return server;
  }

  @Override
  void beforeTypes(Mirror mirror) throws SQLException {
    mirror.sql(
        "CREATE TYPE mood AS ENUM ('sad', 'happy')",
        "CREATE DOMAIN price AS numeric(8, 2)",
        "ALTER DATABASE typed SET TimeZone = 'Asia/Kathmandu'",
        "ALTER DATABASE typed SET DateStyle = 'German'",
        "ALTER DATABASE typed SET bytea_output = 'escape'");
  }

  @Override
  String types() {
    return """
        boolean       | true | true
        smallint      | -32768 | -32768
        bigint        | 9223372036854775807 | 9223372036854775807
        real          | 0.1 | 0.1
        float8        | '-Infinity' | -Infinity
        float8        | 0.30000000000000004 | 0.30000000000000004
        numeric       | 123456789012345678901234567890123456789012.0000000001 | 123456789012345678901234567890123456789012.0000000001
        numeric       | 'NaN' | NaN
        numeric(5,2)  | -1.5 | -1.50
        numeric(5,-2) | 12345 | 12300
        price         | 3 | 3.00
        text          | E'a\\tb\\\\N ไทย 😀' | a\tb\\N ไทย 😀
        char(3)       | 'a' | a\s\s
        bytea         | '\\x00ff5c' | 00ff5c
        uuid          | 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11' | a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11
        jsonb         | '{"b":1.10,"a":[null]}' | {"a": [null], "b": 1.10}
        mood          | 'happy' | happy
        interval      | '1 year 2 mons -3 days 04:05:06.000007' | P1Y2M-3DT4H5M6.000007S
        time          | '24:00' | 24:00:00
        timetz        | '01:02:03.000004+05:45' | 01:02:03.000004+05:45
        date          | 'infinity' | +10000-01-01
        date          | '9999-12-31' | 9999-12-31
        date          | '0044-03-15 BC' | -0043-03-15
        timestamp     | '-infinity' | 0000-01-01T00:00
        timestamp     | '1500-02-28 01:02:03.000004' | 1500-02-28T01:02:03.000004
        timestamptz   | '2026-03-29 02:30:00.5+02' | 2026-03-29T00:30:00.500Z
        int[]         | '{1,NULL,3}' | [1, null, 3]
        text[]        | ARRAY['a,b', 'NULL', 'q"', ''] | [a,b, NULL, q", ]
        mood[]        | '{}' | []
        timestamptz[] | '{2026-01-01 00:00+01}' | [2025-12-31T23:00:00Z]
        int[][]       | '{{1,2},{3,4}}' | {{1,2},{3,4}}
        inet          | '10.0.0.1/8' | 10.0.0.1/8
        """;
  }

  @Override
  void loseTheLog(Mirror mirror) throws SQLException {
    mirror.sql(
        "SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) FROM pg_replication_slots WHERE database = current_database()");
  }

  @Test
  void checksFirstAndWorksOverTlsWithAPasswordThatShowsNowhere() throws Exception {
    String password = "s3cret Zebra";
    try (Mirror mirror = new Mirror(server, directory, "guarded")) {
      mirror.sql(
          "CREATE ROLE app",
          "CREATE ROLE reader LOGIN PASSWORD '" + password + "'",
          "CREATE TABLE t (id INT PRIMARY KEY)",
          "INSERT INTO t VALUES (1)",
          "ALTER TABLE t OWNER TO app",
          "ALTER TABLE t ADD COLUMN token TEXT DEFAULT '" + password + "'",
          "CREATE TABLE keyless (a INT)",
          "INSERT INTO keyless VALUES (1)");
      mirror.url = server.url("reader", "guarded") + "?sslrootcert=" + server.certificate();
      assertThat(mirror.run(1)).contains("LAKE_SOURCE_PASSWORD");
      mirror.flags.add(
          "--password-file="
              + Files.writeString(directory.resolve("password"), "\uFEFF" + password + "\r\n"));
      List<String> mends =
          mirror
              .run(1)
              .lines()
              .filter(line -> line.contains("Run: "))
              .map(line -> line.substring(line.indexOf("Run: ") + 5))
              .toList();
      assertThat(mends).hasSize(3);
      assertThat(mirror.warehouse).doesNotExist();
      assertThat(mirror.query("SELECT 1 FROM pg_publication")).isEmpty();

      mirror.sql(mends.toArray(String[]::new));
      assertThat(mirror.run(0, "--once", "--exclude-columns=*.token"))
          .contains(
              "Creating the publication lake_",
              "public.keyless is not replicated",
              "REPLICA IDENTITY FULL")
          .doesNotContain(password);
      assertThat(mirror.replica("t")).containsExactly(Map.of("id", "1"));
      // PostgreSQL would refuse this if the table were published.
      mirror.sql("UPDATE keyless SET a = 2");
      try (Stream<Path> files = Files.walk(mirror.warehouse)) {
        assertThat(files.filter(Files::isRegularFile))
            .noneMatch(
                file -> contentOf(file.toFile(), StandardCharsets.ISO_8859_1).contains(password));
      }
      mirror.run(0, "--remove");
      assertThat(
              mirror.query(
                  "SELECT 1 FROM pg_publication UNION ALL SELECT 1 FROM pg_replication_slots WHERE database = 'guarded'"))
          .isEmpty();
    }
  }

  @Test
  void followsWhatTheLogDoesNotTellAndAdvancesAnIdleSlot() throws Exception {
    try (Mirror mirror = new Mirror(server, directory, "silent")) {
      mirror.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, n INT, doc TEXT)",
          "ALTER TABLE t ALTER COLUMN doc SET STORAGE EXTERNAL",
          "INSERT INTO t VALUES (1, 1, repeat('x', 9000))",
          "CREATE TABLE p (id INT PRIMARY KEY) PARTITION BY RANGE (id)",
          "CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10)",
          "CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20)",
          "INSERT INTO p VALUES (1), (11)");
      mirror.start();
      mirror.awaitEqual("t", "p");
      for (String statement :
          List.of(
              "UPDATE t SET id = 2",
              "ALTER TABLE t ALTER COLUMN n TYPE INT USING n * 7",
              "ALTER TABLE t ADD COLUMN s SERIAL",
              "BEGIN; UPDATE t SET n = 3; ALTER TABLE t DROP COLUMN s; UPDATE t SET n = 4; COMMIT",
              "BEGIN; TRUNCATE t; INSERT INTO t VALUES (5, 5, repeat('y', 9000)); UPDATE t SET n = 6; COMMIT",
              "CREATE TYPE pair AS (a INT); ALTER TABLE t ADD COLUMN c pair; ALTER TABLE t REPLICA IDENTITY FULL",
              "INSERT INTO t VALUES (6, 7, 'z', ROW(1))",
              "ALTER TYPE pair ADD ATTRIBUTE b INT",
              "ALTER TABLE t DROP CONSTRAINT t_pkey; UPDATE t SET id = id + 1; ALTER TABLE t ADD PRIMARY KEY (id)",
              "ALTER TABLE t REPLICA IDENTITY DEFAULT, ALTER COLUMN n SET NOT NULL; CREATE UNIQUE INDEX u ON t (n); UPDATE t SET doc = 'short'",
              "ALTER TABLE t REPLICA IDENTITY USING INDEX u; UPDATE t SET id = id + 10; ALTER TABLE t REPLICA IDENTITY DEFAULT",
              "UPDATE p SET id = 12 WHERE id = 1",
              "INSERT INTO p VALUES (2)",
              "TRUNCATE p1",
              "DROP TABLE p2")) {
        mirror.sql(statement);
        mirror.awaitEqual("t", "p");
      }
      server.restart();
      mirror.reconnect();
      mirror.sql("INSERT INTO p VALUES (3)");
      mirror.awaitEqual("p");

      String elsewhere =
          server
              .sql(
                  "CREATE TABLE noise AS SELECT generate_series(1, 1000); SELECT pg_current_wal_lsn()")
              .get(0);
      Await.until(
          "the slot to advance",
          () ->
              !mirror
                  .query(
                      "SELECT 1 FROM pg_replication_slots WHERE database = 'silent' AND NOT temporary AND confirmed_flush_lsn >= '"
                          + elsewhere
                          + "'")
                  .isEmpty());
    }
  }

  @Test
  void fiveHundredTablesFitInTwoGibibytes() throws Exception {
    List<String> tables =
        IntStream.range(0, Integer.getInteger("tables", 500)).mapToObj(i -> "t" + i).toList();
    try (Mirror mirror = new Mirror(server, directory, "many")) {
      for (String table : tables) {
        mirror.sql(
            "CREATE TABLE " + table + " (id INT PRIMARY KEY, v TEXT)",
            "INSERT INTO " + table + " SELECT i, md5(i::text) FROM generate_series(1, 200) i");
      }
      mirror.heap = "2g";
      mirror.start();
      mirror.awaitOutput("Following the log");
      for (String table : tables) {
        mirror.sql("UPDATE " + table + " SET v = v || 'x' WHERE id % 2 = 0");
      }
      mirror.awaitEqual(tables.toArray(String[]::new));
      assertThat(mirror.output()).doesNotContain("Warning");
    }
  }

  @Test
  void theGuidesCommandsWork() throws Exception {
    String script =
        Pattern.compile("(?s)```sh\n(.*?)```")
            .matcher(
                Files.readString(Project.ROOT.resolve("docs/replicating.md"))
                    .split("\n## Preparing", -1)[0])
            .results()
            .map(block -> block.group(1))
            .collect(Collectors.joining());
    Path lake =
        Files.writeString(
            Files.createDirectory(directory.resolve("bin")).resolve("lake"),
            "#!/bin/sh\nexec java -XX:TieredStopAtLevel=1 --add-opens=java.base/java.util=ALL-UNNAMED -jar '"
                + Project.ROOT.resolve("cli/target/lake-cli.jar")
                + "' \"$@\"\n");
    assertThat(lake.toFile().setExecutable(true)).isTrue();
    ProcessBuilder shell =
        new ProcessBuilder("bash", "-ec", script)
            .directory(Files.createDirectory(directory.resolve("empty")).toFile())
            .redirectErrorStream(true);
    shell
        .environment()
        .put("PATH", lake.getParent() + ":" + System.getenv("PATH") + ":" + server.programs());
    shell.environment().put("SERVER", "postgres://lake@127.0.0.1:" + server.port());
    Process process = shell.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    assertThat(output)
        .contains("2 tables up to date", "equal", "Removed the publication")
        .containsPattern("Ada +\\|? *EUR +\\|? *42.50");
  }
}
