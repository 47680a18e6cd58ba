package io.lake.qa.failover;

import java.nio.file.Path;
import java.util.Locale;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.jspecify.annotations.Nullable;

/** Bounded jobs with no checkpoints, which commit and then stay running until a gate opens. */
public final class HeldJobs {
  private static final Balances LOADED = new Balances(0, 1000, 100);
  private static final String UPDATE = "UPDATE t SET n = n + 10";

  /** Each gives other rows if it is applied twice. */
  enum Job {
    BATCH_APPEND(RuntimeExecutionMode.BATCH, null, null),
    STREAMING_APPEND(RuntimeExecutionMode.STREAMING, null, null),
    UPDATE_MERGE_ON_READ(RuntimeExecutionMode.BATCH, "merge-on-read", UPDATE),
    UPDATE_COPY_ON_WRITE(RuntimeExecutionMode.BATCH, "copy-on-write", UPDATE),
    STREAMING_INSERT_FROM_ITSELF(
        RuntimeExecutionMode.STREAMING, "merge-on-read", "INSERT INTO t SELECT id, n + 10 FROM t");

    private final RuntimeExecutionMode mode;
    private final @Nullable String tableType;
    private final @Nullable String statement;

    Job(RuntimeExecutionMode mode, @Nullable String tableType, @Nullable String statement) {
      this.mode = mode;
      this.tableType = tableType;
      this.statement = statement;
    }

    Path table(Path directory) {
      return directory.resolve(name().toLowerCase(Locale.ROOT));
    }

    Balances result() {
      return statement == null ? LOADED : new Balances(LOADED.first(), LOADED.end(), 110);
    }
  }

  private HeldJobs() {}

  /** Takes the tables' directory and the gate's file. One job loads the statements' tables. */
  public static void main(String[] args) throws Exception {
    Path directory = Path.of(args[0]);
    StreamExecutionEnvironment load = StreamExecutionEnvironment.getExecutionEnvironment();
    Configuration cluster = Configuration.fromMap(load.getConfiguration().toMap());
    for (Job job : Job.values()) {
      if (job.statement != null) {
        LOADED
            .sink(load, job.table(directory))
            .key("id")
            .option("table.type", job.tableType)
            .attach();
      }
    }
    load.executeAsync("load").getJobExecutionResult().get();

    for (Job job : Job.values()) {
      Configuration settings =
          new Configuration(cluster)
              .set(ExecutionOptions.RUNTIME_MODE, job.mode)
              .set(PipelineOptions.NAME, job.name());
      HeldEnvironment env = new HeldEnvironment(settings, Path.of(args[1]));
      if (job.statement == null) {
        LOADED.sink(env, job.table(directory)).attach();
        env.submit();
      } else {
        TableEnvironment sql =
            StreamTableEnvironment.create(
                env, EnvironmentSettings.newInstance().withConfiguration(settings).build());
        sql.executeSql(
            """
            CREATE TABLE t (id BIGINT, n BIGINT, PRIMARY KEY (id) NOT ENFORCED)
            WITH ('connector' = 'lake', 'path' = '%s')
            """
                .formatted(job.table(directory)));
        sql.executeSql(job.statement);
      }
    }
  }
}
