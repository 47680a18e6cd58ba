package io.lake.qa.compat;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.BOOLEAN;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.ROW;

import io.lake.flink.LakeSink;
import io.lake.flink.LakeSource;
import io.lake.qa.LocalFlink;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.types.Row;

/**
 * A user's job that lists the rows of a table in a file. Like a {@link UserJob}, it is compiled
 * against a release, and runs in the working directory.
 */
public final class ReaderJob {
  static final String TABLE = "table";

  /**
   * The savepoints, by the rows that had at least been read. The first is in logs, the other in the
   * base file.
   */
  static final Map<String, Integer> STOPS = Map.of("in_logs", 300, "in_base", 2000);

  private static final String HERE = "/proc/self/cwd/";

  private ReaderJob() {}

  /**
   * With a savepoint's name, reads the rest of the table. With none, makes the table and the
   * savepoints.
   */
  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      read(args[0], Map.of("execution.state-recovery.path", "file://" + HERE + args[0]), 0)
          .getJobExecutionResult()
          .get();
      System.exit(0);
    }
    write(3000, 1, true);
    write(3000, 3, false);
    write(3500, 7, false);
    for (Map.Entry<String, Integer> stop : STOPS.entrySet()) {
      Path listed = Files.createFile(Path.of(HERE, stop.getKey() + ".txt"));
      JobClient job = read(stop.getKey(), Map.of(), 2);
      while (Files.readAllLines(listed).size() < stop.getValue()) {
        Thread.sleep(10);
      }
      String savepoint =
          job.stopWithSavepoint(false, "file://" + HERE, SavepointFormatType.CANONICAL).get();
      Files.move(Path.of(URI.create(savepoint)), Path.of(HERE, stop.getKey()));
    }
    System.exit(0);
  }

  /** Writes every so-manyth key, and deletes some of those. */
  private static void write(int keys, int step, boolean compact) throws Exception {
    StreamExecutionEnvironment env = environment(Map.of());
    DataStream<Row> rows =
        env.fromSequence(0, keys / step)
            .map(
                n -> Row.of(n * step * 7919 % 10_007, (long) step, step > 1 && n % 10 == 0),
                Types.ROW(Types.LONG, Types.LONG, Types.BOOLEAN));
    LakeSink.forRow(
            rows,
            ROW(FIELD("id", BIGINT()), FIELD("version", BIGINT()), FIELD("deleted", BOOLEAN())))
        .path(HERE + TABLE)
        .key("id")
        .option("delete.field", "deleted")
        .option("compaction.enabled", Boolean.toString(compact))
        .attach();
    env.execute();
  }

  private static JobClient read(String name, Map<String, String> settings, int millisPerRow)
      throws Exception {
    StreamExecutionEnvironment env = environment(settings);
    env.fromSource(
            LakeSource.forPath(HERE + TABLE).build(), WatermarkStrategy.noWatermarks(), "table")
        .uid("table")
        .map(
            row -> {
              Thread.sleep(millisPerRow);
              String line = row.getLong(0) + " " + row.getLong(1) + "\n";
              Files.writeString(Path.of(HERE, name + ".txt"), line, StandardOpenOption.APPEND);
              return line;
            })
        .uid("list")
        .sinkTo(new DiscardingSink<>())
        .uid("end");
    return env.executeAsync();
  }

  private static StreamExecutionEnvironment environment(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(LocalFlink.SETTINGS);
    all.put("parallelism.default", "1");
    all.put("execution.checkpointing.interval", "200ms");
    all.putAll(settings);
    return StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(all));
  }
}
