package io.lake.flink;

import io.lake.LakeException;
import io.lake.flink.internal.convert.FromAvro;
import io.lake.flink.internal.convert.FromRow;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.plan.Changelog;
import io.lake.flink.internal.plan.KeyOrder;
import io.lake.flink.internal.plan.OwnReads;
import io.lake.flink.internal.sink.ConvertRows;
import io.lake.flink.internal.sink.InputColumns;
import io.lake.flink.internal.sink.SinkInputs;
import io.lake.flink.internal.sink.SinkPipeline;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.Columns;
import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Writes a stream of changes to a table, which it creates if there is none.
 *
 * <pre>{@code
 * LakeSink.forRow(orders, ROW(FIELD("id", BIGINT()), FIELD("dt", DATE()), FIELD("ts", BIGINT())))
 *     .path("/data/orders")
 *     .key("id")
 *     .partitionBy("dt")
 *     .option("ordering.field", "ts")
 *     .attach();
 * }</pre>
 *
 * <p>The key, the partition columns, the ordering field and the index scope of an existing table
 * may be left out. Whatever cannot work is refused with a {@link LakeException} before the job
 * starts.
 */
public final class LakeSink {
  private final RowType type;

  /** Gives the rows from the sink's settings, by branch if they are a union. */
  private final Function<SinkSettings, List<DataStream<RowData>>> input;

  private final List<LakeSink> others = new ArrayList<>();
  private final Map<String, String> options = new HashMap<>();
  private @Nullable TableLocation location;
  private @Nullable List<String> key;
  private @Nullable List<String> partitions;
  private @Nullable String uidPrefix;

  private LakeSink(RowType type, Function<SinkSettings, List<DataStream<RowData>>> input) {
    this.type = type;
    this.input = input;
  }

  /** For Flink's internal rows, each an upsert or a delete by its {@code RowKind}. */
  public static LakeSink forRowData(DataStream<RowData> rows, RowType type) {
    RowTypeInformation.rowType(rows.getType()).ifPresent(actual -> requireSameLayout(actual, type));
    return new LakeSink(type, settings -> branches(rows));
  }

  /**
   * For rows of Flink's default external classes, with fields by position or by name. Each is an
   * upsert or a delete by its {@code RowKind}.
   *
   * @param type a {@code DataTypes.ROW(...)}
   */
  public static LakeSink forRow(DataStream<Row> rows, DataType type) {
    if (!(type.getLogicalType() instanceof RowType rowType)) {
      throw new LakeException("The sink's type is " + type + ". Give it a DataTypes.ROW(...).");
    }
    return new LakeSink(
        rowType, settings -> convert(rows, new FromRow(rowType), rowType, settings));
  }

  /**
   * For Avro's {@code GenericRecord} or generated classes, from the job's own Avro library. Each is
   * an upsert, unless the option {@code delete.field} marks it as a delete.
   *
   * @param schemaJson the records' schema, as {@code Schema.toString()} gives it
   */
  public static <T> LakeSink forAvro(DataStream<T> records, String schemaJson) {
    RowType type = FromAvro.rowType(schemaJson);
    return new LakeSink(type, settings -> convert(records, new FromAvro<T>(type), type, settings));
  }

  /**
   * Adds a stream that sets other columns of the same table. Each stream has the key and its own
   * columns, and leaves the rest as they are. Its {@code -D} clears its own columns, and removes
   * the key once no stream has any left.
   *
   * @param other straight from one of the {@code for...} methods, as this sink has all the settings
   */
  public LakeSink with(LakeSink other) {
    if (other.location != null
        || other.key != null
        || other.partitions != null
        || other.uidPrefix != null
        || !other.options.isEmpty()
        || !other.others.isEmpty()) {
      throw new LakeException(
          "The stream given to with(...) has settings of its own. Make them on the first sink.");
    }
    others.add(other);
    return this;
  }

  /** The table's directory, as a local path or a URI. */
  public LakeSink path(String path) {
    location = TableLocation.of(path);
    return this;
  }

  /** The columns of the primary key. A new table with none is append-only. */
  public LakeSink key(String... columns) {
    key = List.of(columns);
    return this;
  }

  public LakeSink partitionBy(String... columns) {
    partitions = List.of(columns);
    return this;
  }

  /** Sets a write option, spelled as in SQL. */
  public LakeSink option(String key, String value) {
    OptionParser.parse(Map.of(key, value), LakeOptions.WRITE);
    options.put(key, value);
    return this;
  }

  /** Starts the uids of the sink's operators, by which a savepoint finds their state. */
  public LakeSink uidPrefix(String prefix) {
    uidPrefix = prefix;
    return this;
  }

