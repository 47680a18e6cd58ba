package io.lake.qa.interop;

import io.lake.qa.LocalFlink;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.runtime.typeutils.ExternalTypeInfo;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * A table that streaming SQL jobs in this JVM write.
 *
 * @param declaration what stands between the table's name and {@code WITH}
 */
record SqlTable(Path path, String declaration, Map<String, String> options) {
  /** The input of the running job, which is too large to serialize with it. */
  private static volatile List<Row> input = List.of();

  SqlTable with(String option, String value) {
    Map<String, String> all = new HashMap<>(options);
    all.put(option, value);
    return new SqlTable(path, declaration, all);
  }

  /** Runs a job that spreads the rows over at least this many checkpoints. */
  void insert(List<Row> rows, int checkpoints) throws Exception {
    StreamExecutionEnvironment env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            Configuration.fromMap(LocalFlink.SETTINGS));
    env.setParallelism(1).enableCheckpointing(100);
    StreamTableEnvironment sql = StreamTableEnvironment.create(env);
    declare(sql);

    DataType type = sql.from("t").getResolvedSchema().toPhysicalRowDataType();
    input = rows;
    DataGeneratorSource<Row> source =
        new DataGeneratorSource<>(
            index -> input.get(index.intValue()),
            rows.size(),
            RateLimiterStrategy.perCheckpoint(Math.max(1, rows.size() / checkpoints)),
            ExternalTypeInfo.of(type));
    DataStream<Row> stream = env.fromSource(source, WatermarkStrategy.noWatermarks(), "rows");
    boolean inserts = rows.stream().allMatch(row -> row.getKind() == RowKind.INSERT);
    (inserts ? sql.fromDataStream(stream) : sql.fromChangelogStream(stream))
        .executeInsert("t")
        .await();
  }

  /** Runs statements on the table {@code t} in batch mode. */
  void execute(String... statements) throws Exception {
    Configuration settings = Configuration.fromMap(LocalFlink.SETTINGS);
    settings.setString("parallelism.default", "1");
    TableEnvironment sql =
        TableEnvironment.create(
            EnvironmentSettings.newInstance().inBatchMode().withConfiguration(settings).build());
    declare(sql);
    for (String statement : statements) {
      sql.executeSql(statement).await();
    }
  }

  private void declare(TableEnvironment sql) {
    Map<String, String> all = new HashMap<>(Map.of("sink.parallelism", "3"));
    all.putAll(options);
    StringBuilder with = new StringBuilder("'connector' = 'lake', 'path' = '" + path + "'");
    all.forEach((key, value) -> with.append(", '" + key + "' = '" + value + "'"));
    sql.executeSql("CREATE TABLE t " + declaration + " WITH (" + with + ")");
  }
}
