package io.lake.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.common.Threads;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class ExamplesTest {
  @RegisterExtension
  static final MiniClusterExtension CLUSTER =
      new MiniClusterExtension(
          new MiniClusterResourceConfiguration.Builder()
              .setConfiguration(
                  new Configuration()
                      .set(RestOptions.ADDRESS, "127.0.0.1")
                      .set(RestOptions.BIND_ADDRESS, "127.0.0.1")
                      .set(JobManagerOptions.BIND_HOST, "127.0.0.1")
                      .set(TaskManagerOptions.BIND_HOST, "127.0.0.1")
                      .set(TaskManagerOptions.HOST, "127.0.0.1"))
              .setNumberSlotsPerTaskManager(2)
              .build());

  @TempDir Path directory;

  /** Flink reports a job's end before the job has released its table's directory. */
  @AfterEach
  @Timeout(60)
  void awaitRelease() throws InterruptedException {
    while (!Threads.openLanes().isEmpty()) {
      Thread.sleep(5);
    }
  }

  @Test
  void theDataStreamProgramKeepsTheNewestRows() throws Exception {
    Orders.write(directory.toString());
    assertThat(Orders.read(directory.toString()))
        .containsExactlyInAnyOrder("1 shipped in eu", "2 paid in eu");
  }

  @Test
  void theSqlScriptKeepsTheNewestRows() throws Exception {
    try (CloseableIterator<Row> rows = run("orders.sql", session())) {
      assertThat(CollectionUtil.iteratorToList(rows))
          .containsExactlyInAnyOrder(
              Row.of(1L, "shipped", new BigDecimal("12.50"), "eu"),
              Row.of(2L, "paid", new BigDecimal("99.00"), "eu"));
    }
  }

  @Test
  void theStreamingReadFollowsLaterCommits() throws Exception {
    TableEnvironment writer = session();
    try (CloseableIterator<Row> rows = run("orders.sql", writer)) {
      assertThat(CollectionUtil.iteratorToList(rows)).hasSize(2);
    }
    Map<Object, String> revenue = new HashMap<>();
    try (CloseableIterator<Row> changes = run("follow-orders.sql", session())) {
      follow(changes, revenue, Map.of("eu", "111.50"));
      writer
          .executeSql(
              "INSERT INTO orders VALUES (1, 'shipped', 12.50, 4, TRUE, 'eu'), (4, 'placed', 7.00, 1, FALSE, 'us')")
          .await();
      follow(changes, revenue, Map.of("eu", "99.00", "us", "7.00"));
    }
  }

  @Test
  void theWideTableHasTheColumnsOfBothInputs() throws Exception {
    try (CloseableIterator<Row> rows = run("wide-table.sql", session())) {
      assertThat(CollectionUtil.iteratorToList(rows))
          .containsExactlyInAnyOrder(
              Row.of(1L, "Ada", "Oslo", new BigDecimal("30.00")),
              Row.of(2L, "Bo", null, null),
              Row.of(3L, null, null, new BigDecimal("8.00")));
    }
  }

  @Test
  void theRunningTotalOutlivesItsJobs() throws Exception {
    try (CloseableIterator<Row> rows = run("running-total.sql", session())) {
      assertThat(CollectionUtil.iteratorToList(rows))
          .containsExactlyInAnyOrder(
              Row.of("tea", 15L, new BigDecimal("3.90"), LocalDate.of(2026, 3, 1)),
              Row.of("rye", 2L, new BigDecimal("6.00"), LocalDate.of(2026, 3, 2)));
    }
  }

  /** Applies changes to the totals until they are as expected. The timeout fails a wrong result. */
  private static void follow(
      Iterator<Row> changes, Map<Object, String> totals, Map<String, String> expected) {
    while (!totals.equals(expected)) {
      Row row = changes.next();
      boolean adds = row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER;
      totals.compute(row.getField(0), (region, old) -> adds ? row.getField(1).toString() : null);
    }
  }

  private static TableEnvironment session() {
    TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
    // A reader and a writer share the cluster's two slots.
    tables.getConfig().set("parallelism.default", "1");
    tables.getConfig().set("table.exec.resource.default-parallelism", "1");
    return tables;
  }

  /** Runs a script, and returns the rows of its last statement. */
  private CloseableIterator<Row> run(String name, TableEnvironment tables) throws Exception {
    String script =
        Files.readString(Path.of("sql", name)).replace("/tmp/lake-examples", directory.toString());
    List<String> statements = Pattern.compile(";\n(?=\n|$)").splitAsStream(script).toList();
    for (String statement : statements.subList(0, statements.size() - 1)) {
      tables.executeSql(statement).await();
    }
    return tables.executeSql(statements.get(statements.size() - 1)).collect();
  }
}
