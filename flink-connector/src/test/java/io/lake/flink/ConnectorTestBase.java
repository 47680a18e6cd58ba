package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.LakeException;
import io.lake.flink.driver.Await;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.FlinkVersion;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.ExceptionUtils;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A cluster on the loopback address, a fresh directory, and SQL in few words. */
@Timeout(120)
abstract class ConnectorTestBase {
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
              .setNumberSlotsPerTaskManager(4)
              .build());

  @TempDir Path directory;
  String path;
  StreamExecutionEnvironment env;
  StreamTableEnvironment tables;

  static boolean isFlink120() {
    return FlinkVersion.current() == FlinkVersion.v1_20;
  }

  @BeforeEach
  void startSession() {
    path = directory.resolve("orders").toString();
    startSession(Map.of());
  }

  void startSession(Map<String, String> settings) {
    Configuration config = Configuration.fromMap(settings);
    config.set(CoreOptions.DEFAULT_PARALLELISM, 2);
    // Flink 2.3 would ask for an ON CONFLICT clause, which earlier versions cannot parse.
    config.setString("table.exec.sink.require-on-conflict", "false");
    // Flink's default, which its test cluster would otherwise replace with a random choice.
    config.setString("table.exec.sink.upsert-materialize-strategy.type", "LEGACY");
    env = StreamExecutionEnvironment.getExecutionEnvironment(config);
    tables =
        StreamTableEnvironment.create(
            env, EnvironmentSettings.newInstance().withConfiguration(config).build());
  }

  @AfterEach
  void awaitRelease() throws Exception {
    Await.untilTablesAreReleased();
  }

  /** Declares the table at {@link #path} under a name. Each option is {@code 'key' = 'value'}. */
  void declare(String nameAndColumns, String... options) {
    tables.executeSql(
        "CREATE TABLE "
            + nameAndColumns
            + " WITH ('connector' = 'lake', 'path' = '"
            + path
            + "'"
            + Stream.of(options).map(option -> ", " + option).collect(Collectors.joining())
            + ")");
  }

  void run(String statement) throws Exception {
    tables.executeSql(statement).await();
  }

  List<Row> rows(String query) throws Exception {
    try (CloseableIterator<Row> rows = tables.executeSql(query).collect()) {
      return CollectionUtil.iteratorToList(rows);
    }
  }

  /** Each row as its fields, joined by commas. */
  List<String> query(String query) throws Exception {
    return rows(query).stream()
        .map(row -> row.toString().replaceFirst("^\\+I\\[(.*)]$", "$1"))
        .toList();
  }

  /** The message of the {@link LakeException} that the call fails with, however Flink wraps it. */
  static AbstractStringAssert<?> assertRefusal(ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    assertThat(thrown).isNotNull();
    return assertThat(
        ExceptionUtils.findThrowable(thrown, LakeException.class)
            .orElseThrow(() -> new AssertionError("No LakeException", thrown))
            .getMessage());
  }
}
