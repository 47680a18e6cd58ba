package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.Initializer;
import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.MapRecords;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.SchemaText;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.DataTypeUtils;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * A query over the source's rows. Its result is read like any other input, so its columns match the
 * table's by name and no value is rounded on the way in.
 *
 * <p>Flink's row-by-row operators give each result the kind of the row that it came from. So an
 * update's old row comes out as the retraction of whatever it once gave.
 */
final class Transform {
  static final String WRITTEN = "lake.ingest.transformed";
  static final String SET_ASIDE = "lake.ingest.set-aside-before-transform";

  /** The kind of a row whose record left columns out. The source's deletes have a mark instead. */
  static final RowKind AMBIGUOUS = RowKind.DELETE;

  /**
   * The records that this thread is sending. A query has no column for their log position, but it
   * is chained to the source, so its results are converted within the call that sends a record.
   */
  static final ThreadLocal<@Nullable Records> SENDING = new ThreadLocal<>();

  private static final OutputTag<byte[]> BAD_LINES =
      new OutputTag<>("bad-lines", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);

  private static final String VIEW = "source";
  private static final String NOT_ROW_BY_ROW =
      "--transform compares or counts rows, as a join, an aggregate, a window or LIMIT does, but each run sees only the new ones. Give a query that works row by row.";

  private final DataStream<Row> result;
  private final Schema schema;
  private final int parallelism;

  /** The lines of the input's bad rows, which go around the query; null if they fail the run. */
  private final @Nullable DataStream<byte[]> badLines;

  Transform(DataStream<RowData> input, IngestPlan inputPlan, String query) {
    RowType type = inputPlan.type();
    SingleOutputStreamOperator<RowData> good =
        inputPlan.makesCarriers()
            ? input
                .process(
                    new SplitCarriers(type.getFieldCount()), inputPlan.plainRowTypeInformation())
                .name("Split off bad rows")
                .setParallelism(input.getParallelism())
            : null;
    DataStream<RowData> rows = good == null ? input : good;
    badLines = good == null ? null : good.getSideOutput(BAD_LINES);
    StreamTableEnvironment tables = StreamTableEnvironment.create(rows.getExecutionEnvironment());
    // A cluster's machines may differ in their zones.
    if (tables.getConfig().getOptional(TableConfigOptions.LOCAL_TIME_ZONE).isEmpty()) {
      tables.getConfig().setLocalTimeZone(ZoneId.of("UTC"));
    }
    RowType resultType;
    try {
      DataType internal = DataTypeUtils.toInternalDataType(type.copy(false));
      // Flink converts by the stream's type, whatever the signature says.
      @SuppressWarnings("unchecked")
      DataStream<Row> changes = (DataStream<Row>) (DataStream<?>) rows;
      tables.createTemporaryView(
          VIEW,
          tables.fromChangelogStream(
              changes,
              org.apache.flink.table.api.Schema.newBuilder().fromRowDataType(internal).build(),
              ChangelogMode.all()));
      Table table = tables.sqlQuery(query.strip().replaceFirst(";$", "").replace("<SRC>", VIEW));
      resultType = (RowType) table.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
      result =
          tables.toChangelogStream(
              table, org.apache.flink.table.api.Schema.newBuilder().build(), ChangelogMode.all());
    } catch (RuntimeException e) {
      String reason = FlinkFailures.explain(e);
      throw new LakeException(
          reason.contains("doesn't support consuming")
              ? NOT_ROW_BY_ROW
              : "--transform cannot run: "
                  + reason
                  + "\nThe view `source` has "
                  + SchemaText.columnsOf(type)
                  + ".",
          e);
    }
    // Rows that an operator holds or counts would be behind the position, and lost with its state.
    if (result.getTransformation().getTransitivePredecessors().stream()
        .anyMatch(PartitionTransformation.class::isInstance)) {
      throw new LakeException(NOT_ROW_BY_ROW);
    }
    schema = AvroSchemas.of("result", resultType);
    parallelism = rows.getParallelism();
  }

  /** The result's columns, with no rows. */
  RecordSource sample() {
    return new Results(schema);
  }

  boolean hasColumn(String name) {
    return Schemas.find(schema, name) != null;
  }

