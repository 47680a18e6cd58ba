package io.lake.qa.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lake.qa.Project;
import io.lake.qa.databases.Postgres;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** {@code lake-job.jar} under {@code flink run}, on a cluster to which nothing has been added. */
@Tag("heavy")
@EnabledIfEnvironmentVariable(named = "FLINK_HOME", matches = ".+")
class JobJarTest {
  @TempDir Path directory;

  @Test
  void aSecondRunTakesOnlyWhatIsNew() throws Exception {
    Optional<Path> home = StockClusterTest.distributions().filter(JobJarTest::isFlink2).findFirst();
    assumeTrue(home.isPresent(), "The job jar needs Flink 2.");
    Path input = Files.createDirectories(directory.resolve("in"));
    Path table = directory.resolve("table");
    Object[] command = {
      "run",
      "-p",
      2,
      Project.ROOT.resolve("cli/target/lake-job.jar"),
      "ingest",
      "--source",
      input,
      "--table",
      table,
      "--transform",
      "SELECT id * 10 AS id FROM source"
    };
    try (StockCluster cluster =
        new StockCluster(home.get(), directory.resolve("flink"), List.of())) {
      Files.writeString(input.resolve("a.csv"), "id\n1\n2\n");
      assertThat(cluster.run("flink", command)).contains("JobID", "2 read: 2 inserted");
      Files.writeString(input.resolve("b.csv"), "id\n3\n");
      assertThat(cluster.run("flink", command)).contains("1 read: 1 inserted");
    }
    try (Stream<Row> rows = LakeTable.open(table.toString()).snapshot().scan().rows()) {
      assertThat(rows.map(row -> row.get("id"))).containsExactlyInAnyOrder(10L, 20L, 30L);
    }
  }

  @Test
  void replicatesADatabaseWithAPasswordThatFlinkNeverSees(@TempDir Path serverDirectory)
      throws Exception {
    Optional<Path> home = StockClusterTest.distributions().filter(JobJarTest::isFlink2).findFirst();
    assumeTrue(home.isPresent(), "The job jar needs Flink 2.");
    String password = "s3cretZebra";
    Postgres database = new Postgres(serverDirectory);
    try (StockCluster cluster =
        new StockCluster(home.get(), directory.resolve("flink"), List.of())) {
      database.sql(
          "CREATE ROLE reader SUPERUSER LOGIN PASSWORD '"
              + password
              + "'; CREATE TABLE t (id bigint PRIMARY KEY); INSERT INTO t VALUES (1), (2)");
      Object[] command = {
        "run",
        "-p",
        2,
        Project.ROOT.resolve("cli/target/lake-job.jar"),
        "replicate",
        "--source",
        database.url("reader", "postgres"),
        "--password-file",
        Files.writeString(directory.resolve("password"), password),
        "--warehouse",
        directory.resolve("warehouse"),
        "--once"
      };
      assertThat(cluster.run("flink", command)).contains("JobID", "1 table up to date");
      database.sql("UPDATE t SET id = 3 WHERE id = 1");
      cluster.run("flink", command);
    } finally {
      database.stop();
    }
    try (Stream<Row> rows =
        LakeTable.open(directory.resolve("warehouse/public/t").toString())
            .snapshot()
            .scan()
            .rows()) {
      assertThat(rows.map(row -> row.get("id"))).containsExactlyInAnyOrder(2L, 3L);
    }
    try (Stream<Path> files = Files.walk(directory.resolve("flink"))) {
      assertThat(files.filter(file -> file.toString().endsWith(".log")))
          .isNotEmpty()
          .noneMatch(log -> contentOf(log.toFile()).contains(password));
    }
  }

  private static boolean isFlink2(Path home) {
    return Stream.of(home.resolve("lib").toFile().list())
        .anyMatch(jar -> jar.startsWith("flink-dist-2."));
  }
}
