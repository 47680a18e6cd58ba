package io.lake.flink;

import io.lake.LakeException;
import io.lake.flink.internal.catalog.Warehouses;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.sink.FlinkCompatibility;
import io.lake.flink.internal.tables.TableRoute;
import io.lake.flink.internal.tables.TableSet;
import io.lake.flink.internal.tables.TablesOperator;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Writes one stream to many tables of a warehouse, exactly once. It creates each table at its first
 * row, and adds the columns that later rows bring.
 *
 * <pre>{@code
 * LakeTablesSink.of(events, event -> new Target("shop", event.table, event.type, List.of("id")), event -> event.row)
 *     .warehouse("/data/warehouse")
 *     .attach();
 * }</pre>
 *
 * <p>Each table is written by one subtask. To spread one large table over several, use {@link
 * LakeSink}.
 */
public final class LakeTablesSink<T> {
  /**
   * A record's table, which is at {@code WAREHOUSE/database/table}.
   *
   * @param type a {@code DataTypes.ROW(...)}
   * @param key empty for an append-only table
   */
  public record Target(
      String database, String table, DataType type, List<String> key, List<String> partitions) {
    /** A table with no partitions. */
    public Target(String database, String table, DataType type, List<String> key) {
      this(database, table, type, key, List.of());
    }
  }

  private final DataStream<T> records;
  private final MapFunction<T, Target> target;
  private final MapFunction<T, Row> row;
  private final Map<String, String> options = new HashMap<>();
  private @Nullable TableLocation warehouse;

  private LakeTablesSink(
      DataStream<T> records, MapFunction<T, Target> target, MapFunction<T, Row> row) {
    this.records = records;
    this.target = target;
    this.row = row;
  }

  /**
   * For records of any class.
   *
   * @param target is called for each record, so it should return objects that it keeps
   * @param row gives a row as {@link LakeSink#forRow} takes it
   */
  public static <T> LakeTablesSink<T> of(
      DataStream<T> records, MapFunction<T, Target> target, MapFunction<T, Row> row) {
    return new LakeTablesSink<>(records, target, row);
  }

  /** The warehouse's directory, as a local path or a URI. */
  public LakeTablesSink<T> warehouse(String path) {
    warehouse = TableLocation.of(path);
    return this;
  }

  /** Sets a write option of every table, spelled as in SQL. */
  public LakeTablesSink<T> option(String key, String value) {
    OptionParser.parse(Map.of(key, value), LakeOptions.WRITE);
    options.put(key, value);
    return this;
  }

  /** Adds the sink to the stream's job, which must take checkpoints. */
  public DataStreamSink<?> attach() {
    if (warehouse == null) {
      throw new LakeException("The sink has no warehouse. Call warehouse(...) before attach().");
    }
    ReadableConfig job = records.getExecutionEnvironment().getConfiguration();
    if (!FlinkCompatibility.takesCheckpoints(job)
        || !job.get(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH)) {
      throw new LakeException(
          "A sink of many tables commits at checkpoints. Enable them, also after tasks finish, and run the job in streaming mode.");
    }
    MapFunction<T, Target> targets = target;
    TablesOperator.Plan<T> plan =
        new TablesOperator.Plan<>(
            warehouse.with(options),
            Map.copyOf(options),
            record -> routeTo(targets.map(record)),
            row);
    String uid = "lake:" + warehouse.path();
    return records
        .partitionCustom(TableSet::subtaskOf, record -> nameOf(targets.map(record)))
        .transform("Lake tables", Types.VOID, TablesOperator.factory(plan))
        .uid(uid + ":tables")
        .sinkTo(new DiscardingSink<>())
        .name("end")
        .uid(uid + ":end");
  }

  private static TableRoute routeTo(Target target) {
    if (!(target.type.getLogicalType() instanceof RowType type)) {
      throw new LakeException(
          "The type of table "
              + Text.quote(nameOf(target))
              + " is "
              + target.type
              + ". Give it a DataTypes.ROW(...).");
    }
    return new TableRoute(nameOf(target), type, target.key, target.partitions);
  }

  private static String nameOf(Target target) {
    return Warehouses.pathOf(List.of(target.database, target.table));
  }
}
