package io.lake.qa.databases;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class MySqlReplicationTest extends ReplicationContract {
  @TempDir static Path serverDirectory;
  private static MySql server;

  @BeforeAll
  static void startServer() throws Exception {
    server = new MySql(serverDirectory);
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
    mirror.sql("SET sql_mode = '', time_zone = '+02:00'");
  }

  @Override
  String types() {
    return """
        TINYINT UNSIGNED   | 255 | 255
        TINYINT(1)         | -2 | -2
        MEDIUMINT UNSIGNED | 16777215 | 16777215
        MEDIUMINT          | -8388608 | -8388608
        INT UNSIGNED ZEROFILL | 4294967295 | 4294967295
        BIGINT UNSIGNED    | 18446744073709551615 | 18446744073709551615
        DECIMAL(65,30)     | -1.5 | -1.500000000000000000000000000000
        DECIMAL(5,2)       | -0.5 | -0.50
        FLOAT              | 1234567.9 | 1234567.9
        DOUBLE             | 0.30000000000000004 | 0.30000000000000004
        BIT(10)            | b'1000000001' | 513
        BIT(64)            | ~0 | 18446744073709551615
        YEAR               | 0 | 0
        YEAR               | 2155 | 2155
        VARCHAR(300)       | 'ไทย 😀' | ไทย 😀
        CHAR(3)            | 'a' | a
        TEXT CHARSET latin1 | 'é€' | é€
        VARCHAR(5) CHARSET utf16 | 'é😀' | é😀
        BINARY(4)          | x'ff00' | ff000000
        BLOB               | x'00ff5c' | 00ff5c
        POINT              | POINT(1, 0) | 000000000101000000000000000000f03f0000000000000000
        ENUM('a', 'it''s, b') | 'it''s, b' | it's, b
        SET('a', 'b', 'c') | 'c,a' | a,c
        JSON               | '{"b": 1.5, "a": [null, "é", 18446744073709551615, 100]}' | {"a":[null,"é",18446744073709551615,100],"b":1.5}
        JSON               | JSON_ARRAY(1e-5, 2e23, TIMESTAMP '2020-01-01 10:00:00', TIME '01:02:03', x'cafe') | [0.00001,200000000000000000000000,"2020-01-01 10:00:00.000000","01:02:03.000000","base64:type15:yv4="]
        TIME(3)            | '-838:59:58.001' | -838:59:58.001
        TIME(6)            | '-00:00:00.000001' | -00:00:00.000001
        TIME               | '01:02:03' | 01:02:03
        DATE               | '0000-00-00' | 0000-01-01
        DATE               | '1000-01-01' | 1000-01-01
        DATETIME           | '0000-00-00 00:00:00' | 0000-01-01T00:00
        DATETIME(6)        | '9999-12-31 23:59:59.000001' | 9999-12-31T23:59:59.000001
        TIMESTAMP(1) NULL  | '2026-03-29 02:30:00.5' | 2026-03-29T00:30:00.500Z
        TIMESTAMP NULL     | 0 | 0000-01-01T00:00:00Z
        """;
  }

  @Override
  void loseTheLog(Mirror mirror) throws SQLException {
    mirror.sql("FLUSH BINARY LOGS");
    mirror.sql(
        "PURGE BINARY LOGS TO '" + mirror.query("SHOW BINARY LOG STATUS").get(0).get("File") + "'");
  }

  @Test
  void checksFirstAndWorksOverTls() throws Exception {
    try (Mirror mirror = new Mirror(server, directory, "guarded")) {
      mirror.sql(
          "CREATE USER reader IDENTIFIED BY 'Zebra' REQUIRE SSL",
          "CREATE TABLE t (id BINARY(2) PRIMARY KEY)",
          "INSERT INTO t VALUES (x'ff00')",
          "SET GLOBAL binlog_row_image = MINIMAL");
      mirror.url =
          server.url("reader", "guarded") + "?sslmode=verify-ca&sslrootcert=" + server.authority();
      mirror.flags.add(
          "--password-file=" + Files.writeString(directory.resolve("password"), "Zebra\n"));
      List<String> mends =
          mirror
              .run(1)
              .lines()
              .filter(line -> line.contains("Run: "))
              .map(line -> line.substring(line.indexOf("Run: ") + 5))
              .toList();
      mirror.sql(mends.toArray(String[]::new));
      assertThat(mends).hasSize(5);
      assertThat(mirror.warehouse).doesNotExist();

      mirror.run(0, "--once");
      mirror.sql("INSERT INTO t VALUES (x'0001')");
      mirror.run(0, "--once");
      assertThat(mirror.replica("t"))
          .containsExactlyInAnyOrder(Map.of("id", "ff00"), Map.of("id", "0001"));
    }
  }

  @Test
  void noticesALogThatWasResetAndHasGrownAgain() throws Exception {
    try (Mirror mirror = new Mirror(server, directory, "begun")) {
      mirror.sql(
          "CREATE TABLE bücher (id INT PRIMARY KEY)",
          "RESET BINARY LOGS AND GTIDS",
          "INSERT INTO bücher VALUES (1)");
      mirror.run(0, "--once");
      mirror.sql(
          "RESET BINARY LOGS AND GTIDS",
          "INSERT INTO bücher VALUES (2)",
          "INSERT INTO bücher VALUES (3)");
      assertThat(mirror.run(0, "--once")).contains("every table is copied again");
      mirror.sql("INSERT INTO bücher VALUES (4)");
      mirror.run(0, "--once");
      mirror.awaitEqual("bücher");
    }
  }

  @Test
  void aCopyNeverRollsBackATransactionOverTwoTables() throws Exception {
    try (Mirror mirror = new Mirror(server, directory, "crossed");
        Connection application = server.connect("crossed")) {
      mirror.sql("CREATE TABLE a (id INT PRIMARY KEY)", "CREATE TABLE b (id INT PRIMARY KEY)");
      Server.execute(application, "BEGIN", "INSERT INTO b VALUES (1)");
      mirror.start();
      Await.until(
          "the copy waits for b",
          () ->
              mirror
                  .query("SHOW PROCESSLIST")
                  .toString()
                  .contains("Waiting for table metadata lock"));
      Server.execute(application, "INSERT INTO a VALUES (1)", "COMMIT");
      mirror.awaitEqual("a", "b");
    }
  }

  @Test
  void followsWhatTheLogDoesNotTell() throws Exception {
    try (Mirror mirror = new Mirror(server, directory, "silent")) {
      mirror.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, n INT)",
          "INSERT INTO t VALUES (1, 1), (2, 2)",
          "CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE)",
          "INSERT INTO child VALUES (1, 2)");
      try (Connection batch = server.connect("silent")) {
        Server.execute(batch, "BEGIN", "UPDATE child SET id = 2");
        mirror.start();
        mirror.awaitOutput("[silent.child] has to wait");
        mirror.awaitEqual("t");
        Server.execute(batch, "COMMIT");
      }
      mirror.awaitEqual("child");
      for (String statements :
          List.of(
              "DELETE FROM t WHERE id = 2",
              "DROP TABLE child;CREATE TABLE child (id INT PRIMARY KEY) SELECT 7 AS id",
              "SET binlog_format = STATEMENT;UPDATE t SET n = n + 1;SET binlog_format = ROW",
              "SET binlog_row_image = MINIMAL;UPDATE t SET n = n + 1;SET binlog_row_image = FULL",
              "XA START 'x';UPDATE t SET n = 99;XA END 'x';XA PREPARE 'x';XA ROLLBACK 'x';INSERT INTO t VALUES (3, 3)",
              "ALTER TABLE t ADD COLUMN m INT NOT NULL FIRST",
              "FLUSH BINARY LOGS;UPDATE t SET m = 4",
              "ALTER TABLE child ADD e ENUM('😀', 'a\\nb')",
              "UPDATE child SET e = 2",
              "UPDATE child SET e = 1",
              "CREATE TABLE next LIKE t;INSERT INTO next VALUES (5, 5, 5);RENAME TABLE t TO old, next TO t")) {
        mirror.sql(statements.split(";", -1));
        mirror.awaitEqual("t", "child");
      }
    }
  }
}