  DataStream<RowData> rows(IngestPlan plan, boolean changes) {
    if (!plan.key().isEmpty()
        && (changes || plan.ordering() == null)
        && result.getTransformation().getTransitivePredecessors().stream()
            .anyMatch(UnionTransformation.class::isInstance)) {
      throw new LakeException(
          "The branches of a UNION in --transform race each other, so an older row could win. Use CASE, or CROSS JOIN UNNEST to make several rows of one"
              + (changes ? "." : ", or give --ordering."));
    }
    // At any other parallelism, Flink would deal a key's changes out to tasks that race each other.
    DataStream<RowData> converted =
        result
            .flatMap(new ToTable(schema, plan), plan.rowTypeInformation())
            .name("Convert")
            .uid("ingest-transformed")
            .setParallelism(parallelism);
    RowType type = plan.type();
    return badLines == null
        ? converted
        : converted.union(
            badLines
                .map(line -> (RowData) BadRows.carry(type, line), plan.rowTypeInformation())
                .name("Bad rows")
                .setParallelism(parallelism));
  }

  private static final class SplitCarriers extends ProcessFunction<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final int[] columns;
    private final LongCounter written = new LongCounter();

    SplitCarriers(int width) {
      columns = IntStream.range(0, width).toArray();
    }

    @Override
    public void open(OpenContext context) {
      getRuntimeContext().addAccumulator(SET_ASIDE, written);
    }

    @Override
    public void processElement(RowData carrier, Context context, Collector<RowData> out) {
      if (carrier.isNullAt(columns.length)) {
        out.collect(ProjectedRowData.from(columns).replaceRow(carrier));
      } else {
        written.add(1L);
        context.output(BAD_LINES, carrier.getBinary(columns.length));
      }
    }
  }

  private static final class ToTable extends RichFlatMapFunction<Row, RowData> {
    private static final long serialVersionUID = 1L;

    private final Schema schema;
    private final IngestPlan plan;
    private final LongCounter written = new LongCounter();
    private transient Results results;
    private transient RecordRows rows;

    ToTable(Schema schema, IngestPlan plan) {
      this.schema = schema;
      this.plan = plan;
    }

    @Override
    @Initializer
    public void open(OpenContext context) throws IOException {
      getRuntimeContext().addAccumulator(WRITTEN, written);
      results = new Results(schema);
      rows = RecordRows.open(results, () -> plan);
    }

    @Override
    public void flatMap(Row row, Collector<RowData> out) throws IOException {
      results.waiting = row;
      written.add(row.getKind() == RowKind.UPDATE_BEFORE ? 0L : 1L);
      RowData converted = rows.next();
      if (converted != null) {
        out.collect(converted);
      }
    }
  }

  private static final class Results extends MapRecords implements RecordSource {
    private @Nullable Row waiting;

    Results(Schema schema) {
      super(schema);
    }

    @Override
    public Records open(InputSettings settings) {
      return this;
    }

    @Override
    protected @Nullable Map<String, @Nullable Object> read() {
      Row row = waiting;
      waiting = null;
      if (row == null) {
        return null;
      }
      half =
          switch (row.getKind()) {
            case UPDATE_BEFORE -> Half.OLD;
            case UPDATE_AFTER -> Half.NEW;
            default -> Half.NONE;
          };
      Map<String, @Nullable Object> fields = fieldsOf(row);
      if (row.getKind() == AMBIGUOUS) {
        // Any null may come from a column that was left out.
        fields.values().removeIf(Objects::isNull);
      }
      return fields;
    }

    @Override
    public boolean canSetAside() {
      Event event = event();
      return half != Half.NEW || (event != null && event.snapshot());
    }

    @Override
    public @Nullable Event event() {
      Records input = SENDING.get();
      Event event = input == null ? null : input.event();
      return event == null ? null : new Event(event.position(), event.snapshot(), false, List.of());
    }

    private static Map<String, @Nullable Object> fieldsOf(Row row) {
      Map<String, @Nullable Object> fields = new LinkedHashMap<>();
      requireNonNull(row.getFieldNames(true))
          .forEach(name -> fields.put(name, plain(row.getField(name))));
      return fields;
    }

    private static @Nullable Object plain(@Nullable Object value) {
      if (value instanceof Row row) {
        return fieldsOf(row);
      }
      if (value instanceof Map<?, ?> entries) {
        Map<@Nullable Object, @Nullable Object> plain = new LinkedHashMap<>();
        entries.forEach((key, each) -> plain.put(plain(key), plain(each)));
        return plain;
      }
      if (value instanceof Object[] elements) {
        List<@Nullable Object> plain = new ArrayList<>();
        Arrays.stream(elements).forEach(each -> plain.add(plain(each)));
        return plain;
      }
      return value instanceof Byte || value instanceof Short
          ? (Object) ((Number) value).intValue()
          : value;
    }

    @Override
    public String position() {
      return toString();
    }

    @Override
    public String toString() {
      return "The result of --transform";
    }
  }
}
