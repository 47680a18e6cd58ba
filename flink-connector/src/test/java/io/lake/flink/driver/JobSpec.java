package io.lake.flink.driver;

import io.lake.flink.LakeSink;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** How the next job is built. Changes take effect when a job is started or restored. */
public final class JobSpec {
  private final Map<String, String> flink = new HashMap<>();
  private final Map<String, String> options = new HashMap<>();
  private List<String> key = List.of("id");
  private Boundedness boundedness = Boundedness.CONTINUOUS_UNBOUNDED;
  private UnaryOperator<DataStream<Row>> upstream = UnaryOperator.identity();
  private @Nullable String query;

  JobSpec(Path checkpoints) {
    flink("pipeline.generic-types", "false");
    flink("table.exec.sink.require-on-conflict", "false");
    // The test cluster would pick one at random.
    flink("table.exec.sink.upsert-materialize-strategy.type", "LEGACY");
    flink("execution.buffer-timeout.interval", "10 ms");
    flink("execution.checkpointing.dir", checkpoints.toUri().toString());
    // Never, in effect: tests trigger checkpoints.
    flink("execution.checkpointing.interval", "10000 d");
    // Whenever Flink 2.3 starts its checkpoint timer again, the first checkpoint comes after this
    // pause, whatever the interval.
    flink("execution.checkpointing.min-pause", "300 d");
    flink("execution.checkpointing.max-concurrent-checkpoints", "3");
    flink("execution.checkpointing.tolerable-failed-checkpoints", "1000");
    flink("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    flink("execution.checkpointing.num-retained", "3");
    flink("execution.checkpointing.incremental", "true");
    flink("restart-strategy.type", "fixed-delay");
    flink("restart-strategy.fixed-delay.attempts", "100");
    flink("restart-strategy.fixed-delay.delay", "1 ms");
    parallelism(2);
  }

  /** Sets a Flink setting, or with null goes back to Flink's default. */
  public JobSpec flink(String name, @Nullable String value) {
    flink.compute(name, (unused, old) -> value);
    return this;
  }

  public JobSpec option(String name, String value) {
    options.put(name, value);
    return this;
  }

  public JobSpec parallelism(int parallelism) {
    return flink("parallelism.default", Integer.toString(parallelism));
  }

  /** {@code hashmap} or {@code rocksdb}. */
  public JobSpec backend(String type) {
    return flink("state.backend.type", type);
  }

  /** Leaves checkpoints to Flink, with its defaults: one at a time, and none may fail. */
  public JobSpec periodicCheckpoints() {
    return flink("execution.checkpointing.interval", "50 ms")
        .flink("execution.checkpointing.min-pause", null)
        .flink("execution.checkpointing.max-concurrent-checkpoints", null)
        .flink("execution.checkpointing.tolerable-failed-checkpoints", null);
  }

  public JobSpec key(String... columns) {
    key = List.of(columns);
    return this;
  }

  public JobSpec copyOnWrite() {
    return option("table.type", "copy-on-write");
  }

  boolean isCopyOnWrite() {
    return "copy-on-write".equals(options.get("table.type"));
  }

  public JobSpec bounded() {
    boundedness = Boundedness.BOUNDED;
    return this;
  }

  /**
   * Puts operators between the source and the sink. They must keep the order of a key's changes.
   */
  public JobSpec upstream(UnaryOperator<DataStream<Row>> operators) {
    upstream = operators;
    return this;
  }

  /** Writes with {@code INSERT INTO}. The feed may then hold no deletes. */
  public JobSpec sql() {
    return sql("SELECT * FROM feed");
  }

  /** The same, for the rows of a query over the view {@code feed}. */
  public JobSpec sql(String select) {
    query = select;
    return this;
  }

  JobGraph build(Feed feed, int start, String path) {
    Configuration config = Configuration.fromMap(flink);
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(config);
    DataStream<Row> rows =
        upstream.apply(
            env.fromSource(
                    new FeedSource(feed.id, start, boundedness),
                    WatermarkStrategy.noWatermarks(),
                    "feed",
                    Event.ROW_TYPE)
                .uid("feed")
                .setParallelism(1)
                .transform("gate", Event.ROW_TYPE, new CheckpointGate(feed.id))
                .uid("gate")
                .setParallelism(1));
    if (query != null) {
      insert(
          StreamTableEnvironment.create(
              env, EnvironmentSettings.newInstance().withConfiguration(config).build()),
          rows,
          path);
    } else {
      LakeSink sink =
          LakeSink.forRow(rows, Event.TYPE)
              .path(path)
              .key(key.toArray(String[]::new))
              .partitionBy("part");
      options.forEach(sink::option);
      sink.attach();
    }
    StreamGraph graph = env.getStreamGraph();
    return graph.getJobGraph();
  }

  private void insert(StreamTableEnvironment tables, DataStream<Row> rows, String path) {
    tables.createTemporaryView("feed", rows);
    tables.executeSql(createTable(path));
    StreamStatementSet statements = tables.createStatementSet();
    statements.addInsertSql("INSERT INTO target " + query).attachAsDataStream();
  }

  /** The DDL of the job's table, under the name {@code target}. */
  public String createTable(String path) {
    return "CREATE TABLE target (id BIGINT, version BIGINT, version_text STRING, version_time TIMESTAMP(6), part STRING, payload STRING"
        + (key.isEmpty() ? "" : ", PRIMARY KEY (" + String.join(", ", key) + ") NOT ENFORCED")
        + ") PARTITIONED BY (part) WITH ('connector' = 'lake', 'path' = '"
        + path
        + "'"
        + options.entrySet().stream()
            .map(option -> ", '" + option.getKey() + "' = '" + option.getValue() + "'")
            .collect(Collectors.joining())
        + ")";
  }
}
