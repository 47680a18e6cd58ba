package io.lake.qa.crash;

import io.lake.flink.LakeSink;
import io.lake.qa.workload.Update;
import io.lake.qa.workload.Workload;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;

/** Writes the workload to tables, compacting and cleaning all the time. */
public final class CrashJob {
  /** What the job asks of its cluster. */
  static final Map<String, Object> SETTINGS =
      Map.of(
          "execution.checkpointing.interval",
          "300ms",
          "execution.checkpointing.max-concurrent-checkpoints",
          2,
          "execution.checkpointing.incremental",
          true,
          "execution.checkpointing.externalized-checkpoint-retention",
          "RETAIN_ON_CANCELLATION");

  private static final RowType TYPE =
      (RowType)
          DataTypes.ROW(
                  DataTypes.FIELD("id", DataTypes.STRING().notNull()),
                  DataTypes.FIELD("version", DataTypes.BIGINT()),
                  DataTypes.FIELD("region", DataTypes.STRING()),
                  DataTypes.FIELD("run", DataTypes.INT()),
                  DataTypes.FIELD("position", DataTypes.BIGINT()),
                  DataTypes.FIELD("deleted", DataTypes.BOOLEAN()))
              .getLogicalType();

  private CrashJob() {}

  /** The job writes a table of each of the kinds, in the directory. */
  static List<String> arguments(
      Path directory, Path head, long seed, int run, long firstStep, TableKind... kinds) {
    return Stream.concat(Stream.of(directory, head, seed, run, firstStep), Stream.of(kinds))
        .map(String::valueOf)
        .toList();
  }

  public static void main(String[] args) throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    DataStream<long[]> steps =
        env.addSource(new WorkloadSource(args[1], Long.parseLong(args[4])), "workload")
            .uid("workload");
    if (env.getCheckpointConfig().isUnalignedCheckpointsEnabled()) {
      // An exchange in which barriers overtake steps.
      steps = steps.keyBy(step -> step[0], Types.LONG);
    }
    DataStream<RowData> rows =
        rowsOf(steps, new Workload(Long.parseLong(args[2])), Integer.parseInt(args[3]));
    for (String name : List.of(args).subList(5, args.length)) {
      TableKind kind = TableKind.valueOf(name);
      LakeSink sink =
          LakeSink.forRowData(rows, TYPE)
              .path(kind.pathIn(Path.of(args[0])).toString())
              .partitionBy("region")
              .option("clean.retention", "1 s");
      kind.configure(sink);
      sink.attach();
    }
    env.execute("crash test");
  }

  /** A step is one record up to here, so barriers fall between steps and never inside one. */
  private static DataStream<RowData> rowsOf(DataStream<long[]> steps, Workload workload, int run) {
    FlatMapFunction<long[], RowData> expand =
        (step, out) ->
            workload.step((int) step[0], step[1]).forEach(row -> out.collect(toRow(row, run)));
    return steps.flatMap(expand, InternalTypeInfo.of(TYPE)).uid("rows");
  }

  private static RowData toRow(Update row, int run) {
    return GenericRowData.of(
        StringData.fromString(row.id()),
        row.version(),
        StringData.fromString(row.region()),
        run,
        row.position(),
        row.deleted());
  }
}
