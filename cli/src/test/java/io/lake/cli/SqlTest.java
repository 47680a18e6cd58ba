package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqlTest {
  @TempDir Path directory;

  @Test
  void runsAScriptAndPrintsFinalAnswers() throws IOException {
    Path script =
        Files.writeString(
            directory.resolve("s.sql"),
            """
        SET 'pipeline.name' = 'a;b'; -- a comment
        CREATE TABLE a (id INT PRIMARY KEY NOT ENFORCED, s STRING) WITH ('connector' = 'lake', 'path' = 'DIR/a');
        CREATE TABLE b (id INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'lake', 'path' = 'DIR/b');
        BEGIN STATEMENT SET;
        INSERT INTO a VALUES (1, 'x;'), (2, 'y');
        INSERT INTO b VALUES (3);
        END;
        """
                .replace("DIR", directory.toString()));

    Run run =
        lake(
            "sql",
            "-f",
            script,
            "--format",
            "jsonl",
            "-e",
            "SELECT COUNT(*) AS n, ARRAY[MIN(s)] AS a FROM a",
            "-e",
            "SET execution.runtime-mode = streaming; SELECT id FROM b; SELECT COUNT(*) AS n FROM b");

    assertThat(run.lines())
        .containsExactly("{\"a\":[\"x;\"],\"n\":2}", "{\"id\":3}", "{\"n\":1,\"op\":\"+I\"}");
  }

  @Test
  void aFilesDeletesPassThroughAnOuterJoinUnlessAFilterRejectsThem() throws IOException {
    Path table = directory.resolve("t");
    Path changes =
        Files.writeString(
            directory.resolve("changes.json"),
            """
            {"op":"r","after":{"id":1}}
            {"op":"r","after":{"id":2}}
            {"op":"d","before":{"id":1}}
            """);
    String declarations =
        """
        SET 'table.dml-sync' = 'true';
        CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, s STRING) WITH ('connector' = 'lake', 'path' = '%s');
        CREATE TABLE c (id INT) WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'debezium-json');
        CREATE VIEW names AS SELECT * FROM (VALUES (1, 'one'), (2, 'two')) AS v (id, s);
        INSERT INTO t VALUES (1, 'stored'), (2, 'stored');
        SET 'execution.runtime-mode' = 'streaming';
        """
            .formatted(table, changes);
    String join = "INSERT INTO t SELECT c.id, n.s FROM c LEFT JOIN names n ON c.id = n.id";

    lake("sql", "-e", declarations + join + " WHERE n.s IS NULL").succeeded();
    assertThat(rows(table)).hasSize(2);

    lake("sql", "-e", declarations + join).succeeded();
    assertThat(rows(table)).singleElement().asString().contains("two");
  }

  @Test
  void anUpdateNeedsNoModeAndDeletesOnlyWhatItMarks() throws IOException {
    Path table = directory.resolve("t");
    lake(
            "sql",
            "-e",
            """
            CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, s STRING, gone BOOLEAN) WITH ('connector' = 'lake', 'path' = '%s');
            INSERT INTO t VALUES (1, 'a', true), (2, 'b', false);
            ALTER TABLE t SET ('delete.field' = 'gone');
            UPDATE t SET s = 'kept';
            UPDATE t SET gone = true WHERE id = 2;
            """
                .formatted(table))
        .succeeded();
    assertThat(rows(table)).singleElement().asString().contains("1", "kept");
  }

  @Test
  void explainsMistakes() {
    lake("sql", "-e", "SHOW TABLES;\nSELEC 1")
        .failedWith("-e, statement at line 2", "SQL parse failed");
    lake("sql", "-e", "SELECT * FROM nowhere").failedWith("'nowhere' not found");
    lake("sql", "-e", "SELECT CAST(s AS INT) FROM (VALUES ('1'), ('x')) AS t(s)").failedWith("'x'");
    lake("sql", "-f", directory.resolve("none.sql")).failedWith("none.sql does not exist");
  }

  @Test
  void theDemoStreamsThroughCheckpointsAndACompaction() {
    Path table = directory.resolve("it's");

    List<String> lines = lake("demo", "--table", table).lines();

    assertThat(lines)
        .filteredOn(line -> line.matches("\\d+ +deltacommit +completed.*"))
        .hasSizeGreaterThan(2);
    assertThat(lines)
        .anyMatch(line -> line.matches("\\d+ +compaction +completed.*"))
        .anyMatch(line -> line.startsWith("shipped"));
    assertThat(rows(table, "--read-optimized"))
        .hasSize(9000)
        .allMatch(row -> row.contains("'version':5"));
  }
}
