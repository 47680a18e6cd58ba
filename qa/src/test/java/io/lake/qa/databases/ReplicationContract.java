package io.lake.qa.databases;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.HudiJudge;
import io.lake.table.LakeTable;
import io.lake.table.TableMaintenance;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What replication does alike for every database. */
abstract class ReplicationContract {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int KILLS = Integer.getInteger("kills", 4);

  @TempDir Path directory;

  abstract Server server();

  /** Lines of a type, a literal, and the text of the value that Lake's reader must give. */
  abstract String types();

  /** Makes the database forget the log that the replicas need. */
  abstract void loseTheLog(Mirror mirror) throws Exception;

  void beforeTypes(Mirror mirror) throws SQLException {}

  @Test
  void everyTableEqualsTheDatabaseAfterKillsAndSchemaChanges() throws Exception {
    try (Mirror mirror = new Mirror(server(), directory, "killed")) {
      Load load = new Load(mirror, server() instanceof Postgres, SEED);
      Random moments = new Random(SEED);
      for (int kill = 0; kill < KILLS; kill++) {
        mirror.start("--option=flink.parallelism.default=" + (1 + kill % 2));
        // The steps are as many on any machine, and the last of them run beside the job.
        work(load, moments, 30, 0);
        mirror.awaitOutput("Replicating");
        work(load, moments, 60 + moments.nextInt(120), 20);
        if (kill % 4 == 3) {
          mirror.awaitEqual(load.tables().toArray(String[]::new));
        }
        mirror.kill();
      }
      mirror.run(0, "--once");
      for (String table : load.tables()) {
        mirror.assertHudiAgrees(table);
      }
      assertThat(mirror.run(0, "--verify")).contains("loose", "equal");
    }
  }

  @Test
  void everyTypeKeepsItsValueInACopyAndInTheLog() throws Exception {
    List<String[]> cases = types().lines().map(line -> line.split(" +\\| +", -1)).toList();
    try (Mirror mirror = new Mirror(server(), directory, "typed")) {
      beforeTypes(mirror);
      mirror.sql(
          IntStream.range(0, cases.size())
              .mapToObj(i -> "c" + i + " " + cases.get(i)[0])
              .collect(Collectors.joining(", ", "CREATE TABLE t (id INT PRIMARY KEY, ", ")")));
      String values =
          cases.stream().map(parts -> parts[1]).collect(Collectors.joining(", ", ", ", ")"));
      mirror.sql("INSERT INTO t VALUES (1" + values);
      mirror.run(0, "--once");
      mirror.sql("INSERT INTO t VALUES (2" + values, "INSERT INTO t (id) VALUES (3)");
      mirror.run(0, "--once");

      assertThat(mirror.copiesOf("t")).isEqualTo(1);
      assertThat(mirror.replica("t"))
          .hasSize(3)
          .filteredOn(row -> !row.get("id").equals("3"))
          .allSatisfy(
              row ->
                  assertThat(
                          IntStream.range(0, cases.size())
                              .filter(i -> !cases.get(i)[2].equals(row.get("c" + i)))
                              .mapToObj(i -> cases.get(i)[1] + " gave " + row.get("c" + i)))
                      .isEmpty());
      mirror.run(0, "--verify");
    }
  }

  @Test
  void plainSchemaChangesNeedNoCopyAndOthersStopOneTable() throws Exception {
    try (Mirror mirror = new Mirror(server(), directory, "altered")) {
      mirror.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, secret INT)",
          "INSERT INTO t VALUES (1, 1, 1, 1)",
          "CREATE TABLE u (id INT PRIMARY KEY, v INT)",
          "INSERT INTO u VALUES (1, 5)",
          "CREATE TABLE gone (id INT PRIMARY KEY, secret INT)",
          "INSERT INTO gone VALUES (1, 2)");
      mirror.flags.add("--exclude-columns=gone.secret");
      mirror.start();
      mirror.awaitEqual("t", "u");
      int id = 2;
      for (String change :
          List.of(
              "ADD COLUMN c INT",
              "ADD COLUMN d VARCHAR(9) DEFAULT 'it is'",
              "RENAME COLUMN a TO z",
              "DROP COLUMN b")) {
        mirror.sql("ALTER TABLE t " + change);
        mirror.awaitEqual("t");
        mirror.sql("INSERT INTO t (id) VALUES (" + id++ + ")");
      }
      mirror.awaitEqual("t");
      assertThat(mirror.copiesOf("t")).as(mirror.output()).isEqualTo(1);
      assertThat(mirror.run(1, "--once")).contains("Another job replicates");

      mirror.sql("ALTER TABLE gone RENAME COLUMN secret TO hidden");
      mirror.awaitOutput("gone has stopped. The new column 'hidden' may be 'secret'");
      mirror.sql(
          "DROP TABLE gone",
          server() instanceof Postgres
              ? "ALTER TABLE u ALTER COLUMN v TYPE text"
              : "ALTER TABLE u MODIFY v TEXT",
          "INSERT INTO u VALUES (2, 'x')");
      mirror.awaitOutput("u has stopped");
      mirror.sql("UPDATE t SET z = 9");
      mirror.awaitEqual("t");
      mirror.kill();
      assertThat(mirror.replica("gone")).containsExactly(Map.of("id", "1"));
      assertThat(mirror.replica("u")).containsExactly(Map.of("id", "1", "v", "5"));

      mirror.flags.clear();
      assertThat(mirror.run(1, "--verify")).contains("counts differ");
      assertThat(mirror.run(1, "--once")).contains("u has stopped", "--resnapshot");
      mirror.run(0, "--once", "--resnapshot=u");
      mirror.awaitEqual("u");
    }
  }

  @Test
  void aLostLogOrARollbackLeadsToANewCopy() throws Exception {
    try (Mirror mirror = new Mirror(server(), directory, "lost")) {
      mirror.sql(
          "CREATE TABLE t (id INT PRIMARY KEY, region VARCHAR(9))",
          "INSERT INTO t VALUES (1, 'n'), (2, 's')");
      mirror.flags.addAll(List.of("--partition=t=region", "--sync=iceberg.enabled=true"));
      mirror.run(0, "--once");
      mirror.sql("DELETE FROM t WHERE id = 1");
      loseTheLog(mirror);
      assertThat(mirror.run(0, "--once")).contains("every table is copied again");
      mirror.awaitEqual("t");

      TableMaintenance tools = LakeTable.open(mirror.table("t").toString()).maintenance();
      String saved = tools.savepoint();
      mirror.sql("UPDATE t SET region = 'w'");
      mirror.run(0, "--once");
      tools.restore(saved);
      assertThat(mirror.run(1, "--verify")).contains("values differ");
      mirror.run(0, "--once");
      mirror.awaitEqual("t");
      assertThat(mirror.table("t").resolve("region=w")).isDirectory();
      assertThat(HudiJudge.get().icebergView(mirror.table("t")))
          .singleElement()
          .satisfies(row -> assertThat(row).containsEntry("region", "w"));
    }
  }

  private static void work(Load load, Random random, int steps, long pauseMillis) throws Exception {
    for (int step = 0; step < steps; step++) {
      if (random.nextInt(50) == 0) {
        load.alter();
      } else {
        load.transaction();
      }
      Thread.sleep(pauseMillis);
    }
  }
}