  /** Adds the sink's operators to the stream's job. */
  public DataStreamSink<?> attach() {
    if (location == null) {
      throw new LakeException("The sink has no path. Call path(...) before attach().");
    }
    SinkSettings settings =
        new SinkDeclaration(
                location.with(options),
                allColumns(),
                key,
                partitions,
                OptionParser.parse(options, LakeOptions.WRITE))
            .resolve(uidPrefix);
    boolean shares = !others.isEmpty();
    Prepared first = prepare(settings, shares);
    SinkInputs inputs =
        SinkPipeline.layOut(
            first.rows(), first.columns(), first.settings(), null, UnaryOperator.identity());
    DataStreamSink<?> end = inputs.end();
    for (LakeSink other : others) {
      Prepared next = other.prepare(inputs.forNextInput(settings), shares);
      inputs.join(next.rows(), next.columns(), next.settings());
    }
    return end;
  }

  private record Prepared(DataStream<RowData> rows, InputColumns columns, SinkSettings settings) {}

  private Prepared prepare(SinkSettings sink, boolean shares) {
    SinkSettings settings =
        sink.deleteField() == null || type.getFieldIndex(sink.deleteField()) >= 0
            ? sink
            : sink.withoutDeleteField();
    if (!type.getFieldNames().containsAll(settings.definition().keyFields())
        || (shares && settings.definition().isAppendOnly())) {
      throw new LakeException(
          "Each stream of a sink needs the table's key. Call key(...), and give every stream those columns.");
    }
    DataStream<RowData> all =
        input.apply(settings).stream().reduce(DataStream::union).orElseThrow();
    DataStream<RowData> rows = KeyOrder.keep(all, type, settings.definition());
    OwnReads reads = OwnReads.of(rows, settings.location());
    reads.refuseEndlessJoin();
    return new Prepared(
        new Changelog(type, settings).holdForLookups(rows, reads),
        InputColumns.ofChanges(type, Set.of(), shares, settings.definition()),
        settings.withIntent(reads.qualify(settings.intent())));
  }

  /**
   * The columns of all streams. One that some stream lacks is nullable, as a row may come without
   * it.
   */
  private RowType allColumns() {
    List<RowType> types =
        Stream.concat(Stream.of(this), others.stream()).map(sink -> sink.type).toList();
    Map<String, RowType.RowField> columns = new LinkedHashMap<>();
    for (RowType.RowField field :
        types.stream().flatMap(each -> each.getFields().stream()).toList()) {
      boolean inAll = types.stream().allMatch(each -> each.getFieldIndex(field.getName()) >= 0);
      RowType.RowField earlier =
          columns.putIfAbsent(
              field.getName(),
              inAll ? field : new RowType.RowField(field.getName(), field.getType().copy(true)));
      if (earlier != null && !earlier.getType().copy(true).equals(field.getType().copy(true))) {
        throw new LakeException(
            "The column %s is %s in one stream and %s in another. Give it one type."
                .formatted(
                    Text.quote(field.getName()),
                    earlier.getType().asSummaryString(),
                    field.getType().asSummaryString()));
      }
    }
    return new RowType(type.isNullable(), List.copyOf(columns.values()));
  }

  private static <T> List<DataStream<RowData>> convert(
      DataStream<T> values, MapFunction<T, RowData> toRow, RowType type, SinkSettings settings) {
    ConvertRows<T> converter = new ConvertRows<>(toRow, type, settings);
    List<DataStream<RowData>> converted = new ArrayList<>();
    for (DataStream<T> branch : branches(values)) {
      String uid = settings.uid("convert" + (converted.isEmpty() ? "" : "-" + converted.size()));
      DataStream<RowData> rows =
          branch.map(converter, converter.outputType()).name("Lake convert").uid(uid);
      // At any other parallelism, Flink would deal a key's changes out to tasks that race.
      SinkPipeline.inheritParallelism(rows, branch);
      converted.add(rows);
    }
    return converted;
  }

  /** The streams that a union is made of; any other stream is its own only branch. */
  private static <T> List<DataStream<T>> branches(DataStream<T> stream) {
    return leaves(stream.getTransformation())
        .map(leaf -> new DataStream<>(stream.getExecutionEnvironment(), leaf))
        .toList();
  }

  @SuppressWarnings("unchecked") // A union has the type of its inputs.
  private static <T> Stream<Transformation<T>> leaves(Transformation<T> step) {
    return step instanceof UnionTransformation
        ? step.getInputs().stream().flatMap(input -> leaves((Transformation<T>) input))
        : Stream.of(step);
  }

  /** A binary row that is read as another type gives wrong values, not an error. */
  private static void requireSameLayout(RowType actual, RowType declared) {
    if (!Columns.sameLayout(
        actual, BadRows.isCarrier(actual) ? BadRows.carrierOf(declared) : declared)) {
      throw new LakeException(
          "The stream's rows are "
              + actual.asSummaryString()
              + ", but the sink was told "
              + declared.asSummaryString()
              + ". Give the sink the type of the rows that it receives.");
    }
  }
}
