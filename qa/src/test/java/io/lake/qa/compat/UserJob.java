package io.lake.qa.compat;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.BOOLEAN;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;

import io.lake.flink.LakeSink;
import io.lake.qa.LocalFlink;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;

/**
 * A user's endless jobs over the lines that arrive in {@code input/}. Tests run them from a
 * release's fixtures, as they were compiled against that release, and never from this source.
 */
public enum UserJob {
  DATA_STREAM("merge_on_read", "copy_on_write", "append_only"),
  SQL("latest"),
  /** The query's key is not the table's, so the plan has a SinkMaterializer. */
  SQL_WITH_MATERIALIZER("counts"),
  COMPILED_PLAN("latest");

  /**
   * Operators' uids derive from a table's path, and plans and savepoints hold paths. This one is
   * the same wherever on Linux the process runs.
   */
  static final String HERE = "/proc/self/cwd/";

  static final String PLAN = "plan.json";

  private static final String COPY = "INSERT INTO latest SELECT * FROM changes";
  private static final String COUNT =
      "INSERT INTO counts SELECT MAX(`position`), id, COUNT(*) FROM changes GROUP BY id";

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  final List<String> tables;

  UserJob(String... tables) {
    this.tables = List.of(tables);
  }

  /**
   * Takes the job's name, and perhaps a savepoint. Runs the job in the working directory until
   * standard input ends, and then stops it in good order.
   */
  public static void main(String[] args) throws Exception {
    Map<String, String> settings = new HashMap<>();
    if (args.length > 1) {
      settings.put("execution.state-recovery.path", args[1]);
    }
    JobClient job = valueOf(args[0]).start(settings, Map.of());
    var unused =
        job.getJobExecutionResult()
            .exceptionally(
                failure -> {
                  new IllegalStateException("The job has failed.", failure).printStackTrace();
                  Runtime.getRuntime().halt(1);
                  return null;
                });
    System.in.readAllBytes();
    stop(job);
    System.exit(0);
  }

  static String stop(JobClient job) throws Exception {
    return job.stopWithSavepoint(false, "file://" + HERE + "stops", SavepointFormatType.CANONICAL)
        .get();
  }

  String directory() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Takes settings for Flink, and options for every table. */
  JobClient start(Map<String, String> settings, Map<String, String> options) throws Exception {
    if (this == DATA_STREAM) {
      return dataStream(configuration(settings), options);
    }
    TableEnvironment sql = sql(configuration(settings));
    if (this == SQL_WITH_MATERIALIZER && !sql.explainSql(COUNT).contains("upsertMaterialize")) {
      throw new IllegalStateException("The plan has no SinkMaterializer.");
    }
    TableResult result =
        this == COMPILED_PLAN
            ? sql.executePlan(PlanReference.fromFile(HERE + PLAN))
            : sql.executeSql(this == SQL ? COPY : COUNT);
    return result.getJobClient().orElseThrow();
  }

  static void compilePlan() {
    sql(configuration(Map.of())).executeSql("COMPILE PLAN '" + HERE + PLAN + "' FOR " + COPY);
  }

  private static Configuration configuration(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(LocalFlink.SETTINGS);
    all.put("parallelism.default", "2");
    all.put("execution.checkpointing.interval", "200ms");
    all.put("heartbeat.timeout", "10min");
    all.put("pekko.ask.timeout", "10min");
    all.putAll(settings);
    return Configuration.fromMap(all);
  }

  /** Deleted keys are remembered for as long as the fixtures may be used. */
  private static Map<String, String> keyed() {
    return Map.of(
        "ordering.field", "version",
        "delete.field", "deleted",
        "index.tombstone-retention", "36500 d");
  }

  private static JobClient dataStream(Configuration settings, Map<String, String> options)
      throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment(settings);
    FileSource<String> files =
        FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(HERE + "input"))
            .monitorContinuously(Duration.ofMillis(100))
            .build();
    DataStream<Row> rows =
        env.fromSource(files, WatermarkStrategy.noWatermarks(), "lines")
            .uid("lines")
            .map(
                UserJob::parse,
                Types.ROW(Types.STRING, Types.LONG, Types.STRING, Types.LONG, Types.BOOLEAN))
            .uid("rows");
    DataType type =
        ROW(
            FIELD("id", STRING()),
            FIELD("version", BIGINT()),
            FIELD("region", STRING()),
            FIELD("position", BIGINT()),
            FIELD("deleted", BOOLEAN()));
    for (String table : DATA_STREAM.tables) {
      LakeSink sink = LakeSink.forRow(rows, type).path(HERE + table).partitionBy("region");
      if (!table.equals("append_only")) {
        sink.key("id").option("table.type", table.replace('_', '-'));
        keyed().forEach(sink::option);
      }
      if (table.equals("copy_on_write")) {
        // The other two derive their uids from their paths.
        sink.uidPrefix("chosen");
      }
      options.forEach(sink::option);
      sink.attach();
    }
    return env.executeAsync();
  }

  private static Row parse(String line) {
    String[] values = line.split(",", -1);
    return Row.of(
        values[0],
        Long.valueOf(values[1]),
        values[2],
        Long.valueOf(values[3]),
        Boolean.valueOf(values[4]));
  }

  private static TableEnvironment sql(Configuration settings) {
    TableEnvironment sql =
        TableEnvironment.create(
            EnvironmentSettings.newInstance().withConfiguration(settings).build());
    sql.executeSql(
        """
        CREATE TABLE lines (line STRING) WITH ('connector' = 'filesystem', 'path' = '%sinput',
          'format' = 'raw', 'source.monitor-interval' = '100 ms')
        """
            .formatted(HERE));
    sql.executeSql(
        """
        CREATE VIEW changes AS SELECT SPLIT_INDEX(line, ',', 0) AS id,
          CAST(SPLIT_INDEX(line, ',', 1) AS BIGINT) AS version, SPLIT_INDEX(line, ',', 2) AS region,
          CAST(SPLIT_INDEX(line, ',', 3) AS BIGINT) AS `position`,
          CAST(SPLIT_INDEX(line, ',', 4) AS BOOLEAN) AS deleted
        FROM lines
        """);
    String options =
        keyed().entrySet().stream()
            .map(option -> "'" + option.getKey() + "' = '" + option.getValue() + "'")
            .collect(Collectors.joining(", "));
    sql.executeSql(
        """
        CREATE TABLE latest (id STRING, version BIGINT, region STRING, `position` BIGINT,
          deleted BOOLEAN, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)
        WITH ('connector' = 'lake', 'path' = '%slatest', %s)
        """
            .formatted(HERE, options));
    sql.executeSql(
        """
        CREATE TABLE counts (`position` BIGINT, id STRING, n BIGINT,
          PRIMARY KEY (`position`) NOT ENFORCED) WITH ('connector' = 'lake', 'path' = '%scounts')
        """
            .formatted(HERE));
    return sql;
  }
}
