package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.Columns;
import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The streams that feed one sink, each through an encoder of its own. Flink plans the inserts of a
 * statement set one by one, so a later one joins the sink that the first has laid out.
 */
public final class SinkInputs {
  private final long laidOutAt = System.nanoTime();
  private final List<InputColumns> columns = new ArrayList<>();
  private final List<Transformation<Bytes>> encoders = new ArrayList<>();
  private final SharedSettings shared;
  private final DataStream<Bytes> changes;

  /** The job that owns the table and is to commit these rows, if there is one. */
  private final Tables.@Nullable RunningJob owner;

  private boolean inJob;
  private @Nullable Supplier<DataStreamSink<?>> ends;

  SinkInputs(DataStream<RowData> rows, InputColumns input, SinkSettings declared) {
    ExistingTable.Reconciled table = reconcile(input, declared);
    SinkSettings settings = qualify(rows, input, declared, table);
    shared = new SharedSettings(settings, table.rows());
    addEncoder(rows, input, settings);
    changes = new DataStream<>(rows.getExecutionEnvironment(), new UnionTransformation<>(encoders));
    owner =
        settings.intent().has(Intent.Trait.ENDLESS)
            ? null
            : settings.location().read(Tables::runningJob).orElse(null);
  }

  /**
   * The sink of a table that has been laid out since a time and is in no job yet. An environment
   * also keeps the sinks of past statements.
   *
   * @param since by {@link System#nanoTime}
   */
  public static Optional<SinkInputs> find(
      StreamExecutionEnvironment job, TableLocation table, long since) {
    return job.getTransformations().stream()
        .map(
            step ->
                step instanceof OneInputTransformation<?, ?> operator
                        && operator.getOperatorFactory() instanceof EncoderFactory encoder
                    ? encoder.sink
                    : null)
        .filter(Objects::nonNull)
        .filter(
            sink ->
                !sink.inJob
                    && sink.laidOutAt - since > 0
                    && sink.shared.get().location().path().equals(table.path()))
        .findFirst();
  }

  /** The settings with uids that are the next input's own. */
  public SinkSettings forNextInput(SinkSettings settings) {
    return settings.withUidPrefix(settings.uid("input-" + (encoders.size() + 1)));
  }

  /** Adds a stream, whose settings are those {@link #forNextInput for the next input}. */
  public void join(DataStream<RowData> rows, InputColumns input, SinkSettings declared) {
    ExistingTable.Reconciled table = reconcile(input, declared);
    SinkSettings settings = qualify(rows, input, declared, table);
    columns.forEach(earlier -> requireOwnOrder(earlier, input, settings));
    boolean unshared =
        settings.definition().partitionFields().stream()
            .anyMatch(
                name -> columns.get(0).given().contains(name) != input.given().contains(name));
    Intent intent =
        unshared ? settings.intent().with(Intent.Trait.UNSHARED_PARTITION) : settings.intent();
    if (!shared.join(settings.withIntent(intent), table.rows())) {
      throw new LakeException(
          "This job writes to the table at "
              + Text.quote(settings.location().path())
              + " twice, and one writer cannot serve both. Use INSERT INTO for each, with the same columns and options in the table's declaration.");
    }
    if (owner != null) {
      SendPipeline.check(shared.get(), owner);
    }
    addEncoder(rows, input, settings);
    FlinkInternals.set(changes.getTransformation(), "inputs", new ArrayList<>(encoders));
  }

  /** A new last step behind the sink, of which Flink wants one for each insert. */
  public DataStreamSink<?> end() {
    return requireNonNull(ends).get();
  }

  void endWith(Supplier<DataStreamSink<?>> last) {
    ends = last;
  }

  int count() {
    return encoders.size();
  }

  /** The changes of all inputs, those that join later included. */
  DataStream<Bytes> changes() {
    return changes;
  }

  SharedSettings settings() {
    return shared;
  }

  Optional<Tables.RunningJob> owner() {
    return Optional.ofNullable(owner);
  }

  private static ExistingTable.Reconciled reconcile(InputColumns input, SinkSettings declared) {
    ExistingTable.Reconciled table =
        ExistingTable.reconcile(
            declared.location(), declared.definition(), SchemaEvolution.Source.WRITER);
    Intent intent = declared.intent();
    if ((intent.overwrite() != null || intent.replacesFilesOf(table.table()))
        && !table.rows().equals(table.table().schema())) {
      throw new LakeException(
          "The statement replaces whole rows of "
              + Text.quote(declared.location().path())
              + ", so it must know all of their columns and types. Declare the table as it is now.");
    }
    List<String> missing = new ArrayList<>(Columns.identity(table.table()));
    missing.removeAll(input.given());
    if (!missing.isEmpty() && !table.table().isAppendOnly()) {
      throw new LakeException(
          "The rows for "
              + Text.quote(declared.location().path())
              + " leave out "
              + String.join(", ", missing)
              + ", by which a row is found. Give every row its key, and under a partition index its partition.");
    }
    return table;
  }

  private static SinkSettings qualify(
      DataStream<RowData> rows,
      InputColumns input,
      SinkSettings declared,
      ExistingTable.Reconciled table) {
    Intent intent = declared.intent().with(input.traits(table.table().withSchema(table.rows())));
    return declared
        .withDefinition(table.table())
        .withIntent(JobChecks.isUnbounded(rows) ? intent.with(Intent.Trait.ENDLESS) : intent);
  }

  /** Under one ordering field, the stream that is behind would lose its columns. */
  private static void requireOwnOrder(InputColumns a, InputColumns b, SinkSettings settings) {
    TableDefinition table = settings.definition();
    String ordering = table.orderingField();
    if (ordering == null || !a.given().contains(ordering) || !b.given().contains(ordering)) {
      return;
    }
    for (Schema.Field field : table.schema().getFields()) {
      String name = Schemas.nameOf(field);
      ColumnRule rule = ColumnRule.of(field);
      boolean hasOwnOrder =
          rule.orderedBy() != null
              || rule.merge().accumulates()
              || table.schema().getFields().stream()
                  .anyMatch(other -> name.equals(ColumnRule.of(other).orderedBy()));
      if (!hasOwnOrder && a.given().contains(name) != b.given().contains(name)) {
        throw new LakeException(
            "Two inputs of "
                + Text.quote(settings.location().path())
                + " set its ordering field "
                + Text.quote(ordering)
                + ", and only one sets "
                + Text.quote(name)
                + ", whose values would be dropped as stale whenever the other input is ahead. Leave the ordering field out of one input,"
                + " or give each its own ordering column with 'column.<name>.orders'.");
      }
    }
  }

  private void addEncoder(DataStream<RowData> rows, InputColumns input, SinkSettings settings) {
    boolean carriers =
        RowTypeInformation.rowType(rows.getType()).filter(BadRows::isCarrier).isPresent();
    SingleOutputStreamOperator<Bytes> encoded =
        rows.transform(
                "Lake " + settings.definition().name() + ": encode",
                new ChangeSerializer.Type(),
                new EncoderFactory(
                    this,
                    input,
                    carriers,
                    settings.withDefinition(settings.definition().withSchema(shared.rows))))
            .uid(settings.uid("encode"));
    // As wide as its input, so that no rebalance reorders the changes to a key.
    SinkPipeline.inheritParallelism(encoded, rows);
    columns.add(input);
    encoders.add(encoded.getTransformation());
  }

  private static final class EncoderFactory extends OperatorFactory<RowData, Bytes> {
    private static final long serialVersionUID = 1L;

    /** Null once the job has left the client. */
    private final transient @Nullable SinkInputs sink;

    EncoderFactory(SinkInputs sink, InputColumns input, boolean carriers, SinkSettings settings) {
      super(
          EncodeOperator.class,
          parameters -> new EncodeOperator(parameters, input, carriers, settings));
      this.sink = sink;
    }

    @Override
    public boolean isOutputTypeConfigurable() {
      return true;
    }

    /** Called as the sink is put into a job. */
    @Override
    public void setOutputType(TypeInformation<Bytes> type, ExecutionConfig config) {
      if (sink != null) {
        sink.inJob = true;
      }
    }
  }
}
